import random
import re
from collections import Counter

import pytest
from lxml import etree
from pptx.util import Pt

from tests.parser.engine import copy, reverse, shift, shuffle, translate
from tests.parser.formats.odt.files import pack, unpack
from tests.parser.formats.office.files import (
    BOX,
    SLIDE,
    blank_slide,
    deck,
    edited,
    part_of,
    run,
    saved,
    slides_of,
    translated,
)
from tests.support.shared import shared

NUMBER = '<a:fld id="{1}" type="slidenum"><a:t>7</a:t></a:fld>'
LINK = '<a:r><a:rPr lang="en-US"><a:hlinkClick r:id="rId1"/></a:rPr><a:t>{}</a:t></a:r>'
BOLD, RAISED = ' b="1"', ' baseline="30000"'


def paragraphs_of(content):
    return re.findall("<a:p>(.*?)</a:p>", part_of(content, SLIDE), re.DOTALL)


@pytest.mark.parametrize("name", ["sample-presentation", "smartart", "with-master"])
def test_real_presentations(name):
    source = shared(f"data/formats/{name}.pptx").read_bytes()
    assert translated(source, copy) == source
    before, after = unpack(source), unpack(translated(source))
    assert list(before) == list(after)
    paragraph = re.compile(rb"<a:p>.*?</a:p>|<a:bodyPr[^>]*/>|<a:bodyPr.*?</a:bodyPr>| descr=\"[^\"]*\"", re.DOTALL)
    assert [each for each in before if paragraph.sub(b"", before[each]) != paragraph.sub(b"", after[each])] == []


@pytest.mark.parametrize(
    ("paragraph", "expected"),
    [
        (run("one ") + run("two", BOLD) + run(" three four"), run("fouro threeo ") + run("twoo", BOLD) + run(" oneo")),
        (run("the ho", ' dirty="0"') + run("rse", ' err="1"'), run("horseo theo")),
        (run("go and read ") + LINK.format("this"), LINK.format("thiso") + run(" reado ando goo")),
        (run("slide ") + NUMBER, NUMBER + run(" slideo")),
        (run("salt &amp; pepper"), run("peppero &amp; salto")),
        (run("a b\tc d"), run("bo ao\tdo co")),
    ],
    ids=range(6),
)
def test_formatting_follows_its_words_and_takes_their_language(paragraph, expected):
    assert paragraphs_of(translated(deck(paragraph), reverse)) == [expected.replace("en-US", "de-DE")]


def test_a_sentence_goes_on_over_a_line_break_and_a_note_s_mark():
    source = deck(run("Sales rose") + run("1", RAISED) + run(" in all") + "<a:br/>" + run("our shops"))
    assert translate(source, shift, format=None).sent == ["Sales rose in all our shops"]
    assert slides_of(translated(source))[0].shapes[0].text == "Saleso roseo1 ino allo\vouro shopso"


def test_a_translation_is_text():
    assert slides_of(translated(deck(run("Hi")), lambda _: "<a> & ]]>"))[0].shapes[0].text == "<a> & ]]>"


def test_notes_tables_groups_and_descriptions():
    presentation, slide = blank_slide()
    slide.notes_slide.notes_text_frame.text = "Speak slowly"
    slide.shapes.add_table(1, 1, *BOX).table.cell(0, 0).text = "Price"
    slide.shapes.add_group_shape().shapes.add_textbox(*BOX).text = "Inside"
    source = edited(saved(presentation), SLIDE, 'name="Table 1"', 'name="Table 1" descr="Our prices"')
    (slide,) = slides_of(output := translated(source))
    table, group = slide.shapes
    texts = slide.notes_slide.notes_text_frame.text, table.table.cell(0, 0).text, group.shapes[0].text
    assert texts == ("Speako slowlyo", "Priceo", "Insideo")
    assert 'name="Table 1" descr="Ouro priceso"' in part_of(output, SLIDE)


def test_a_master_s_own_text_is_translated_and_its_prompts_are_not():
    sent = translate(shared("data/formats/with-master.pptx").read_bytes(), shift, format=None).sent
    assert any("Master Slide" in each for each in sent)
    assert not any("Click to edit" in each for each in sent)


def test_a_warning_gives_the_slide_s_number_in_the_show():
    presentation, first = blank_slide()
    first.shapes.add_textbox(*BOX).text = "We sold 12 boats"
    presentation.slides.add_slide(first.slide_layout).notes_slide.notes_text_frame.text = "Hello"
    order = presentation.element.sldIdLst
    order.append(order[0])
    run_ = translate(saved(presentation), lambda text: "" if "boats" in text else shift(text), format=None)
    assert [each.line for each in run_.warnings] == [2]


def test_text_shrinks_only_if_it_outgrows_its_box():
    def scale(times, height):
        source = deck(run("We sail far away"), box=(0, 0, Pt(170), Pt(height)))
        output = translated(source, lambda _: " ".join(["Wir segeln weit"] * times))
        found = re.search(r'fontScale="(\d+)"', part_of(output, SLIDE))
        return int(found[1]) // 1000 if found else 100

    assert (scale(1, 30), scale(3, 300)) == (100, 100)
    assert 50 <= scale(2, 30) < scale(2, 45) < 100


def test_a_paragraph_turns_for_a_language_that_is_written_from_the_right():
    source = deck(run("Hello"), '<a:pPr algn="ctr"/>' + run("Hello"), run("-5"))
    output = paragraphs_of(translated(source, lambda _: "שלום", pair="en-he"))
    properties = ['<a:pPr algn="r" rtl="1"/>', '<a:pPr algn="ctr" rtl="1"/>', '<a:pPr algn="r"/>']
    assert [each.partition("<a:r>")[0] for each in output] == properties


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_part_may_have_a_byte_order_mark(encoding):
    parts = unpack(deck(run("Café time")))
    xml = parts[SLIDE].decode().replace("UTF-8", encoding[:6].strip("-")).replace("\n", "\r\n")
    assert slides_of(translated(pack(parts | {SLIDE: xml.encode(encoding)})))[0].shapes[0].text == "Caféo timeo"


@pytest.mark.parametrize("seed", range(3))
def test_random_paragraphs_stay_well_formed_and_lose_nothing(seed):
    rng = random.Random(seed)

    def piece():
        text = rng.choice(["we ", "sail", " far. ", "&lt; ", "\t", " ", "2", ""])
        return rng.choice([run(text), run(text, BOLD), run(text, RAISED), LINK.format(text), NUMBER, "<a:br/>"])

    def census(content):
        root = etree.fromstring(unpack(content)[SLIDE])
        kept = Counter(each.tag for each in root.iter("{*}p", "{*}br", "{*}fld"))
        return kept, Counter(re.findall("[^o ]", "".join(root.itertext())))

    source = deck(*("".join(piece() for _ in range(rng.randint(0, 9))) for _ in range(80)))
    assert translated(source, copy) == source
    assert census(translated(source, [shift, reverse, shuffle][seed])) == census(source)
