import json
from concurrent.futures import ThreadPoolExecutor

import deepl
import pytest
from deepl.api_data import MultilingualGlossaryDictionaryEntries as Dictionary

from tests.parser.http.deepl.conftest import client_of

ES_EN = {"source_lang": "ES", "target_lang": "EN-US"}


def create(server, entries, entries_format="tsv", **fields):
    fields = {"name": "Mine", "entries": entries, "entries_format": entries_format} | ES_EN | fields
    return server.post("/v2/glossaries", json=fields)


def translate(client, glossary):
    return client.translate_text("La casa roja", glossary=glossary, **ES_EN).text


@pytest.fixture(scope="module")
def replica(start):
    """Another parser on the same folder, with low limits."""
    return start("--max-stored-glossaries=2", "--max-stored-size=2000")


def test_a_glossary_s_life_in_version_2(client):
    glossary = client.create_glossary("Mine", "ES", "EN", {"casa": "house"})
    assert (glossary.name, glossary.entry_count, glossary.ready) == ("Mine", 1, True)
    assert client.get_glossary(glossary.glossary_id).creation_time == glossary.creation_time
    assert [each.name for each in client.list_glossaries()] == ["Mine", "brand"]
    assert client.get_glossary_entries(glossary) == {"casa": "house"}
    assert translate(client, glossary) == "Lao house rojao"
    client.delete_glossary(glossary)
    with pytest.raises(deepl.DeepLException, match="no glossary with that id"):
        translate(client, glossary)


def test_a_glossary_s_life_in_version_3(client):
    glossary = client.create_multilingual_glossary("Mine", [Dictionary("ES", "EN", {"casa": "house"})])
    client.update_multilingual_glossary_dictionary(glossary, Dictionary("ES", "EN", {"roja": "red"}))
    assert translate(client, glossary) == "Lao house red"
    client.replace_multilingual_glossary_dictionary(glossary, Dictionary("ES", "EN", {"roja": "crimson"}))
    assert translate(client, glossary) == "Lao casao crimson"
    assert client.update_multilingual_glossary_name(glossary, "Ours").name == "Ours"
    assert client.get_multilingual_glossary_entries(glossary, "ES", "EN").dictionaries[0].entries == "roja\tcrimson"
    client.delete_multilingual_glossary_dictionary(glossary, source_lang="ES", target_lang="EN")
    with pytest.raises(deepl.DeepLException, match="no dictionary for es-en"):
        translate(client, glossary.glossary_id)


def test_a_glossary_is_its_caller_s_alone(server, client):
    glossary, other = client.create_glossary("Mine", "ES", "EN", {"casa": "house"}), client_of(server, "bob")
    translate(client, glossary)
    assert [each.name for each in other.list_glossaries()] == ["brand"]
    for attempt in (other.get_glossary_entries, other.delete_glossary, lambda each: translate(other, each)):
        with pytest.raises(deepl.DeepLException, match="no glossary with that id"):
            attempt(glossary)


def test_the_operator_s_glossaries_can_be_used_and_not_changed(client):
    assert translate(client, client.get_glossary("brand")) == "Lao Home rojao"
    with pytest.raises(deepl.DeepLException, match="the operator's"):
        client.delete_glossary("brand")
    with pytest.raises(deepl.GlossaryNotFoundException):
        client.get_glossary("absent")


def test_replicas_share_the_folder_and_lose_no_change(server, replica, client):
    glossary, other = client.create_glossary("Mine", "ES", "EN", {"casa": "house"}), client_of(replica)
    assert translate(other, glossary) == "Lao house rojao"

    def add(number):
        change = {"dictionaries": [{"entries": f"casa\thome\ntermino{number}\tterm"} | ES_EN]}
        return (server, replica)[number % 2].patch(f"/v3/glossaries/{glossary.glossary_id}", json=change).status_code

    with ThreadPoolExecutor(6) as threads:
        assert set(threads.map(add, range(12))) == {200}
    assert other.get_glossary(glossary.glossary_id).entry_count == 13
    assert translate(other, glossary) == translate(client, glossary) == "Lao home rojao"


def test_a_caller_s_glossaries_are_bounded(replica, client):
    large = create(replica, "\n".join(f"casa{number}\thouse" for number in range(200)))
    assert (large.status_code, "--max-stored-size" in large.json()["message"]) == (456, True)
    assert [create(replica, "casa\thouse").status_code for _ in range(3)] == [201, 201, 456]
    assert create(replica, "casa\thouse", name="n" * 2000).status_code == 400


def test_version_1_of_the_stored_format_is_read_and_a_later_one_is_refused(folder, client):
    glossary_id = client.create_glossary("Mine", "ES", "EN", {"a": "b"}).glossary_id
    (path,) = folder.glob(f"stored/*/{glossary_id}.jsonl")
    header = {"version": 1, "revision": "r", "glossary_id": glossary_id, "name": "Old"}
    header["creation_time"] = "2026-01-02T03:04:05.000000Z"
    header["dictionaries"] = [{"source_lang": "es", "target_lang": "en", "entry_count": 1}]
    path.write_text(json.dumps(header) + '\n"casa\\tvilla"\n')
    assert translate(client, glossary_id) == "Lao villa rojao"
    for content, message in ((json.dumps(header | {"version": 2}), "stored in version 2"), ("{", "damaged")):
        path.write_text(content)
        with pytest.raises(deepl.DeepLException, match=message):
            translate(client, glossary_id)
    client.delete_glossary(glossary_id)


@pytest.mark.parametrize(
    ("entries", "entries_format"),
    [
        ('\ufeffcasa \t a, "b"\r\n\r\nroja\tred\t\r\ncasa\ta, "b"\r\n', "tsv"),
        ('casa,"a, ""b"""\rroja, red,es,en-GB\rcasa,Haus,es,de\r,\r', "csv"),
    ],
)
def test_entries_as_people_save_them(server, client, entries, entries_format):
    glossary_id = create(server, entries, entries_format).json()["glossary_id"]
    assert client.get_glossary_entries(glossary_id) == {"casa": 'a, "b"', "roja": "red"}


@pytest.mark.parametrize(
    ("entries", "fields", "message"),
    [
        ("casa\thouse\nroja", {}, "line 2 of the entries must have a term and its translation"),
        ("la casa\thouse\n\nla  casa\thome", {}, "lines 1 and 3"),
        ("casa\tho\x07use", {}, "control character"),
        pytest.param("casa\t" + "é" * 600, {}, "over 1024 bytes", id="long"),
        ('casa,"house', {"entries_format": "csv"}, "quotation mark"),
        ("\n", {}, "no term"),
        ("casa\tHaus", {"target_lang": "DE"}, "es-de is not supported"),
    ],
)
def test_unsound_entries_are_refused(server, entries, fields, message):
    response = create(server, entries, **fields)
    assert (response.status_code, message in response.json()["message"]) == (400, True)


def test_an_entry_that_cannot_be_a_term_is_kept_and_warned_of(server, client):
    glossary_id = create(server, "casa\thouse\n112\t911").json()["glossary_id"]
    fields = {"text": ["La casa"], "glossary_id": glossary_id}
    (translation,) = server.post("/v2/translate", json=fields | ES_EN).json()["translations"]
    assert translation["text"] == "Lao house"
    assert "1 of the glossary's entries" in translation["warnings"][0]["message"]
    assert "needs `source_lang`" in server.post("/v2/translate", json=fields | {"target_lang": "EN"}).text


def test_with_no_folder_making_one_is_refused(http):
    response = create(http, "casa\thouse")
    assert (response.status_code, "--glossary-store" in response.json()["message"]) == (400, True)
    assert http.get("/v3/languages?resource=glossary").json() == []
    assert http.get("/v3/glossaries").json() == {"glossaries": []}
