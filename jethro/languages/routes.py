"""Routes: the served pairs that a translation goes through, which are one, or two that meet in English."""

from collections.abc import Collection
from itertools import product

from jethro.languages.tags import ENGLISH, is_same_language, nearest_first, subtags
from jethro.pair import Pair


def find_route(pair: Pair, served: Collection[Pair]) -> list[Pair] | None:
    """A pair with a model of its own is preferred, even one that is only the nearest. None if there is no route."""
    if direct := nearest_pair(pair, served):
        return [direct]
    if is_same_language(*pair):
        return None
    there, onward = nearest_pair(Pair(pair.source, ENGLISH), served), nearest_pair(Pair(ENGLISH, pair.target), served)
    return [there, onward] if there and onward else None


def all_routes(served: Collection[Pair]) -> dict[Pair, list[Pair]]:
    """The route of every pair that can be translated, in alphabetical order."""
    sources, targets = ({each[side] for each in served} for side in (0, 1))
    first = {source: step for source in sources if (step := nearest_pair(Pair(source, ENGLISH), served))}
    last = {target: step for target in targets if (step := nearest_pair(Pair(ENGLISH, target), served))}
    # As `find_route` would choose, which is too slow to ask for each of two thousand pairs.
    direct = {tuple(subtags(tag)[:2] for tag in each) for each in served}
    routes = {each: [each] for each in served}
    for source, target in product(first, last):
        pair, languages = Pair(source, target), (subtags(source)[:2], subtags(target)[:2])
        if languages[0] != languages[1] and languages not in direct:
            routes[pair] = [first[source], last[target]]
    return dict(sorted(routes.items()))


def nearest_pair(pair: Pair, served: Collection[Pair]) -> Pair | None:
    """The served pair that may stand in for this one. The target's region matters most, since the caller reads it."""
    if pair in served:
        return pair
    for target in nearest_first(pair.target, (each.target for each in served)):
        for source in nearest_first(pair.source, (each.source for each in served if each.target == target)):
            return Pair(source, target)
    return None
