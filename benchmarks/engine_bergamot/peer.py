"""Translates with `bergamot` 0.4.5, the engine of the models' makers. It runs on Python 3.10.

Each line of input is a JSON list of calls, each a list of sentences. Each line of output has their translations and
the CPU time that those took.

Importing that package would set up remote repositories, so only its compiled module is loaded, from its file.
"""

import importlib.util
import json
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

# The decoding options of Firefox: greedy search over the shortlist, in int8.
OPTIONS = {
    "beam-size": 1,
    "normalize": 1.0,
    "word-penalty": 0,
    "max-length-break": 128,
    "mini-batch-words": 1024,
    "workspace": 128,
    "max-length-factor": 2.0,
    "skip-cost": True,
    "quiet": True,
    "ssplit-mode": "sentence",
    "gemm-precision": "int8shiftAlphaAll",
}


def compiled_module() -> Any:
    package = importlib.util.find_spec("bergamot")
    if not package or not package.origin:
        sys.exit("this Python lacks bergamot; run `pip install --no-deps bergamot==0.4.5` with it")
    [path] = Path(package.origin).parent.glob("_bergamot.*.so")
    spec = importlib.util.spec_from_file_location("_bergamot", path)
    assert spec
    return importlib.util.module_from_spec(spec)


def main(folder: Path, changes: dict[str, Any]) -> None:
    bergamot = compiled_module()
    [model], [vocabulary], [shortlist] = (map(str, folder.glob(each)) for each in ("model.*", "vocab.*", "lex.*"))
    files = {"models": [model], "vocabs": [vocabulary, vocabulary], "shortlist": [shortlist, False]}
    service = bergamot.Service(bergamot.ServiceConfig(numWorkers=1, logLevel="off"))
    with tempfile.NamedTemporaryFile("w", suffix=".yml") as config:
        json.dump(OPTIONS | files | changes, config)
        config.flush()
        loaded = service.modelFromConfigPath(config.name)
    options = bergamot.ResponseOptions(alignment=False, qualityScores=False, HTML=False)
    for request in sys.stdin:
        calls, start = json.loads(request), time.process_time()
        responses = [service.translate(loaded, bergamot.VectorString(call), options) for call in calls]
        lines = [each.target.text for response in responses for each in response]
        sys.stdout.write(json.dumps([lines, time.process_time() - start]) + "\n")
        sys.stdout.flush()


if __name__ == "__main__":
    main(Path(sys.argv[1]), json.loads(sys.argv[2]))
