"""Real catalogues through a real model, checked by other people's programs."""

import re

import polib
import pytest

import jethro
from jethro.pair import Pair
from jethro.serving.supervisor import LocalServices
from jethro.settings.balancer import BalancerSettings
from jethro.settings.engines import EngineSpec
from tests.parser.formats.catalogs.keyed import readers
from tests.parser.formats.catalogs.validators import check_xliff, compile_po
from tests.support.mozilla import mozilla_model
from tests.support.shared import shared


@pytest.fixture(scope="module")
def translate():
    with LocalServices("error") as services:
        address = services.start([EngineSpec(Pair("en", "pt"), str(mozilla_model("en-pt")))], BalancerSettings())
        with jethro.Client(str(address)) as client:
            yield lambda text, **options: client.translate(text, source="en", target="pt", **options)


def sample(name):
    return shared(f"data/formats/{name}").read_text()


@pytest.mark.parametrize("name", ["rest-framework-en.po", "sphinx.pot", "wtforms.pot"])
def test_msgfmt_accepts_a_translation(translate, name):
    result = translate(sample(name))
    assert compile_po(result.text).info()["language"] == "pt"
    messages = polib.pofile(result.text)
    empty = messages.untranslated_entries()
    assert len(empty) <= min(len(result.warnings), len(messages) / 20)


def test_a_program_shows_the_right_plurals(translate):
    template = '#, c-format\nmsgid "%d day"\nmsgid_plural "%d days"\nmsgstr[0] ""\nmsgstr[1] ""\n'
    catalogue = compile_po(translate(template).text)
    assert [catalogue.ngettext("%d day", "%d days", count) % count for count in (1, 8)] == ["1 dia", "8 dias"]


def test_the_schemas_accept_a_translation(translate):
    texts = []
    for name in ("kubeflow-1.2", "symfony-form-1.2", "oasis-codes-2.0", "oasis-translate-2.0"):
        template = re.sub(r"(?s)\s*<target\b.*?</target>", "", sample(f"{name}.xlf"))
        texts.append(translate(template).text)
        assert re.search(r'(target-language|trgLang)="pt".*</target>', texts[-1], re.DOTALL)
    check_xliff(*texts)


@pytest.mark.parametrize("name", readers.SAMPLES)
def test_a_second_reader_finds_the_keys_with_new_values(translate, name, tmp_path):
    text, format_ = readers.sample(name)
    result = translate(text, format=format_)
    if format_ == "android":
        readers.compile_android(result.text, tmp_path)
    source, translation = (readers.load(each, format_) for each in (text, result.text))
    if format_ == "yaml":
        source, translation = source["en"], translation["pt"]
    before, after = readers.flatten(source), readers.flatten(translation)
    strings = [key for key, value in before.items() if isinstance(value, str) and not key[0].startswith("@")]
    kept = [key for key in strings if key in after]
    left_out = {key[0] for key in strings if key not in after}
    assert len(left_out) <= len(result.warnings) + text.count('translatable="false"')
    assert sum(after[key] != before[key] for key in kept) > len(strings) / 2
