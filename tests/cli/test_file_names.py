from pathlib import Path

import click
import pytest

from jethro.cli.files.plan import Naming, describe_left_out, plan_tasks
from jethro.pair import Pair


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def make(names):
    for name in map(Path, names.split()):
        name.parent.mkdir(parents=True, exist_ok=True)
        name.write_text('<color name="a"/>' if name.stem == "colors" else '<string name="a">Hi</string>')


def planned(path, output=None, target="de", source="auto", **options):
    plan = plan_tasks([Path(path)], output, "", None, [], Naming(Pair(source, target), **options))
    return {str(task.file): str(task.destination) for task in plan.tasks}


@pytest.mark.parametrize(
    ("files", "target", "expected"),
    [
        ("po/app.pot", "de", "po/de.po"),
        ("po/app.pot po/fr.po", "pt-BR", "po/pt_BR.po"),
        ("po/en.po", "zh-Hant", "po/zh_TW.po"),
        ("locale/app.pot locale/fr/LC_MESSAGES/app.po", "de", "locale/de/LC_MESSAGES/app.po"),
        ("locale/app.pot locale/admin.pot", "de", "locale/de/LC_MESSAGES/app.po"),
        ("languages/shop.pot languages/shop-fr_FR.po", "de-DE", "languages/shop-de_DE.po"),
        ("locale/en_US/LC_MESSAGES/django.po", "de", "locale/de/LC_MESSAGES/django.po"),
        ("messages.xlf", "pt-BR", "messages.pt-BR.xlf"),
        ("validators.en.xlf", "de", "validators.de.xlf"),
        ("messages.properties", "pt-BR", "messages_pt_BR.properties"),
        ("Labels_en_US.properties", "de", "Labels_de.properties"),
        ("res/values/strings.xml", "de", "res/values-de/strings.xml"),
        ("res/values/strings.xml", "pt-BR", "res/values-pt-rBR/strings.xml"),
        ("res/values/strings.xml", "sr-Latn", "res/values-b+sr+Latn/strings.xml"),
        ("res/values-en-night/strings.xml", "he", "res/values-iw-night/strings.xml"),
        ("l10n/app_en.arb", "zh-Hant", "l10n/app_zh_Hant.arb"),
        ("locales/en/how_to.json", "de", "locales/de/how_to.json"),
        ("_locales/en/messages.json", "pt-BR", "_locales/pt_BR/messages.json"),
        ("i18n/en-US.json", "pt-BR", "i18n/pt-BR.json"),
        ("i18n/fr.json", "de", "i18n/de.json"),
        ("config/locales/en.yml", "de", "config/locales/de.yml"),
        ("devise.en.yml", "de", "devise.de.yml"),
        ("how_to.json", "de", "how_to.de.json"),
        ("guide.en.md", "de", "guide.de.md"),
    ],
)
def test_a_translation_beside_its_source(files, target, expected):
    make(files)
    assert list(planned(files.split()[0], target=target).values()) == [expected]


@pytest.mark.parametrize(
    ("path", "output", "expected"),
    [
        ("app.pot", "out/", "out/de.po"),
        ("app.pot", "mine.po", "mine.po"),
        ("res/values/strings.xml", "res/", "res/values-de/strings.xml"),
        ("res/values/strings.xml", "res/values-de/", "res/values-de/strings.xml"),
        ("locales/en/menu.json", "locales/", "locales/de/menu.json"),
        ("locales/en/menu.json", "locales/de-DE/", "locales/de-DE/menu.json"),
        ("locales/en", "locales/de", "locales/de/menu.json"),
        ("locales", "out", "out/de/menu.json"),
        ("menu.json", "out/", "out/menu.json"),
        ("film.srt", ".", "film.de.srt"),
        ("film.en.vtt", "out/", "out/film.de.vtt"),
        ("let.it.be.srt", "out/", "out/let.it.be.de.srt"),
    ],
)
def test_a_translation_in_a_folder(path, output, expected):
    make("app.pot res/values/strings.xml locales/en/menu.json menu.json film.srt film.en.vtt let.it.be.srt")
    assert list(planned(path, output).values()) == [expected]


PROJECT = """app/package.json app/ci/build.yml app/.github/en.yml app/application.properties app/docs/en/mkdocs.yml
    app/docs/guide.md app/i18n/en.json app/i18n/en-GB.json app/i18n/fr.json app/node_modules/x/locales/en.json
    app/res/values/strings.xml app/res/values/colors.xml app/res/values-fr/strings.xml app/res/layout/main.xml
    app/po/app.pot app/po/en.po app/po/fr.po app/shop.properties app/shop_it.properties app/messages.fr.xlf"""
CATALOGUES = {
    "app/i18n/en.json": "i18n/de.json",
    "app/po/app.pot": "po/de.po",
    "app/res/values/strings.xml": "res/values-de/strings.xml",
    "app/shop.properties": "shop_de.properties",
}


def test_a_folder_gives_its_documents_and_only_its_catalogues_in_the_source_language():
    make(PROJECT)
    expected = CATALOGUES | {"app/docs/guide.md": "docs/guide.md"}
    assert planned("app", "out") == {file: f"out/{name}" for file, name in expected.items()}
    assert planned("app", "out", format="text") == {"app/docs/guide.md": "out/docs/guide.md"}
    assert planned("app/i18n", "out", source="fr") == {"app/i18n/fr.json": "out/de.json"}
    assert planned("app/docs", "out", format="yaml") == {"app/docs/en/mkdocs.yml": "out/de/mkdocs.yml"}
    notice = describe_left_out(plan_tasks([Path("app/i18n")], "out", "", None, []).left_out)
    assert notice == "left out 2 files not named as being in the source language: 2 .json"


def test_an_update_of_a_folder_takes_the_same_files_the_next_time():
    make(PROJECT)
    expected = {file: f"app/{name}" for file, name in CATALOGUES.items()}
    assert planned("app", updates=True) == expected
    make(" ".join(expected.values()))
    assert planned("app", updates=True) == planned("app", "app", updates=True) == expected


def test_a_name_that_jethro_chose_is_never_overwritten():
    make("po/app.pot po/de.po")
    with pytest.raises(click.UsageError, match=r"po/de\.po exists.*add --update"):
        planned("po/app.pot", "po/")
    assert planned("po/app.pot", "po/", updates=True) == {"po/app.pot": "po/de.po"}


def test_subtitles_join_their_films_and_are_not_taken_for_originals():
    make("show/1.srt show/1.fr.srt show/2.en.srt show/2.fr.srt show/3.es.srt")
    names = {"1": "1.de", "2.en": "2.de", "3.es": "3.es.de"}
    assert planned("show", "show") == {f"show/{old}.srt": f"show/{new}.srt" for old, new in names.items()}
    with pytest.raises(click.UsageError, match=r"1\.fr\.srt exists"):
        planned("show/1.srt", "show", target="fr")


def test_only_a_file_with_its_sources_is_updated_in_place():
    make("de_DE.po de.json")
    assert planned("de_DE.po", updates=True) == {"de_DE.po": "de_DE.po"}
    with pytest.raises(click.UsageError, match=r"de\.json is an input"):
        planned("de.json", updates=True)


@pytest.mark.parametrize(
    ("path", "output", "message"),
    [
        ("guide.md", "out.md", r"cannot take guide\.md: Markdown has no keys.*PO, XLIFF"),
        ("app.pot", "-", "cannot go with `-o -`"),
        ("-", None, "standard input has no name"),
    ],
)
def test_what_cannot_be_updated(path, output, message):
    make("guide.md app.pot")
    with pytest.raises(click.UsageError, match=message):
        planned(path, output, updates=True)
