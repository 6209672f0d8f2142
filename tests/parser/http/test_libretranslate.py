"""LibreTranslate's routes, as its clients call them."""

import json
from urllib.error import HTTPError

import pytest
from deep_translator import LibreTranslator
from deep_translator.exceptions import AuthorizationException
from libretranslatepy import LibreTranslateAPI

import jethro
from jethro.client.results import Alternative, Result, Sentence
from jethro.formats import FORMATS
from jethro_parser.http.fields import Fields, Upload
from jethro_parser.http.files import file_request
from jethro_parser.http.libretranslate.languages import languages_in
from jethro_parser.http.libretranslate.texts import _alternatives
from jethro_parser.sharing.turns import finish
from tests.fuzz.target import samples
from tests.parser.http.conftest import TOKEN
from tests.support.services import ES_EN
from tests.support.shared import shared

SPANISH = "La biblioteca de la ciudad abre todos los días por la mañana."
SHIFTED = "Lao bibliotecao deo lao ciudado abreo todoso loso díaso poro lao mañanao."
JSON_TYPE = {"Content-Type": "application/json"}


def translate(http, q, **fields):
    return http.post("/translate", json={"q": q} | ES_EN | fields)


@pytest.mark.parametrize("way", ["json", "data", "params", "files"])
def test_parameters_come_in_any_way(http, way):
    fields = {"q": SPANISH} | ES_EN
    sent = {name: (None, value) for name, value in fields.items()} if way == "files" else fields
    assert http.post("/translate", **{way: sent}).json() == {"translatedText": SHIFTED, "warnings": []}


def test_json_as_curl_sends_it_by_default(http):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    response = http.post("/translate", data=json.dumps({"q": SPANISH} | ES_EN), headers=form)
    assert response.json()["translatedText"] == SHIFTED


def test_libretranslatepy(guarded, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    client = LibreTranslateAPI(guarded.url, TOKEN)
    assert client.translate(SPANISH, "es", "en") == client.translate(SPANISH, "auto", "en") == SHIFTED
    assert client.detect(SPANISH)[0]["language"] == "es"
    assert client.languages() == [
        {"code": "en", "name": "English", "targets": []},
        {"code": "es", "name": "Spanish", "targets": ["en"]},
    ]
    for key, status in (None, 400), ("not-the-right-token", 403):
        with pytest.raises(HTTPError) as refusal:
            LibreTranslateAPI(guarded.url, key).translate(SPANISH, "es", "en")
        with refusal.value as response:
            assert (response.code, "token" in json.load(response)["error"]) == (status, True)


def test_deep_translator(guarded, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    client = LibreTranslator("es", "en", TOKEN, custom_url=f"{guarded.url}/")
    assert client.translate_batch([SPANISH, "Uno."]) == [SHIFTED, "Unoo."]
    assert client.translate(f"{SPANISH}\n\n" * 200).count(SHIFTED) == 200  # a URL of 15 KB
    with pytest.raises(AuthorizationException):
        LibreTranslator("es", "en", "not-the-right-token", custom_url=f"{guarded.url}/").translate(SPANISH)


def test_weblates_calls(guarded):
    assert {each["code"] for each in guarded.get("/languages").json()} >= set(ES_EN.values())
    texts = ["Hola, [X6X]. Tienes [X20X] mensajes.", "Pulsa [X6X]aquí[X14X] para salir.", "Guardar"]
    assert translate(guarded, texts, api_key=TOKEN).json() == {
        "translatedText": [
            "Holao, [X6X]. Tieneso [X20X] mensajeso.",
            "Pulsao [X6X]aquío[X14X] parao saliro.",
            "Guardaro",
        ],
        "warnings": [[], [], []],
    }


def test_mastodons_calls(http):
    languages = http.get("/languages", headers=JSON_TYPE).json()
    assert {each["code"]: each["targets"] for each in languages} == {"en": [], "es": ["en"]}
    post = '<p>{} <span translate="no">:sol_feliz:</span> <a href="https://example.com/?a=1&amp;b=2">{}</a></p>'
    texts = [post.format(SPANISH, "Ver"), "", "Aviso"]
    for source in ("es", "auto"):
        answer = translate(http, texts, source=source, format="html", api_key=None).json()
        assert answer["translatedText"] == [post.format(SHIFTED, "Vero"), "", "Avisoo"]
        detected = [each["language"] for each in answer.get("detectedLanguage", ())]
        assert detected == (["es"] * 3 if source == "auto" else [])


def test_discourses_calls(http):
    cooked = '<p>{} <a href="/t/uno" class="mention">{}</a></p>'
    assert http.post("/detect", data={"q": cooked.format(SPANISH, "Ver")}).json()[0]["language"] == "es"
    answer = http.post("/translate", data={"q": cooked.format(SPANISH, "Ver")} | ES_EN).json()
    assert answer["translatedText"] == cooked.format(SHIFTED, "Vero")


def test_argos_asks_for_the_languages_by_post(http):
    assert http.post("/languages").json() == http.get("/languages").json()


def test_a_list_of_one_gets_lists(http):
    answer = translate(http, [SPANISH], source="AUTO", alternatives=2).json()
    assert answer.pop("detectedLanguage")[0]["confidence"] > 50
    assert answer == {"translatedText": [SHIFTED], "alternatives": [[]], "warnings": [[]]}


def test_a_text_that_fails_stays_with_a_warning_unless_it_is_the_only_one(http):
    answer = translate(http, ["Uno.", "\0\1\2"]).json()
    assert answer["translatedText"] == ["Unoo.", "\0\1\2"]
    assert [[each["kind"] for each in warnings] for warnings in answer["warnings"]] == [[], ["untranslated"]]
    assert translate(http, ["\0\1\2"]).status_code == 400


def test_a_warning_comes_with_the_translation(http):
    answer = translate(http, "This is English already.", source="en").json()
    assert [each["kind"] for each in answer["warnings"]] == ["same_language"]


def test_with_no_clue_the_language_is_english_at_zero(http):
    no_clue = {"language": "en", "confidence": 0}
    assert http.post("/detect", json={"q": "123"}).json() == [no_clue]
    assert translate(http, "123", source="auto").json()["detectedLanguage"] == no_clue


def test_alternatives_are_whole_texts():
    def sentence(translation, *others):
        return Sentence("", translation, [Alternative(each, 0) for each in others])

    sentences = [sentence("Ja.", "Doch.", "Gut."), sentence("Ja."), sentence("Nein.", "Nie.")]
    assert finish(_alternatives(Result("", " Ja. Ja.\n\nNein.\n", b"", [], sentences))) == [
        " Doch. Ja.\n\nNie.\n",
        " Gut. Ja.\n\nNein.\n",
    ]
    assert finish(_alternatives(Result("", "Ja. Ja. <b>Nein</b>.", b"", [], sentences))) == []


def test_codes(http):
    assert languages_in(Fields({"source": ["PB"], "target": ["zt"]})) == ("pt-BR", "zh-Hant")
    assert translate(http, "Uno.", source="ES", target="en-us").json()["translatedText"] == "Unoo."


def test_a_named_glossary(guarded):
    named = {"glossary": "shop", "api_key": TOKEN}
    assert translate(guarded, "La casa grande.", **named).json()["translatedText"] == "Lao home grandeo."
    assert translate(guarded, ["La casa grande."], **named).json()["translatedText"] == ["Lao home grandeo."]
    answer = guarded.post("/translate_file", data=ES_EN | named, files={"file": ("a.txt", "La casa grande.")}).json()
    assert guarded.get(answer["translatedFileUrl"]).text == "Lao home grandeo."
    assert "no glossary" in translate(guarded, "La casa.", glossary="other", api_key=TOKEN).json()["error"]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"q": ""}, "lacks `q`"),
        ({"q": []}, "`q` must be"),
        ({"q": ["Uno", 2]}, "list of strings"),
        ({"q": {"a": "b"}}, "`q` must be one string"),
        ({"source": None}, "lacks `source`"),
        ({"target": "fr"}, "no engine translates es-fr"),
        ({"target": "français"}, "not a language tag"),
        ({"format": "rich"}, "format must be one of"),
        ({"alternatives": -1}, "whole number"),
        ({"alternatives": 11}, "--max-alternatives"),
    ],
)
def test_bad_parameters(http, fields, cause):
    response = http.post("/translate", json={"q": "Uno."} | ES_EN | fields)
    assert (response.status_code, list(response.json())) == (400, ["error"])
    assert cause in response.json()["error"]


def test_a_repeated_form_key_is_not_a_list(http):
    assert "in JSON a list" in http.post("/translate", data={"q": ["Uno.", "Dos."]} | ES_EN).json()["error"]


def test_settings_health_and_suggestions(http, guarded):
    settings = http.get("/frontend/settings").json()
    assert (settings["keyRequired"], settings["language"]["target"]) == (False, {"code": "en", "name": "English"})
    assert {".docx", ".txt", ".xml"} <= set(settings["supportedFilesFormat"])
    assert guarded.get("/frontend/settings").json()["keyRequired"]
    assert guarded.get("/health").json() == {"status": "ok"}
    assert http.post("/suggest", data={"q": "a", "s": "b"}).status_code == 403


def test_a_file_is_translated_and_downloaded(http):
    upload = {"file": ("C:\\cartas\\Año nuevo.MD", "# La casa\n\nUno `dos`.\n")}
    url = http.post("/translate_file", data=ES_EN, files=upload).json()["translatedFileUrl"]
    assert (url.startswith(f"{http.url}/download_file/"), url.endswith(".md"), "nuevo" in url) == (True, True, False)
    download = http.get(url)
    assert download.text == "# Lao casao\n\nUnoo `dos`.\n"
    assert download.headers["Content-Disposition"] == "attachment; filename*=UTF-8''A%C3%B1o%20nuevo.en.MD"


def test_a_files_url_is_the_one_that_a_proxy_shows(http):
    proxy = {"X-Forwarded-Proto": "https", "X-Forwarded-Host": "a.example, inner", "X-Forwarded-Prefix": "/mt/"}
    answer = http.post("/translate_file", data=ES_EN, files={"file": ("a.txt", "Uno.")}, headers=proxy).json()
    assert answer["translatedFileUrl"].startswith("https://a.example/mt/download_file/")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.pdf", "%PDF-1.7", "a PDF file"),
        ("a.xyz", "Uno.", "not known"),
        ("a.docx", "Uno.", "DOCX"),
        (None, "Uno.", "one file"),
    ],
)
def test_a_bad_file(http, name, content, cause):
    response = http.post("/translate_file", data=ES_EN, files={"file": (name, content)})
    assert (response.status_code, cause in response.json()["error"]) == (400, True)


def test_each_ending_names_its_format():
    for each in FORMATS:
        for ending in set(each.endings) - {".xml"}:
            assert file_request(Upload(f"a{ending.upper()}", b""), "es", "en").format == each.number


FILES = {
    "text": "Una casa.",
    "mdx": "<Nota>\n\nUna casa.\n\n</Nota>\n",
    "xml": '<?xml version="1.0"?>\n<nota>Una casa.</nota>',
    "android": '<resources>\n<string name="a">Una casa de Ana.</string>\n'
    '<string name="b" translatable="false">Dos</string>\n</resources>',
    "json": '{"a": "Una casa."}',
    "yaml": "a: Una casa.\n",
    "properties": "a=Una casa.\n",
    "po": 'msgid "Una casa."\nmsgstr ""\n',
    "xliff": '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2"><file source-language="es"><body>'
    '<trans-unit id="a"><source>Una casa.</source></trans-unit></body></file></xliff>',
    "srt": "1\n00:00:01,000 --> 00:00:02,000\nUna casa.\n",
    "vtt": "WEBVTT\n\n00:01.000 --> 00:02.000\nUna casa.\n",
}


@pytest.mark.parametrize("chosen", FORMATS, ids=lambda each: each.name)
def test_every_format_gives_what_grpc_gives(http, chosen):
    if chosen.name in FILES:
        content = FILES[chosen.name].encode()
    else:
        found = samples(*chosen.endings) or sorted(shared("data/formats").glob(f"**/*{chosen.endings[0]}"))
        content = min(found, key=lambda path: path.stat().st_size).read_bytes()
    upload = {"file": (f"a{(*chosen.endings, '.xml')[0]}", content)}
    translated = http.get(http.post("/translate_file", data=ES_EN, files=upload).json()["translatedFileUrl"]).content
    with jethro.Client(http.parser.address) as client:
        assert content != translated == client.translate(content, format=chosen.name, **ES_EN).content


def test_a_parameter_that_is_not_followed_gets_a_warning(http):
    options = {"glossary_name": "shop"}
    one, many = translate(http, "Uno.", **options).json(), translate(http, ["Uno.", "Dos."], **options).json()
    file = http.post("/translate_file", data=ES_EN | options, files={"file": ("a.txt", "Uno.")}).json()
    for (warning,) in one["warnings"], *many["warnings"], file["warnings"]:
        assert (warning["kind"], "`glossary_name`" in warning["message"]) == ("option_ignored", True)
