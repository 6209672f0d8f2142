"""Reads the texts of a workbook as passages, and writes only those translations that Excel accepts."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from xml.sax.saxutils import escape

from msgspec.structs import replace

from jethro.v1.common_pb2 import WARNING_REASON_UNSUPPORTED_CONTENT
from jethro_parser.document.marks import BREAK, WORD, Mark
from jethro_parser.document.model import Assembled, Copy, Edit, Passage
from jethro_parser.document.notes import is_note_mark
from jethro_parser.document.problems import Notice, Problem, UnsoundError
from jethro_parser.formats.office.styles import RunBuilder, Style, Wrapping, with_layout
from jethro_parser.formats.xml_tree import Element, escape_attribute

# Excel writes a character that XML cannot hold as `_x000D_`, and so must escape text that looks like that.
_ESCAPE = re.compile(r"_x(?!0000)([0-9A-Fa-f]{4})_")
_TO_ESCAPE = re.compile(r"[\x01-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_UNSEEN = frozenset(["charset", "family", "scheme"])
_CELL_FONT = Style(frozenset(["the cell's font"]))  # which may be bold where the other runs are not
_FORMULA_SIGNS = frozenset("=+-@＝＋－＠")
_HEADER_CODE = re.compile(r"""(&(?: "[^"]*+"? | [0-9]++ | K.{0,6} | P[+-][0-9]++ | . ))""", re.VERBOSE | re.DOTALL)
_FILLED_IN = frozenset("ADFNPTZ")  # the codes for the page's number, the date and the like


@dataclass(eq=False)
class _Kept(Wrapping):
    """The detail of a mark that stands for a part of the text."""

    text: str = ""


def decode(text: str) -> str:
    if "_x" not in text:
        return text
    units = _ESCAPE.sub(lambda escaped: chr(int(escaped[1], 16)), text)
    return units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def encode(text: str) -> str:
    return _TO_ESCAPE.sub(lambda character: f"_x{ord(character[0]):04X}_", text)


def encode_attribute(text: str) -> str:
    return encode(text).replace("\n", "_x000a_").replace("\t", "_x0009_")


def read_rich_text(source: str, item: Element, author: str = "") -> Passage | None:
    """A string, which is one `t` or a row of runs. Its phonetic guides are true only of the source, and are dropped."""
    content = [each for each in item.children if each.name in ("r", "rPh", "t")]
    runs = [(each, _text_of(source, each)) for each in content if each.name != "rPh"]
    if author and runs and runs[0][1].strip() == f"{author}:":
        del content[0], runs[0]
    if not runs:
        return None
    x, builder = item.prefix, RunBuilder(content[0].start)
    for (run, text), following in zip(runs, [*(text for _, text in runs[1:]), ""], strict=True):
        style = _read_style(source, run)
        if ("superscript" in style.xml or "subscript" in style.xml) and is_note_mark(text, builder.tail, following):
            builder.set_style(None)
            builder.point(run.start, run.end, _Kept(text=text))
        else:
            builder.lines(run.start, run.end, text, style)
    write = partial(_write_run if item.child("r") else _write_plain, x)
    return next(iter(builder.finish_runs(content[-1].end, write)), None)


def read_text(source: str, element: Element) -> Passage | None:
    """The content of an element that holds only text."""
    start, end = element.content_start, element.content_end
    return (
        None if element.children else _read_plain(start, end, element.text(source), lambda text: escape(encode(text)))
    )


def read_attribute(source: str, element: Element, name: str) -> Passage | None:
    found = element.find_attribute(source, name)
    return found and _read_plain(
        found.start, found.end, found.value(source), lambda text: escape_attribute(encode_attribute(text))
    )


def read_header(source: str, element: Element) -> Passage | None:
    """A page's header or footer, in which `&` starts a code."""
    start, end = element.content_start, element.content_end
    builder, pieces = RunBuilder(start), _HEADER_CODE.split(decode(element.text(source)))
    for index, piece in enumerate(pieces):
        if index % 2 == 0 or piece == "&&":
            builder.lines(start, start, piece.replace("&&", "&"), Style())
            continue
        # A translation that starts with a digit would run into a font's size.
        code = piece + " " * (piece[1].isdigit() and pieces[index + 1][:1].isalpha())
        builder.set_style(None)
        detail = _Kept(escape(encode(code)), text=code)
        builder.atom(start, start, WORD if piece[1] in _FILLED_IN else BREAK, "1", detail)
    passages = builder.finish_runs(end, lambda text, _: escape(encode(text.replace("&", "&&"))))
    return None if element.children else next(iter(passages), None)


def checked(
    passage: Passage, key: str, max_length: int, accept: Callable[[str], Sequence[Edit]] = lambda _: ()
) -> Passage:
    """The passage, which keeps its source if its translation is too long, or if `accept` raises `UnsoundError`.

    Otherwise `accept` gives the edits to what else in the workbook must say the same.
    """
    outcome = Assembled(None, ())

    def render(text: str, marks: Sequence[Mark], copy: Copy) -> str:
        nonlocal outcome
        assert passage.render
        whole = "".join(map(_shown, with_layout(text, marks)))
        try:
            check_length(whole, max_length)
            outcome = Assembled(None, (), accept(whole))
        except UnsoundError as error:
            outcome = Assembled(None, [Notice(error.problem, passage.start, passage.end, key)])
            return copy(passage.start, passage.end)
        return passage.render(text, marks, copy)

    return replace(passage, render=render, assemble=lambda _: outcome, key=key)


def check_length(text: str, max_length: int) -> None:
    if len(text.encode("utf-16-le")) > 2 * max_length:
        raise refusal(f"its translation is longer than the {max_length} characters that Excel allows there")


def refusal(message: str) -> UnsoundError:
    return UnsoundError(Problem(WARNING_REASON_UNSUPPORTED_CONTENT, message))


def never_a_formula(passage: Passage) -> Passage:
    """The passage, with a space before a translation that starts as a formula does, unless its source started so.

    The cell's type says that it is text, but that is lost when someone edits it or saves the sheet as CSV.
    """

    def render(text: str, marks: Sequence[Mark], copy: Copy) -> str:
        assert passage.render
        if (first := text[:1]) in _FORMULA_SIGNS and first != passage.text[:1]:
            text, marks = " " + text, [mark.at(mark.offset + 1) for mark in marks]
        return passage.render(text, marks, copy)

    return replace(passage, render=render)


def _read_plain(start: int, end: int, text: str, spell: Callable[[str], str]) -> Passage | None:
    builder = RunBuilder(start)
    builder.lines(start, end, decode(text), Style())
    return next(iter(builder.finish_runs(end, lambda text, _: spell(text))), None)


def _text_of(source: str, run: Element) -> str:
    text = run if run.name == "t" else run.child("t")
    return decode(text.text(source)) if text else ""


def _read_style(source: str, run: Element) -> Style:
    if not (properties := run.first("rPr")):
        return _CELL_FONT
    look = frozenset(each.xml(source) for each in properties.children if each.name not in _UNSEEN)
    return Style(look, properties.xml(source))


def _shown(part: str | Mark) -> str:
    return part if isinstance(part, str) else part.detail.text if isinstance(part.detail, _Kept) else ""


def _write_plain(x: str, text: str, _: Style) -> str:
    return f'<{x}t xml:space="preserve">{escape(encode(text))}</{x}t>'


def _write_run(x: str, text: str, style: Style) -> str:
    return f"<{x}r>{style.xml}{_write_plain(x, text, style)}</{x}r>"
