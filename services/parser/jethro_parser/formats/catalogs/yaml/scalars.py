"""Writes text as a scalar of YAML, in its source's style wherever every reader would give the same text back."""

import json
import re
from itertools import pairwise

from jethro_parser.formats.catalogs.keyed.spelling import UNPRINTABLE, escape_code_units

_UNPRINTABLE = re.compile(f"[{UNPRINTABLE}]")
# What YAML 1.1, YAML 1.2 or Ruby reads as a switch, a number, a date or a symbol.
_NO_STRING = re.compile(
    r"""(?i: y | n | yes | no | on | off | true | false | null | [-+]?\.(?:inf|nan) | 0x[\da-f_]++ | 0[ob][\d_]++ )
      | [-+]? \.?\d [\d_,.:]*+ (?: [eE][-+]?\d++ )? | \d{4}-\d\d?-\d\d? (?: [Tt\s] [\d\s:.Z+-]++ )?
      | :\S.* | ~ | = | <<""",
    re.VERBOSE,
)
_ENDS_PLAIN = re.compile(r"""\A(?:[\s\-?:,\[\]{}#&*!|>'"%@`]|\.\.\.)|[\s:]\Z|:\s|\s#""")
_ENDS_PLAIN_IN_FLOW = re.compile(r"[,\[\]{}:?]")


def is_string(plain: str) -> bool:
    return bool(plain) and not _NO_STRING.fullmatch(plain)


def write_inline(text: str, style: str, in_flow: bool) -> str:
    """`style` is the source's quotation mark, if it has one."""
    if style != '"' and not _UNPRINTABLE.search(text):
        if style == "'":
            return "'{}'".format(text.replace("'", "''"))
        if is_string(text) and not _ENDS_PLAIN.search(text) and not (in_flow and _ENDS_PLAIN_IN_FLOW.search(text)):
            return text
    return _UNPRINTABLE.sub(lambda found: escape_code_units(found[0]), json.dumps(text, ensure_ascii=False))


def write_block(text: str, is_folded: bool, indent: str, newline: str) -> str:
    """The lines of a block, from its first character. In a folded one, a line break takes an empty line."""
    lines = [_UNPRINTABLE.sub(lambda found: found[0] if found[0] == "\t" else " ", each) for each in text.split("\n")]
    lines[0] = lines[0].lstrip(" ")
    filled = [number for number, line in enumerate(lines) if line]
    folded = {last for first, last in pairwise(filled) if lines[first][0] not in " \t" and lines[last][0] not in " \t"}
    return lines[0] + "".join(
        newline * (1 + (is_folded and number in folded)) + (line and indent + line)
        for number, line in enumerate(lines[1:], 1)
    )
