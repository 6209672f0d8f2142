"""The `jethro` command, as a user runs it."""

import json
import os
import pty
import signal
import subprocess
import termios
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

import jethro
from tests.parser.formats.docx import MAIN, document, run
from tests.parser.formats.structure import docx_parts, docx_runs
from tests.support.services import ES_EN, JETHRO, free_port, is_listening, numbered, run_jethro, shifted, wait_until
from tests.support.standin import shift

PAIR = ["--from", "es", "--to", "en"]


def local(engine):
    return ["translate", *PAIR, "--engine", f"es-en={engine.url}"]


@contextmanager
def running(*arguments, **options):
    with subprocess.Popen([*JETHRO, *map(str, arguments)], start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def children_of(process):
    return Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()


def is_running(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False


def test_standard_input_to_standard_output(moses):
    done = run_jethro(*local(moses(shift)), stdin=b"\xef\xbb\xbfLa casa [1] | roja.\r\n")
    assert (done.returncode, done.stdout, done.stderr) == (0, b"\xef\xbb\xbfLao casao [1] | rojao.\r\n", b"")


def test_files_into_a_folder_through_a_server(moses, serve, tmp_path):
    (tmp_path / "a.txt").write_text(numbered(3))
    (tmp_path / "b.txt").write_text("El niño.", encoding="latin-1")
    variables = os.environ | {"JETHRO_SERVER": serve(moses(shift)).address}
    done = run_jethro("translate", "a.txt", "b.txt", *PAIR, "-o", "out", cwd=tmp_path, env=variables)
    assert done.returncode == 0
    assert done.stderr.startswith(b"jethro: warning: b.txt: not UTF-8, so read as cp1252")
    assert {path.name: path.read_text() for path in tmp_path.glob("out/*")} == {
        "a.txt": shifted(3),
        "b.txt": "Elo niñoo.",
    }


def test_a_folder_is_translated_at_once_and_a_bad_file_stops_no_other(moses, tmp_path):
    documents = {
        "a.txt": b"La <b>casa</b>.",
        "site/b.HTML": b'<p title="Casa">La <b>casa</b>.',
        "site/deep/c.md": b"# La *casa* `roja`",
        "d.docx": document(run("La casa")),
        "broken.docx": b"PK\x03\x04",
        "picture.png": b"\0",
        ".git/e.txt": b"No.",
        "out/earlier.txt": b"No.",
    }
    for name, content in documents.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    (tmp_path / "terms.csv").write_text("es;en\ncasa;House\n")
    engine = moses(shift, seconds_per_word=0.2)
    done = run_jethro(*local(engine), ".", "-o", "out", "--glossary", "terms.csv", cwd=tmp_path)

    assert done.returncode == 1
    failure, notice, summary = done.stderr.decode().splitlines()
    assert notice == "jethro: left out 2 files that Jethro cannot translate: 1 .png, 1 .csv"
    assert failure.startswith("jethro: error: broken.docx: the file is damaged")
    assert summary == "jethro: error: 1 of 5 files failed"
    out = tmp_path / "out"
    written = {str(path.relative_to(out)): path.read_bytes() for path in out.rglob("*") if path.is_file()}
    assert docx_runs(docx_parts(written.pop("d.docx"))[MAIN]) == [[("Lao House", "")]]
    assert written == {
        "a.txt": b"Lao <b>House</b>.",
        "site/b.HTML": b'<p title="House">Lao <b>House</b>.',
        "site/deep/c.md": b"# Lao *House* `roja`",
        "earlier.txt": b"No.",
    }
    assert engine.most_busy > 1


def test_sentences_as_json_lines(moses):
    done = run_jethro(*local(moses(shift)), "--sentences", stdin="<p>El <b>niño</b><p>Sí".encode())
    first, second = map(json.loads, done.stdout.splitlines())
    assert (first["source"], first["translation"], second["translation"]) == ("El niño", "Elo niñoo", "Sío")
    assert first["alignment"][1] == {"source_start": 3, "source_end": 7, "translation_start": 4, "translation_end": 9}


@pytest.mark.parametrize("pair", ["es-en", "es-MX:en-US"])
def test_a_cased_model_gets_its_capitals(moses, pair):
    engine = moses()
    run_jethro(*local(engine), "--cased", pair, stdin=b"La ONU.")
    assert engine.texts == ["La ONU ."]


def test_an_untranslated_sentence_gives_status_3(moses):
    done = run_jethro(*local(moses(lambda tokens: [] if "mal" in tokens else shift(tokens))), stdin=b"Bien.\nMal.\n")
    assert (done.returncode, done.stdout) == (3, b"Bieno.\nMal.\n")
    assert b"standard input: line 2: a sentence was left untranslated" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("translate --from es", 2, "Missing option '--to'"),
        ("translate absent.txt PAIR", 2, "'absent.txt' does not exist"),
        ("translate in.txt --from spinach --to en", 2, "is not a language"),
        ("translate in.txt PAIR -o in.txt", 2, "in.txt is an input"),
        ("translate in.txt PAIR --engine URL", 2, "lacks its pair"),
        ("translate in.txt PAIR --engine es-en=localhost:8080", 2, "lacks its scheme"),
        ("translate in.txt PAIR --engine fr-en=URL", 2, "no --engine is for es-en"),
        ("translate in.txt PAIR --engine es-en=URL --server CLOSED", 2, "cannot go with --server"),
        ("translate in.txt PAIR --server CLOSED", 1, "cannot reach Jethro at"),
        ("translate in.txt PAIR --engine es-en=http://CLOSED/RPC2", 1, "cannot connect: Connection refused"),
        ("translate in.txt PAIR --engine es-en=URL/wrong", 1, "Moses serves the path /RPC2"),
        ("translate in.txt PAIR --engine es-en=./absent", 1, "there is no such folder"),
        ("translate in.bin PAIR --engine es-en=URL -o old.txt", 1, "in.bin: the document is binary"),
        ("translate in.txt PAIR --engine es-en=URL -o in.bin/out.txt", 1, "cannot write in.bin/out.txt"),
        ("translate . PAIR -o .", 2, "in.txt is an input"),
        ("translate in.txt PAIR --glossary old.txt -o old.txt", 2, "old.txt is an input"),
        ("translate in.txt PAIR --glossary in.bin", 1, "bad glossary in.bin"),
        ("translate . PAIR --server CLOSED -o out", 1, "cannot reach Jethro at"),
        ("translate Hola! --to en", 2, "there is no file 'Hola!'; to translate these words, put --text before them"),
        ("translate --text Hola in.txt --to en", 2, "give --text or files, not both"),
        ("translate in.txt --to en --glossary old.txt", 2, "--glossary needs --from"),
        ("translate in.txt old.txt PAIR", 2, "several files need a folder"),
        ("translate in.txt PAIR --engine es-en=http://127.0.0..1:80", 2, "an engine's URL looks like"),
        ("serve --listen TAKEN", 1, "Address already in use"),
        ("serve --policy fixed:0", 2, "is not adaptive, levels, fixed:N or serial"),
        ("serve --listen :0 --engine es-en=URL --levels in.txt", 1, "bad levels file in.txt"),
        ("status --server CLOSED", 1, "cannot reach Jethro at"),
    ],
)
def test_an_error_is_one_line_and_changes_no_file(moses, tmp_path, arguments, status, message):
    files = {"in.txt": b"Hola.", "in.bin": b"\0\1\2", "old.txt": b"old"}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    engine = moses()
    names = {
        "PAIR": " ".join(PAIR),
        "URL": engine.url,
        "CLOSED": f"127.0.0.1:{free_port()}",
        "TAKEN": f":{engine.address[1]}",
    }
    for name, value in names.items():
        arguments = arguments.replace(name, value)
    done = run_jethro(*arguments.split(), cwd=tmp_path)
    (line,) = done.stderr.decode().splitlines()
    assert message in line
    assert done.returncode == status
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == files


def test_a_pair_with_no_model_says_where_it_looked(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    done = run_jethro("translate", "--text=Hola.", *PAIR, f"--cache-dir={tmp_path}")
    notice, error = done.stderr.decode().splitlines()
    assert "the catalogue is off, so es-en uses Helsinki-NLP/opus-mt-es-en" in notice
    assert "cannot use es-en's default model" in error
    assert (done.returncode, done.stdout) == (1, b"")


def test_a_terminal_gets_a_progress_bar(moses, tmp_path):
    (tmp_path / "in.txt").write_text(numbered(100))
    reader, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    with running(
        *local(moses(shift, seconds_per_word=0.01)), "in.txt", "-o", "out.txt", cwd=tmp_path, stderr=terminal
    ) as process:
        assert process.wait() == 0
    assert b"%|" in os.read(reader, 65536)


@pytest.mark.skipif(not Path("/proc/self").exists(), reason="finds child processes in /proc")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_child_outlives_the_command(moses, tmp_path, number):
    engine = moses(seconds_per_word=0.05)
    (tmp_path / "in.txt").write_text(numbered(1000))
    with running(*local(engine), "in.txt", "-o", "out.txt", cwd=tmp_path, stderr=subprocess.PIPE) as process:
        wait_until(lambda: engine.requests)
        children = children_of(process)
        assert len(children) == 2
        process.send_signal(number)
        assert process.wait() in (130, -signal.SIGKILL)
        wait_until(lambda: not any(map(is_running, children)))
        assert not process.stderr.read().strip()
    assert [path.name for path in tmp_path.iterdir()] == ["in.txt"]


def test_serve_opens_its_port_once_it_can_translate_and_drains_when_stopped(moses):
    engine, port = moses(shift, seconds_per_word=0.005), free_port()
    engine.kill()
    arguments = "serve", "--listen", f"127.0.0.1:{port}", "--engine", f"es-en={engine.url}", "--policy", "levels"
    with running(*arguments, stderr=subprocess.PIPE) as process, jethro.Client(f"127.0.0.1:{port}") as client:
        assert json.loads(process.stderr.readline())["event"] == "engine not ready"
        assert not is_listening(port)
        engine.start()
        wait_until(lambda: is_listening(port))

        shown = run_jethro("status", "--server", f"127.0.0.1:{port}").stdout.decode()
        assert all(text in shown for text in ("es-en (Moses)", engine.url, "0/7", "ready", "levels: xsmall "))

        pieces = client.stream(numbered(200), **ES_EN)
        first = next(pieces)
        process.terminate()
        assert first.text + "".join(piece.text for piece in pieces) == shifted(200)
        assert process.wait() == 0


def test_status_can_be_followed(moses, serve):
    with running("status", "--server", serve(moses()).address, "--follow", "--json", stdout=subprocess.PIPE) as process:
        assert [json.loads(process.stdout.readline())["policy"] for _ in range(2)] == ["adaptive"] * 2


@pytest.mark.parametrize("output", ["e/sub", "link"])
def test_an_original_in_the_output_folder_is_not_overwritten(moses, tmp_path, output):
    (tmp_path / "e/sub").mkdir(parents=True)
    (tmp_path / "link").symlink_to("e/sub")
    (tmp_path / "e/a.txt").write_text("Uno.")
    (tmp_path / "e/sub/a.txt").write_text("Dos.")
    done = run_jethro(*local(moses(shift)), "e", "-o", output, cwd=tmp_path)
    assert (done.returncode, (tmp_path / "e/sub/a.txt").read_text()) == (2, "Dos.")
    assert b"a.txt exists inside the input folder e, and may be an original; give -o a new folder" in done.stderr
