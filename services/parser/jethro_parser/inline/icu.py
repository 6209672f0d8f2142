"""Spells an ICU message out as whole sentences, one for each of the target's forms, and writes it again from them.

A choice is moved out to the edges of its sentence, so "You have {n, plural, one {# file} other {# files}}." becomes
"{n, plural, one {You have # file.} other {You have # files.}}". Selections go outside plurals, since `#` means a
number only where its own plural is the innermost choice.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import accumulate
from typing import NamedTuple

from jethro.languages.numbers import format_number
from jethro.languages.sentences import sentence_ends
from jethro.pair import Pair
from jethro_parser.document.marks import BREAK, Marked
from jethro_parser.inline.icu_syntax import MAX_DEPTH, Argument, Choice, MessageError, Node, Subject, as_word, quote
from jethro_parser.inline.pieces import DEPTH_STEPS, Piece, join, pair_tags, restore, split
from jethro_parser.inline.plurals import Number, plural_rule, plural_samples

# The variants of a message may be so many times as long as it is, and so long in all.
MAX_GROWTH, MAX_LENGTH = 40, 64_000
_SPACE = re.compile(r"\s+")


class _Slot(NamedTuple):
    """Where a variant's translation goes."""

    number: int
    in_plural: bool


class _Form(NamedTuple):
    key: str  # in the translation
    source_key: Callable[[Choice], str]
    shown: Number | None = None  # in place of `#`


class Message:
    """Raises `MessageError` if it would grow past the bounds."""

    def __init__(self, nodes: Sequence[Node], text: str, pair: Pair) -> None:
        self.variants: list[Marked] = []
        self._pair = pair
        self._doubles_apostrophes = "''" in text
        self._room = min(MAX_GROWTH * len(text), MAX_LENGTH)
        self._layout: list[Piece | _Slot] = []
        for sentence in _sentences(nodes, pair.source):
            self._expand(sentence, {})

    def write(self, translations: Mapping[int, Marked]) -> Marked:
        """The message, from the translations of its variants by their numbers. One that has none stays as it is."""
        pieces: list[Piece] = []
        for part in self._layout:
            if isinstance(part, _Slot):
                translation = translations.get(part.number, self.variants[part.number])
                pieces += restore(quote(split(*translation), part.in_plural, self._doubles_apostrophes))
            else:
                pieces.append(part)
        return join(pieces)

    def _expand(self, nodes: Sequence[Node], counts: dict[Subject, Number | None]) -> None:
        """`counts` has the choices that are made already, from the outermost in."""
        choices = list(_choices(nodes))
        if not choices:
            self._add_variant(nodes, counts)
            return
        if len(counts) == MAX_DEPTH:
            raise MessageError(f"a sentence has over {MAX_DEPTH} choices")
        first = min(choices, key=lambda each: (each.subject.type != "select", bool(each.subject.offset)))
        alike = [choice for choice in choices if choice.subject == first.subject]
        leads = [branch.lead for branch in first.branches.values()]
        forms = sorted(self._forms(nodes, alike), key=lambda form: not form.key.startswith("="))
        self._room -= len(forms) * len(choices)
        self._layout += first.head
        for index, form in enumerate(forms):
            branch = first.branches[form.source_key(first)]
            self._layout += leads[min(index, len(leads) - 1)] or [Piece(" " * (index >= len(leads)))]
            self._layout += branch.written_key if branch.key == form.key else [Piece(form.key)]
            self._layout += branch.opening
            self._expand(list(_resolve(nodes, first.subject, form)), counts | {first.subject: form.shown})
            self._layout += branch.closing
        self._layout += first.tail

    def _forms(self, nodes: Sequence[Node], alike: list[Choice]) -> Iterator[_Form]:
        """The branches that the translation needs, for some choices on the same subject."""
        subject, keys = alike[0].subject, dict.fromkeys(key for choice in alike for key in choice.branches)
        if subject.type == "select":
            yield from (_Form(key, _first_of(key)) for key in keys)
            return
        is_ordinal = subject.type == "selectordinal"
        source_form = plural_rule(self._pair.source, is_ordinal)
        exact = {key: Decimal(key[1:]) - subject.offset for key in keys if key.startswith("=")}
        taken = set(exact.values())
        for key, value in exact.items():
            yield _Form(key, _first_of(key, source_form(value)), value if value >= 0 else None)
        for key, samples in plural_samples(self._pair.target, is_ordinal).items():
            free = [count for count in samples if count not in taken]
            if not (free or key in keys or key == "other"):
                continue
            count, *others = free or samples
            form = _Form(key, _first_of(source_form(count)), count)
            # "An hour ago" cannot be the form that Russian also has for 21 hours, so it is kept for just its number.
            other = next((each for each in others if isinstance(each, int) and source_form(each) == "other"), None)
            is_too_narrow = other is not None and form.source_key(alike[0]) != "other"
            if is_too_narrow and not _has_count(_resolve(nodes, subject, form), subject):
                yield form._replace(key=f"={count + subject.offset}")
                form = _Form(key, _first_of("other"), other)
            yield form

    def _add_variant(self, nodes: Sequence[Node], counts: dict[Subject, Number | None]) -> None:
        pieces = [self._word(node, counts) if isinstance(node, Argument) else node for node in nodes]
        variant = join(pair_tags([piece for piece in pieces if isinstance(piece, Piece)]))
        self._room -= len(variant.text) + len(variant.marks) + 10 * len(counts)
        if self._room < 0:
            raise MessageError(f"its forms would be over {MAX_GROWTH} times as long, or over {MAX_LENGTH} characters")
        self._layout.append(_Slot(len(self.variants), any(subject.type != "select" for subject in counts)))
        self.variants.append(variant)

    def _word(self, argument: Argument, counts: dict[Subject, Number | None]) -> Piece:
        name, label, written, plural = argument
        subject = plural or next((each for each in counts if each.name == name and each.type != "select"), None)
        if plural and plural != next(reversed(counts)):
            if plural.offset:
                raise MessageError("a sentence has two plurals with an offset")
            written = [Piece(f"{{{name}, number}}")]
        if subject is None or (count := counts[subject]) is None:
            return as_word(written, label)
        shown = Decimal(count + (0 if plural else subject.offset))
        if subject.type == "selectordinal" and self._is_only_ordinal(count):
            return Piece(str(shown))  # so that "1st" may become "première"
        return as_word(written, label, format_number(shown, self._pair.source))

    def _is_only_ordinal(self, count: Number) -> bool:
        return [count] in plural_samples(self._pair.target, True).values()


def _first_of(*keys: str) -> Callable[[Choice], str]:
    return lambda choice: next((key for key in keys if key in choice.branches), "other")


def _choices(nodes: Sequence[Node]) -> Iterator[Choice]:
    for node in nodes:
        if isinstance(node, Choice):
            yield node
            for branch in node.branches.values():
                yield from _choices(branch.nodes)


def _resolve(nodes: Sequence[Node], subject: Subject, form: _Form) -> Iterator[Node]:
    """The nodes, with each choice on the subject replaced by its branch for the form."""
    for node in nodes:
        if not isinstance(node, Choice):
            yield node
        elif node.subject == subject:
            yield from _resolve(node.branches[form.source_key(node)].nodes, subject, form)
        else:
            branches = node.branches.items()
            yield node._replace(
                branches={key: each._replace(nodes=list(_resolve(each.nodes, subject, form))) for key, each in branches}
            )


def _has_count(nodes: Iterator[Node], subject: Subject) -> bool:
    return any(
        _has_count(iter(node.branches["other"].nodes), subject)
        if isinstance(node, Choice)
        else isinstance(node, Argument) and node.name == subject.name
        for node in nodes
    )


def _reading(node: Node) -> str:
    """How a node reads when sentence ends are sought. A choice reads as its last resort does."""
    if isinstance(node, Choice):
        return "".join(map(_reading, node.branches["other"].nodes)) or "x"
    return "X" if isinstance(node, Argument) else node.text


def _sentences(nodes: Sequence[Node], language: str) -> Iterator[list[Node]]:
    """The nodes, cut at the ends of sentences and at the spaces around them, but inside no choice or tag."""
    readings = [_reading(node) for node in nodes]
    text = "".join(readings)
    cuts = {*sentence_ends(text, language), len(text.rstrip())}
    cuts |= {index for index, character in enumerate(text) if character == BREAK}
    cuts |= {
        space.end() for space in _SPACE.finditer(text) if not cuts.isdisjoint(range(*space.span())) or not space.start()
    }
    sentence: list[Node] = []
    depth = 0
    for node, reading, end in zip(nodes, readings, accumulate(map(len, readings)), strict=True):
        start = first = end - len(reading)
        mark = node.mark if isinstance(node, Piece) else None
        is_text = isinstance(node, Piece) and not mark
        step = DEPTH_STEPS.get(mark.kind, 0) if mark else 0
        for cut in range(start, end if is_text else start + bool(reading or step > 0)):
            if cut in cuts and depth <= 0:
                yield [*sentence, Piece(text[first:cut])]
                sentence, first = [], cut
        sentence.append(Piece(text[first:end]) if is_text else node)
        depth += step
    yield sentence
