"""Real files: with an engine that copies, with one that rewrites, and saved in other ways."""

import re

import pytest

from jethro.settings.parser import Limits
from jethro_parser.formats.readers import detect_format
from jethro_parser.formats.source import Source
from tests.parser.engine import copy, shift, translate
from tests.parser.formats.catalogs.keyed.readers import SAMPLES, sample, translated, update


@pytest.mark.parametrize("name", SAMPLES)
def test_a_copy_changes_only_what_the_format_must(name):
    text, format_ = sample(name)
    assert detect_format(Source(text, Limits())).name == format_
    expected = re.sub(r"(?m)^en:", "de:", text)
    expected = re.sub(r'\n *<string [^>]*translatable="false".*', "", expected).replace(
        '">\n\n    <!-- Common', '">\n    <!-- Common'
    )
    if name.endswith(".arb"):
        expected = re.sub(r"\A\{(\s+)", r'{\1"@@locale": "de",\1', text)
    assert translated(text, format_, copy) == expected


@pytest.mark.parametrize("name", ["rails-i18n.yml", "petclinic.properties", "wireguard-strings.xml"])
def test_a_first_update_is_a_translation_and_a_second_sends_nothing(name):
    text, format_ = sample(name)
    whole = translated(text, format_, pair="en-pl")
    assert update(text, "", format_, pair="en-pl").text == whole
    assert translate(text, shift, format=format_, pair="en-pl", existing=whole.encode()).sent == []


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\n"), ("utf-8", "\r")])
@pytest.mark.parametrize(
    ("format_", "text"),
    [
        ("json", '{\n "n_one": "{{count}} café",\n "n_other": "{{count}} cafés"\n}\n'),
        ("yaml", "en:\n  n:\n    one: A café\n    other: |\n      Some.\n      Cafés.\n"),
        ("properties", "a=A café\nb=Go\n"),
        (
            "android",
            '<resources>\n<plurals name="n">\n<item quantity="other">%d cafés</item>\n</plurals>\n</resources>',
        ),
    ],
)
def test_other_encodings_and_line_ends_give_the_same_result(format_, text, encoding, newline):
    def saved(each):
        return each.replace("\n", newline).encode(encoding)

    result = translate(saved(text), shift, format=format_, pair="en-pl").result
    assert result.content == saved(translated(text, format_, pair="en-pl"))
