"""Cuts a cue into phrases, and tells whether one phrase goes on in the next.

A phrase is a line of speech, or the description of a sound. What frames it stays where it is and is shown to no engine:
a dialogue's dash, a speaker's name, brackets, notes of music, and the tags around it.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

from jethro.languages.abbreviations import sentence_openers
from jethro.languages.sentences import sentence_ends
from jethro.languages.tags import primary_language
from jethro_parser.formats.subtitles.cues import Cue
from jethro_parser.formats.subtitles.markup import HIDDEN, VOICE, Markup

LONG_PAUSE = 2.5  # seconds

_NOTES = "♪♫♬♩🎵🎶"
_STOPS = ".!?…。！？؟।։።"
_CLOSERS = "\"'”’“»«)」』）"
_TURN = rf"[{_NOTES}] | [#*](?=\s) | [-–—‐－](?!\d) | >>++ | (?:&gt;){{2,3}}+"
_LEAD = re.compile(rf"(?: [\s\0] | (?P<turn> {_TURN} ) | (?P<voice> \x01 ) )*", re.VERBOSE)
_LABEL = regex.compile(
    r"""(?P<name> \p{Lu}[\p{L}.'’-]{0,20}+ (?: [ ] [\p{Lu}\d\#][\w.'’-]{0,20}+ ){0,2}+ )
        (?: [ ]? [(\[] [^()\[\]\r\n]{1,30}+ [)\]] )? \0*+ : (?=[\s\0]|$)""",
    regex.VERBOSE,
)
_SOUND = re.compile(r"[(\[（【] ([^()\[\]（）【】]{0,300}+) [)\]）】] (?! [,.;!?] ) :?", re.VERBOSE)
# Speech ends with its line, or before another speaker, a note of music or a sound.
_END_OF_SPEECH = re.compile(
    rf"""[\r\n\x01{_NOTES}] | (?<=\s) (?: >> | &gt;&gt; | [#*] (?=[ \0]{{0,99}}+(?:[\r\n]|$)) )
    | (?<=[{_STOPS}]) [ \0]{{1,99}}+ (?: [-–] [ \0]{{0,99}}+ (?![a-z\d]) \S
                                    | [(\[] (?![a-z][^()\[\]]{{0,300}}+[)\]][,.]) )
    | \[ [^\[\]]{{1,300}}+ \] [ \0]{{0,99}}+ (?:[\r\n]|$)""",
    re.VERBOSE,
)
_BLANK = f" \t\r\n\xa0\u3000{HIDDEN}{VOICE}"
_ELLIPSIS = re.compile(r"(?:…|\.{2,4}+) ?")
_FIRST_WORD = re.compile(r"[^\W_]++")
_ENGLISH_OPENERS = frozenset(
    """And Are But Can Come Did Do Don He Hello Here Hey Hi How If In Is It Let Look My No Now Oh Okay Please She So
    Thank That The There They This We Welcome Well What When Where Who Why Yeah Yes You""".split()
)
_ENGLISH_BINDERS = frozenset("a an and my of or our the their your".split())  # no sentence ends with one
_ENGLISH_LABELS = frozenset(
    """all announcer answer audience both boy child computer crowd driver example female girl interviewer male man men
    narrator note question remember reporter soldier student teacher tip voice warning woman women""".split()
)
_SMALL_WORD = regex.compile(r"\b\p{Ll}{2,}+")
_NAME = regex.compile(r"(?<=\p{Ll},?[ ]) \p{Lu}\p{Ll}++", regex.VERBOSE)
_FEWEST_VERSES = 8
_CONTEXT = 60  # characters


class Phrase(NamedTuple):
    start: int  # in the cue
    end: int
    text: str  # without markup
    speaker: str  # the last that the cue has named
    starts_turn: bool  # a dash, a note or a bracket sets it off from what came before
    ends_turn: bool


class Habits(NamedTuple):
    """How a file is written, as its first cues show."""

    has_stops: bool = True  # songs, machine-made captions and most Chinese ones end their sentences with none
    rolls: bool = False  # each cue starts with the last line of the one before, as in live captions
    speakers: frozenset[str] = frozenset()
    common_words: frozenset[str] = frozenset()  # it has them in small letters, and never as names

    @classmethod
    def of(cls, cues: Sequence[Markup], text: str) -> "Habits":
        """`text` is a longer stretch of the file, to learn its words from."""
        lines = [[line for each in cue.shadow.splitlines() if (line := visible(each))] for cue in cues]
        lines = [each for each in lines if each]
        spoken = [each[-1] for each in lines if each[-1][-1] not in f")]{_NOTES}"]
        repeats = sum(len(new) > 1 and new[0] == old[-1] for old, new in pairwise(lines))
        labels = (_LABEL.match(line.lstrip("-–> ")) for each in lines for line in each)
        names = Counter(label["name"] for label in labels if label)
        return cls(
            has_stops=8 * sum(map(has_stop, spoken)) >= len(spoken) and not _is_verse(lines),
            rolls=4 * repeats >= max(len(lines), 5),
            speakers=frozenset(name for name, count in names.items() if count > 1),
            common_words=frozenset(_SMALL_WORD.findall(text)) - {name.lower() for name in _NAME.findall(text)},
        )


def find_phrases(cue: Markup, habits: Habits) -> Iterator[Phrase]:
    shadow, position, speaker, starts_turn = cue.shadow, 0, "", False
    while (lead := _LEAD.match(shadow, position)) and (start := lead.end()) < len(shadow):
        starts_turn |= bool(lead["turn"])
        if lead["voice"]:
            speaker = cue.text[lead.start("voice") : start].partition(">")[0].partition(" ")[2]
        if (label := _LABEL.match(shadow, start)) and _names_speaker(label, habits):
            starts_turn |= position > 0  # even the same speaker's name must not end up inside a sentence
            speaker, position = label["name"], label.end()
            if _is_role(speaker, habits):
                yield Phrase(*label.span("name"), speaker, speaker, starts_turn=True, ends_turn=True)
            continue
        if sound := _SOUND.match(shadow, start):
            (start, end), position, starts_turn, ends_turn = sound.span(1), sound.end(), True, True
        else:
            stop = _END_OF_SPEECH.search(shadow, start + 1)
            end = position = stop.start() if stop else len(shadow)
            ends_turn = bool(stop and stop[0] in f"{_NOTES}#*")
        said = shadow[start:end]
        if text := visible(said):
            start, end = end - len(said.lstrip(_BLANK)), start + len(said.rstrip(_BLANK))
            yield Phrase(start, end, text, speaker, starts_turn, ends_turn)
        starts_turn = False


def visible(shadow: str) -> str:
    return " ".join(shadow.replace(HIDDEN, "").replace(VOICE, "").split())


def has_stop(text: str) -> bool:
    return text.rstrip(f"{_CLOSERS} ").endswith(tuple(_STOPS))


def shares_lines(first: Phrase, second: Phrase, habits: Habits, language: str) -> bool:
    """Whether two phrases of a cue are one stretch of speech, whose lines may be broken anew."""
    if first.ends_turn or second.starts_turn or first.speaker != second.speaker or habits.rolls:
        return False
    return has_stop(first.text) or not second.text[0].isupper() or _runs_on(first.text, second.text, habits, language)


def goes_on(first: Phrase, second: Phrase, cues: tuple[Cue, Cue], habits: Habits, language: str) -> bool:
    """Whether a sentence that one cue leaves unfinished goes on in the next."""
    earlier, later = cues
    if first.ends_turn or second.starts_turn or second.speaker not in ("", first.speaker) or habits.rolls:
        return False
    if not earlier.shown_at < later.shown_at <= earlier.hidden_at + LONG_PAUSE or first.text == second.text:
        return False
    if ellipsis_length(first.text[::-1]):
        return second.text[0].islower() or bool(ellipsis_length(second.text))
    if not has_stop(first.text):
        return not first.text.endswith(("--", "—")) and _runs_on(first.text, second.text, habits, language)
    tail = first.text[-_CONTEXT:]
    may_be_abbreviation = tail[-1] == "." and (len(word := tail.rpartition(" ")[2]) <= 5 or word.count(".") > 1)
    return may_be_abbreviation and len(tail) not in sentence_ends(f"{tail} {second.text[:_CONTEXT]}", language)


def ellipsis_length(text: str) -> int:
    """Of the dots at the start of a text, with the space after them."""
    return dots.end() if (dots := _ELLIPSIS.match(text)) else 0


def _runs_on(first: str, second: str, habits: Habits, language: str) -> bool:
    """Whether a text with no stop is only the start of a sentence, and not a title or a line of a song."""
    word = _FIRST_WORD.search(second)
    if not word or not any(map(str.isalnum, first)):
        return False
    if word[0][0].islower() or first.endswith((",", "，", "、", "،")):
        return True
    if primary_language(language) == "en" and first.rpartition(" ")[2] in _ENGLISH_BINDERS:
        return True
    is_title = (first.isupper() and len(first) > 5 and not second.isupper()) or (first.istitle() and " " in first)
    is_opener = word[0] in (sentence_openers(primary_language(language)) or _ENGLISH_OPENERS)
    # Two capitals in a row are more often a name, such as "New York".
    is_common = word[0].istitle() and word[0].lower() in habits.common_words and not _NAME.match(second, word.end() + 1)
    return habits.has_stops and not (is_title or is_opener or is_common)


def _is_verse(cues: Sequence[Sequence[str]]) -> bool:
    """Whether cues that follow no punctuation mostly start with a capital, as the lines of a song do."""
    starts = [new[0] for old, new in pairwise(cues) if old[-1][-1].islower() and new[0][0].isalpha()]
    capitals = sum(start[0].isupper() for start in starts)
    return capitals >= _FEWEST_VERSES and 2 * capitals >= len(starts)


def _is_role(name: str, habits: Habits) -> bool:
    """Whether a speaker's label is words to translate, such as "OLD MAN 2", and not a name."""
    words = [word for word in name.lower().split() if word.isalpha()]
    is_common = len(words) > 1 and habits.common_words.issuperset(words)
    return bool(words) and (words[-1] in _ENGLISH_LABELS or is_common)


def _names_speaker(label: regex.Match[str], habits: Habits) -> bool:
    """A name in capitals does, unless all is in capitals. Any other must be used twice, as "Remember:" seldom is."""
    name = label["name"]
    return name in habits.speakers or (name.isupper() and (" " not in name or not label.string.isupper()))
