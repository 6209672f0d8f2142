"""`--to` with several languages."""

import sys
from pathlib import Path

import click
import pytest

from jethro.cli.translate import translate
from jethro.pair import Pair
from jethro.serving.supervisor import LocalServices
from jethro.settings.balancer import BalancerSettings
from jethro.settings.engines import EngineSpec
from tests.support.services import run_jethro
from tests.support.standin import StandIn


@pytest.fixture(scope="module")
def engines():
    """Each ends its words with its language, and the French one has no word for rain."""

    def into(target):
        def rewrite(tokens):
            is_lost = target == "fr" and "rain" in tokens
            return [] if is_lost else [each + target if each.isalpha() else each for each in tokens]

        return StandIn(rewrite)

    started = {target: into(target) for target in ("de", "fr")}
    yield [EngineSpec(Pair("en", target), each.url) for target, each in started.items()]
    for each in started.values():
        each.kill()


@pytest.fixture(scope="module")
def server(engines):
    with LocalServices("error") as services:
        yield services.start(engines, BalancerSettings())


@pytest.fixture
def run(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys.modules[translate.callback.__module__], "interrupt_on_termination", lambda: None)
    Path("docs/sub").mkdir(parents=True)
    Path("docs/a.txt").write_text("The cart.")
    Path("docs/sub/b.txt").write_text("Sun.")
    return lambda line: translate.main([*line.split(), "--from=en", f"--server={server}"], standalone_mode=False)


def written(folder="out"):
    return {str(each.relative_to(folder)): each.read_text() for each in Path(folder).rglob("*") if each.is_file()}


def test_each_language_gets_a_folder(run):
    assert run("docs --to de,French,DE, -o out") == 0
    assert written() == {
        "de/a.txt": "Thede cartde.",
        "de/sub/b.txt": "Sunde.",
        "fr/a.txt": "Thefr cartfr.",
        "fr/sub/b.txt": "Sunfr.",
    }


@pytest.mark.parametrize(
    ("line", "places"),
    [
        ("docs/a.txt --to de,fr -o out", {"de/a.txt", "fr/a.txt"}),
        ("docs/a.txt --to de-CH,fr -o out/a.{to}.txt", {"a.de-CH.txt", "a.fr.txt"}),
        ("docs/a.txt --to de -o out/{to}/", {"de/a.txt"}),
        ("docs/sub --to de,fr -o out/{to}/docs", {"de/docs/b.txt", "fr/docs/b.txt"}),
        ("--text Hello --to de,fr -o out/{to}.txt", {"de.txt", "fr.txt"}),
    ],
)
def test_places(run, line, places):
    assert (run(line), set(written())) == (0, places)


def test_standard_input_is_read_once_for_all(engines, tmp_path):
    flags = [f"--engine={each.pair}={each.where}" for each in engines]
    done = run_jethro("translate", "--from=en", "--to=de,fr", "-o", tmp_path / "{to}.txt", *flags, stdin=b"Sun.")
    assert (done.returncode, written(tmp_path)) == (0, {"de.txt": "Sunde.", "fr.txt": "Sunfr."})


def test_one_language_s_output_is_not_another_s_input(run):
    Path("docs/out/fr").mkdir(parents=True)
    Path("docs/out/fr/old.txt").write_text("Soleil.")
    run("docs --to de,fr -o docs/out")
    assert set(written("docs/out/de")) == {"a.txt", "sub/b.txt"}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("docs/a.txt --to de,fr", "each language needs a place"),
        ("--text Hello --to de,fr -o -", "each language needs a place"),
        ("--text Hello --to de,fr -o out", "{to}"),
        ("docs/a.txt --to de,fr -o out.txt", "a path like out.{to}.txt"),
        ("docs/a.txt --to de,fr -o out/{to}/../a.txt", "2 translations would go to"),
        ("docs/a.txt --to de,Frnch -o out", "'Frnch' is not a language"),
        ("docs/a.txt --to , -o out", "name a language"),
    ],
)
def test_mistakes_are_refused_before_any_work(run, line, message):
    with pytest.raises(click.UsageError) as caught:
        run(line)
    assert message in caught.value.format_message()
    assert not Path("out").exists()


def test_a_language_with_no_engine_is_reported_once_and_the_others_are_written(run, capsys):
    with pytest.raises(click.ClickException, match="2 of 4 files failed"):
        run("docs --to ja,de -o out")
    assert capsys.readouterr().err.count("(ja): no engine translates en-ja") == 1
    assert set(written()) == {"de/a.txt", "de/sub/b.txt"}


def test_a_warning_names_its_language(run, capsys):
    Path("rain.txt").write_text("The rain.")
    assert run("rain.txt --to de,fr -o out") == 3
    assert [line.split(": ")[2] for line in capsys.readouterr().err.splitlines()] == ["rain.txt (fr)"]


@pytest.mark.parametrize(
    ("terms", "german", "french"), [("en,fr,de\ncart,panier,Korb", "Korb", "panier"), ("cart\n", "cart", "cart")]
)
def test_each_language_takes_its_own_column_of_a_glossary(run, terms, german, french):
    Path("terms.csv").write_text(terms)
    run("docs/a.txt --to de,fr -o out --glossary terms.csv")
    assert written() == {"de/a.txt": f"Thede {german}.", "fr/a.txt": f"Thefr {french}."}


@pytest.mark.parametrize("terms", ["cart,Korb", "source,target\ncart,Korb", "en,ja\ncart,カート"])
def test_one_language_s_terms_are_not_forced_on_another(run, terms):
    Path("terms.csv").write_text(terms)
    with pytest.raises(click.UsageError, match="has no column for de"):
        run("docs/a.txt --to de,fr -o out --glossary terms.csv")
