"""What a real model makes of real subtitles, books and OpenDocument texts, as other people's programs read it."""

import json
import re
import shutil
import subprocess

import pytest
import srt
import webvtt

from tests.parser.formats.libreoffice import needs_libreoffice, printed
from tests.parser.formats.odt.files import pack, unpack
from tests.support.mozilla import mozilla_model
from tests.support.services import run_jethro
from tests.support.shared import shared

SUBTITLES = "hf-pipeline.srt", "hf-transformer.srt", "deadline.vtt", "w3c-example.vtt"
BOOKS = {"alice.epub": "Maravilhas", "winter-sports.epub": "inverno"}  # each with a word that its translation must have
TEXTS = {"base-text.odt": "primeiro parágrafo", "contents.odt": "Nível", "styles.odt": "texto em negrito"}


def sample(name):
    content = shared(f"data/formats/{name}").read_bytes()
    if "winter" not in name:
        return content
    return pack({name: abridged(part) if name.endswith(".html") else part for name, part in unpack(content).items()})


def abridged(chapter):
    """It keeps every tag, and the first five words of each long text. The whole book takes long."""
    head, tag, body = chapter.partition(b"<body")
    return head + tag + re.sub(rb"(>\s*+(?:[^<\s]++\s++){5})[^<]{60,}", rb"\1", body)


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    """The sources and their translations."""
    sources, translations = map(tmp_path_factory.mktemp, ("en", "pt"))
    for name in (*SUBTITLES, *BOOKS, *TEXTS):
        (sources / name).write_bytes(sample(name))
    done = run_jethro(
        "translate", sources, "--from=en", "--to=pt", f"--engine=en-pt={mozilla_model('en-pt')}", "-o", translations
    )
    assert done.returncode in (0, 3), done.stderr  # a few sentences may be kept, with a warning
    return sources, translations


def cues(path):
    """What must not change in each cue, and its lines."""
    if path.suffix == ".srt":
        return [
            ((cue.index, cue.start, cue.end), cue.content.splitlines()) for cue in srt.parse(path.read_text("utf-8"))
        ]
    return [((cue.identifier, cue.start, cue.end, cue.voice), cue.text.splitlines()) for cue in webvtt.read(path)]


@pytest.mark.parametrize("name", SUBTITLES)
def test_a_second_reader_finds_the_same_cues(folders, name):
    before, after = cues(folders[0] / name), cues(folders[1] / name.replace(".", ".pt."))
    assert [kept for kept, _ in after] == [kept for kept, _ in before]
    assert sum(old != new for old, new in zip(before, after, strict=True)) >= len(before) / 2
    for _, lines in after:
        assert 1 <= len(lines) <= 2
        assert all(0 < len(line.strip()) <= 50 for line in lines)


@pytest.mark.skipif(not shutil.which("epubcheck"), reason="needs epubcheck")
@pytest.mark.parametrize(("name", "word"), BOOKS.items())
def test_epubcheck_passes_the_books(folders, name, word):
    book = folders[1] / name
    # Debian's `epubcheck` is a link to the jar. The option halves the time that Java takes to start.
    command = [
        "java",
        "-XX:TieredStopAtLevel=1",
        "-jar",
        shutil.which("epubcheck"),
        book,
        "--json",
        book.with_suffix(".json"),
    ]
    subprocess.run(command, capture_output=True, check=False)
    report = json.loads(book.with_suffix(".json").read_text("utf-8"))
    assert [each for each in report["messages"] if each["severity"] != "USAGE"] == []
    assert report["publication"]["language"] == "pt"
    assert any(word.encode() in part for part in unpack(book.read_bytes()).values())


@needs_libreoffice
def test_libreoffice_prints_the_texts(folders, tmp_path):
    pages = printed({name: (folders[1] / name).read_bytes() for name in TEXTS}, tmp_path)
    for name, words in TEXTS.items():
        assert words in pages[name]
