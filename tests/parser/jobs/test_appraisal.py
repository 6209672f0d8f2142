from jethro.client.request import make_request
from jethro.settings.parser import Limits
from jethro_parser.jobs.appraisal import appraise
from jethro_parser.sharing.budget import LIGHT_BYTES
from jethro_parser.sharing.turns import SHORT_BYTES, finish
from tests.parser.formats import docx


def appraised(document, **options):
    request = make_request(document, "es", "en", options)
    return finish(appraise(request, request.ByteSize(), Limits()))


def test_a_word_document_counts_for_what_it_unpacks_to():
    content = docx.document(docx.run("Hola."), parts={"word/media/image1.bmp": bytes(5_000_000)})
    assert len(content) < 50_000
    assert appraised(content).cost > appraised(content).size > 5_000_000


def test_markup_wide_characters_listed_sentences_and_terms_each_add_to_the_cost():
    text = "Hola, amigo. " * 100_000
    plain = appraised(text).cost
    assert appraised(text.replace("amigo", "<i>a>")).cost > 4 * plain
    assert appraised(text + "😀").cost > 2 * plain
    assert appraised(text, include_sentences=True).cost > 4 * plain
    assert appraised("Hola.", glossary={f"t{number}": "" for number in range(20_000)}).cost > LIGHT_BYTES


def test_an_ordinary_page_is_light_work():
    assert appraised('<p class="a">La <b>casa</b> es grande.</p>\n' * 500).cost < LIGHT_BYTES


def test_short_text_that_is_dense_with_markup_is_kept_off_the_event_loop():
    def size_of(unit):
        request = make_request(unit * 200, "en", "de", {})
        return finish(appraise(request, request.ByteSize(), Limits())).size

    assert size_of("cat ") <= SHORT_BYTES < size_of("*a* ")
