"""Models that an earlier release converted still start, untouched and with no network.

`version_2/` is the cache that conversion version 2 wrote for two tiny random models, and the expected values are
what that release predicted from it. Neither may be made again from today's code.
"""

import shutil
from pathlib import Path

import pytest

from jethro_engine.loading.calibration import force
from jethro_engine.loading.checkpoint import find_checkpoint
from tests.engine.models import EN_DE, load

STORED = Path(__file__).with_name("version_2")
PREDICTED = {
    "t5": ([8, 11, 10, 20, 5, 8, 12, 10, 17, 16, 9, 1], [0, 5, 17]),
    "marian": ([7, 101, 84, 51, 76, 71, 0], [14, 3, 92]),
}


@pytest.mark.parametrize(
    ("family", "backend", "scores"),
    [
        ("t5", "auto", [-1.514, -1.112, -2.120]),
        ("t5", "reference", [-1.540, -1.117, -2.116]),
        ("marian", "auto", [-2.996, -2.791, -2.616]),
        ("marian", "reference", [-2.989, -2.773, -2.609]),
    ],
)
def test_a_stored_model_predicts_what_it_did(family, backend, scores, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_, **__: pytest.fail("it asked the hub"))
    shutil.copytree(STORED, tmp_path / "models")
    model = load(f"made-up/{family}", tmp_path, backend=backend)
    source = model.vocabulary.frame(model.vocabulary.encode("the house"))
    best = force(model.network, source, [5, 6], count=1).best
    assert (source, best.tokens.ravel().tolist()) == PREDICTED[family]
    # Kernels may round in other places, which moves a score as far as int8 is from float32.
    assert best.scores.ravel().tolist() == pytest.approx(scores, abs=0.01 if backend == "reference" else 0.03)
    assert contents(tmp_path / "models") == contents(STORED)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_folders_fingerprint_is_what_version_2_stored(tiny_folder):
    """Files that only Mozilla's family reads leave it as it was."""
    statuses = [(tiny_folder / name).stat() for name in ("config.json", "model.safetensors", "spiece.model")]
    (tiny_folder / "vocab.ende.spm.gz").touch()
    expected = str([(each.st_size, each.st_mtime_ns, each.st_ctime_ns) for each in statuses])
    assert find_checkpoint(str(tiny_folder), EN_DE).fingerprint() == expected
