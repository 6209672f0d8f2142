"""Keyboard accelerators, as in `&Open` and `Save _As`. The marker is taken out, and put back on a letter."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from jethro_parser.document.marks import BREAK, Mark, Marked
from jethro_parser.document.protected import Protector
from jethro_parser.inline.pieces import Token

HINT = r"(?<=[&_]) \w"
_MAX_LABEL_LENGTH, _MAX_LABEL_WORDS, _SHORT_LABEL_WORDS = 120, 14, 5
_LONE_MARKERS = re.compile(r"(?<!&)&(?=[^\W_])|_")
_APPENDED = re.compile(r" ?\(([&_])([A-Za-z0-9])\)")
_WORD = re.compile(r"""(?<![^\s(\["“«/-]) ([^\W\d_]*+) ([&_]) ([^\W_]++) (?! [&_;=(@/\\] | [.:]\w )""", re.VERBOSE)
_NOT_LABELS = frozenset("&amp &c &copy &gt &lt &mut &nbsp &quot &self &str".split())
_EMPHASIS_END = re.compile(r"[^\s_]_(?!\w)")
_LABEL_START = re.compile(r"(?<!\S)_[A-Z][a-z]")
_NAMES_IN_A_SENTENCE = re.compile(r"&[A-Z][a-z].*[^.][.!?]$")  # after another name, as in "Ann &Bob came."
_ENDING = re.compile(r"(?: ?(?:\.\.\.|…|[:：]))? {0,8}$")


class Accelerator(NamedTuple):
    token: Token
    marker: str
    letter: str

    def put_back(self, text: str, marks: Sequence[Mark], protector: Protector) -> Marked:
        """Mark the same letter if the label has it, or else its first. A script with no capitals gets `(&O)`."""
        line = text.partition(BREAK)[0]
        prose = protector.blank(line)
        letters = [
            (each.lower() != self.letter.lower(), not each.isascii(), prose[index - 1 : index].isalpha(), index)
            for index, each in enumerate(prose)
            if each.lower() != each.upper() or each == self.letter
        ]
        has_caseless = any(each.isalpha() and each.lower() == each.upper() for each in prose)
        if letters and not (has_caseless and self.letter.isascii()):
            position, added = min(letters)[-1], self.marker
        else:
            ending = _ENDING.search(line, max(len(line) - 8, 0))
            position, added = ending.start() if ending else len(line), f"({self.marker}{self.letter.upper()})"
        moved = [mark.at(mark.offset + len(added)) if mark.offset + mark.width > position else mark for mark in marks]
        return Marked(text[:position] + added + text[position:], moved)


def find_accelerator(line: str, surroundings: str, protector: Protector) -> Accelerator | None:
    """The accelerator of a label, which is a short text with one marker. `surroundings` is the source near it."""
    if len(line) > _MAX_LABEL_LENGTH or line.count(" ") >= _MAX_LABEL_WORDS:
        return None
    if appended := _APPENDED.search(line):
        return Accelerator(Token(*appended.span(), None), appended[1], appended[2])
    words = [word for word in _WORD.finditer(line) if _is_accelerated(word, surroundings)]
    if len(words) != 1:
        return None
    (word,) = words
    rest = protector.blank(line[: word.start(2)] + line[word.end(2) :])
    if word[2] in _LONE_MARKERS.findall(rest) or rest[word.start(2)] == "\0":
        return None
    return Accelerator(Token(*word.span(2), None), word[2], word[3][0])


def _is_accelerated(word: re.Match[str], surroundings: str) -> bool:
    label, (before, marker, after) = word.string, word.groups()
    first = next((each for each in label if each.isalpha()), "")
    is_short = label.count(" ") < _SHORT_LABEL_WORDS and (label.endswith("...") or not label.endswith("."))
    if marker == "_" and (first.islower() or _EMPHASIS_END.search(surroundings)):
        return False
    if not before:
        if _NAMES_IN_A_SENTENCE.match(label, word.start(2)) and label[: word.start()].split(" ")[-2:][0].istitle():
            return False
        is_capital = not after[0].islower()
        return word[0] not in _NOT_LABELS and (is_capital or is_short or (marker == "&" and len(after) > 1))
    # Inside a word, it must not be R&D, b&w, rock&roll or snake_case.
    if not (after.isalpha() and after.islower() and (before.islower() or before.istitle())) or first.islower():
        return False
    if marker == "&":
        return before.istitle() or (len(before + after) > 2 and min(len(before), len(after)) < 4) or before == "a"
    return is_short and (bool(_LABEL_START.search(surroundings)) or (before.istitle() and len(before) < 3))
