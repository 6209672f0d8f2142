"""A search whose every result holds some required phrases, as whole words.

The beam's places are dealt out by how much is still missing, after Post and Vilar's dynamic beam allocation, so that
a hypothesis which has paid for a phrase does not lose to those that have put it off. Progress is counted in
characters, so the model may spell a phrase with any tokens.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import accumulate, chain, islice, zip_longest
from typing import NamedTuple

from jethro_engine.families.vocabulary import Vocabulary
from jethro_engine.search.beam import Beam, Hypothesis, Prediction, SearchSettings, Tokens
from jethro_engine.words import needs_no_space, starts_word, whole_phrase


class Progress(NamedTuple):
    missing: float  # characters; a byte of one counts as a fraction
    wanted: list[int]  # the tokens that would make it fewer
    is_open: bool  # a phrase is last, so the next token could still make another word of it


class Constraint:
    def __init__(self, phrases: Iterable[str], vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._phrases = [(phrase, whole_phrase(phrase)) for phrase in sorted(phrases, key=len, reverse=True)]
        self._steps = {phrase: _steps(phrase, vocabulary) for phrase, _ in self._phrases}

    def progress(self, tokens: Tokens) -> Progress:
        spellings = self._vocabulary.target.spell_each(tokens)
        text, unmet = "".join(spellings), []
        for phrase, pattern in self._phrases:
            text, is_met = pattern.subn("_", text, 1)  # so that no other phrase counts the same words
            if not is_met:
                unmet.append(phrase)
        begun = self._unfinished_bytes(tokens, spellings)
        wanted, most_written = set(), 0.0
        for phrase in unmet:
            step = self._steps[phrase][written := _written(text, phrase)]
            if step[: len(begun)] == begun:
                wanted.add(step[len(begun)])
                most_written = max(most_written, written + len(begun) / len(step))
        missing = sum(len(phrase) + 1 for phrase in unmet) - most_written
        return Progress(missing, sorted(wanted), is_open=text.endswith("_"))

    def _unfinished_bytes(self, tokens: Tokens, spellings: Sequence[str]) -> list[int]:
        """The last tokens, if they are only the first bytes of a character."""
        start = len(tokens)
        while start and not spellings[start - 1] and tokens[start - 1] in self._vocabulary.target.bytes:
            start -= 1
        return list(tokens[start:])


def _written(text: str, phrase: str) -> int:
    """How many characters of a space and then the phrase the text ends with. Any start of a word counts as a space."""
    for count in range(len(phrase) - 1, 0, -1):
        if text.endswith(phrase[:count]) and starts_word(text, len(text) - count):
            return 1 + count
    return int(text.endswith(" ") or needs_no_space(text[-1:]))


def _steps(phrase: str, vocabulary: Vocabulary) -> list[list[int]]:
    """The tokens to write next, for each count of `_written`: the usual piece if one starts there, or a character."""
    tokens = [token for word in phrase.split() for token in vocabulary.target.encode(word)]
    starts = accumulate(map(len, vocabulary.target.spell_each(tokens)), initial=0)
    usual = {start: [t] for start, t in zip(starts, tokens, strict=False) if t not in vocabulary.target.bytes}
    return [usual.get(i) or vocabulary.target.encode_character(letter) for i, letter in enumerate(f" {phrase}")]


class ConstrainedBeam(Beam):
    def __init__(self, settings: SearchSettings, end_token: int, length_limit: int, constraint: Constraint) -> None:
        # Equal last tokens do not mean equal futures when different phrases are missing, so nothing merges.
        super().__init__(replace(settings, suffix_length=0, greedy=False), end_token, length_limit)
        self._constraint = constraint
        self._progress = {Tokens(): constraint.progress(())}

    def wanted(self) -> Sequence[Sequence[int]]:
        """Each hypothesis's next required tokens, or else the end token, so that a derailed one cannot ramble on."""
        return [self._progress[hypothesis.tokens].wanted or [self._end_token] for hypothesis in self.live]

    def _candidates(self, predictions: Iterable[Prediction]) -> list[Hypothesis]:
        """Group candidates into banks by how much they miss. Take the best of each, then the second best, and so on."""
        candidates = []
        for parent, wanted, prediction in zip(self.live, self.wanted(), predictions, strict=True):
            missing = self._progress[parent.tokens].missing
            likeliest = islice(zip(prediction.tokens, prediction.scores, strict=True), self.settings.beam_size)
            scores = dict(chain(zip(wanted, prediction.wanted_scores, strict=False), likeliest))
            candidates += [
                Hypothesis((*parent.tokens, token), parent.score + score, parent)
                for token, score in scores.items()
                if score > -math.inf and not (missing and token == self._end_token)
            ]
        self._progress = {candidate.tokens: self._constraint.progress(candidate.tokens) for candidate in candidates}
        banks = defaultdict(list)
        for candidate in sorted(candidates, key=lambda candidate: -candidate.score):
            missing, _, is_open = self._progress[candidate.tokens]
            banks[missing, is_open and candidate.tokens[-1] != self._end_token].append(candidate)
        return list(filter(None, chain(*zip_longest(*(banks[key] for key in sorted(banks))))))
