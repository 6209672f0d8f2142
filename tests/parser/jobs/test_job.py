from jethro.v1 import balancer_pb2
from tests.parser.engine import make_job, translate


def test_output_is_released_in_order_as_soon_as_it_can_be():
    job, _ = make_job("One. Two. Three. Four.\n")
    first, second = job.take(window=2)
    assert not job.take(window=2)

    job.accept(balancer_pb2.Answer(id=second.id, text="Zwei."))
    assert job.release().text == ""
    assert not job.take(window=2)  # what waits to be released still fills the window

    job.accept(balancer_pb2.Answer(id=first.id, text="Eins."))
    assert job.release().text == "Eins. Zwei."
    assert [sentence.text for sentence in job.take(window=2)] == ["Three.", "Four."]


def test_a_sentence_without_a_translation_keeps_its_source_and_is_reported_by_line():
    run = translate("One.\r\n\r\nTwo. Bad {x} one.\r\nBad.", lambda text: "" if "Bad" in text else text.upper())
    assert run.text == "ONE.\r\n\r\nTWO. Bad {x} one.\r\nBad."
    assert [warning.line for warning in run.warnings] == [3, 4]


def test_a_long_stretch_with_no_sentence_is_read_in_steps():
    job, _ = make_job("[INFO] all is well\n" * 100 + "Thanks.")
    batches = []
    while job.has_room(window=2):
        batches.append([sentence.text for sentence in job.take(window=2)])
    assert len(batches) > 10
    assert [text for batch in batches for text in batch] == ["Thanks."]
