"""Tags inside text: BBCode, WordPress's shortcodes, `<1>…</1>`, `<b>…</b>` and `[X6X]`.

A word in square brackets is prose, as `[sic]` is, unless it has a value, a closing tag or a name that is no word.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import pairwise

from jethro_parser.document.marks import BREAK, OBJECT, WORD, Kind, Mark
from jethro_parser.document.offsets import Range
from jethro_parser.document.protected import ATTRIBUTES, has_word
from jethro_parser.inline.pieces import Token

HINT = r"(?<=\[) [A-Za-z/*] | (?<=<) [\w/] | (?<=%) (?:\d\$)? s \w | (?<=\{) \w{1,30}+ \}\}? \w"
HINT += rf"| (?<={WORD}) [\w{WORD}]"
# Their content is no prose.
VERBATIM = frozenset(
    "audio code embed html img kbd latex math noparse php pre sourcecode tt video vimeo youtube".split()
)
_BLOCKS = frozenset(
    "* br center column dd div dt h1 h2 h3 h4 h5 h6 hr left li list ol p quote right row table td th tr ul".split()
)
_STYLES = frozenset("a b color em font i s size span strong sub sup u url".split())
_NEVER_CLOSED = frozenset("* br gallery hr playlist toc".split())
_ENDS_IN_NUMBER = re.compile(r"-\w+-\d+$")  # as "contact-form-7" does
_VARIABLE = re.compile(r"%[sd]|(?P<number>%\d\$s|(?<!\{)\{\d\})|(?<![$%#])(\{)?\{(?P<name>/?\w{1,30}+)\}(?(2)\})")
_OPENS, _CLOSES = (re.compile(words, re.IGNORECASE) for words in ("start|open|begin", "end|close"))
_HUGGED = re.compile(r"(?=[^\W\d_]{3}|\w++ \w)[^\W\d_].*[\w.!?:]")  # and not the "h" of "{0}h{1}m"
_BETWEEN_ATOMS = re.compile(
    rf"""
    (?<![\w{WORD}]) (?P<opening> {WORD}{{1,5}} )
    (?: [^\W\d_]{{2}} | (?: \w{{1,30}}+ | {WORD} ) [ ]\w )       # a word, or a count and a word
    (?: [^{WORD}\n] | (?<=[ ("“]) {WORD} (?!\w) ){{0,1000}}+  # more text, with atoms that stand apart
    (?<!\s) (?P<closing> {WORD}{{1,5}}+ ) (?!\w)
    """,
    re.VERBOSE,
)
_CASED_PAIR = re.compile(r"[^\W\d_\u0590-\U0010FFFF]{2}")


@cache
def _tag() -> re.Pattern[str]:
    value = r"""(?> "[^"\n]{0,2000}+" | '[^'\n]{0,2000}+' | [“”″][^“”″\n]{0,2000}+[”″] | [^\s\[\]]{1,2000}+ )"""
    bare = r"(?: [ ]++ [\w-]{1,40}+ (?!=) ){0,5}+"
    return re.compile(
        rf"""
        \[ (?P<mark> X\d{{1,4}}X ) \]
      | (?: \[/ (?= [\w*-]++\] ) | </ (?= [\w:-]++> ) ) (?P<closing> [\w*:-]{{1,41}}+ ) [\]>]
      | \[ (?P<square> [A-Za-z][\w-]{{0,40}}+ | \* )
        (?P<values> = (?: "[^"\n]{{0,2000}}+" (?=\]) | [^\[\]\n]{{1,2000}}+ )
                  | {bare} (?: [ ]++ [\w-]{{1,40}}+ = {value} {bare} ){{1,100}}+ [ ]*+ /? | [ ]?/ )? \]
      | < (?P<angle> \d{{1,3}}+ | [A-Za-z][\w:-]{{0,40}}+ ) {ATTRIBUTES} [ ]*+ /? >
        """,
        re.VERBOSE,
    )


def find_tags(text: str, is_closed_later: Callable[[str], bool]) -> Iterator[Token]:
    """The tokens, in no order. `is_closed_later` says whether a closing tag comes soon after this text."""
    opened: defaultdict[str, list[re.Match[str]]] = defaultdict(list)
    tags, marks = list(_tag().finditer(text)), []
    paired: set[re.Match[str]] = set()
    for tag in tags:
        if tag["mark"]:
            marks.append(tag)
        elif not tag["closing"]:
            opened[_key(tag)].append(tag)
        elif openings := opened[_key(tag)]:
            paired |= {tag, openings[-1]}
            yield from _pair(openings.pop(), tag)
    yield from _numbered_marks(marks)
    for tag in tags:
        if tag not in paired and not tag["mark"]:
            yield from _single(tag, is_closed_later)
    for first, second in pairwise(tags):  # columns, tabs and buttons, side by side
        is_seam = first["closing"] and second["square"] and first.end() == second.start()
        if is_seam and not {_name(first), _name(second)} & _STYLES:
            yield Token(first.end(), first.end(), Kind.ATOM, BREAK)


def parameters(text: str) -> Iterator[Range]:
    """Where the shortcodes have theirs."""
    return (tag.span("values") for tag in _tag().finditer(text) if tag["values"] and tag["values"][0] == " ")


def _name(tag: re.Match[str]) -> str:
    return (tag["closing"] or tag["square"] or tag["angle"]).lower()


def _key(tag: re.Match[str]) -> str:
    return tag[0][0] + _name(tag)


def _pair(opening: re.Match[str], closing: re.Match[str]) -> Iterator[Token]:
    text, name = opening.string, _name(opening)
    if name in VERBATIM:
        yield Token(opening.start(), closing.end(), Kind.ATOM, OBJECT if name == "img" else WORD)
    elif name in _BLOCKS:
        yield from (Token(*tag.span(), Kind.ATOM, BREAK) for tag in (opening, closing))
    elif text[opening.end()] == " " and opening["angle"] and not name.isdigit():
        return  # prose about the tags, as in "between <b> and </b>", where they are protected as words
    else:
        yield from _around(opening, closing, _key(opening), holds_words=bool(opening["angle"]) and name not in _STYLES)


def _around(opening: re.Match[str], closing: re.Match[str], name: str, holds_words: bool) -> Iterator[Token]:
    """The two tags. Each takes in a space that would be doubled, and gets one if it alone parts two words."""
    text, (start, first), (last, end) = opening.string, opening.span(), closing.span()
    first += text[start - 1 : start] + text[first] in (" ", "  ") and first + 1 < last
    last -= text[last - 1] + text[end : end + 1] in (" ", "  ") and first + 1 < last
    holds_words |= " " in text[first : min(last, first + 100)]
    if holds_words and _touch(text[start - 1 : start], text[first]):
        yield Token(start, start, None, " ")
    yield Token(start, first, Kind.OPEN, name=name)
    yield Token(last, end, Kind.CLOSE, name=name)
    if holds_words and _touch(text[last - 1], text[end : end + 1]):
        yield Token(end, end, None, " ")


def _touch(before: str, after: str) -> bool:
    return bool(_CASED_PAIR.match(before + after))


def _numbered_marks(marks: list[re.Match[str]]) -> Iterator[Token]:
    """Translation tools write `[X6X]` for a tag or for a variable. Two that touch the words between are a pair."""
    marks = marks[::-1]
    while marks:
        first = marks.pop()
        inside = first.string[first.end() : marks[-1].start()] if marks else ""
        if has_word(inside) and inside == inside.strip() and inside[0] not in ".,;:!?":
            yield from _around(first, marks.pop(), "[X", holds_words=True)
        else:
            yield Token(*first.span(), Kind.ATOM, WORD)


def find_variables_as_tags(text: str) -> Iterator[Token]:
    """Two variables that touch the words between them, as in `%1$sRead more%2$s`, are filled with a link's tags."""
    variables = list(_VARIABLE.finditer(text))[::-1]
    can_move = text.count("%") == 2  # a tag must not pass another variable that is known by its place
    while len(variables) > 1:
        first, second = variables.pop(), variables[-1]
        names = first["name"] or "", second["name"] or ""
        is_numbered = all(each["number"] for each in (first, second)) or (can_move and first[0] == second[0] == "%s")
        is_named = names[1] == f"/{names[0]}" or bool(_OPENS.search(names[0]) and _CLOSES.search(names[1]))
        if (is_numbered or is_named) and _HUGGED.fullmatch(text, first.end(), second.start()):
            yield from _around(first, variables.pop(), "{", holds_words=True)


def find_empty_elements_as_tags(text: str, marks: Sequence[Mark]) -> Iterator[Token]:
    """Translation tools also write an empty ignored element for a tag, as in `<x id="1"/>Read more<x id="2"/>`.

    Each is a word, unless two touch the words between them and no word outside.
    """
    empty = {mark.offset for mark in marks if mark.label == OBJECT}
    for found in _BETWEEN_ATOMS.finditer(text) if empty else ():
        opening, closing = found.span("opening"), found.span("closing")
        if empty.issuperset([*range(*opening), *range(*closing)]):
            yield Token(*opening, Kind.OPEN, name=WORD)
            yield Token(*closing, Kind.CLOSE, name=WORD)


def _single(tag: re.Match[str], is_closed_later: Callable[[str], bool]) -> Iterator[Token]:
    name = _name(tag)
    if tag[0][0] == "<" and not name.isdigit():
        return  # it may be a word, as "<name>" is, so it is left to be protected
    if tag["angle"]:
        yield Token(*tag.span(), Kind.ATOM, WORD)
    elif name in _BLOCKS:
        if tag["closing"] or tag["values"] or name in _NEVER_CLOSED or is_closed_later(f"[/{name}]"):
            yield Token(*tag.span(), Kind.ATOM, BREAK)
    elif tag["closing"] or is_closed_later(f"[/{name}]"):
        yield Token(*tag.span(), Kind.FIXED)
    elif tag["values"] or name in _NEVER_CLOSED or "_" in name or _ENDS_IN_NUMBER.search(name):
        is_in_sentence = tag.string[tag.end() : tag.end() + 2].lstrip()[:1].islower()
        yield Token(*tag.span(), Kind.ATOM, WORD if is_in_sentence else OBJECT)
