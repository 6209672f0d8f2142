from hypothesis import given
from hypothesis import strategies as st

from jethro_balancer.scheduling.ranking import Ranking

ITEMS = st.integers(0, 6)


@given(st.lists(st.tuples(ITEMS, st.none() | st.integers(0, 50), st.sets(ITEMS)), max_size=120))
def test_it_agrees_with_a_plain_search(steps):
    ranking, ranks = Ranking(), {}
    for item, rank, avoid in steps:
        if rank is None:
            ranking.discard(item)
            ranks.pop(item, None)
        else:
            ranking.set(item, rank)
            ranks[item] = rank
        best = min((rank for item, rank in ranks.items() if item not in avoid), default=None)
        assert ranking.first(avoid) not in avoid
        assert ranks.get(ranking.first(avoid)) == best
