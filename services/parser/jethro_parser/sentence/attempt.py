"""One request to an engine, and the reading of its answer."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from jethro.moses_protocol.aligned_words import aligned_words
from jethro.pair import Pair
from jethro.v1 import balancer_pb2
from jethro.v1.common_pb2 import WARNING_REASON_ENGINE_FAILED
from jethro_parser.dialects import Dialect
from jethro_parser.document.marks import OBJECT, WORD
from jethro_parser.document.offsets import Link, Range, Substitution, follow, reverse
from jethro_parser.document.problems import Problem
from jethro_parser.sentence.checks import find_faults
from jethro_parser.sentence.checks.acronyms import Swap, find_swap
from jethro_parser.sentence.checks.copies import is_copy
from jethro_parser.sentence.checks.faults import Replacement
from jethro_parser.sentence.placeholders import Masked, Span
from jethro_parser.sentence.spacing import follow_targets, keep_no_break_spaces
from jethro_parser.sentence.tags.alignment import locate

# No engine may add a line, a column or an atom to the document, or a character that XML cannot carry.
_LAYOUT = regex.compile(rf"[\x00-\x1F\x7F-\x9F\u2028\u2029\uFFFE\uFFFF{WORD}{OBJECT}]+")
_SHORT_SHOUT = 3  # letters


class Version(NamedTuple):
    """One rendering of a sentence."""

    text: str
    links: list[Link]  # the word alignment
    spans: list[Link]  # where the protected spans and the terms went


class Attempt:
    """A sentence's first attempt shows the engine more: the translations of terms, and numbers for counts."""

    def __init__(
        self, text: str, spans: list[Span], dialect: Dialect, pair: Pair, align: bool, is_first: bool = False
    ) -> None:
        self._prose = blank(text, spans)
        self._pair = pair
        # With its terms hidden, too little may be left of a sentence in capitals for an engine to see that it is one.
        self._is_shouted = any(span.is_term for span in spans) and _is_short_shout(text, self._prose)
        text = text.capitalize() if self._is_shouted else text
        self._masked = Masked(text, spans, dialect.protector, is_first, dialect.shows_counts)
        self._prepared = dialect.prepare(self._masked.text)
        self.request = balancer_pb2.SourceSentence(text=self._prepared.text, align=align, by_characters=align)
        self._forced: list[str] = []
        if is_first and any(span.is_term for span in spans):
            self._force_terms(dialect)

    @property
    def has_safer_form(self) -> bool:
        """Whether it showed the engine something that a plain placeholder could replace."""
        return bool(self._forced or self._masked.stand_ins)

    def _force_terms(self, dialect: Dialect) -> None:
        """Send the terms' translations: an engine that knows them fits the words around them better."""
        for match in dialect.protector.placeholder.finditer(self._prepared.text):
            span = self._masked.spans.get(match[1])
            if not (span and span.is_term):
                continue
            if forced := dialect.force(self._prepared.text, *match.span(), span.translation):
                self.request.forced.add(start=match.start(), end=match.end(), translation=forced)
                self._forced.append(match[1])

    def read(self, answer: balancer_pb2.Answer | balancer_pb2.Candidate) -> Version | None:
        """The answer as ordinary text with its spans put back, or None if one of them is damaged."""
        given = _on_one_line(answer.text)
        if self._forced and "translation=" in given:  # moses2 takes the markup for words
            return None
        if given.split() == self._prepared.text.split():  # restoring a copy could only change it
            restored, words = self._masked.text, self._prepared.words
        else:
            restored, words = self._prepared.restore(given, answer.alignment)
            restored = keep_no_break_spaces(self._masked.text, restored, self._pair.target)
        if self._is_shouted:
            restored, words = restored.upper(), [word.upper() for word in words]
        unmasked = self._masked.unmask(restored, self._forced)
        if unmasked is None:
            return None
        links = []
        if self.request.align and answer.alignment:
            back, source_words = reverse(self._masked.moves), self._prepared.words
            if answer.by_characters:
                source_words, words = aligned_words(" ".join(source_words)), aligned_words(" ".join(words))
            sources = [follow(back, *word) for word in locate(source_words, self._masked.text)]
            targets = [follow(unmasked.moves, *word) for word in locate(words, restored)]
            pairs = zip(answer.alignment[::2], answer.alignment[1::2], strict=False)
            links = [Link(sources[i], targets[j]) for i, j in pairs if i < len(sources) and j < len(targets)]
            links = _with_spans(links, unmasked.spans)
        return Version(unmasked.text, links, unmasked.spans)

    def check(self, version: Version, is_alone: bool = False) -> tuple[Version, Sequence[Span]]:
        """The version with what can be mended in it mended, and a span for each thing that cannot."""
        mends, damaged = find_faults(self._prose, _prose_of(version), self._pair, version.spans, is_alone)
        return _mended(version, mends) if mends else version, damaged

    def is_copied(self, version: Version) -> bool:
        return is_copy(self._prose, _prose_of(version), self._pair)

    def swapped_acronyms(self, version: Version) -> Swap | None:
        return find_swap(self._prose, _prose_of(version))

    def alternatives(self, answer: balancer_pb2.Answer) -> Iterator[tuple[Version, float]]:
        for candidate in answer.candidates:
            if (version := self.read(candidate)) and version.text:
                version, damaged = self.check(version)
                if not damaged:
                    yield version, candidate.score


def problem_in(answer: balancer_pb2.Answer) -> Problem | None:
    if _on_one_line(answer.text):
        return None
    return Problem(
        answer.reason or WARNING_REASON_ENGINE_FAILED, answer.error or "the engine gave an empty translation"
    )


def blank(text: str, ranges: Sequence[Span | Range]) -> str:
    zeros = [(each[0], each[1], "\0" * (each[1] - each[0])) for each in ranges]
    return Substitution(text, zeros).text if zeros else text


def _on_one_line(text: str) -> str:
    return (text if text.isprintable() and OBJECT not in text else _LAYOUT.sub(" ", text)).strip()


def _is_short_shout(text: str, prose: str) -> bool:
    return text.isupper() and sum(map(str.isalpha, prose)) <= _SHORT_SHOUT and len(text.capitalize()) == len(text)


def _prose_of(version: Version) -> str:
    return blank(version.text, [span.target for span in version.spans]) if version.spans else version.text


def _mended(version: Version, mends: Sequence[Replacement]) -> Version:
    apart: list[Replacement] = []
    for mend in sorted(mends, key=lambda mend: mend[:2]):
        if not apart or apart[-1][1] <= mend[0]:
            apart.append(mend)
    change = Substitution(version.text, apart)
    return Version(change.text, follow_targets(version.links, change), follow_targets(version.spans, change))


def _with_spans(links: list[Link], spans: list[Link]) -> list[Link]:
    """Replace the engine's links for the spans, since where they went is known for certain."""
    sources, targets = {span.source for span in spans}, {span.target for span in spans}
    return sorted({link for link in links if link.source not in sources and link.target not in targets} | {*spans})
