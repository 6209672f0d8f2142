"""A catalogue of models in a folder or on loopback, laid out as Mozilla's `PublicModelsJsonGenerator` lays out its own.

with serving_catalog({"pt-en": mozilla_model("pt-en")}) as url:
    ...  # give it as --catalog or JETHRO_CATALOG
"""

import gzip
import hashlib
import json
import tempfile
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

_ROLES = {"model": "model", "lex": "lexicalShortlist", "vocab": "vocab", "srcvocab": "srcVocab", "trgvocab": "trgVocab"}


@contextmanager
def serving_catalog(models, on_request=None):
    """Serve model folders, and yield the catalogue's URL. Keys are in Mozilla's spelling, such as `en-zh_hant`."""
    with tempfile.TemporaryDirectory() as root, serving_folder(root, on_request) as base_url:
        write_catalog(root, {key: [publish(root, key, folder)] for key, folder in models.items()}, base_url)
        yield f"{base_url}/db/models.json"


@contextmanager
def serving_folder(root, on_request=None):
    """Yield the folder's URL. `on_request` gets each request's handler first, and returns True if it has answered."""

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            if not (on_request and on_request(self)):
                super().do_GET()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=root)) as server:
        server.handle_error = lambda *_: None  # clients hang up on purpose
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def publish(root, key, folder, architecture="tiny", status="Release"):
    """Put a folder's model, vocabularies and shortlist under `root`, gzipped, and return their entry."""
    source, target = key.split("-")
    exported = f"models/{key}/{architecture}_{'A' * 22}/exported"  # a training run's name and its task group
    names = {"model": "model.{}.intgemm.alphas.bin", "lex": "lex.50.50.{}.s2t.bin"}
    Path(root, exported).mkdir(parents=True, exist_ok=True)
    files = {}
    for file in sorted(Path(folder).iterdir()):
        word = file.name.partition(".")[0]
        if word in _ROLES and {".bin", ".spm"} & set(file.suffixes):
            content = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
            path = f"{exported}/{names.get(word, word + '.{}.spm').format(source + target)}.gz"
            Path(root, path).write_bytes(gzip.compress(content, compresslevel=0))  # packing would take seconds
            files[_ROLES[word]] = {"path": path}
            if word == "model":
                files[word] |= {
                    "uncompressedSize": len(content),
                    "uncompressedHash": hashlib.sha256(content).hexdigest(),
                }
    return {
        "architecture": architecture,
        "releaseStatus": status,
        "sourceLanguage": source,
        "targetLanguage": target,
        "files": files,
        "modelStatistics": {"parameters": None, "encoderParameters": None, "decoderParameters": None},
    }


def write_catalog(root, entries, base_url=".."):
    """Write `db/models.json` for lists of entries by pair, and return its path. By default its files are local."""
    path = Path(root, "db", "models.json")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"generated": "2026-01-01T00:00:00Z", "baseUrl": base_url, "models": entries}, indent=2))
    return path
