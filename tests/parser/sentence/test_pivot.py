"""Two steps that meet in English, over each mix of engines."""

import re
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.parser.engine import MOSES, NEURAL, copy, reverse, rewrite, shift, shuffle, translate


def pivot(source, engine=shift, kind=(NEURAL, NEURAL), **options):
    return translate(source, engine, kind=kind, pair="es-de", **options)


any_mix = pytest.mark.parametrize("kind", list(product([MOSES, NEURAL], repeat=2)))


@any_mix
def test_each_sentence_goes_through_both(kind):
    run = pivot("La casa.  El rey.\n", kind=kind)
    assert (run.text, run.result.route) == ("Laoo casaoo.  Eloo reyoo.\n", [("es", "en"), ("en", "de")])


@any_mix
def test_tags_and_protected_spans_cross_both_steps(kind):
    page = '<p>ver <b>casa grande</b> en <a href="x">https://a.org/b</a> con <code>ls</code> hoy</p>'
    expected = '<p>hoyoo <code>ls</code> conoo <a href="x">https://a.org/b</a> enoo <b>grandeoo casaoo</b> veroo</p>'
    assert pivot(page, (reverse, shift), kind, format="html").text == expected
    assert pivot(page, (shift, reverse), kind, format="html").text == expected


@any_mix
def test_a_glossary_is_between_the_ends_of_the_route(kind):
    # "lao" is what the first step makes of "la": the glossary must not be applied to the English.
    glossary = {"sala de lectura": "Lesesaal", "Acme": None, "lao": "falsch"}
    run = pivot("la sala de lectura de Acme cierra", (shift, reverse), kind, glossary=glossary)
    assert run.text == "cierraoo Acme deoo Lesesaal laoo"


@any_mix
def test_the_alignment_runs_from_the_source_to_the_target(kind):
    page = "<p>uno <code>ls</code><code>-l</code> dos sala tres</p>"
    run = pivot(page, (reverse, shuffle), kind, format="html", include_sentences=True, glossary={"sala": "Saal"})
    ((source, translation),) = (sentence,) = run.result.sentences
    links = {
        source[link.source_start : link.source_end]: translation[link.translation_start : link.translation_end]
        for link in sentence.alignment
    }
    assert links == {"uno": "unooo", "ls-l": "ls-l", "dos": "dosoo", "sala": "Saal", "tres": "tresoo"}


def test_alternatives_are_those_of_the_last_step():
    run = pivot("casa", (shift, lambda text: [f"{text} eins", f"{text} zwei"]), alternatives=1)
    (sentence,) = run.result.sentences
    assert (sentence.translation, [each.translation for each in sentence.alternatives]) == (
        "casao eins",
        ["casao zwei"],
    )


@pytest.mark.parametrize("step", [0, 1])
def test_a_sentence_that_either_step_fails_keeps_its_source(step):
    engines = [shift, shift]
    engines[step] = lambda text: "" if "mal" in text else shift(text)
    run = pivot("<p>Bien.</p>\n<p>Muy <b>mal</b>.</p>", tuple(engines), format="html")
    assert run.text == "<p>Bienoo.</p>\n<p>Muy <b>mal</b>.</p>"
    assert [(warning.kind, warning.line) for warning in run.warnings] == [("untranslated", 2)]


@pytest.mark.parametrize("step", [0, 1])
def test_a_number_is_checked_at_each_step(step):
    engines = [copy, copy]
    engines[step] = lambda text: rewrite(text).replace("250", "25")
    assert pivot("hay 250 casas", tuple(engines)).text == "hayo 250 casaso"


def test_a_number_is_checked_from_end_to_end():
    """To the second step, the copied Spanish 1.234 is a little over one."""
    run = pivot("hay 1.234 casas", (copy, lambda text: rewrite(text).replace("1.234", "1,234")))
    assert run.text == "hayo 1.234 casaso"


PARTS = ["casa", "sala", "Acme", "42", "{n}", " a@b.org ", "<b>rey sol</b>", "<i>sala</i>", "<code>x</code>", "😀", "."]


@any_mix
@given(st.lists(st.sampled_from(PARTS), max_size=8), st.sampled_from([" ", ""]))
def test_no_markup_or_span_is_lost(kind, parts, space):
    page = f"<p>la {space.join(parts)}</p>"
    run = pivot(page, shuffle, kind, format="html", glossary={"sala": "Saal"}, include_sentences=True)
    kept = re.compile(r"</?\w+>|\{n\}|@b\.org|😀|42")
    assert (sorted(kept.findall(run.text)), run.warnings) == (sorted(kept.findall(page)), [])
