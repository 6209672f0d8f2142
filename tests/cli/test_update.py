"""`--update` through the command, for every format of message catalogue."""

import re
import signal
import subprocess
import sys
from pathlib import Path
from threading import Event
from typing import NamedTuple

import pytest

from jethro.cli.translate import translate
from jethro.formats import FORMATS
from jethro.pair import Pair
from jethro.serving.supervisor import LocalServices
from jethro.settings.balancer import BalancerSettings
from jethro.settings.engines import EngineSpec
from tests.support.services import JETHRO
from tests.support.standin import StandIn


class Catalog(NamedTuple):
    source: str
    translation: str
    frame: str
    entry: str

    def write(self, *texts):
        entries = "".join(self.entry.replace("KEY", f"k{at}").replace("TEXT", text) for at, text in enumerate(texts))
        Path(self.source).parent.mkdir(parents=True, exist_ok=True)
        Path(self.source).write_text(self.frame.replace("ENTRIES", entries.rstrip(",\n")))


CATALOGS = {
    "po": Catalog("po/app.pot", "po/de.po", "ENTRIES\n", 'msgid "TEXT"\nmsgstr ""\n\n'),
    "xliff": Catalog(
        "messages.xlf",
        "messages.de.xlf",
        '<xliff version="1.2"><file source-language="en"><body>\nENTRIES\n</body></file></xliff>\n',
        '<trans-unit id="KEY"><source>TEXT</source></trans-unit>\n',
    ),
    "json": Catalog("locales/en.json", "locales/de.json", "{\nENTRIES\n}\n", '  "KEY": "TEXT",\n'),
    "yaml": Catalog("config/en.yml", "config/de.yml", "en:\nENTRIES\n", "  KEY: TEXT\n"),
    "properties": Catalog("messages.properties", "messages_de.properties", "ENTRIES\n", "KEY=TEXT\n"),
    "android": Catalog(
        "res/values/strings.xml",
        "res/values-de/strings.xml",
        "<resources>\nENTRIES\n</resources>\n",
        '    <string name="KEY">TEXT</string>\n',
    ),
}
every_format = pytest.mark.parametrize(
    "catalog", [pytest.param(CATALOGS[e.name], id=e.name) for e in FORMATS if e.is_catalog]
)
is_asked, may_answer = Event(), Event()
meanwhile = []


def rewrite(tokens):
    """It has no word for rain, stops at "pause" until it may answer, and at "edit" lets a person do something."""
    if "pause" in tokens:
        is_asked.set()
        may_answer.wait(60)
    if "edit" in tokens:
        meanwhile.pop()()
    return [] if "rain" in tokens else [each + "o" if each.isalpha() else each for each in tokens]


@pytest.fixture(scope="module")
def server():
    engines = {target: StandIn(rewrite) for target in ("de", "fr")}
    specs = [EngineSpec(Pair("en", target), each.url) for target, each in engines.items()]
    with LocalServices("error") as services:
        yield services.start(specs, BalancerSettings(cache_size=0))
    for each in engines.values():
        each.kill()


@pytest.fixture
def run(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys.modules[translate.callback.__module__], "interrupt_on_termination", lambda: None)
    options = ["--from=en", "--to=de", f"--server={server}"]
    return lambda line: translate.main([*options, *line.split()], standalone_mode=False)


def on_disk():
    """Each file, with what would show that it was written again."""
    return {str(each): (each.read_bytes(), each.stat().st_ino) for each in Path().rglob("*") if each.is_file()}


def corrected(catalog, run):
    """A translation that a person has worked on."""
    catalog.write("Red cart")
    assert run(f"{catalog.source} --update") == 0
    file = Path(catalog.translation)
    file.write_text(file.read_text().replace("Redo carto", "Roter Wagen"))
    return file


@every_format
def test_a_correction_stays_a_new_string_is_added_and_a_second_run_writes_nothing(run, catalog):
    file = corrected(catalog, run)
    catalog.write("Red cart", "Blue sky")
    assert run(". --update") == 0
    assert [each in file.read_text() for each in ("Roter Wagen", "Redo", "Blueo skyo")] == [True, False, True]
    before = on_disk()
    assert run(". --update") == run(f"{catalog.source} --update -o {file}") == 0
    assert on_disk() == before
    assert before.keys() == {catalog.source, catalog.translation}


@every_format
def test_a_string_that_fails_is_named_and_is_tried_again(run, catalog, capsys):
    file = corrected(catalog, run)
    catalog.write("Red cart", "Cold rain")
    for _ in range(2):
        assert run(f"{catalog.source} --update") == 3
        key = "Cold rain" if file.suffix == ".po" else "k1"
        assert re.search(rf"warning: {file}: line \d+: key '{key}'", capsys.readouterr().err)
    assert "Roter Wagen" in file.read_text()


@pytest.mark.parametrize("name", sorted(CATALOGS.keys() - {"properties"}))  # in which any line is valid
def test_a_translation_with_a_merge_conflict_is_left_as_it_is(run, name, capsys):
    catalog = CATALOGS[name]
    file = corrected(catalog, run)
    file.write_text(f"<<<<<<< HEAD\n{file.read_text()}=======\n{file.read_text()}>>>>>>> other\n")
    catalog.write("Red cart", "Blue sky")
    before = on_disk()
    assert run(f"{catalog.source} --update") == 1
    assert on_disk() == before
    assert re.search(r"translation .*line [12]\b", capsys.readouterr().err)


@every_format
def test_what_a_person_saves_during_the_run_stays(run, catalog, capsys):
    file = corrected(catalog, run)
    catalog.write("Red cart", "Now edit")
    saved = file.read_text().replace("Wagen", "Karren")
    meanwhile.append(lambda: file.write_text(saved))
    assert run(f"{catalog.source} --update") == 1
    assert file.read_text() == saved
    assert "was changed meanwhile" in capsys.readouterr().err


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_changes_nothing(run, server, number):
    for catalog in CATALOGS.values():
        corrected(catalog, run)
        catalog.write("Red cart", "Blue sky", "Now pause")
    before = on_disk()
    is_asked.clear()
    may_answer.clear()
    command = [*JETHRO, "translate", ".", "--update", "--from=en", "--to=de", f"--server={server}"]
    with subprocess.Popen(command) as process:
        assert is_asked.wait(60)
        process.send_signal(number)
    may_answer.set()
    assert process.returncode
    assert on_disk() == before


def test_several_languages_get_their_habitual_names(run):
    CATALOGS["android"].write("Red cart")
    CATALOGS["po"].write("Red cart")
    assert run("res/values/strings.xml --to de,fr -o res") == run("po --to de,fr --update --omit-fuzzy") == 0
    assert {"res/values-de/strings.xml", "res/values-fr/strings.xml", "po/de.po", "po/fr.po"} < on_disk().keys()
    assert 'msgid "Red cart"\nmsgstr "Redo carto"' in Path("po/fr.po").read_text()
    assert "fuzzy" not in Path("po/fr.po").read_text()
