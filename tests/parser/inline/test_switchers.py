import pytest
from babel import Locale

from jethro_parser.inline.switchers import ALSO_ENGLISH, OWN_NAMES, own_name
from tests.parser.inline.formats import expand, in_each_format, translate_as


@in_each_format
@pytest.mark.parametrize(
    "template",
    [
        "Language~: English | Deutsch | Português (Brasil) | 日本語",
        "English <br>\n\nFrançais <br>\n\nHelp~",
        "English~ | French~ | Afrikaans~ | Indonesia~",
        "We~ speak~ English~, Deutsch~ and~ Polski~",
    ],
)
def test_names_stay_where_several_stand_as_labels(template, format_):
    source, expected = expand(template)
    text, result = translate_as(format_, source)
    assert (text, result.warnings) == (expected, [])


def test_links_side_by_side_are_labels():
    source, expected = expand("[English](a.md) [Español](b.md) [Help~](c.md)")
    assert translate_as("markdown", source)[0] == expected


@pytest.mark.parametrize("code", "ar cs de el en es fr hi id ja ko ku ms nb pl pt ru th tr uk vi zh_Hant".split())
def test_the_names_are_those_of_cldr(code):
    name = own_name(Locale.parse(code).languages[code])
    assert name in (ALSO_ENGLISH if code in ("en", "id") else OWN_NAMES)
