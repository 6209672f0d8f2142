"""DeepL's other clients, each pointed at a parser on loopback, and the calls of programs too large to install."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from deep_translator import DeeplTranslator

from tests.parser.http.deepl.conftest import KEYS

DEEPL_NODE = "deepl-node@1.29.0"


def test_deepl_node(server, client, tmp_path):
    if not shutil.which("npm"):
        pytest.skip("npm is not installed")
    install = ["npm", "install", "--silent", "--no-audit", "--ignore-scripts", "--prefer-offline", "--prefix=."]
    subprocess.run([*install, DEEPL_NODE], cwd=tmp_path, check=True)
    (tmp_path / "casa.txt").write_text("La casa")
    command = ["node", Path(__file__).with_name("calls.cjs"), server.url, KEYS["ann"]]
    variables = os.environ | {"NODE_PATH": str(tmp_path / "node_modules")}
    assert json.loads(subprocess.check_output(command, cwd=tmp_path, env=variables)) == {
        "texts": ["Lao casao", "Elo <k>perro</k>"],
        "sources": ["es"],
        "targets": ["en", "en-GB", "en-US"],
        "glossaryPairs": [{"sourceLang": "es", "targetLang": "en"}],
        "limitReached": False,
        "entries": {"casa": "house"},
        "merged": "Lao house red",
        "formality": True,
    }
    assert (tmp_path / "house.txt").read_text() == "Lao house"


def test_deep_translator(server):
    translator = DeeplTranslator(source="es", target="en", api_key=KEYS["ann"])
    translator._base_url = f"{server.url}/v2/"  # it has no option for this
    assert translator.translate("La casa") == "Lao casao"


def test_weblate(server, client):
    def languages(resource):
        return server.get("/v3/languages", params={"resource": resource}).json()

    sides = {each["lang"]: (each["usable_as_source"], each["usable_as_target"]) for each in languages("translate_text")}
    assert (sides["es"], sides["en"]) == ((True, False), (False, True))
    assert ([each["lang"] for each in languages("glossary")], languages("write")) == (["en", "es"], [])

    pair = {"source_lang": "ES", "target_lang": "EN"}
    dictionary = pair | {"entries": "casa\thouse", "entries_format": "tsv"}
    server.post("/v3/glossaries", json={"name": "weblate:1", "dictionaries": [dictionary]}).raise_for_status()
    ids = {each["name"]: each["glossary_id"] for each in server.get("/v3/glossaries").json()["glossaries"]}
    text = 'Mira <x id="5"></x>aquí<x id="14"></x> la casa &amp; &#x27;{}&#x27; de <x id="40"></x>'
    fields = {"text": [text.format(number) for number in range(20)], "glossary_id": ids["weblate:1"]}
    fields |= pair | {"tag_handling": "xml", "ignore_tags": ["x"], "formality": "default"}
    expected = 'Mirao <x id="5"></x>aquío<x id="14"></x> lao house &amp; &#x27;{}&#x27; deo <x id="40"></x>'
    assert [
        (each["text"], each["warnings"]) for each in server.post("/v2/translate", json=fields).json()["translations"]
    ] == [(expected.format(number), []) for number in range(20)]


def test_mastodon(server):
    def languages(side):
        return [each["language"] for each in server.get("/v2/languages", params={"type": side}).json()]

    assert (languages("source"), languages("target")) == (["ES"], ["EN-GB", "EN-US"])
    post = '<p>La casa de mi madre <span translate="no">:blobcat:</span></p>'
    form = {"text": [post, "Una foto de la casa"], "source_lang": "", "target_lang": "en", "tag_handling": "html"}
    translations = server.post("/v2/translate", data=form).json()["translations"]
    assert [(each["text"], each["detected_source_language"]) for each in translations] == [
        ('<p>Lao casao deo mio madreo <span translate="no">:blobcat:</span></p>', "ES"),
        ("Unao fotoo deo lao casao", "ES"),
    ]
