import json
from pathlib import PurePath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jethro import JethroError
from jethro.formats import FORMATS, REFUSED_FORMATS, format_of, refused_format_of
from jethro.settings.parser import Limits
from jethro_parser.formats.readers import detect_format
from jethro_parser.formats.refused import detect_refused
from jethro_parser.formats.source import Source
from tests.parser.engine import shift, translate
from tests.support.shared import shared


def known_as(content):
    """The format that is refused, or else the catalogue that is read."""
    source = Source(content, Limits())
    if refused := detect_refused(source):
        return refused.name
    found = detect_format(source)
    return found.name if found and found.is_catalog else None


def test_real_files_are_known_by_their_content_as_by_their_ending():
    files = [file for file in shared("data/formats").iterdir() if file.is_file() and file.suffix != ".md"]
    assert len(files) > 30
    files = [file for file in files if not format_of(file)]
    assert {file.name: known_as(file.read_bytes()) for file in files} == {
        file.name: "android" if file.suffix == ".xml" else refused_format_of(file).name for file in files
    }


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("po", '# A note\nmsgid "Run `make` **now**"\nmsgstr ""\n'),
        ("json", '{"greeting": "Hello"}'),
        ("json", '\ufeff[\n  "Yes", // a comment\n  "No"\n]'),
        ("json", '{"a": 1}\n{"a": null}\n'),
        ("yaml", "title: Home\nsave: Save it\nnext: Go on\n"),
        ("yaml", "okButton: Yes\nnoButton: No\nnext: Go on\n"),
        ("properties", "hello = Hello there\nbye = See you\n"),
        ("strings", '"yes" = "Yes";'),
        ("android", '<resources><string name="a">Hi</string></resources>'),
        ("yaml", "en:\n  hello: Hello there\n"),
        ("yaml", "---\nen:\n  help: |\n    One.\n    Two.\n    Three.\n"),
        ("yaml", "save_file: Save\nopen_file: Open\nquit: Quit\n"),
        ("yaml", "- id: save\n  text: Save it\n"),
        ("yaml", "title: Home\nitems:\n  - one\n  - two\n"),
        ("code", 'const a = "Hello";\nconsole.log(a);\n'),
        ("properties", "# Labels\nmenu.open = Open \\\n  it\nmenu.close = Close\n"),
        ("ini", '[site]\ntitle = "Home"\n'),
        ("csv", 'id,text\n1,"Hello, Ann"\n2,Goodbye\n'),
        ("subtitles", "[Script Info]\nTitle: A film\n"),
        ("latex", "% A paper\n\\documentclass[a4paper]{article}\n\\begin{document}\n"),
        ("rtf", r"{\rtf1\ansi Hello}"),
        ("strings", '/* A label */\n"yes" = "Yes";\n"no" = "No";\n'),
        ("code", "#!/bin/sh\necho Hello\n"),
        ("code", '"""Says hello."""\nimport sys\n\ndef main():\n    print("Hello")\n'),
        ("code", "#include <stdio.h>\nint main() {\n  return 0;\n}\n"),
        ("code", "body {\n  color: red;\n}\n"),
        ("mail", "From: a@b.org\nContent-Type: multipart/mixed; boundary=x\n\n--x\n"),
        ("calendar", "BEGIN:VCALENDAR\nVERSION:2.0\n"),
        ("patch", "--- a/x\n+++ b/x\n@@ -1 +1 @@\n"),
    ],
)
def test_structured_text(name, content, newline):
    assert known_as(content.replace("\n", newline).encode()) == name


@pytest.mark.parametrize(
    "prose",
    [
        "From: Ann\nTo: Bob\nSubject: Lunch\n\nShall we meet at one?\n",
        "Name: Ann Lee\nRoom: 12\nArrival: Monday\n",
        "ann: are you there\nbob: yes\nann: good\n",
        "ann: Are you there?\nbob: Yes.\neve: So am I.\n",
        "<link><bold>Save</bold></link>",
        "<link><bold>Save</bold> the <thin>file</thin></link>",
        "Ingredients:\n  flour: 200 g\n  milk: one cup\n",
        "[The door opens, and nobody comes in.]",
        '["Hello," she said, "come in."]',
        '"Yes", "No"',
        "{name} has joined.",
        "[1]",
        "[Chorus]\nWe sing all day\nand half the night\n",
        "Hello, Ann\nGoodbye, Bob\nThanks, Eve\n",
        "salt = Salz\nsugar = Zucker\nmilk = Milch\n",
        "Welcome, {name}\nSigned in as {user}\nBack to {page}\n",
        "Dear {name},\nYour order: {order}\nTotal: {total}\n",
        "{count, plural,\n  one {# file}\n  other {# files}\n}",
        "Well,I think so\nYes,me too\nNo,never\n",
        "It fails here:\nfor (;;) {\n  run();\n}\n",
        "import taxes rose;\nexports fell;\nprices held;\n",
        "msgid is the key of a message.\nIt stays.\n",
        "\\section{A} starts a section.\nUse it often.\n",
        '<?xml version="1.0"?>\n<!DOCTYPE html>\n<html xmlns="http://www.w3.org/1999/xhtml"></html>',
        "<nav>\n<a href=x>Home</a>\n</nav>\n",
        "<ph>Save</ph> the <b>file</b>",
        "---\ntitle: Home\nparams:\n  a: b\n---\nHi\n",
        "import A from './a';\nimport B from './b';\nimport C from './c';\n\n# Tour\n\nIt starts here.\n",
        "import A from './a';\nimport B from './b';\n\n<A />\n",
    ],
)
def test_prose_that_resembles_it(prose):
    assert known_as(prose) is None


VALUES = st.recursive(st.none() | st.booleans() | st.integers() | st.text(), st.lists, max_leaves=8)


@given(st.dictionaries(st.text(), VALUES, min_size=1), st.sampled_from([None, 2]), st.integers(16_300, 16_384))
def test_any_json_object_wherever_its_head_ends(value, indent, length):
    assert known_as(json.dumps({"first": "a" * (length - 20), "rest": value}, indent=indent)) == "json"


def test_the_refusal_says_how_to_force_it():
    with pytest.raises(JethroError, match=r"INVALID_ARGUMENT: this is a TOML or INI file.*`--format text` forces it"):
        translate("[en]\nhello = Hi\n", format=None)
    assert "Hio" in translate("[en]\nhello = Hi\n", shift, format="text").text


def test_no_ending_has_two_formats():
    endings = [ending for each in REFUSED_FORMATS for ending in each.endings.split()]
    endings += [ending for each in FORMATS for ending in each.endings]
    assert len(set(endings)) == len(endings)
    assert refused_format_of(PurePath("de.INI")).name == "ini"
