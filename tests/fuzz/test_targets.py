"""A short pass over every target, with the same inputs on every run. It needs no atheris."""

import random

import pytest

from tests.fuzz.groups import GROUPS, targets_of
from tests.fuzz.mutation import Mutator

_BYTES = 20_000  # of inputs for each target, since the cost of one goes by its size
_MOST_INPUTS = 100


@pytest.mark.parametrize(
    "target", [pytest.param(each, id=f"{group}/{name}") for group in GROUPS for name, each in targets_of(group).items()]
)
def test_mutated_seeds_keep_the_promises(target):
    mutator, rng, spent = Mutator(target), random.Random(0), 0
    for _ in range(_MOST_INPUTS):
        data = mutator.mutate(rng.choice(mutator.seeds), rng)
        target.check(data)
        if (spent := spent + len(data)) > _BYTES:
            break
