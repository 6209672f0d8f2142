import math
import random

import pytest

from jethro_engine.search.beam import Beam, Merge, SearchSettings
from jethro_engine.search.lattice import START, Lattice
from tests.engine.search.test_beam import END, chain, made_up_model


def searched(model, settings):
    beam = Beam(settings, END, length_limit=12)
    while beam.live:
        beam.advance([model(hypothesis.tokens) for hypothesis in beam.live])
    return beam


def every_path(lattice, state):
    if state == START:
        yield (), 0
    for arc in lattice.arcs_into[state]:
        yield from (((*tokens, arc.token), score + arc.score) for tokens, score in every_path(lattice, arc.origin))


def test_the_best_paths_are_the_best_of_all_paths():
    gained = 0
    for seed in range(150):
        dice = random.Random(seed)
        settings = SearchSettings(
            beam_size=dice.randint(2, 5),
            gap=math.inf,
            suffix_length=dice.randint(1, 3),
            length_threshold=dice.randint(1, 3),
            length_exponent=dice.choice([0, 1]),
        )
        beam = searched(made_up_model(seed), settings)
        lattice = Lattice(beam.finished, beam.merges)
        paths = [path for end in lattice.ends for path in every_path(lattice, end)]
        assert lattice.count_paths() == len(paths) == len(dict(paths))
        for hypothesis in beam.finished:
            assert dict(paths)[hypothesis.tokens] == pytest.approx(hypothesis.score)
        expected = sorted((settings.rank(score, len(tokens)) for tokens, score in paths), reverse=True)[:7]
        assert [settings.rank(score, len(tokens)) for tokens, score in lattice.best_paths(7, settings.rank)] == expected
        gained += len(paths) > len(beam.finished)
    assert gained > 50


def test_a_merged_hypothesis_shares_its_survivors_future():
    best, twin = chain([1, 5, 7, END], -1, -2, -3, -4), chain([2, 5], -1, -2.5)
    lattice = Lattice([best], [Merge(twin, best.parent.parent)])
    assert lattice.best_paths(5, SearchSettings().rank) == [((1, 5, 7, END), -4), ((2, 5, 7, END), -4.5)]


def test_a_merge_that_would_close_a_cycle_is_left_out():
    best, stutter = chain([5, END], -1, -2), chain([5, 5], -1, -3)
    assert Lattice([best], [Merge(stutter, best.parent)]).count_paths() == 1
