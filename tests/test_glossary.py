"""Glossary files, as people and spreadsheets save them."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jethro import JethroError
from jethro.glossary import find_problem, read_glossary

TERMS = {"library": "Bücherei", "save, then exit": "sichern; „Ende“", "Acme": ""}
CSV = 'library,Bücherei\n"save, then exit",sichern; „Ende“\nAcme,\n'
SEMICOLONS = 'library;Bücherei\r\nsave, then exit;"sichern; „Ende“"\r\nAcme;\r\n'
TSV = "library\tBücherei\nsave, then exit\tsichern; „Ende“\nAcme\n"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("glossary") / "terms.csv"

    def read(content, target="de"):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_glossary(path, source="en", target=target)

    return read


@pytest.mark.parametrize(
    "content",
    [
        CSV,
        CSV.replace("\n", "\r").rstrip(),
        CSV.replace("ü", "u\u0308").replace("library,", " library\xa0, "),
        f"Source,Target\n\n,\n{CSV},\n{CSV}".encode("utf-8-sig"),
        f"sep=;\r\n{SEMICOLONS}".encode("cp1252"),
        f"Our terms, May 2024;\r\n;\r\nEN-US;German (de)\r\n{SEMICOLONS}",
        TSV.encode("utf-16"),
        "".join(f"\t{line}\t\t\n" for line in TSV.splitlines()),
        'No,Deutsch,fr,English,Note\n1,Bücherei,b,library,noun\n2,sichern; „Ende“,,"save,\n then exit"'
        "\n3,,,Acme\n4,,,,x",
    ],
)
def test_the_same_terms(read, content):
    assert read(content) == TERMS


@pytest.mark.parametrize(
    ("titles", "target", "expected"),
    [
        ("pt-PT,pt-BR", "pt-BR", "second"),
        ("pt_BR,pt", "pt-PT", "second"),
        ("Portuguese (pt-PT),Portuguese (pt-BR)", "pt_br", "second"),
        ("pt-PT,pt-BR", "pt", "first"),
        ("zh-CN,zh-TW", "zh-Hant", "second"),
        ("zh-Hans,zh-Hant", "zh-TW", "second"),
        ("fr,Chinese", "zh-Hant", "second"),
        ("fr,es-419", "es", "second"),
    ],
)
def test_a_tag_takes_the_column_of_its_script_and_region(read, titles, target, expected):
    assert read(f"en,{titles}\nterm one,first,second", target) == {"term one": expected}


@pytest.mark.parametrize(
    ("titles", "target", "message"),
    [
        ("fr,zh-CN", "zh-TW", "no column for zh-tw"),
        ("Portuguese (old),Portuguese (new)", "pt-BR", "two titles on line 1 could mean pt-br"),
        ("fr,Chinese (Simplified)", "zh-TW", "no column for zh-tw"),
    ],
)
def test_a_column_that_may_be_another_variety_is_refused(read, titles, target, message):
    with pytest.raises(JethroError, match=message):
        read(f"en,{titles}\nterm one,first,second", target)


def test_one_column_of_terms_to_keep(read):
    assert read('Acme\n"Big, Inc."\n') == {"Acme": "", "Big, Inc.": ""}


def test_a_typed_file_with_quotation_marks(read):
    assert read('"Save" button\tKnopf\n"a\tb\nc\td') == {'"Save" button': "Knopf", '"a': "b", "c": "d"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no terms"),
        ("a,b\nsave, then exit,Ende\n", "line 2 has more columns"),
        ("a,b\n\na,c\n", "lines 1 and 3 give one term two translations"),
        ("a,b\n,c\n", "line 2 has no letter"),
        ('a,b\n"c,d\ne,f\n', "line 2 has a quotation mark that is stray or not closed"),
        ("en,fr\na,b\n", "line 1 name no column for de"),
        ("house,Haus\ncar,Auto\nEnglish,Deutsch\ndog,Hund", "line 3 looks like titles, but there may be terms above"),
        ("Acme\nBigCo\nsource,target\ndog,Hund", "line 3 looks like titles"),
        ("Source,Term,Translation\nwiki,dog,Hund", "two titles on line 1 could mean en"),
        ("French translation,English original\nchien,dog", "name no column for de"),
        (b"PK\x03\x04", "workbook"),
        ("library,Bücherei".encode("mac-roman"), "save it as CSV UTF-8"),
        ("a,b".encode("utf-16-le"), "save it as CSV UTF-8"),
        ("a,ü\n".encode() + b"b,\xfc", "save it as CSV UTF-8"),
    ],
)
def test_refusals_name_the_cause(read, content, message):
    with pytest.raises(JethroError, match=message):
        read(content)


def test_a_code_page_is_not_guessed_for_other_languages(read):
    with pytest.raises(JethroError, match="save it as CSV UTF-8"):
        read("house,дом".encode("cp1251"), target="ru")


@given(st.binary(max_size=30) | st.lists(st.sampled_from([*'ab,;\t"\r\n \0é', "en", "de", "sep="])).map("".join))
def test_any_file_gives_sound_terms_or_a_refusal(read, content):
    with suppress(JethroError):
        assert not any(find_problem(*term) for term in read(content).items())


@pytest.mark.parametrize(
    "content",
    [
        "Source,English,German\nwiki,dog,Hund",
        "Source,Target,English wording,German wording\nwiki,web,dog,Hund",
        "German translation,English original\nHund,dog",
        "Deutsche Übersetzung,Englisches Original\nHund,dog",
        "Translation DE,EN_original\nHund,dog",
        "English definition,Term,German\nan animal,dog,Hund",
    ],
)
def test_titles_that_name_a_language_decide(read, content):
    assert read(content) == {"dog": "Hund"}


def test_terms_that_name_a_language_are_kept(read):
    assert read("German course,Deutsch lernen\ndog,Hund") == {"German course": "Deutsch lernen", "dog": "Hund"}
    assert read("source,target\ncar,Auto\nEnglish,Deutsch") == {"car": "Auto", "English": "Deutsch"}
