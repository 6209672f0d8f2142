"""Routes: the served pairs that a translation goes through, which are one, or two that meet in English."""

from collections.abc import Collection

from jethro.languages.tags import ENGLISH, is_same_language, nearest_first
from jethro.pair import Pair


def find_route(pair: Pair, served: Collection[Pair]) -> list[Pair] | None:
    """A pair with a model of its own is preferred, even one that is only the nearest. None if there is no route."""
    if direct := _nearest(pair, served):
        return [direct]
    if is_same_language(*pair):
        return None
    there, onward = _nearest(Pair(pair.source, ENGLISH), served), _nearest(Pair(ENGLISH, pair.target), served)
    return [there, onward] if there and onward else None


def all_routes(served: Collection[Pair]) -> dict[Pair, list[Pair]]:
    """The route of every pair that can be translated, in alphabetical order."""
    into_english = [each for each in served if is_same_language(each.target, ENGLISH)]
    from_english = [each for each in served if is_same_language(each.source, ENGLISH)]
    pairs = {*served, *(Pair(there.source, onward.target) for there in into_english for onward in from_english)}
    return {pair: route for pair in sorted(pairs) if (route := find_route(pair, served))}


def _nearest(pair: Pair, served: Collection[Pair]) -> Pair | None:
    """The target's region matters more than the source's, since the caller reads the target."""
    if pair in served:
        return pair
    for target in nearest_first(pair.target, (each.target for each in served)):
        for source in nearest_first(pair.source, (each.source for each in served if each.target == target)):
            return Pair(source, target)
    return None
