"""Finds the prose in what is kept as code: props, a shortcode's parameters, and the text of an expression."""

import regex

from jethro.v1.common_pb2 import WARNING_REASON_UNSUPPORTED_CONTENT
from jethro_parser.document.problems import Notice, Problem

_LEFT_OUT = Problem(
    WARNING_REASON_UNSUPPORTED_CONTENT,
    "some text was left untranslated, since it is in a component's props, a shortcode's parameters or braces",
)
_QUOTE = r"""["'`]"""
_WORDS = r"\p{Lu}\p{Ll}++ (?: ['’]\p{Ll}++ )? ,? [ ] (?: \p{L}++[ ] )?+ \p{Ll}"  # as a sentence starts, and no name
_PROSE = regex.compile(
    rf"""(?<![\w-]) (?P<key> alt | caption | description | head(?:er|ing) | label | message | placeholder | summary
                           | (?:sub)?title | text | tooltip | aria-(?:description|label) )
         [ ]?[=:][ ]? (?P<braces>\{{)? {_QUOTE}
         (?: \p{{Lu}}\p{{Ll}}++ (?![\w/] | \.\w) | \p{{L}}++[ ]\p{{L}} | \p{{Lo}} )
      | (?<!\w) {_QUOTE} {_WORDS}
      | (?<=[\w"'}}<]) > \s*+ {_WORDS}""",
    regex.VERBOSE,
)
_TRANSLATED_IN_A_TAG = frozenset("alt aria-description aria-label placeholder title".split())
_STRING = regex.compile(r""""[^"]*+"|'[^']*+'""")


def find_left_out(source: str, start: int, end: int, is_tag: bool = False) -> Notice | None:
    """A notice, if that range of code holds prose. Of a tag, the reader translates the attributes that HTML has."""
    position = start
    while prose := _PROSE.search(source, position, end):
        is_translated = is_tag and prose["key"] in _TRANSLATED_IN_A_TAG and "=" in prose[0] and not prose["braces"]
        if not (is_translated and (value := _STRING.search(source, prose.start(), end))):
            return Notice(_LEFT_OUT, start, end)
        position = value.end()
    return None
