"""The decoders of bodies, against the standard library and urllib3 as their peers."""

import json
from contextlib import suppress
from urllib.parse import parse_qsl, urlencode

import pytest
from hypothesis import given
from hypothesis import strategies as st
from urllib3 import encode_multipart_formdata

from jethro.errors import JethroError
from jethro_parser.http import bodies
from jethro_parser.http.fields import Fields, Upload
from jethro_parser.sharing.turns import finish

TEXTS = st.text(st.sampled_from('a"\\,:[{%+&= \r\né😀-'), max_size=12)
VALUES = st.recursive(
    TEXTS | st.integers(), lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner), max_leaves=8
)
MULTIPART = "multipart/form-data; boundary=b"


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(bodies, "_PIECE_BYTES", 5)


def decoded(decode, *arguments):
    finish(decode(*arguments, form := {}))
    return form


def grouped(pairs):
    return {name: [value for other, value in pairs if other == name] for name, _ in pairs}


@given(st.lists(st.tuples(TEXTS, TEXTS)))
def test_a_form_gives_back_its_fields(pairs):
    assert decoded(bodies.decode_form, urlencode(pairs).encode()) == grouped(pairs)


@given(st.text("ab%4&=+;", max_size=20))
def test_a_careless_form_is_read_as_the_standard_library_reads_it(form):
    try:
        expected = grouped(parse_qsl(form, keep_blank_values=True, errors="strict"))
    except UnicodeDecodeError:
        with pytest.raises(JethroError, match="not UTF-8"):
            decoded(bodies.decode_form, form.encode())
    else:
        assert decoded(bodies.decode_form, form.encode()) == expected


@given(TEXTS, st.lists(st.sampled_from([b"\r\n", b"--", b"--a", b"\0", b"\xff", b"x"])).map(b"".join))
def test_multipart_gives_back_its_fields_and_files(text, content):
    body, kind = encode_multipart_formdata([("file", ("año; 1.txt", content)), ("q", text), ("q", "")], "b")
    assert decoded(bodies.decode_multipart, body, kind) == {"file": [Upload("año; 1.txt", content)], "q": [text, ""]}


@pytest.mark.parametrize(
    "disposition",
    [
        'name="f"; filename="año.txt"',
        "name=f; filename*=utf-8''a%C3%B1o.txt",
        "name=f; filename=\"=?utf-8?B?YcOxby50eHQ=?=\"; filename*=utf-8''a%C3%B1o.txt",
    ],
    ids=["browsers", "encoded", "dotnet"],
)
def test_file_names_as_clients_write_them(disposition):
    body = f"preamble\r\n--b\r\ncontent-disposition: form-data; {disposition}\r\n\r\nx\r\n--b--".encode()
    assert decoded(bodies.decode_multipart, body, 'multipart/form-data; boundary="b"') == {"f": [("año.txt", b"x")]}


@given(st.data())
def test_damaged_multipart_is_read_or_refused(data):
    body = b"--b\r\nContent-Disposition: form-data; name*=utf-8''f; filename*0*=utf-8''%ff\r\n\r\nx\r\n--b--"
    start = data.draw(st.integers(0, len(body)))
    junk = data.draw(st.sampled_from([b"", b"\xff", b"\0", b'"', b"*", b"*1", b"'", b"\r\n", b";", b"--b"]))
    with suppress(JethroError):
        form = decoded(
            bodies.decode_multipart, body[:start] + junk + body[start + data.draw(st.integers(0, 3)) :], MULTIPART
        )
        assert all(value.name.encode() is not None for (value,) in form.values() if isinstance(value, Upload))


def test_multipart_that_is_cut_short_is_refused():
    body, kind = encode_multipart_formdata({"file": ("a.txt", b"Uno."), "source": "es"}, "b")
    for length in range(len(body) - len(b"-\r\n")):
        with pytest.raises(JethroError, match="ends before"):
            decoded(bodies.decode_multipart, body[:length], kind)


def separators(value):
    """The commas, colons and opening brackets of its JSON."""
    if isinstance(value, dict):
        return max(len(value), 1) + len(value) + sum(map(separators, value.values()))
    return max(len(value), 1) + sum(map(separators, value)) if isinstance(value, list) else 0


@given(VALUES)
def test_json_values_are_counted_whatever_their_strings_hold(value):
    assert finish(bodies.count_json_values(json.dumps(value).encode())) == 1 + separators(value)


def test_too_many_values_are_refused_before_they_are_made(monkeypatch):
    monkeypatch.setattr(bodies, "MAX_VALUES", 100)
    part = b"--b\r\nContent-Disposition: form-data; name=a\r\n\r\n\r\n"
    for steps in (
        bodies.count_json_values(b"[" + b"[]," * 100),
        bodies.count_form_values(b"a&" * 100),
        bodies.decode_multipart(part * (bodies.MAX_PARTS + 1) + b"--b--", MULTIPART, {}),
    ):
        with pytest.raises(JethroError, match="values; divide it"):
            finish(steps)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b'{"q": secret}', r"not JSON.*byte 6"),
        (b'{"q": "secret\\ud800"}', "not JSON"),
        (b'{"q": "secret\xff"}', "not JSON.*UTF-8"),
        (b'["secret"]', "must be a JSON object"),
        (b"[" * 60_000, "not JSON"),
    ],
    ids=range(5),
)
def test_bad_json_is_refused_and_not_quoted(body, cause):
    with pytest.raises(JethroError, match=cause) as refusal:
        bodies.decode_json(body)
    assert "secret" not in refusal.value.message


def test_json_with_a_byte_order_mark():
    assert bodies.decode_json('{"q": "a"}'.encode("utf-8-sig")) == {"q": "a"}


def test_fields_of_each_kind():
    fields = Fields(
        {"a": ["form"], "on": ["1"], "n": ["7"], "many": ["x", "y"]}, {"a": "json", "off": False, "no": None}
    )
    assert (fields.text("a"), fields.text("no", "default"), fields.texts("many")) == ("json", "default", ["x", "y"])
    assert (fields.flag("on"), fields.flag("off", True), fields.number("n")) == (True, False, 7)
    assert fields.names() == ["a", "on", "n", "many", "off"]
    for read in (fields.text, fields.flag, fields.number, fields.take_upload):
        with pytest.raises(JethroError, match="`many` must be"):
            read("many")
