"""The real `jethro-engine` program."""

import os
import signal
import socket
import subprocess
import sys
import xmlrpc.client
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from jethro.moses_protocol import codec
from jethro.moses_protocol.description import Description
from jethro_engine import main
from tests.engine.models import T5_SMALL

HOUSE, HAUS = "The house is wonderful.", "Das Haus ist wunderbar."
PAIR = ["--from", "en", "--to", "de"]


@pytest.fixture(scope="module")
def launch(t5_small, cache_folder):
    """The model is converted already, and the hub is out of bounds."""

    @contextmanager
    def launch(*arguments, **variables):
        variables = {"JETHRO_CACHE_DIR": str(cache_folder), "HF_HUB_OFFLINE": "1", **variables}
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        command = [sys.executable, "-m", "jethro_engine", *arguments]
        with subprocess.Popen(command, env=os.environ | variables, **pipes) as process:
            try:
                yield process
            finally:
                process.kill()

    return launch


@pytest.fixture(scope="module")
def serve(launch):
    @contextmanager
    def serve(**variables):
        with launch("serve", *PAIR, "--listen", ":0", JETHRO_SUPERVISED="1", **variables) as process:
            yield process, process.stdout.readline().decode().strip()

    return serve


@pytest.fixture(scope="module")
def address(serve):
    with serve(JETHRO_THREADS="2", JETHRO_BATCH_SIZE="3") as (_, address):
        yield address


def connect(address):
    return xmlrpc.client.ServerProxy(f"http://{address}/RPC2")


def test_describe(address):
    assert Description.from_struct(connect(address).jethro.describe()) == Description(T5_SMALL, "en", "de", slots=6)


def test_translate_ignores_unknown_keys(address):
    assert connect(address).translate({"text": HOUSE, "align": True, "weights": "x"}) == {"text": HAUS}
    assert connect(address).translate({"text": " \n"}) == {"text": ""}


def test_alternatives_alignments_and_markup_in_the_shape_of_moses(address):
    text = 'The <n translation="Kate &amp; Hof">house</n> is wonderful.'
    flags = {"word-align": "true", "nbest": 3, "nbest-distinct": "true", "xml-input": "exclusive"}
    reply = connect(address).translate({"text": text, **flags})
    assert "Kate & Hof ist" in reply["text"]
    assert {tuple(link) for link in reply["word-align"]} == {("source-word", "target-word")}
    assert [tuple(link.values()) for link in reply["word-align"]] == [(0, 0), (1, 1), (1, 2), (1, 3), (2, 4), (3, 5)]
    assert [list(entry) for entry in reply["nbest"]] == [["hyp", "totalScore", "word-align"]] * 3
    assert (reply["nbest"][0]["hyp"], reply["nbest"][0]["word-align"]) == (reply["text"], reply["word-align"])
    scores = [entry["totalScore"] for entry in reply["nbest"]]
    assert scores == sorted(scores, reverse=True)
    off = {"word-align": "false", "nbest": 0, "xml-input": "pass-through"}
    assert connect(address).translate({"text": HOUSE, **off}) == {"text": HAUS}


def test_characters_count_as_words_only_for_a_caller_that_asks(address):
    call = {"text": "The 東京 house", "word-align": "true", "nbest": 1}
    plain, fine = (connect(address).translate(call | more) for more in ({}, {"word-align-by-characters": "true"}))
    assert [max(link["source-word"] for link in reply["word-align"]) for reply in (plain, fine)] == [2, 3]
    assert list(plain) == ["text", "word-align", "nbest"]
    assert fine["word-align-by-characters"] == fine["nbest"][0]["word-align-by-characters"] == "true"


def test_alternatives_are_capped(address):
    assert 10 < len(connect(address).translate({"text": "Good evening.", "nbest": 10_000})["nbest"]) <= 100


@pytest.mark.parametrize(
    "member",
    [
        {"nbest": "3"},
        {"nbest": -1},
        {"nbest": True},
        {"stack": 0},
        {"word-align": 1},
        {"nbest-distinct": ["true"]},
        {"xml-input": "ignore"},
    ],
)
def test_a_bad_member_is_a_fault_that_names_it(address, member):
    with pytest.raises(codec.Fault, match=f"{codec.BAD_ARGUMENT}: '{next(iter(member))} is "):
        connect(address).translate({"text": HOUSE, **member})


def test_bad_markup_is_a_fault(address):
    with pytest.raises(codec.Fault, match=f"{codec.BAD_ARGUMENT}: .*&lt;"):
        connect(address).translate({"text": "a < b", "xml-input": "exclusive"})


def test_lattice_draws_the_merges(launch):
    sentence = "According to some sources, the workers of these two cities have already set up a union."
    with launch("lattice", *PAIR, "--gap", "inf", "--beam-size", "8", sentence) as process:
        image = ElementTree.fromstring(process.communicate()[0])
    assert "Städte" in [label.text for label in image.iterfind("{*}text")]
    assert image.findall("{*}path[@class='merge']")
    corners = [(box.get("x"), box.get("y")) for box in image.iterfind("{*}rect")]
    assert len(set(corners)) == len(corners)


def test_each_connection_gets_its_own_translation(address):
    numbers = range(100, 124)
    with ThreadPoolExecutor(12) as pool:
        replies = pool.map(lambda n: connect(address).translate({"text": f"We have {n} books."}), numbers)
    assert [reply["text"] for reply in replies] == [f"Wir haben {n} Bücher." for n in numbers]


@pytest.mark.parametrize("arguments", [(), (HOUSE,), ({},), ({"text": 1},), ({"text": b"x"},), ({"text": "a"},) * 2])
def test_a_malformed_call_is_a_fault(address, arguments):
    proxy = connect(address)
    with pytest.raises(codec.Fault) as fault:
        proxy.translate(*arguments)
    assert fault.value.faultCode == codec.BAD_ARGUMENT
    assert proxy.translate({"text": HOUSE}) == {"text": HAUS}


def test_a_refusal_is_a_fault_and_logs_no_text(serve):
    with serve(JETHRO_LOG_LEVEL="debug") as (process, address):
        with pytest.raises(codec.Fault, match="sentence by sentence"):
            connect(address).translate({"text": "secret " * 10_000})
        process.terminate()
        assert (process.wait(), process.stdout.read()) == (0, b"")
        logs = process.stderr.read()
    assert b"not translated" in logs
    assert b"secret" not in logs


def test_sigterm_lets_a_call_finish(serve):
    body = codec.encode_call("translate", {"text": " ".join([HOUSE] * 100)})
    with serve() as (process, address), socket.create_connection(address.split(":")) as connection:
        connection.sendall(b"POST /RPC2 HTTP/1.1\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))
        connect(address).jethro.describe()  # answered only after the call above was read
        process.terminate()
        assert connection.makefile("rb").read().decode().count(HAUS) == 100
        assert process.wait() == 0


def test_a_supervised_engine_ends_with_its_parent(serve):
    with serve() as (process, _):
        process.stdin.close()
        assert process.wait() == 1


def test_decode_keeps_lines_their_order_and_their_ends(launch):
    refused = b"long " * 20_000 + b"\n"
    lines = [f"{HOUSE}\n".encode(), b"\n", b" \r\n", b"\tThank you.\r\n", refused, b"\xff\xfe\n", b"Yes"]
    with launch("decode", *PAIR, "--batch-size", "1", "--threads", "1") as process:
        output, logs = process.communicate(b"".join(lines) + b"\n1" * 30)
    expected = [f"{HAUS}\n".encode(), b"\n", b" \r\n", b"\tVielen Dank.\r\n", refused, b"\xff\xfe\n", b"Ja\n"]
    assert output.splitlines(keepends=True) == expected + [b"1\n"] * 30
    assert process.returncode == 3
    assert b'"line": 5' in logs


def test_decode_answers_each_line_before_the_next_and_ends_quietly_on_ctrl_c(launch):
    with launch("decode", *PAIR, "--log-level", "warning") as process:
        for _ in range(2):
            process.stdin.write(f"{HOUSE}\n".encode())
            process.stdin.flush()
            assert process.stdout.readline() == f"{HAUS}\n".encode()
        process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stderr.read().strip()) == (130, b"")


def test_decode_ends_quietly_when_its_reader_leaves(launch):
    with launch("decode", *PAIR, "--log-level", "warning") as process:
        process.stdout.close()
        process.stdin.write(f"{HOUSE}\n".encode() * 50)
        process.stdin.flush()
        assert (process.wait(), process.stderr.read()) == (1, b"")


def test_a_warm_start_needs_neither_the_hub_nor_its_library(launch, tmp_path):
    with launch("decode", *PAIR, HF_HOME=str(tmp_path), PYTHONPROFILEIMPORTTIME="1") as process:
        output, imports = process.communicate(HOUSE.encode())
    assert output.decode() == f"{HAUS}\n"
    assert b"numpy" in imports
    assert b"huggingface_hub" not in imports


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["--from", "es", "--to", "en"], "es-en's default model, Helsinki-NLP/opus-mt-es-en: cannot download"),
        (["--from", "en", "--to", "it", "--model", T5_SMALL], "lists en-de, en-fr, en-ro, not en-it"),
        ([*PAIR, "--model", "./nowhere"], "no such folder"),
        ([*PAIR, "--model", "not/downloaded"], "cannot download"),
        ([*PAIR, "--revision", "0" * 40], "check the name, the revision"),
        ([*PAIR, "--gap", "nan"], "--gap"),
        ([*PAIR, "--listen", "{address}"], "Address already in use"),
    ],
)
def test_an_expected_failure_is_one_line(launch, address, arguments, advice):
    with launch("serve", "--log-level", "warning", *(a.format(address=address) for a in arguments)) as process:
        output, errors = process.communicate()
    (line,) = (line for line in errors.decode().splitlines() if "from the Hugging Face hub" not in line)  # a notice
    assert advice in line
    assert process.returncode in (1, 2)
    assert not output


@pytest.mark.parametrize(
    ("flags", "places"),
    [([], 1), (["--beam-size=4"], 4), (["--gap=0.5"], 4), (["--greedy=false"], 4), (["--gap=1", "--greedy=true"], 1)],
)
def test_a_beam_that_is_asked_for_holds_for_a_greedy_model(t5_small, flags, places, monkeypatch):
    async def count_places(engine, *_):
        seen.append(engine.settings.places)

    seen = []
    monkeypatch.setattr(main, "configure_logs", lambda *_: None)
    monkeypatch.setattr(main, "load_model", lambda *_: replace(t5_small, is_greedy=True))
    monkeypatch.setattr(main, "translate_lines", count_places)
    main.cli.main(["decode", *PAIR, *flags], standalone_mode=False)
    assert seen == [places]
