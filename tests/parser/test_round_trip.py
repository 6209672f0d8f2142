"""A sample of the round trip through a stand-in engine that answers with NTREX's reference translations."""

from collections import Counter
from itertools import islice

import pytest

from benchmarks.round_trip import LANGUAGES, holds_two_sentences, is_rewritten, read_lines, round_trip, share_equal


@pytest.mark.parametrize("into_english", [True, False])
def test_right_translations_come_back_as_they_are(into_english):
    outcomes = Counter()
    for language in LANGUAGES:
        pair = f"{language}-en" if into_english else f"en-{language}"
        sample = islice(read_lines(pair), 5, None, 40)
        outcomes.update(round_trip(line, reference, pair)[0] for _, line, reference in sample)
    assert share_equal(outcomes) >= 0.97


def test_the_rules_do_not_set_apart_what_the_parser_must_get_right():
    assert holds_two_sentences("It rained. We left.")
    assert not any(
        map(holds_two_sentences, ["Ms. Brown", "dem 19. Jahrhundert", '"비가 온다."라고', '"Why?" Anna asked.'])
    )
    assert is_rewritten("35 miles", "56 km")
    assert not any(is_rewritten(*both) for both in [("25万", "250,000"), ("4月", "April"), ("3 pm", "15 Uhr")])
