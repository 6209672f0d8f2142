import gzip
import mmap
import os
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from jethro.models.converted import converted_path
from jethro.models.store import ModelStore, StoreError
from jethro.pair import Pair
from jethro.settings.models import StoreSettings
from tests.support.services import JETHRO, wait_until

PT_EN = Pair("pt", "en")
FILES = SHORTLIST, MODEL, VOCABULARY = ["lex.pten.s2t.bin", "model.pten.intgemm.alphas.bin", "vocab.pten.spm"]


def repack(change):
    return lambda packed: gzip.compress(change(gzip.decompress(packed)), 1)


def flip_a_bit(content):
    middle = len(content) // 2
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


@pytest.mark.parametrize(
    ("role", "damage", "cause"),
    [
        ("model", repack(flip_a_bit), "hash is not the catalogue's"),
        ("model", repack(lambda content: content[:-1]), "has 6 bytes, and the catalogue says 7"),
        ("model", repack(lambda content: bytes(10**7)), "unpacks to more than 7 bytes"),
        ("model", lambda packed: packed[:-9], "cut short"),
        ("vocab", flip_a_bit, "damaged"),
        ("vocab", lambda packed: packed[:-4], "cut short"),
        ("vocab", lambda packed: b"<html>Sign in</html>", "not gzipped"),
        ("vocab", lambda packed: b"", "not a SentencePiece vocabulary"),
        ("vocab", repack(lambda content: content[:-1000]), "not a SentencePiece vocabulary"),
        ("vocab", repack(lambda content: bytes(2**25)), "unpacks to more than"),
    ],
)
def test_a_damaged_file_is_refused_and_leaves_nothing(site, role, damage, cause):
    path = site.root / site.add("pt-en")["files"][role]["path"]
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(StoreError, match=f"{path.name}: .*{cause}"):
        site.store().fetch(PT_EN)
    assert site.stored_files() == []


def test_a_missing_file_is_an_error_and_not_a_reason_to_use_the_hub(site):
    (site.root / site.add("pt-en")["files"]["model"]["path"]).unlink()
    with pytest.raises(StoreError, match="HTTP status 404"):
        site.store().fetch(PT_EN)


def test_two_vocabularies_and_the_shortlist_are_fetched(site):
    site.add("en-zh_hant", vocabularies=["srcvocab", "trgvocab"])
    site.store().fetch(Pair("en", "zh-Hant"))
    assert site.stored_files() == [
        "lex.enzh_hant.s2t.bin",
        "model.enzh_hant.intgemm.alphas.bin",
        "srcvocab.enzh_hant.spm",
        "trgvocab.enzh_hant.spm",
    ]


def test_a_model_is_kept_without_a_shortlist_that_cannot_be_had(site):
    (site.root / site.add("pt-en")["files"]["lexicalShortlist"]["path"]).write_text("not gzipped")
    site.store().fetch(PT_EN)
    assert site.stored_files() == [MODEL, VOCABULARY]


def test_a_failed_pull_keeps_the_model_from_before(site):
    site.add("pt-en")
    folder = site.store().fetch(PT_EN)
    (site.root / site.add("pt-en", b"better", architecture="base")["files"]["model"]["path"]).write_bytes(b"x")
    with pytest.raises(StoreError, match="damaged"):
        site.store().pull(PT_EN)
    assert (site.store("off").fetch(PT_EN), site.stored_files()) == (folder, FILES)


def test_a_pull_replaces_the_model_and_its_conversions_under_a_reader(site):
    site.add("pt-en")
    old = site.store().fetch(PT_EN)
    converted = converted_path(site.cache, old, PT_EN, "int8")
    converted.parent.mkdir()
    converted.write_bytes(b"converted")
    site.add("pt-en", b"better", architecture="base")
    with converted.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as mapped:
        assert site.store().fetch(PT_EN) == old
        assert site.store().pull(PT_EN)[1]
        assert mapped[:] == b"converted"
    assert Path(site.store("off").fetch(PT_EN), MODEL).read_bytes() == b"better"
    assert (converted.exists(), site.stored_files()) == (False, FILES)


@pytest.mark.parametrize("name", FILES)
def test_damage_on_disk_is_mended_or_reported(site, name, capsys):
    site.add("pt-en")
    path = Path(site.store().fetch(PT_EN), name)
    content = path.read_bytes()
    path.write_bytes(flip_a_bit(content))
    os.utime(path, (0, 0))
    with pytest.raises(StoreError, match="is damaged; run 'jethro models pull pt-en'"):
        site.store("off").fetch(PT_EN)
    site.store().fetch(PT_EN)
    assert path.read_bytes() == content
    assert "is damaged on disk" in capsys.readouterr().err


def test_a_pull_finds_damage_that_left_size_and_time_alone(site):
    site.add("pt-en")
    path = Path(site.store().fetch(PT_EN), MODEL)
    before = path.stat()
    path.write_bytes(b"WEIGHTS")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert [site.store().pull(PT_EN)[1] for _ in range(2)] == [True, False]
    assert path.read_bytes() == b"weights"


def test_a_cache_may_be_moved_to_another_machine(site, tmp_path):
    site.add("pt-en")
    os.utime(Path(site.store().fetch(PT_EN), MODEL), (0, 0))
    moved = site.cache.rename(tmp_path / "moved")
    assert Path(ModelStore(StoreSettings(cache_dir=moved)).fetch(PT_EN), MODEL).read_bytes() == b"weights"


def test_a_cache_that_cannot_be_written_to_is_named(site):
    site.add("pt-en")
    site.cache.write_text("a file")
    with pytest.raises(StoreError, match=r"cannot keep pt-en's model in .*--cache-dir"):
        site.store().fetch(PT_EN)


def test_threads_share_one_download(site):
    site.add("pt-en")
    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(site.store().fetch, [PT_EN] * 8))) == 1
    assert len(site.requests) == 4


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_second_process_waits_for_the_first_or_takes_over_from_it(site, is_killed):
    site.add("pt-en")
    halfway, released = threading.Event(), threading.Event()

    def hold_the_first_model(handler):
        if MODEL in handler.path and not halfway.is_set():
            halfway.set()
            released.wait()

    site.answer = hold_the_first_model
    command = [*JETHRO, "models", "pull", "pt-en", f"--catalog={site.write()}", f"--cache-dir={site.cache}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as first:
        try:
            wait_until(halfway.is_set, 120)
            assert site.stored_files() == [VOCABULARY]
            assert PT_EN not in site.store("off").pairs()
            with ThreadPoolExecutor(1) as pool:
                second = pool.submit(site.store().pull, PT_EN)
                wait_until(lambda: "/db/models.json" in site.requests)
                first.kill() if is_killed else released.set()
                assert second.result()[1] == is_killed
        finally:
            released.set()
        assert ("pulled" in first.stdout.read()) != is_killed
    assert site.stored_files() == FILES
    assert sum(MODEL in path for path in site.requests) == 1 + is_killed
