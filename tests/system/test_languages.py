"""Many languages on real weights, as a new user meets them: an empty cache, and a catalogue on loopback."""

import json

import pytest

from tests.support.catalog import serving_catalog
from tests.support.mozilla import mozilla_model
from tests.support.services import run_jethro

NOTES = "A biblioteca abre na segunda-feira.\n\nOs livros podem ser emprestados por 3 semanas.\n"


@pytest.fixture(scope="module")
def jethro(tmp_path_factory):
    folder = tmp_path_factory.mktemp("user")
    (folder / "notes.txt").write_text(NOTES)
    requests = []
    with serving_catalog({pair: mozilla_model(pair) for pair in ("en-pt", "pt-en")}, requests.append) as url:

        def run(*arguments, catalog=url, status=0):
            done = run_jethro(*arguments, f"--catalog={catalog}", "--cache-dir=cache", cwd=folder)
            assert done.returncode == status, done.stderr
            return done.stdout.decode(), done.stderr.decode()

        run.folder, run.requests = folder, requests
        yield run


def test_a_portuguese_file_on_a_fresh_install_and_then_with_no_catalogue(jethro):
    text, problems = jethro("translate", "notes.txt", "--to", "en")
    first, second = text.split("\n\n")
    assert (first, problems) == ("The library opens on Monday.", "")
    assert second.endswith("3 weeks.\n")
    jethro.requests.clear()
    assert (jethro("translate", "notes.txt", "--to", "en"), jethro.requests) == ((text, ""), [])
    assert jethro("translate", "notes.txt", "--to", "en", catalog="off") == (text, "")


def test_names_and_regional_tags(jethro):
    assert jethro("translate", "--text", "Good morning.", "--from", "en_US", "--to", "Portuguese") == ("Bom dia.\n", "")


def test_a_page_goes_through_english_with_its_tags_and_terms(jethro):
    page = '<p>A <a href="/b">biblioteca</a> da Acme abre na <b>segunda-feira</b>.</p>'
    (jethro.folder / "terms.csv").write_text("pt,de\nbiblioteca,Bücherei\n")
    arguments = "translate", "--text", page, "--from=pt", "--to=de", "--glossary=terms.csv"
    text, _ = jethro(*arguments)
    assert '<a href="/b">Bücherei</a>' in text
    assert "Montag</b>" in text
    sentence = json.loads(jethro(*arguments, "--sentences")[0])
    links = {
        (
            sentence["source"][link["source_start"] : link["source_end"]].rstrip("."),
            sentence["translation"][link["translation_start"] : link["translation_end"]].rstrip("."),
        )
        for link in sentence["alignment"]
    }
    assert {("biblioteca", "Bücherei"), ("segunda-feira", "Montag")} <= links


def test_a_file_in_a_language_that_is_not_served_fails_alone(jethro):
    (jethro.folder / "other.txt").write_text("Kirjasto avataan maanantaina, ja kirjoja voi lainata kolmeksi viikoksi.")
    _, problems = jethro("translate", "other.txt", "notes.txt", "--to=en", "-o", "out", status=1)
    assert "other.txt: the document is in Finnish" in problems
    assert [path.name for path in (jethro.folder / "out").iterdir()] == ["notes.txt"]


def test_the_same_language_comes_back_with_a_warning(jethro):
    text, problems = jethro("translate", "notes.txt", "--from=pt", "--to=pt-BR")
    assert text == NOTES
    assert "is in the target language (pt-BR) already" in problems


def test_the_list_of_languages(jethro):
    rows = {line.split()[0]: line.split()[1:] for line in jethro("languages")[0].splitlines()}
    assert rows["pt"] == ["Portuguese", "de", "fr", "ro", "en"]
    assert rows["de"] == ["German", "-", "-"]


def test_each_sentence_of_a_mixed_mail_is_translated_from_its_own_language(jethro):
    english = "Please read the message below, and answer it before the end of the week.\n\n" * 4
    finnish = "Kirjoja voi lainata kolmeksi viikoksi."
    mail = f"{english}A biblioteca abre na segunda-feira.\n\n{finnish}\n\nDas Paket ist leider nie angekommen.\n"
    text, problems = jethro("translate", "--text", mail, "--to=de", status=3)
    *_, portuguese, kept, german = text.split("\n\n")
    assert "Please" not in text
    assert "Montag" in portuguese
    assert (kept, german) == (finnish, "Das Paket ist leider nie angekommen.\n")
    assert "line 11: a sentence was left untranslated: it is in Finnish, and no engine translates fi-de" in problems


def test_a_document_in_the_target_language_has_its_other_sentences_translated(jethro):
    english = "Please read the message below, and answer it before the end of the week.\n\n" * 3
    text, _ = jethro("translate", "--text", f"{english}A biblioteca abre na segunda-feira.", "--to=en")
    assert text == f"{english}The library opens on Monday.\n"
