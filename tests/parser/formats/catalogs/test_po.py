import re

import polib
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jethro import JethroError
from jethro_parser.formats.catalogs.po.syntax import read_messages, spell
from tests.parser.engine import copy, reverse, shift, translate
from tests.parser.formats.catalogs.validators import compile_po
from tests.support.shared import shared

SAMPLES = "rest-framework-en.po", "sphinx.pot", "wtforms.pot"
GERMAN = r"""msgid ""
msgstr ""
"Language: de\n"
"Content-Type: text/plain; charset=UTF-8\n"
"Plural-Forms: nplurals=2; plural=(n != 1);\n"

"""
FILES = '#, c-format\nmsgid "%d file"\nmsgid_plural "%d files"\nmsgstr[0] ""\nmsgstr[1] ""\n'


def run(text, engine=shift, existing=None, **options):
    return translate(text, engine, format="po", existing=existing and existing.encode(), **options)


def message(text, translation="", before=""):
    return f'{before}msgid "{text}"\nmsgstr "{translation}"\n'


def german(*messages):
    return GERMAN + "\n".join(messages)


@pytest.mark.parametrize("name", SAMPLES)
def test_a_copy_adds_only_translations_flags_and_fields_of_the_header(name):
    def rest(text):
        text = re.sub(r'(?m)^msgstr.*\n(".*\n)*', "", text)
        return text.replace("#, fuzzy\n", "").replace("#, fuzzy,", "#,")

    source = shared(f"data/formats/{name}").read_text()
    result = translate(source, copy, format=None).result
    assert rest(result.text) == rest(source)
    old, new = polib.pofile(source), polib.pofile(result.text)
    assert new.metadata == old.metadata | {"Language": "de", "Plural-Forms": "nplurals=2; plural=(n != 1);"}
    assert {each.reason for each in result.warnings} == {"copied"}  # a long copy is no translation, so it stays empty
    assert len(new.fuzzy_entries()) > 10
    for each in new:
        sources = [each.msgid, each.msgid_plural] if each.msgid_plural else [each.msgid]
        assert ([*each.msgstr_plural.values()] or [each.msgstr]) == [text * each.fuzzy for text in sources]


@pytest.mark.parametrize(
    ("text", "flags", "expected"),
    [
        (r"Say \"go\" now\n", "", r"Sayo \"goo\" nowo\n"),
        (r"Name\tSize", "", r"Nameo\tSizeo"),
        ("  Go home ", "", "  Goo homeo "),
        (r"Caf\303\251 open", "", "Caféo openo"),
        ("Save 10%% of %(sum)s", ", python-format", "Saveo 10%% ofo %(sum)s"),
        ("Read %<PRIu64> of % d now", ", c-format", "Reado %<PRIu64> ofo % d nowo"),
        ("Hello {name!r} and {0:>4}", ", python-brace-format", "Helloo {name!r} ando {0:>4}"),
    ],
)
def test_a_string(text, flags, expected):
    result = run(german(message(text, before=flags and f"#{flags}\n")))
    assert result.text == german(message(text, expected, f"#, fuzzy{flags}\n"))


def test_only_empty_translations_are_filled():
    kept = message("Yes", "Ja"), message("No", "Nö", "#, fuzzy\n"), message("translator-credits")
    obsolete = '#~ msgid "Old"\n#~ msgstr ""\n'
    result = run(german(*kept, message("Open", before='#. Note\n#| msgid "Shut"\nmsgctxt "door"\n'), obsolete))
    filled = message("Open", "Openo", '#. Note\n#, fuzzy\n#| msgid "Shut"\nmsgctxt "door"\n')
    assert result.text == german(*kept, filled, obsolete)
    assert result.sent == ["Open"]


def test_without_the_flag():
    source = german(message("Go", before="#, fuzzy\n"), message("Run"))
    assert run(source, omit_fuzzy=True).text == german(message("Go", "Goo"), message("Run", "Runo"))


@pytest.mark.parametrize(
    ("target", "forms", "sent"),
    [
        ("ja", 1, ["15 files"]),
        ("fr", 2, ["1 file", "15 files"]),
        ("pl", 3, ["1 file", "2 files", "15 files"]),
        ("ar", 6, ["0 files", "1 file", "2 files", "3 files", "15 files", "100 files"]),
    ],
)
def test_each_plural_form_is_translated_with_a_number_that_takes_it(target, forms, sent):
    result = run(FILES, lambda text: f"{text} {'x' * (1 + sent.index(text))}", pair=f"en-{target}")
    assert result.sent == sent
    catalogue = compile_po(result.text)
    assert catalogue.info()["plural-forms"].startswith(f"nplurals={forms};")
    for index, text in enumerate(sent):
        number = int(text.split()[0])
        assert catalogue.ngettext("%d file", "%d files", number) % number == f"{text} {'x' * (1 + index)}"


@pytest.mark.parametrize(("target", "has_number"), [("de", False), ("ru", True)])
def test_a_singular_gains_the_number_where_its_form_is_also_for_21(target, has_number):
    source = FILES.replace("%d files", "%d hours ago").replace("%d file", "An hour ago")
    catalogue = compile_po(run(source, pair=f"en-{target}").text)
    assert ("%d" in catalogue.ngettext("An hour ago", "%d hours ago", 1)) == has_number


def test_the_files_own_plural_rule_wins_and_a_persons_form_stays():
    header = GERMAN.replace("nplurals=2; plural=(n != 1)", "nplurals=3; plural=(n==1 ? 0 : n==2 ? 1 : 2)")
    result = run(header + FILES.replace('[0] ""', '[0] "%d Datei"')).text
    assert result.startswith(header)
    assert result.endswith('msgstr[0] "%d Datei"\nmsgstr[1] "%d fileso"\nmsgstr[2] "%d fileso"\n')


def test_a_string_that_would_break_its_program_stays_empty_and_is_named():
    source = german(message("Half of %s", before='#, c-format\nmsgctxt "cart"\n'))
    result = run(source, lambda text: text.replace("Half of", "Hälfte % der"))
    assert result.text == source
    assert [(each.key, each.kind) for each in result.warnings] == [("cart|Half of %s", "untranslated")]


def test_unnumbered_variables_never_change_places():
    result = run(german(message("Give %s about %d now", before="#, c-format\n")), reverse)
    assert re.findall("%.", polib.pofile(result.text)[0].msgstr) == ([] if result.warnings else ["%s", "%d"])


def test_english_translations_are_the_texts_to_translate():
    english = GERMAN.replace(": de", ": en") + message("cart.title", "Your cart")
    assert run(english, omit_fuzzy=True).text == german(message("cart.title", "Youro carto"))


def test_languages_are_not_mixed():
    source = german(message("Yes", "Ja"), message("No"))
    with pytest.raises(JethroError, match="holds translations into German, which must not be mixed with French"):
        run(source, pair="en-fr")
    with pytest.raises(JethroError, match="to update cannot be used: it is in German, not French"):
        run(message("No"), existing=source, pair="en-fr")


def test_an_update_keeps_all_that_the_file_has_and_revives_an_obsolete_message():
    first, gone = message("One", "Eins", "# Checked\n"), message("Gone", "Weg")
    existing = german(first, gone, '#~ msgid "Three"\n#~ msgstr "Drei"\n')
    template = "\n".join(map(message, ["One", "Two", "Three"]))
    expected = german(first, message("Two", "Twoo", "#, fuzzy\n"), gone, message("Three", "Drei"))
    assert run(template, existing=existing).text == expected


def test_a_message_that_gained_a_plural_keeps_its_translation_with_a_warning():
    existing = german(message("%d file", "%d Datei"))
    result = run(FILES, existing=existing)
    assert (result.text, [each.reason for each in result.warnings]) == (existing, ["source_changed"])


def test_an_untranslated_message_gets_the_templates_new_plural():
    result = run(FILES, existing=german(FILES.replace("%d files", "%d folders")))
    assert ('msgstr[1] "%d fileso"' in result.text, "folders" in result.text, result.warnings) == (True, False, [])


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ('msgid "a\nmsgstr ""', "line 1: expected a comment, or a keyword and a string"),
        ('msgid "a"\n\nmsgid "b"\nmsgstr ""', "line 3: a message has no `msgstr`"),
        ('msgid "a"\nmsgstr ""\n\nmsgid "b"', "line 4: a message has no `msgstr`"),
        ('# Note\nmsgstr "a"', "line 2: `msgstr` is out of place"),
        ('\nmsgid "C:\\path"\nmsgstr ""', "line 2: a string has an unknown escape"),
        ('msgid "a"\nmsgid_plural "b"\nmsgstr[1] ""', r"line 3: expected `msgstr\[0\]`"),
        ('msgid "a"\nmsgstr[0] ""', "line 2: a message with no `msgid_plural`"),
        (GERMAN.replace("(n != 1)", "open(n)") + FILES, "Plural-Forms is not valid"),
        (GERMAN.replace("(n != 1)", "n/0") + FILES, "Plural-Forms is not valid"),
        (GERMAN.replace("(n != 1)", "n") + FILES, "Plural-Forms is not valid"),
    ],
)
def test_a_bad_file(text, error):
    with pytest.raises(JethroError, match=error):
        run(text)


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\n"), ("utf-8", "\r")])
def test_other_encodings_and_line_ends_give_the_same_result(encoding, newline):
    def saved(text):
        return text.replace("\n", newline).encode(encoding)

    source = f"{message('A café')}\n{FILES}"
    assert run(saved(source), pair="en-pl").result.content == saved(run(source, pair="en-pl").text)


def test_a_legacy_charset_becomes_utf_8():
    source = german(message("Price", "Preis in €"))
    assert run(source.replace("UTF-8", "ISO-8859-15").encode("iso-8859-15")).result.content == source.encode()


_PIECES = ["cat ", "W" * 40 + " ", ". ", "é", "猫", "\n", "\t", '"', "\\", "%s ", "{x} ", "#", "<b>", " ", "'"]
texts = st.lists(st.sampled_from(_PIECES), min_size=1, max_size=12).map("".join)


@given(st.text(st.characters(min_codepoint=1, exclude_categories=["Cs"])) | texts, st.booleans())
def test_any_text_is_read_as_it_was_spelt(text, wraps):
    (read,) = read_messages(spell("msgid", text, "\n", wraps) + '\nmsgstr ""')
    assert read.text == text


@given(st.dictionaries(texts, st.sampled_from(["new", "empty", "translated", "obsolete"]), min_size=1, max_size=4))
def test_any_update_keeps_translations_fills_the_rest_and_is_final(states):
    template, existing = polib.POFile(), polib.pofile(GERMAN)
    for text, state in states.items():
        template.append(polib.POEntry(msgid=text))
        if state != "new":
            existing.append(polib.POEntry(msgid=text, msgstr="Mein" * (state != "empty"), obsolete=state == "obsolete"))
    result = run(str(template), copy, str(existing)).result
    expected = {text: text if state in ("new", "empty") else "Mein" for text, state in states.items()}
    expected |= {each.key: "" for each in result.warnings if each.reason == "copied"}
    assert {each.msgid: each.msgstr for each in polib.pofile(result.text) if not each.obsolete} == expected
    assert run(str(template), copy, result.text).text == result.text


@pytest.mark.parametrize("named", ["", "LANGUAGE", "ll_CC"])
def test_a_header_with_no_language_gets_one_without_every_locale_being_loaded(named, monkeypatch):
    monkeypatch.delattr("jethro.languages.tags._tags_by_own_name")
    source = f'msgid ""\nmsgstr "Language: {named}\\n"\n\nmsgid "Open"\nmsgstr ""\n'
    assert "Language: de" in translate(source, format="po").text
