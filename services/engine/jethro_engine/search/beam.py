"""Beam search with hypothesis recombination. It sees tokens and scores, never a model.

kernels/search/beam.h is the same in C, and must decide exactly as this does.

Recombination is Algorithm 1 of Zhang et al., "Exploring Recombination for Efficient Decoding of Neural
Machine Translation" (EMNLP 2018). The gap pruner is ours: it leaves a freed place empty unless a
candidate deserves it, which is what turns merges into saved work.
"""

import math
from bisect import insort
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from operator import itemgetter
from typing import NamedTuple, Self

from click import BOOL, IntRange

from jethro.settings.options import setting
from jethro.settings.values import Number

Tokens = tuple[int, ...]


@dataclass(frozen=True)
class SearchSettings:
    beam_size: int = setting(4, IntRange(1, 256), "N", "Hypotheses a sentence, at most.")
    gap: float = setting(0.5, Number(0), "NATS", "Drop hypotheses this many nats behind the best; inf keeps them.")
    local_threshold: float = setting(0.1, Number(0, 1), "SHARE", "Drop tokens under this share of the likeliest.")
    suffix_length: int = setting(4, IntRange(0), "N", "Merge hypotheses that end in this many equal tokens; 0 never.")
    length_threshold: int = setting(2, IntRange(1), "N", "Merge only if lengths differ by less than this.")
    length_reward: float = setting(0.4, Number(-100, 100), "NATS", "Nats a token, when merging across lengths.")
    length_exponent: float = setting(1.0, Number(0, 4), "POWER", "Rank by log-probability / length ** this.")
    greedy: bool | None = setting(
        None, BOOL, None, "Keep one hypothesis, unless a call or a guard needs the beam. Default: the model's choice."
    )

    @property
    def places(self) -> int:
        """The most hypotheses that a search keeps."""
        return 1 if self.greedy else self.beam_size

    @property
    def local_gap(self) -> float:
        """The local threshold, in nats."""
        return -math.log(self.local_threshold) if self.local_threshold else math.inf

    def unpruned(self) -> Self:
        return replace(self, gap=math.inf, local_threshold=0, greedy=False)

    def rank(self, score: float, length: int) -> float:
        return score / math.pow(max(length, 1), self.length_exponent)


class Hypothesis(NamedTuple):
    tokens: Tokens
    score: float  # the log-probability of the tokens
    parent: "Hypothesis | None"


class Merge(NamedTuple):
    merged: Hypothesis
    survivor: Hypothesis


class Prediction(NamedTuple):
    """The likeliest tokens after one hypothesis, best first."""

    scores: Sequence[float]
    tokens: Sequence[int]
    wanted_scores: Sequence[float] = ()  # of the tokens that `Beam.wanted` named


class Beam:
    """One sentence's search. Call `advance` until nothing is `live`.

    All live hypotheses have the same length. Each finished one keeps its place, so the beam narrows.
    """

    def __init__(self, settings: SearchSettings, end_token: int, length_limit: int) -> None:
        self.settings = settings
        self._end_token = end_token
        self._length_limit = length_limit
        self.live = [Hypothesis((), 0.0, None)]
        self.finished: list[Hypothesis] = []  # best first; one that reaches the length limit never gets here
        self.merges: list[Merge] = []

    def wanted(self) -> Sequence[Sequence[int]]:
        """For each live hypothesis, tokens whose scores the next prediction must give."""
        return [()] * len(self.live)

    def advance(self, predictions: Iterable[Prediction]) -> None:
        """Take one prediction for each live hypothesis, in order."""
        room = self.settings.places - len(self.finished)
        survivors, merges = recombine(self._candidates(predictions), room, self.settings)
        self.merges += merges
        self.live = []
        for survivor in survivors:
            if survivor.tokens[-1] == self._end_token:
                insort(self.finished, survivor, key=lambda hypothesis: -self._rank(hypothesis))
            elif len(survivor.tokens) < self._length_limit:
                self.live.append(survivor)

    def _rank(self, hypothesis: Hypothesis) -> float:
        return self.settings.rank(hypothesis.score, len(hypothesis.tokens))

    def _candidates(self, predictions: Iterable[Prediction]) -> list[Hypothesis]:
        """The extensions that pass both pruners, best first."""
        local_gap = self.settings.local_gap
        extensions = [
            (parent.score + score, token, parent)
            for parent, (scores, tokens, _) in zip(self.live, predictions, strict=True)
            for score, token in islice(zip(scores, tokens, strict=True), self.settings.places)
            if score >= scores[0] - local_gap and score > -math.inf
        ]
        if not extensions:  # the model gave no numbers
            return []
        extensions.sort(key=itemgetter(0), reverse=True)
        leader = extensions[0][0]
        if self.finished:  # the best competes as if it had gone on and kept its rank
            length = len(self.live[0].tokens) + 1
            leader = max(leader, self._rank(self.finished[0]) * length**self.settings.length_exponent)
        floor = leader - self.settings.gap
        return [
            Hypothesis((*parent.tokens, token), score, parent) for score, token, parent in extensions if score >= floor
        ]


def recombine(
    candidates: Iterable[Hypothesis], room: int, settings: SearchSettings
) -> tuple[list[Hypothesis], list[Merge]]:
    """Keep the first `room` candidates that no survivor, and no ancestor of one, absorbs.

    Candidates come best first and have one length, so only the nearest ancestors can be equivalent to one.
    """
    if not settings.suffix_length:
        return list(islice(candidates, room)), []
    suffix = slice(-settings.suffix_length, None)
    survivors: list[Hypothesis] = []
    merges: list[Merge] = []
    # By suffix: the best state, and its score with the length reward counted from the candidates' length.
    rivals: dict[Tokens, tuple[Hypothesis, float]] = {}
    for candidate in candidates:
        if len(survivors) == room:
            break
        if (rival := rivals.get(candidate.tokens[suffix])) and candidate.score < rival[1]:
            merges.append(Merge(candidate, rival[0]))
            continue
        survivors.append(candidate)
        state: Hypothesis | None = candidate
        for distance in range(settings.length_threshold):
            if state is None:
                break
            key, score = state.tokens[suffix], state.score - distance * settings.length_reward
            if key not in rivals or score > rivals[key][1]:
                rivals[key] = state, score
            state = state.parent
    return survivors, merges
