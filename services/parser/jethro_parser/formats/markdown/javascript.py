"""Finds where the JavaScript in MDX ends: a statement, an expression in braces, or a JSX tag."""

import re
from typing import NamedTuple

from jethro.errors import invalid
from jethro_parser.document.offsets import Range

STATEMENT = re.compile(
    r"""import [ ]*+ (?: (?: (?<=[ ]) [\w$*][\w$ ,*]{0,200}? [ ]from[ ] )? ["'][^"'\n]{1,500}+["']
                         (?: ; | [ \t]*+ (?: \r?$ | // | with[ ]*+\{ ) )
                       | (?: [\w$]++ ,?[ ]*+ )? \{ [^{}]{0,2000}+ \} \s*+ from [ ]*+ ["'] )
      | export [ ]++ (?: (?:const|let|var) [ ]++ (?: [\w$]++ [ ]*+ [=:] | [{\[] ) | \{ | \*[ ](?:from|as)[ ]
                       | (?:default[ ])?+ (?:async[ ])?+ function [ *]*+ [\w$]*+ [ ]?\(
                       | (?:default[ ])?+ class [ ] [\w$]++ [ ] (?: \{ | extends[ ] )
                       | default [ ]++ (?: [({\[<] | [\w$.]++ (?: [;(] | \r?$ | [ ]=> ) ) )""",
    re.VERBOSE | re.MULTILINE,
)
# A quotation mark after a letter is an apostrophe in the text of JSX, and so is one with no partner on its line.
_CODE = re.compile(
    r"""(?<!\w) (?: "(?:[^"\\\n]|\\.){0,2000}+" | '(?:[^'\\\n]|\\.){0,2000}+' ) | \\.
      | (?<![:\w]) //[^\n]*+ | (?<!\w) /\* .*? (?:\*/|\Z) | [{}`] | \n(?=[ \t]*+\r?\n)""",
    re.VERBOSE | re.DOTALL,
)
_GOES_ON = re.compile(r"\s{1,200}+(?:(?<=[ \t])|[)\]])")  # after a blank line inside round or square brackets
_TEMPLATE = re.compile(r"\\.|`|\$\{", re.DOTALL)
_TAG_NAME = re.compile(r"<(/?)(?:([A-Za-z][\w.-]{0,100}+)(?=[\s/>])|(?=>))")
_TAG_PART = re.compile(
    r"""\s*+ (?: (/?>) | [\w:@.-]++ \s*+=\s*+ (?: "[^"]*+" | '[^']*+' | [\w.-]++ ) | (?: [\w:-]++ \s*+=\s*+ )?+ (\{)
               | [\w:@.-]++ )""",
    re.VERBOSE,
)
_MAX_LENGTH = 100_000  # of one piece of code, which is read without a pause
_MAX_PARTS = 200
_MAX_FAILURES = 20  # of searches as long as the source


class Tag(NamedTuple):
    name: str  # empty for a fragment
    is_closing: bool
    is_empty: bool
    end: int
    expressions: list[Range]


class JavaScript:
    """Reads the code in one source. A search that fails uses up an allowance, so that no text is read many times."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._allowance = _MAX_FAILURES * (len(source) + 1000)

    def end_of_statements(self, start: int) -> int | None:
        """Where imports and exports end: at a blank line outside all braces and strings."""
        return self._end_of_code(start, self._limit(start), is_expression=False)

    def end_of_expression(self, start: int) -> int | None:
        """Where the brace at `start` is closed."""
        return self._end_of_code(start, self._limit(start), is_expression=True)

    def read_tag(self, start: int) -> Tag | None:
        limit = self._limit(start)
        expressions: list[Range] = []
        if not (name := _TAG_NAME.match(self._source, start)):
            return None
        position = name.end()
        for _ in range(_MAX_PARTS):
            if not (part := _TAG_PART.match(self._source, position, limit)):
                break
            if part[1]:
                return Tag(name[2] or "", bool(name[1]), part[1] == "/>", part.end(), expressions)
            position = part.end()
            if part[2]:
                if not (end := self._end_of_code(part.start(2), limit, is_expression=True)):
                    break
                expressions.append((part.start(2), position := end))
        self._allowance -= position - start
        return None

    def _limit(self, start: int) -> int:
        if self._allowance < 0:
            raise invalid("the page has many braces or tags that are never closed; repair it, or escape them")
        return min(start + _MAX_LENGTH, len(self._source))

    def _end_of_code(self, start: int, limit: int, *, is_expression: bool) -> int | None:
        position = start
        opened: list[str] = []
        while token := (_TEMPLATE if opened[-1:] == ["`"] else _CODE).search(self._source, position, limit):
            position = token.end()
            if token[0] in ("{", "${") or (token[0] == "`" and opened[-1:] != ["`"]):
                opened.append(token[0])
            elif token[0] in ("}", "`") and opened:
                opened.pop()
                if is_expression and not opened:
                    return position
            elif token[0] == "\n" and not opened and not _GOES_ON.match(self._source, position):
                return token.start()
        if limit == len(self._source) and not opened and not is_expression:
            return limit
        self._allowance -= limit - start
        return None
