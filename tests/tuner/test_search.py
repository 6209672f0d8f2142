"""The tuner's decisions, on made-up timings."""

import random

import pytest

from jethro import JethroError
from jethro.languages.scripts import count_words
from jethro.levels import Level
from jethro_tuner import testbed
from jethro_tuner.comparison import MIN_ROUNDS, compare
from jethro_tuner.search import Search


def search(seconds):
    return Search(lambda words, level, number: seconds(level), has_time=lambda: True)


def kept(steps):
    return [(step.level.parallelism, step.level.unit_size) for step in steps if step.kept]


def test_the_first_level_to_gain_under_a_tenth_ends_the_list():
    seconds = {1: 100, 2: 60, 3: 53.9, 4: 48.7, 6: 10}
    steps = list(search(lambda level: seconds[level.parallelism]).levels(5000, 12, []))
    assert kept(steps) == [(1, 1), (2, 1), (3, 1)]
    assert steps[-1].level == Level(4)
    assert steps[1].words_per_second == pytest.approx(1 / 60)


def test_no_more_parallelism_is_tried_than_there_are_slots():
    assert kept(search(lambda level: 1 / level.parallelism).levels(5000, 5, [])) == [(n, 1) for n in range(1, 6)]


def test_each_parallelism_gets_its_best_unit():
    def seconds(level):
        return {1: 1, 2: 0.8, 4: 0.6 if level.parallelism == 1 else 0.9}[level.unit_size] / level.parallelism

    assert kept(search(seconds).levels(5000, 2, [2, 4])) == [(1, 4), (2, 2)]


def test_slots_are_found_past_a_small_step():
    seconds = {1: 100, 2: 50, 3: 48.5, 4: 46, 6: 45.5, 8: 46}
    assert kept(search(lambda level: seconds[level.parallelism]).slots(64))[-1] == (4, 1)


def test_size_classes_share_the_timings_that_they_can():
    timed = []
    shared = Search(lambda words, level, number: timed.append(words) or 1 / level.parallelism, lambda: True)
    list(shared.levels(3000, 4, []))
    before = len(timed)
    assert len(kept(shared.levels(10_000, 4, []))) == 4
    assert len(timed) == before


def noisy_verdicts(true_ratio, noise, has_time=lambda: True):
    rng = random.Random(0)

    def timer(level, number):
        return (true_ratio if level.parallelism == 2 else 1) * rng.lognormvariate(0, noise)

    return [compare(timer, Level(1), Level(2), 0.1, has_time) for _ in range(300)]


@pytest.mark.parametrize(("true_ratio", "is_faster"), [(0.75, True), (1.0, False)])
def test_noise_that_would_flip_single_timings_does_not_flip_the_decision(true_ratio, is_faster):
    once = noisy_verdicts(true_ratio, 0.1, has_time=lambda: False)
    assert sum(verdict.is_faster != is_faster for verdict in once) > 20
    assert not any(verdict.is_certain for verdict in once)
    assert sum(verdict.is_faster != is_faster for verdict in noisy_verdicts(true_ratio, 0.1)) <= 2


def test_a_clear_case_stops_early_and_a_tie_is_called_uncertain():
    assert {verdict.rounds for verdict in noisy_verdicts(0.5, 0.01)} == {MIN_ROUNDS}
    assert sum(verdict.is_certain for verdict in noisy_verdicts(0.9, 0.1)) < 30


@pytest.mark.parametrize("language", ["en", "es"])
@pytest.mark.parametrize("words", [200, 10_000])
def test_jobs_are_whole_sentences_of_the_size_asked(language, words):
    jobs = {testbed.Testbed("", language).job(words, number) for number in range(5)}
    assert len(jobs) == 5
    assert all(words <= len(job.split()) < words + 60 and job[-1] in '.?"' for job in jobs)


@pytest.mark.parametrize(
    "text", ["图书馆每天开放，书籍可以借阅三个星期。" * 20, "ห้องสมุดเปิดทุกวันและยืมหนังสือได้สามสัปดาห์ " * 20]
)
def test_a_script_without_spaces_gives_jobs_of_the_right_size(text):
    assert 100 <= count_words(testbed.Testbed(text, "und").job(100, 1)) < 170


def test_a_region_takes_its_languages_text():
    assert testbed.Testbed("", "es-MX").job(100, 1) == testbed.Testbed("", "es").job(100, 1)


@pytest.mark.parametrize(("text", "message"), [("", "no text of its own in the language fr"), ("1 2 3 " * 99, "fewer")])
def test_a_useless_testbed_is_refused(text, message):
    with pytest.raises(JethroError, match=message):
        testbed.Testbed(text, "fr")


def test_an_engine_keeps_the_slots_that_it_asks_for():
    steps = Search(lambda words, level, number: 1.0, lambda: True).slots(128, least=40)
    assert [(step.level.parallelism, step.kept) for step in steps] == [(40, True), (48, False), (64, False)]
