"""Turns an engine's word alignment into votes: for each token of a translation, the source text that it stands for.

Engines align whole words, loosely. What is known for certain overrules them: where the protected
spans went, and which tokens were copied.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import regex

from jethro.languages.scripts import UNSPACED, has_unspaced
from jethro.languages.words import word_edges
from jethro.text import normalize
from jethro_parser.document.offsets import Link, Range

_LETTERS = rf"[^\W{UNSPACED}]+"
_TOKEN = regex.compile(rf"{_LETTERS} (?: (?: ['’] | (?<=\d)[.,:](?=\d) ) {_LETTERS} )* | (?!\s)\X", regex.VERBOSE)
_ENDING = regex.compile(r"['’]?e?s")  # a plural or a possessive left outside a tag, which no other language shares
_NUMBER = regex.compile(r"\d++(?:[.,:]\d++)*+")
_ORDINAL = regex.compile(r"st|nd|rd|th|è?re|er|(?:è?m)?e|[oaºª]", regex.IGNORECASE)
_CASELESS = regex.compile(r"(?![ªº])\p{Lo}")
_HANGUL = regex.compile(r"\p{Hangul}")
_SPACE = regex.compile(r"\s*")

CERTAIN = 100.0  # more than all the other tokens of a sentence
_COPIED = 2.0
_MOST_WORDS_LINKED = 2
_MARK_FOR_WORD = 0.2  # the weight of a link between punctuation and a word


class Evidence(NamedTuple):
    """What is known about which parts of a sentence became which parts of its translation."""

    links: Sequence[Link]  # the engine's word alignment
    spans: Sequence[Link]  # protected spans and terms
    phrases: Sequence[Link] = ()  # found by translating them alone; a later one overrules an earlier


@dataclass(slots=True)
class Token:
    start: int
    end: int
    text: str
    is_word: bool
    votes: dict[Range, float] = field(default_factory=dict)

    def score(self, start: int, end: int) -> float:
        """The votes for a range of the source, less those for the rest of it."""
        total = 0.0
        for (first, last), weight in self.votes.items():
            total += weight * (2 * max(min(last, end) - max(first, start), 0) / (last - first) - 1)
        return total

    def part(self, start: int, end: int, origin: Range) -> "Token":
        votes = {origin: max(self.votes.values())}
        return Token(self.start + start, self.start + end, self.text[start:end], self.is_word, votes)


def locate(words: Sequence[str], text: str) -> list[Range]:
    """Where each word is. The text is the words and white space, but may have its accents decomposed."""
    ranges, position = [], 0
    for word in words:
        start = space.end() if (space := _SPACE.match(text, position)) else position
        decomposed = word if word.isascii() else normalize("NFD", word)
        position = min(start + len(decomposed if text.startswith(decomposed, start) else word), len(text))
        ranges.append((start, position))
    return ranges


def vote(source: str, target: str, evidence: Evidence, cuts: Collection[int]) -> list[Token]:
    """The tokens of `target`, with their votes. `cuts` are where the source has marks."""
    links, spans, phrases = evidence
    copies = [span for span in spans if source[slice(*span.source)] == target[slice(*span.target)]]
    sources = tokenise(source, [copy.source for copy in copies])
    targets = tokenise(target, [copy.target for copy in copies])
    precise = [link for link in links if not is_coarse(link, source, target)]
    for link in precise:
        _add_link(_within(sources, *link.source), _within(targets, *link.target))
    for phrase in phrases:
        origins = _within(sources, *phrase.source)
        for token in _within(targets, *phrase.target):
            token.votes = {(each.start, each.end): _COPIED / len(origins) for each in origins}
    _match_copied(sources, targets)
    for span in spans:
        origins = _within(sources, *span.source)
        for token in _within(targets, *span.target):
            token.votes = {(each.start, each.end): CERTAIN / len(origins) for each in origins}
    if not links or len(precise) < len(links):
        linked = {token.start for link in (*precise, *phrases) for token in _within(sources, *link.source)}
        _interpolate(sources, targets, linked)
    for token in sources:
        if inside := sorted(cut - token.start for cut in cuts if token.start < cut < token.end):
            _divide_like(token, inside, targets)
    return targets


def is_coarse(link: Link, source: str, target: str) -> bool:
    """Whether either end is a whole clause. Moses aligns what lies between spaces, and some scripts have few."""
    ends = source[slice(*link.source)], target[slice(*link.target)]
    return any(has_unspaced(end) and sum(token.is_word for token in tokenise(end)) > _MOST_WORDS_LINKED for end in ends)


def divide_compound(first: Range, second: Range, targets: list[Token]) -> None:
    """Where the words of two tags became one word, give each its share of the letters."""

    def voters(start: int, end: int) -> list[int]:
        return [i for i, token in enumerate(targets) if any(a < end and b > start for a, b in token.votes)]

    shared = voters(*first)
    if len(shared) == 1 and voters(*second) == shared and len((token := targets[shared[0]]).text) > 1:
        lengths = first[1] - first[0], second[1] - second[0]
        cut = min(max(len(token.text) * lengths[0] // sum(lengths), 1), len(token.text) - 1)
        if sum(token.votes.values()) < CERTAIN / 2 and _past_number(token.text, cut) == cut:
            targets[shared[0] : shared[0] + 1] = token.part(0, cut, first), token.part(cut, len(token.text), second)


def tokenise(text: str, whole: Sequence[Range] = ()) -> list[Token]:
    def between(start: int, end: int) -> list[Token]:
        return [Token(*match.span(), match[0], match[0][0].isalnum()) for match in _TOKEN.finditer(text, start, end)]

    tokens, position = [], 0
    for start, end in sorted(whole):
        tokens += [*between(position, start), Token(start, end, text[start:end], is_word=True)]
        position = end
    tokens += between(position, len(text))
    return _join_characters(tokens, word_edges(text).union(*whole)) if has_unspaced(text) else tokens


def _join_characters(tokens: list[Token], edges: set[int]) -> list[Token]:
    """Make words of the single characters that an unspaced script is first cut into."""
    words = tokens[:1]
    for token in tokens[1:]:
        last = words[-1]
        if token.start in edges or last.end < token.start or not has_unspaced(token.text):
            words.append(token)
        else:
            last.end, last.text = token.end, last.text + token.text
    return words


def _within(tokens: list[Token], start: int, end: int) -> list[Token]:
    return [token for token in tokens if token.start < end and token.end > start]


def _add_link(sources: list[Token], targets: list[Token]) -> None:
    """Of `"Save",` and `„Speichern“`, the words go together, and so do the marks."""
    has_word = any(token.is_word for token in targets)
    for target in targets:
        alike = [token for token in sources if token.is_word == target.is_word]
        partners = alike if alike or target.is_word != has_word else sources
        for token in partners:
            target.votes[token.start, token.end] = (1 if alike else _MARK_FOR_WORD) / len(partners)


def _match_copied(sources: list[Token], targets: list[Token]) -> None:
    originals: defaultdict[str, list[Token]] = defaultdict(list)
    copies: defaultdict[str, list[Token]] = defaultdict(list)
    for tokens, by_text in ((sources, originals), (targets, copies)):
        for token in tokens:
            by_text[token.text.lower()].append(token)
    for text, found in copies.items():
        if len(found) == len(originals[text]):
            for original, copy in zip(originals[text], found, strict=True):
                # Short words are the same in two languages by chance: "die", "was", "in".
                if len(text) > 3 or (original.text == copy.text and not copy.text.islower()):
                    copy.votes = {(original.start, original.end): _COPIED}


def _interpolate(sources: list[Token], targets: list[Token], linked: set[int]) -> None:
    """Suppose that the words between those already matched kept their order. `linked` has the starts of those."""
    index_of = {(token.start, token.end): index for index, token in enumerate(sources)}
    anchors = [(-1, -1)]
    for index, token in enumerate(targets):
        if token.votes and (origin := index_of[next(iter(token.votes))]) > anchors[-1][0]:
            anchors.append((origin, index))
    for (first, start), (last, end) in pairwise([*anchors, (len(sources), len(targets))]):
        words = [token for token in sources[first + 1 : last] if token.is_word and token.start not in linked]
        unmatched = [token for token in targets[start + 1 : end] if token.is_word and not token.votes]
        for index, token in enumerate(unmatched if words else ()):
            word = words[(2 * index + 1) * len(words) // (2 * len(unmatched))]
            token.votes = {(word.start, word.end): 1}


def _divide_like(word: Token, cuts: list[int], targets: list[Token]) -> None:
    """Where marks cut a word, as a large initial does, cut its translation as far from the nearer end."""
    whole, length = (word.start, word.end), len(word.text)
    stem, ending = word.text[: cuts[0]], word.text[cuts[0] :]
    if len(cuts) == 1 and _NUMBER.fullmatch(stem) and ending.isalpha() and _divide_suffix(word, stem, targets):
        return
    if _CASELESS.search(word.text):  # the marks part a stem from its particles, and the translation is the stem's
        parts = list(pairwise([word.start, *(word.start + cut for cut in cuts), word.end]))
        stem_range = parts[0] if _HANGUL.search(word.text) else max(parts, key=lambda part: part[1] - part[0])
        for each in targets:
            if whole in each.votes:
                each.votes[stem_range] = each.votes.pop(whole)
        return
    index = max(range(len(targets)), key=lambda i: (targets[i].votes.get(whole, 0), len(targets[i].text)))
    token = targets[index]
    if whole not in token.votes or len(token.text) <= len(cuts):
        return
    if len(cuts) == 1 and len(stem) > 2 and _ENDING.fullmatch(ending) and token.text != word.text:
        targets[index] = token.part(0, len(token.text), (word.start, word.start + len(stem)))
        return
    edges = [0]
    for number, cut in enumerate(cuts):
        ideal = cut if 2 * cut <= length else len(token.text) - (length - cut)
        edge = min(max(ideal, edges[-1] + 1), len(token.text) - len(cuts) + number)
        if _past_number(word.text, cut) == cut:  # only a number that the source cuts may be cut
            edge = _past_number(token.text, edge)
        edges.append(max(edge, edges[-1]))
    shares = zip(pairwise([0, *cuts, length]), pairwise([*edges, len(token.text)]), strict=True)
    targets[index : index + 1] = [
        token.part(start, end, (word.start + first, word.start + last)) for (first, last), (start, end) in shares
    ]


def _divide_suffix(word: Token, digits: str, targets: list[Token]) -> bool:
    """Of "19th", the tag of "th" gets what follows the number in "19e" or "19.", or else an empty token."""
    whole, cut = (word.start, word.end), word.start + len(digits)
    is_ordinal = bool(_ORDINAL.fullmatch(word.text, len(digits)))

    def fitness(index: int) -> tuple[bool, float, bool]:
        token = targets[index]
        number, votes = _NUMBER.match(token.text), token.votes.get(whole, 0)
        return bool(number and (number[0] == digits or votes)), votes, token.is_word

    index = max(range(len(targets)), key=fitness)
    is_number, votes, _ = fitness(index)
    if not (is_number or (is_ordinal and votes)):
        return False
    token, weight = targets[index], max(votes, _COPIED)
    following = targets[index + 1] if index + 1 < len(targets) else None
    is_unit = bool(following and following.is_word and whole in following.votes) and not is_ordinal
    for each in targets:
        if whole in each.votes:
            each.votes[word.start, cut] = each.votes.pop(whole)
    token.votes = {whole: weight}
    length = number.end() if (number := _NUMBER.match(token.text)) else len(token.text)
    parts = [token.part(0, length, (word.start, cut)), token.part(length, len(token.text), (cut, word.end))]
    has_point = is_ordinal and is_number and index + 2 < len(targets)  # a last stop is the sentence's
    if following and not parts[1].text and (is_unit or (has_point and following.text == ".")):
        following.votes = parts.pop().votes
    targets[index : index + 1] = parts
    return True


def _past_number(text: str, cut: int) -> int:
    """The cut, or the end of the number that it is inside."""
    return next((number.end() for number in _NUMBER.finditer(text) if number.start() < cut < number.end()), cut)
