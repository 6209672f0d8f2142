import io

import deepl
import pytest

from tests.parser.http.deepl.conftest import KEYS, client_of

ES_EN = {"source_lang": "ES", "target_lang": "EN-US"}


def post(server, text="La casa", **fields):
    return server.post("/v2/translate", json={"text": [text]} | ES_EN | fields)


def test_texts(client):
    before = client.get_usage().character.count
    results = client.translate_text(["La casa.\nEl <b>perro</b>", "", "42"], **ES_EN)
    assert [each.text for each in results] == ["Lao casao.\nElo <b>perroo</b>", "", "42"]
    assert [(each.detected_source_lang, each.billed_characters) for each in results] == [
        ("ES", 24),
        ("ES", 0),
        ("ES", 2),
    ]
    usage = client.get_usage()
    assert (usage.character.count - before, usage.any_limit_reached) == (26, False)


def test_each_text_has_its_own_language(client):
    texts = ["La casa de mi madre es muy grande.", "The house of my mother is very large."]
    spanish, english = client.translate_text(texts, target_lang="en-gb")
    assert (spanish.detected_source_lang, spanish.text) == ("ES", "Lao casao deo mio madreo eso muyo grandeo.")
    assert (english.detected_source_lang, english.text) == ("EN", texts[1])


@pytest.mark.parametrize("markup", ["xml", "html"])
def test_ignored_tags(client, markup):
    result = client.translate_text("La <k>casa</k> <i>roja</i>", tag_handling=markup, ignore_tags="k,x", **ES_EN)
    assert result.text == "Lao <k>casa</k> <i>rojao</i>"


@pytest.mark.parametrize(
    ("text", "options", "sent"),
    [
        ("uno dos\ntres", {}, {"uno dos", "tres"}),
        ("uno dos\ntres", {"split_sentences": "nonewlines"}, {"uno dos tres"}),
        ("<a>uno</a> <a>dos</a>", {"tag_handling": "xml"}, {"uno", "dos"}),
        ("<a>uno</a> <a>dos</a>", {"tag_handling": "xml", "non_splitting_tags": ["a"]}, {"uno dos"}),
        ("<a>uno</a> <a>dos</a>", {"tag_handling": "xml", "outline_detection": False}, {"uno dos"}),
        ("uno <a>dos</a>", {"tag_handling": "xml", "splitting_tags": ["a"]}, {"uno", "dos"}),
    ],
)
def test_options_decide_what_a_sentence_is(client, engine, text, options, sent):
    before = len(engine.texts)
    client.translate_text(text, **ES_EN, **options)
    assert set(engine.texts[before:]) == sent


def test_languages(client):
    assert [(each.code, each.name) for each in client.get_source_languages()] == [("ES", "Spanish")]
    targets = [(each.code, each.supports_formality) for each in client.get_target_languages()]
    assert targets == [("EN-GB", False), ("EN-US", False)]
    assert [(each.source_lang, each.target_lang) for each in client.get_glossary_languages()] == [("es", "en")]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"formality": "more"}, "Target language does not support formality"),
        ({"formality": "polite"}, "'formality' not supported"),
        ({"custom_instructions": ["Be brief"]}, "`custom_instructions` is not supported"),
        ({"style_id": "a"}, "`style_id` is not supported"),
        ({"translation_memory_id": "a"}, "`translation_memory_id` is not supported"),
        ({"tag_handling": "markdown"}, "'tag_handling' not supported"),
        ({"ignore_tags": ["x"]}, "needs `tag_handling`"),
        ({"glossary_ids": ["a", "b"]}, "several glossaries"),
        ({"target_lang": "XX"}, "'target_lang' not supported"),
        ({"target_lang": "not a code"}, "'target_lang' not supported"),
        ({"target_lang": None}, "lacks `target_lang`"),
        ({"source_lang": "FR"}, "'source_lang' not supported"),
        ({"text": []}, "lacks `text`"),
        (
            {"text": ["uno", "dos & tres"], "tag_handling": "xml"},
            "text 2: the XML is not well formed: line 1, column 5",
        ),
    ],
)
def test_what_cannot_be_honoured_is_refused(server, fields, message):
    response = server.post("/v2/translate", json={"text": ["La casa"]} | ES_EN | fields)
    assert response.status_code == 400
    assert message in response.json()["message"]


@pytest.mark.parametrize(
    "option",
    [{"formality": "prefer_more"}, {"context": "Un piso"}, {"split_sentences": 0}, {"splitting_tags": "a"}, {"new": 1}],
)
def test_a_hint_that_is_not_followed_gets_a_warning(server, option):
    (translation,) = post(server, **option).json()["translations"]
    (warning,) = translation["warnings"]
    assert (translation["text"], warning["kind"]) == ("Lao casao", "option_ignored")
    assert next(iter(option)) in warning["message"]


def test_a_job_s_warnings_are_in_its_translation(server):
    (translation,) = post(server, '<a title="Una casa">La casa</a>', tag_handling="xml").json()["translations"]
    assert [each["reason"] for each in translation["warnings"]] == ["unsupported_content"]


def test_keys(server):
    with pytest.raises(deepl.AuthorizationException):
        client_of(server, "wrong").get_usage()
    no_header = {"Authorization": None}
    assert server.get("/v2/usage", headers=no_header).status_code == 403
    assert server.post("/v2/usage", data={"auth_key": KEYS["bob"]}, headers=no_header).json()["character_count"] == 0


def test_a_route_that_jethro_lacks_is_refused_in_deepl_s_shape(client):
    with pytest.raises(deepl.DeepLException, match="no such path"):
        client.rephrase_text("Hello")


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.txt", "{}"), ("a.html", "<p>{}</p>"), ("a.XML", '<?xml version="1.0"?><note>{}</note>')],
)
def test_a_document(client, name, content):
    source, output = content.format("La casa").encode(), io.BytesIO()
    status = client.translate_document(source, output, filename=name, **ES_EN)
    assert (output.getvalue().decode(), status.billed_characters) == (content.format("Lao casao"), len(source))


def test_a_document_keeps_its_ignored_tags(client):
    output, options = io.BytesIO(), {"filename": "a.html", "extra_body_parameters": {"ignore_tags": "i"}}
    client.translate_document(b"<p>La <i>casa</i></p>", output, **ES_EN, **options)
    assert output.getvalue() == b"<p>Lao <i>casa</i></p>"


def test_a_document_is_given_once_when_it_is_done_and_only_for_its_key(server, engine):
    engine.freeze()
    try:
        ticket = server.post("/v2/document", data=ES_EN, files={"file": ("a.txt", b"La casa")}).json()
        path, key = f"/v2/document/{ticket['document_id']}", {"document_key": ticket["document_key"]}
        assert server.post(f"{path}/result", json=key).status_code == 503
    finally:
        engine.thaw()
    assert server.post(path, json={"document_key": "0" * 64}).status_code == 404
    while (status := server.post(path, json=key).json()["status"]) in ("queued", "translating"):
        pass  # the server waits
    assert (status, server.post(f"{path}/result", json=key).text) == ("done", "Lao casao")
    assert server.post(f"{path}/result", json=key).status_code == 404


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.pdf", ES_EN, "file extension"),
        ("a.txt", ES_EN | {"output_format": "html"}, "output_format"),
        ("a.txt", ES_EN | {"formality": "less"}, "formality"),
        ("a.txt", {"target_lang": "JA"}, "target_lang.*not supported"),
        ("a.txt", {"target_lang": "EN-US"}, "Source and target language are equal"),
        ("a.docx", ES_EN, "DOCX|Word"),
    ],
)
def test_a_document_that_cannot_be_translated(client, name, options, message):
    with pytest.raises(deepl.DeepLException, match=message):
        client.translate_document(b"The house of my mother is very large.", io.BytesIO(), filename=name, **options)
