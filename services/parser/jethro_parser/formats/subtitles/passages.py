"""Joins the parts of cues that a sentence runs through into one passage, with a point where each cue ends."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile

from jethro.errors import invalid
from jethro.languages.scripts import is_right_to_left, new_direction
from jethro.pair import Pair
from jethro.v1.common_pb2 import WARNING_REASON_OTHER_LANGUAGE, WARNING_REASON_UNSUPPORTED_CONTENT
from jethro_parser.document.marks import Kind, Mark
from jethro_parser.document.model import PAUSE, Document, Edit, Passage, Scan
from jethro_parser.document.problems import Notice, Problem
from jethro_parser.document.protected import has_word
from jethro_parser.formats.source import Source
from jethro_parser.formats.subtitles.cues import Cue, end_of_header, find_cues
from jethro_parser.formats.subtitles.markup import DIRECTION_MARKS, Markup
from jethro_parser.formats.subtitles.parts import Part, read_part, spacing
from jethro_parser.formats.subtitles.phrases import Habits, Phrase, ellipsis_length, find_phrases, goes_on, shares_lines
from jethro_parser.formats.subtitles.writer import Writer

_SAMPLE_LENGTH, _SAMPLE_CUES, _SAMPLE_CUE_LENGTH = 100_000, 300, 500  # the start of a file shows its habits
_MAX_PARTS = 40  # in a passage
_UNPUNCTUATED_LENGTH = 120  # where no stop will come, a passage ends once it is as long as a long sentence
_SIGNATURE = re.compile(r"[\s\ufeff]*+WEBVTT")
_LANGUAGE = re.compile(r"(?<=[\r\n]Language: )[A-Za-z][\w-]{1,34}+")
_DIRECTION_MARKS = re.compile(f"[{DIRECTION_MARKS}]+")
_DATA = re.compile(r"""\s*+ (?: \[?\s*+ \{\s*+" | \S{1,500}? \#xywh= )""", re.VERBOSE)  # JSON, or a thumbnail
_HOLDS_DATA = Problem(WARNING_REASON_UNSUPPORTED_CONTENT, "cues that hold data were left untranslated")
_MARKED_FOREIGN = Problem(WARNING_REASON_OTHER_LANGUAGE, "a phrase marked as another language was left untranslated")
_NO_CUE = Problem(WARNING_REASON_UNSUPPORTED_CONTENT, "text before the first cue was left untranslated")


def read_subtitles(source: Source, is_vtt: bool) -> Document:
    decoded = source.decode()
    text, is_signed = decoded.text, bool(_SIGNATURE.match(decoded.text))
    is_vtt, header = is_vtt or is_signed, text[: end_of_header(text)]
    if header == text and has_word(text) and not is_signed:
        raise invalid(
            "the file has no cue: no line gives times, such as 00:01:02,000 --> 00:01:04,500; check its format"
        )

    def scan(pair: Pair) -> Scan:
        if not is_vtt and has_word(header):
            yield Notice(_NO_CUE, 0, len(header))
        if is_vtt and (language := _LANGUAGE.search(header)) and pair.source != pair.target:
            yield Edit(*language.span(), pair.target)
        yield from _Reader(text, is_vtt, pair).read()

    return Document(text, scan, decoded.output_encoding, decoded.warning, has_markup=True)


class _Reader:
    def __init__(self, source: str, is_vtt: bool, pair: Pair) -> None:
        self._source = source
        self._is_vtt = is_vtt
        self._pair = pair
        sample = takewhile(lambda cue: cue.start < _SAMPLE_LENGTH, islice(find_cues(source, is_vtt), _SAMPLE_CUES))
        cues = [Markup(source[cue.start : cue.end][:_SAMPLE_CUE_LENGTH], pair.source) for cue in sample]
        self._habits = Habits.of(cues, source[:_SAMPLE_LENGTH])
        self._parts: list[Part] = []  # of the passage so far
        self._last: tuple[Cue, Phrase] | None = None  # its end
        self._if_translated: list[Edit] = []
        self._has_met_data = False

    def read(self) -> Scan:
        for cue in find_cues(self._source, self._is_vtt):
            text = self._source[cue.start : cue.end]
            if not _DATA.match(text):
                yield from self._read_cue(cue, Markup(text, self._pair.source))
            elif not self._has_met_data:
                self._has_met_data = True
                yield Notice(_HOLDS_DATA, cue.start, cue.end)
            yield PAUSE
        yield from self._end_passage()

    def _read_cue(self, cue: Cue, markup: Markup) -> Scan:
        groups = list(self._group(markup))
        if not (groups and self._goes_on_in(cue, groups[0][0])):
            yield from self._end_passage()
        yield from self._update_language(cue, markup)
        for number, phrases in enumerate(groups):
            if number:
                yield from self._end_passage()
            part = read_part(cue, markup, phrases, len(groups) == 1 and not self._habits.rolls, self._is_vtt)
            if self._parts:
                self._leave_out_first_dots(part)
            self._leave_out_last_dots(part)
            speaker = phrases[-1].speaker or (self._last[1].speaker if self._last else "")
            self._parts.append(part)
            self._last = cue, phrases[-1]._replace(speaker=speaker)

    def _group(self, markup: Markup) -> Iterator[list[Phrase]]:
        """The phrases of each part of a cue."""
        group: list[Phrase] = []
        for phrase in find_phrases(markup, self._habits):
            if group and not shares_lines(group[-1], phrase, self._habits, self._pair.source):
                yield group
                group = []
            group.append(phrase)
        if group:
            yield group

    def _goes_on_in(self, cue: Cue, phrase: Phrase) -> bool:
        if not self._last or len(self._parts) >= _MAX_PARTS:
            return False
        if not self._habits.has_stops and sum(len(part.text) for part in self._parts) > _UNPUNCTUATED_LENGTH:
            return False
        return goes_on(self._last[1], phrase, (self._last[0], cue), self._habits, self._pair.source)

    def _leave_out_first_dots(self, part: Part) -> None:
        dots = ellipsis_length(part.text)
        if dots and has_word(part.text) and self._source.startswith(part.text[:dots], part.start):
            part.narrow(dots, 0)

    def _leave_out_last_dots(self, part: Part) -> None:
        """Dots stay in their cue. An engine would end the sentence there, or invent one for "I'm sorry..."."""
        dots = ellipsis_length(part.text[::-1])
        if dots and has_word(part.text) and self._source.endswith(part.text[-dots:], 0, part.end):
            part.narrow(0, dots)
            part.trails_off = True

    def _update_language(self, cue: Cue, markup: Markup) -> Iterator[Edit | Notice]:
        source, target = self._pair
        for tag in (tag for tag in markup.tags if tag.language and source != target):
            start = cue.start + tag.start + len("<lang ")
            if not tag.is_word:
                self._if_translated.append(Edit(start, start + len(tag.language), target))
            elif tag.language.lower() != target.lower():
                yield Notice(_MARKED_FOREIGN, start, cue.start + tag.end)
        # The source's marks of direction would put the translation's stops on the wrong side.
        if not markup.text.isascii() and new_direction(source, target):
            yield from (Edit(*mark.span(), "") for mark in _DIRECTION_MARKS.finditer(self._source, cue.start, cue.end))

    def _end_passage(self) -> Iterator[Passage]:
        parts, self._parts, self._last = self._parts, [], None
        if any(has_word(part.text) for part in parts):
            edits, self._if_translated = self._if_translated, []
            yield _join(parts, Writer(parts, self._is_vtt, is_right_to_left(self._pair.target)), edits)


def _join(parts: Sequence[Part], writer: Writer, if_translated: Sequence[Edit]) -> Passage:
    text, marks = parts[0].text, [*parts[0].marks]
    for part in parts[1:]:
        text += spacing(text, part.text)
        marks.append(Mark(Kind.POINT, len(text), part.start, part.start))
        marks += [mark.at(mark.offset + len(text)) for mark in part.marks]
        text += part.text
    return Passage(parts[0].start, parts[-1].end, text, writer, marks, if_translated=if_translated)
