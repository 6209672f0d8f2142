"""The graph that a search leaves, in which a merged hypothesis shares the future of the one that absorbed it.

Its states are the hypotheses that survived, named by their tokens. Every state lies on a whole path, and there is
no cycle. Nothing here calls a model: a path through a merge is scored as if the two had been equal.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from graphlib import TopologicalSorter
from heapq import nlargest
from operator import itemgetter
from typing import NamedTuple

from jethro_engine.search.beam import Hypothesis, Merge, Tokens

START: Tokens = ()


class Arc(NamedTuple):
    origin: Tokens
    token: int
    score: float
    is_merge: bool


class Path(NamedTuple):
    tokens: Tokens
    score: float


class Lattice:
    def __init__(self, finished: Sequence[Hypothesis], merges: Iterable[Merge]) -> None:
        self.ends = [hypothesis.tokens for hypothesis in finished]
        arcs: defaultdict[Tokens, list[Arc]] = defaultdict(list)
        for hypothesis in finished:
            _add_history(arcs, hypothesis)
        for merged, survivor in merges:
            assert merged.parent
            _add_history(arcs, merged.parent)
            _add_history(arcs, survivor)
            # Merging into an ancestor can close a cycle, whose paths would repeat words without end.
            if survivor.tokens not in _leading_to(arcs, [merged.parent.tokens]):
                arcs[survivor.tokens].append(_arc(merged, is_merge=True))
        graph = {state: [arc.origin for arc in arcs[state]] for state in _leading_to(arcs, self.ends)}
        self.arcs_into = {state: arcs[state] for state in TopologicalSorter(graph).static_order()}

    def best_paths(self, count: int, rank: Callable[[float, int], float]) -> list[Path]:
        """The `count` best paths by `rank(score, length)`. It is exact: a state keeps the best of each length."""
        paths: dict[Tokens, list[Path]] = {START: [Path((), 0)]}
        for state, arcs in self.arcs_into.items():
            by_length = defaultdict(list)
            for arc in arcs:
                for tokens, score in paths[arc.origin]:
                    by_length[len(tokens)].append(Path((*tokens, arc.token), score + arc.score))
            if arcs:
                paths[state] = [p for rivals in by_length.values() for p in nlargest(count, rivals, itemgetter(1))]
        whole = (path for end in self.ends for path in paths[end])
        return nlargest(count, whole, lambda path: rank(path.score, len(path.tokens)))

    def count_paths(self) -> int:
        counts: dict[Tokens, int] = {}
        for state, arcs in self.arcs_into.items():
            counts[state] = sum(counts[arc.origin] for arc in arcs) if arcs else 1
        return sum(counts[end] for end in self.ends)


def _arc(hypothesis: Hypothesis, is_merge: bool) -> Arc:
    assert hypothesis.parent
    return Arc(hypothesis.parent.tokens, hypothesis.tokens[-1], hypothesis.score - hypothesis.parent.score, is_merge)


def _add_history(arcs: defaultdict[Tokens, list[Arc]], hypothesis: Hypothesis) -> None:
    while hypothesis.parent and not arcs[hypothesis.tokens]:
        arcs[hypothesis.tokens].append(_arc(hypothesis, is_merge=False))
        hypothesis = hypothesis.parent


def _leading_to(arcs: defaultdict[Tokens, list[Arc]], states: Iterable[Tokens]) -> dict[Tokens, None]:
    """The states themselves and all from which one of them can be reached, in a repeatable order."""
    found = dict.fromkeys(states)
    frontier = list(found)
    while frontier:
        for arc in arcs[frontier.pop()]:
            if arc.origin not in found:
                found[arc.origin] = None
                frontier.append(arc.origin)
    return found
