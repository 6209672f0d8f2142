"""Short codes inside text: a literal `\\n` or `<br>`, `:emoji:`, a mail merge's conditions, and a plural's bars."""

import re
from collections.abc import Iterator

from jethro_parser.document.marks import BREAK, OBJECT, WORD, Kind
from jethro_parser.document.protected import Protector
from jethro_parser.inline.pieces import Token

HINT = r"(?<=\\) [A-Za-z] | (?<=:) [\w+-]{2,60}+: | (?<=\|)"
MERGE_CONDITION = r"\*\| (?: IF | IFNOT | ELSEIF | ELSE | END | INTERESTED ) : [^|\n]{0,80}+ \|\*"
_CODE = re.compile(
    rf"""(?P<emoji> (?<![\d:]) (?: : (?: [+-]1 | 100 | [a-z][a-z0-9_+-]{{1,59}}+ ) : ){{1,50}}+ (?![\w/]) )
      | (?P<condition> {MERGE_CONDITION} )
      | (?P<line_break> (?: <(?i:br)[ ]?/?> ){{1,50}}+ )
      | (?P<spaced_path> (?<!\w) [A-Za-z]: \\
                         (?: [\w.$-]++ (?: [ ] (?: [A-Z\d][\w.-]*+ | \(x86\) | and ) ){{0,4}}+ \\ ){{1,50}}+
                         (?: [\w.$-]*\w )? )
      | (?P<word> (?<![^\s\0]) [^\s\0\\]*+ \\ [^\s\0]*+ )""",
    re.VERBOSE,
)
_ESCAPES = re.compile(r"(?<!\\) (?: \\r\\n | \\n | \\[rt] (?![a-z]) )++", re.VERBOSE)
_BEFORE_SENTENCE = re.compile(r"(?<![\\:])(?:\\r\\n|\\n){1,50}+(?=[A-Z][a-z]++ )")  # so it ends even a path
_ONE_LINE_END = re.compile(r"(?:\\r)?\\n|<[^<]*")
# Without a sign of a path, `\n` is a line end, except in a folder's name whose other letters make no word.
_PATH_OR_COMMAND = re.compile(
    r"""^\W?(?: [A-Za-z]: | \.\.? | %\w+% | \\ ) \\ | \\ (?: [a-mo-qsv-zA-Z] | u(?![0-9A-Fa-f]{4}) | [rt][a-z] )
      | \\n [a-z]*+ (?: \{ | \.[a-z]{2} )
      | \\n (?: ew(?:line|page|command) | o(?:indent|number|t|tin) | u | eq? | abla ) \b
      | \w \\n (?: ames? | ative | et(?:work)? | ews? | ginx | ode(?:js|_modules)? | ote(?:book)?s | pm | uget ) \b""",
    re.VERBOSE,
)
_BACKSLASHED = re.compile(r"[^(\[\"'“‘].*[^.,;:!?)\]\"'”’]")
_INTERVAL = r"(?: \{\d{1,9}+\} | [\[\]] (?:\d{1,9}+|\*|-Inf) ,[ ]? (?:\d{1,9}+|\*|\+?Inf) [\[\]] )"
_COUNT = re.compile(
    rf":count\b | %count% | [ ]\|[ ] [^|{{]*+ \{{(?:count|n)\}} | \A{_INTERVAL} .*? \|{_INTERVAL}", re.VERBOSE
)
_FORM_START = re.compile(rf"\A{_INTERVAL} (?=[ ].*\|{_INTERVAL}) | \| {_INTERVAL}?", re.VERBOSE)


def find_codes(text: str) -> Iterator[Token]:
    if "\\n" in text:
        yield from map(_escape, _BEFORE_SENTENCE.finditer(text))
        text = _BEFORE_SENTENCE.sub(lambda escape: "\0" * len(escape[0]), text)
    for code in _CODE.finditer(text):
        if code["emoji"]:
            yield Token(*code.span(), Kind.ATOM, OBJECT)
        elif code["condition"]:
            yield Token(*code.span(), Kind.ATOM, BREAK)
        elif code["line_break"]:
            yield _escape(code)
        elif code["spaced_path"]:
            yield Token(*code.span(), Kind.ATOM, WORD)
        elif not _PATH_OR_COMMAND.search(code[0]):
            yield from map(_escape, _ESCAPES.finditer(text, *code.span()))
        elif code[0].isascii() and (
            path := _BACKSLASHED.search(text, code.start(), min(code.end(), code.start() + 500))
        ):
            yield Token(*path.span(), Kind.ATOM, WORD)


def find_plural_bars(text: str, protector: Protector) -> Iterator[Token]:
    """Laravel, Symfony and Vue part a message's forms with bars, as in `{1} One file|[2,*] :count files`."""
    if "|" in text and _COUNT.search(text):
        prose = protector.blank(text)
        for start in _FORM_START.finditer(text):
            if start[0][0] != "|" or prose[start.start()] == "|":
                yield Token(*start.span(), Kind.ATOM, BREAK)


def _escape(escape: re.Match[str]) -> Token:
    """A line end is inside its sentence if a small letter follows. Between spaces or quotes, it is a word."""
    text, (start, end) = escape.string, escape.span()
    before, after = text[max(start - 2, 0) : start], text[end : end + 2]
    if before[-1:] + after[:1] in ('""', "''", "“”", "‘’", "()") or (
        re.fullmatch(r"[^\W\d] ", before) and re.match(r" [a-z]|[.,]", after)
    ):
        return Token(start, end, Kind.ATOM, WORD)
    if _ONE_LINE_END.fullmatch(escape[0]) and after[:1].islower() and re.search(r"[\w,] ?$", before):
        return Token(start - before.endswith(" "), end, Kind.LINE, " ")
    return Token(start, end, Kind.ATOM, BREAK)
