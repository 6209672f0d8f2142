import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jethro import JethroError
from tests.parser.engine import Run, reverse, translate
from tests.parser.formats import test_html, test_markdown, test_text
from tests.parser.formats.docx import document, run

DOCUMENTS = st.one_of(
    st.tuples(st.just("text"), test_text.DOCUMENTS),
    st.tuples(st.just("html"), test_html.PAGES.map('<html lang="en"><meta charset=latin1 title="Tea">é{}'.format)),
    st.tuples(st.just("html"), test_html.SOUP),
    st.tuples(st.just("markdown"), test_markdown.DOCUMENTS),
)


def engine(text):
    return "" if "cake" in text or "boy" in text else reverse(text)


@given(DOCUMENTS, st.integers(1, 4), st.data())
@settings(max_examples=2 * settings().max_examples)
def test_a_resumed_job_completes_a_broken_one(source, window, data):
    def outcome(responses):
        result = Run(responses, []).result
        return result.content, result.warnings, result.sentences

    options = {"format": source[0], "include_sentences": True, "encoding": "utf-8"}
    whole = translate(source[1].encode(), engine, window, **options).responses
    last = data.draw(st.sampled_from([index for index, each in enumerate(whole) if each.HasField("checkpoint")]))
    rest = translate(source[1].encode(), engine, resume_from=whole[last].checkpoint, **options).responses
    assert outcome(whole[: last + 1] + rest) == outcome(whole)


@pytest.mark.parametrize(
    ("source", "format_", "checkpoints"),
    [("One. Two.\n", "text", {0, 4, 9, 10}), ('<p>One. <img alt="Two."> Three.</p><p>Four', "html", {0, 31, 42})],
)
def test_only_the_position_of_a_checkpoint_is_taken_bare_and_with_a_warning(source, format_, checkpoints):
    responses = translate(source, window=1, format=format_).responses
    assert {each.progress.done_characters for each in responses} == checkpoints - {0}
    for position in {*range(len(source) + 2), 2**63} - checkpoints:
        with pytest.raises(JethroError, match="not a checkpoint"):
            translate(source, format=format_, resume_from=position)
    for position in checkpoints - {0}:
        assert [each.kind for each in translate(source, format=format_, resume_from=position).warnings] == [
            "resume_unproven"
        ]


JOB = {"source": "One cat. Two cats.\n", "glossary": {"cat": "Katze"}}


def first_checkpoint():
    return translate(window=1, **JOB).responses[0].checkpoint


@pytest.mark.parametrize(
    "change",
    [
        {"source": "One dog. Two cats.\n"},
        {"source": "One cat. Two dogs.\n"},
        {"source": JOB["source"].encode()},
        {"pair": "en-fr"},
        {"pair": "nl-de"},
        {"glossary": {"cat": "Kater"}},
        {"glossary": {}},
        {"line_breaks": "keep"},
        {"effort": "fast"},
        {"include_sentences": True},
        {"alternatives": 1},
        {"encoding": "utf-8"},
    ],
    ids=str,
)
def test_a_checkpoint_of_another_job_is_refused(change):
    with pytest.raises(JethroError, match="not a checkpoint"):
        translate(**JOB | change, resume_from=first_checkpoint())


def test_a_checkpoint_holds_for_any_caller_priority_and_job_id():
    rest = translate(**JOB, resume_from=first_checkpoint(), caller="other", priority="bulk", job_id="second")
    assert (rest.text, rest.warnings) == (" Two cats.\n", [])


def test_checkpoints_rise_fit_in_a_double_and_are_refused_with_any_bit_changed():
    checkpoints = [each.checkpoint for each in translate(window=1, **JOB).responses]
    assert checkpoints == sorted(set(checkpoints)) == [int(float(each)) for each in checkpoints]
    for bit in range(64):
        with pytest.raises(JethroError, match="not a checkpoint"):
            translate(**JOB, resume_from=checkpoints[0] ^ 1 << bit)


def test_docx_sends_progress_and_then_the_file_with_no_checkpoint():
    source = document(run("Some cake."), run("Two."), run("Three."))
    *progress, last = translate(source, engine, window=1, format="docx").responses
    assert progress
    assert not any(each.content or each.warnings or each.HasField("checkpoint") for each in progress)
    assert last.content
    assert last.warnings
    with pytest.raises(JethroError, match="not a checkpoint"):
        translate(source, format="docx", resume_from=progress[0].progress.done_characters)
