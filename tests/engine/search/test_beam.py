import math
import random

import pytest

from jethro_engine.search.beam import Beam, Hypothesis, Prediction, SearchSettings, recombine

END = 0


def algorithm_1(candidates, beam_size, settings):
    """The paper's pseudocode, line for line, on `(tokens, log-probability of each token)` pairs."""

    def score(state):
        return sum(settings.length_reward + log_probability for log_probability in state[1])

    def sequence(state):
        return [(state[0][:length], state[1][:length]) for length in range(len(state[0]) + 1)]

    def equivalent(a, b):
        n = settings.suffix_length
        return n and a[0][-n:] == b[0][-n:] and abs(len(a[0]) - len(b[0])) < settings.length_threshold

    survivors = []
    for c in candidates:
        merge_flag = False
        for s in survivors:
            for s_prime in sequence(s):
                if equivalent(c, s_prime) and score(c) < score(s_prime):
                    merge_flag = True
        if not merge_flag:
            survivors.append(c)
        if len(survivors) >= beam_size:
            break
    return survivors


def plain_search(model, settings, length_limit):
    """Yield the live and finished tokens after each step."""
    live, finished = [((), ())], []
    for length in range(1, length_limit + 1):
        candidates = []
        for tokens, scores in live:
            prediction = model(tokens)
            for score, token in list(zip(prediction.scores, prediction.tokens, strict=True))[: settings.beam_size]:
                if math.exp(score) >= settings.local_threshold * math.exp(prediction.scores[0]):
                    candidates.append(((*tokens, token), (*scores, score)))
        rivals = [sum(s) * (length / len(s)) ** settings.length_exponent for _, s in finished]
        leader = max([sum(s) for _, s in candidates] + rivals)
        candidates = sorted((c for c in candidates if sum(c[1]) >= leader - settings.gap), key=lambda c: -sum(c[1]))
        survivors = algorithm_1(candidates, settings.beam_size - len(finished), settings)
        finished += [s for s in survivors if s[0][-1] == END]
        finished.sort(key=lambda s: -sum(s[1]) / len(s[1]) ** settings.length_exponent)
        live = [s for s in survivors if s[0][-1] != END and length < length_limit]
        yield [tokens for tokens, _ in live], [tokens for tokens, _ in finished]
        if not live:
            return


def search(model, settings, length_limit):
    beam = Beam(settings, END, length_limit)
    while beam.live:
        beam.advance([model(hypothesis.tokens) for hypothesis in beam.live])
        yield [h.tokens for h in beam.live], [h.tokens for h in beam.finished]


def made_up_model(seed):
    """So few tokens that suffixes often match."""

    def predict(tokens):
        dice = random.Random(f"{seed} {tokens}")
        weights = [dice.random() ** 2 * (0.03 * len(tokens) + 0.01 if token == END else 1) for token in range(4)]
        ranked = sorted(((math.log(w / sum(weights)), token) for token, w in enumerate(weights)), reverse=True)
        return Prediction(*zip(*ranked, strict=True))

    return predict


def test_every_step_matches_the_plain_algorithm():
    changed_by_merging = 0
    for seed in range(400):
        dice, model = random.Random(seed), made_up_model(seed)
        settings = SearchSettings(
            beam_size=dice.randint(1, 8),
            gap=dice.choice([0.5, 1, 3, math.inf]),
            local_threshold=dice.choice([0, 0.1, 0.5]),
            suffix_length=dice.randint(0, 4),
            length_threshold=dice.randint(1, 4),
            length_reward=dice.choice([0, 0.4, 1, 2]),
            length_exponent=dice.choice([0, 0.6, 1]),
        )
        steps = list(search(model, settings, 16))
        assert steps == list(plain_search(model, settings, 16)), settings
        unmerged = SearchSettings(**vars(settings) | {"suffix_length": 0})
        changed_by_merging += steps != list(search(model, unmerged, 16))
    assert changed_by_merging > 100


def chain(tokens, *scores):
    hypothesis = Hypothesis((), 0, None)
    for token, score in zip(tokens, scores, strict=True):
        hypothesis = Hypothesis((*hypothesis.tokens, token), score, hypothesis)
    return hypothesis


@pytest.mark.parametrize(("reward", "is_merged"), [(0.4, True), (0.6, False)])
def test_an_ancestor_absorbs_a_longer_twin_unless_the_reward_makes_up_the_difference(reward, is_merged):
    best, twin = chain([1, 2, 3], -0.5, -1.0, -1.2), chain([9, 1, 2], -0.5, -1.0, -1.5)
    survivors, _ = recombine([best, twin], 4, SearchSettings(suffix_length=2, length_reward=reward))
    assert survivors == ([best] if is_merged else [best, twin])


def test_a_merge_makes_room_for_the_next_candidate():
    best, twin, other = chain([1, 5], -1, -1), chain([2, 5], -1, -2), chain([2, 6], -1, -3)
    assert recombine([best, twin, other], 2, SearchSettings(suffix_length=1)) == ([best, other], [(twin, best)])


def test_a_loop_finishes_nothing():
    *_, last = steps = list(search(lambda _: Prediction([-0.01, -9], [7, END]), SearchSettings(), 12))
    assert (len(steps), last) == (12, ([], []))


def test_a_model_that_gives_no_numbers_finishes_nothing():
    assert list(search(lambda _: Prediction([math.nan], [END]), SearchSettings(), 12)) == [([], [])]
