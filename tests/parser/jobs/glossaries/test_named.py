"""The folder of named glossaries, by itself and behind a real parser."""

import grpc
import pytest
from structlog.testing import capture_logs

import jethro
from jethro import JethroError, NamedGlossary, Pair
from jethro.client.request import make_batch_request, make_request
from jethro.serving.supervisor import LocalServices
from jethro.settings.balancer import BalancerSettings
from jethro.settings.engines import EngineSpec
from jethro.settings.parser import Limits, ParserSettings
from jethro.v1 import parser_pb2_grpc
from jethro_parser.jobs.glossaries.named import GlossaryFolder
from tests.parser.jobs.test_routes import GERMAN, SPANISH
from tests.support.services import ES_EN, numbered, run_jethro, wait_until
from tests.support.standin import StandIn, shift


def write(folder, files):
    for name, content in files.items():
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def read(folder, files, **limits):
    return GlossaryFolder(write(folder, files), Limits(**limits))


def forced(glossaries, name, pair, text="The cart of Acme."):
    return [span.translation for span in glossaries.get(name).for_pair(Pair.parse(pair)).find(text)]


def refusal(call, *arguments, **options):
    with pytest.raises(JethroError) as caught:
        call(*arguments, **options)
    return str(caught.value)


def test_a_file_is_for_the_pair_in_its_name_or_the_nearest(tmp_path):
    files = {"shop.en-de.csv": "cart,Korb", "shop.en.pt-BR.tsv": "cart\tcarrinho", "shop.en-pt.CSV": "cart,cesto"}
    glossaries = read(tmp_path, files | {"shop.en-zh.csv": "cart,购物车"})
    found = [forced(glossaries, "shop", pair) for pair in ("en-de", "en-GB:de-CH", "en:pt-BR", "en:pt-PT")]
    assert found == [["Korb"], ["Korb"], ["carrinho"], ["cesto"]]
    for pair in ("de-en", "en-fr", "en:zh-TW"):
        assert refusal(forced, glossaries, "shop", pair) == (
            f"NOT_FOUND: no glossary `shop` for {pair}; it has terms for en-de, en-pt, en:pt-BR, en-zh"
        )


@pytest.mark.parametrize(
    "content",
    [
        "en,de,fr\ncart,Körbe,panier\n",
        "\ufeffsep=;\r\nID;English;Deutsch;French;Note\r\n1;cart;Körbe;panier;x\r\n",
        "key,EN,DE,FR\nk,cart,Körbe,panier\n".encode("cp1252"),
        "Our terms\nEnglish term\tGerman translation\tfr\ncart\tKörbe\tpanier\n".encode("utf-16"),
        "id,en,de,fr\nk,cart,Körbe,panier\n",
        "No,English (en),German (formal),French\n1,cart,Körbe,panier\n",
    ],
    ids=["tags", "excel", "legacy", "caption", "keys", "numbers"],
)
def test_titles_give_the_first_language_into_each_of_the_others(tmp_path, content):
    glossaries = read(tmp_path, {"shop.csv": content})
    assert glossaries.get("shop").pairs == [("en", "de"), ("en", "fr")]
    assert [forced(glossaries, "shop", pair) for pair in ("en-de", "en-fr")] == [["Körbe"], ["panier"]]


def test_a_title_s_brackets_give_its_region_or_script(tmp_path):
    titles = "English (UK),Portuguese (Brazil),Portuguese (PT),Chinese (Simplified),Chinese (Traditional)"
    glossaries = read(tmp_path, {"shop.csv": f"{titles}\ncart,carrinho,cesto,购物车,購物車"})
    found = [forced(glossaries, "shop", f"en:{target}") for target in ("pt-BR", "pt-PT", "zh", "zh-TW")]
    assert found == [["carrinho"], ["cesto"], ["购物车"], ["購物車"]]


@pytest.mark.parametrize("name", ["shop.csv", "shop.en-de.csv"])
def test_a_column_of_notes_holds_no_translations(tmp_path, name):
    glossaries = read(tmp_path, {name: "Term,Notes\nAcme,our brand"})
    assert forced(glossaries, "shop", "en-de", "Term of Acme") == ["Acme"]


def test_terms_that_stay_serve_every_pair_under_those_of_the_pair(tmp_path):
    glossaries = read(tmp_path, {"shop.csv": "Acme\ncart\n", "shop.en-de.csv": "cart,Korb"})
    assert [forced(glossaries, "shop", pair) for pair in ("en-de", "es-ja")] == [["Korb", "Acme"], ["cart", "Acme"]]


@pytest.mark.parametrize(
    ("files", "problem"),
    [
        ({"shop.csv": "cart,Korb"}, "shop.csv names no languages; call it, say, shop.en-de.csv"),
        ({"shop.csv": "source,target\ncart,Korb"}, "shop.csv names no languages"),
        ({"shop.old.csv": "cart,Korb"}, "no pair after its first dot"),
        ({"shop.my-new.csv": "cart,Korb", "shop.v2.csv": "cart,Korb"}, "no pair after its first dot"),
        ({"shop.en-de.csv": "cart,Korb\ncart,Wagen"}, "bad glossary shop.en-de.csv: lines 1 and 2"),
        ({"shop.en-de.csv": "en,fr\ncart,panier"}, "no column for de"),
        ({"shop.en-de.csv": ""}, "it has no terms"),
        ({"shop.en-de.csv": "a,b\nc,d\ne,f"}, "--max-glossary-terms"),
        ({"shop.en-de.csv": "cart,Korb", "shop.csv": "en,de\ncart,Wagen"}, "the same languages as another file"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_glossary_with_a_file_that_was_never_sound_is_refused_and_the_others_work(tmp_path, files, problem):
    with capture_logs() as logs:
        glossaries = read(tmp_path, files | {"good.csv": "Acme"}, max_glossary_terms=2)
    message = refusal(glossaries.get, "shop")
    assert message.startswith("FAILED_PRECONDITION")
    assert problem in message
    assert str(tmp_path) not in message
    assert any(problem in each.get("cause", "") for each in logs)
    assert [each.name for each in glossaries.describe()] == ["good"]


def test_other_files_are_passed_over(tmp_path):
    files = dict.fromkeys(("README.md", ".shop.csv", "~$shop.csv", "shop.csv.bak"), "\x00")
    assert refusal(read(tmp_path, files).get, "shop") == "NOT_FOUND: no glossary `shop`; the server has none"
    assert "has no --glossaries" in refusal(GlossaryFolder(None, Limits()).get, "shop")


def test_a_file_is_compiled_once_and_keeps_its_last_good_version(tmp_path):
    glossaries = read(tmp_path, {"shop.en-de.csv": "cart,Korb"})
    compiled = glossaries.get("shop").for_pair(Pair("en", "de"))
    with capture_logs() as logs:
        for files in ({"other.csv": "Acme"}, {"shop.en-de.csv": 'cart,"Wagen'}, {}):
            write(tmp_path, files)
            glossaries.refresh()
            assert glossaries.get("shop").for_pair(Pair("en", "de")) is compiled
    assert [(each["file"], each["keeps_last_version"]) for each in logs if each["log_level"] == "error"] == [
        ("shop.en-de.csv", True)
    ]
    write(tmp_path, {"shop.en-de.csv": "cart,Wagen"})
    (tmp_path / "other.csv").unlink()
    glossaries.refresh()
    assert forced(glossaries, "shop", "en-de") == ["Wagen"]
    assert refusal(glossaries.get, "other") == "NOT_FOUND: no glossary `other`; the server has shop"


def test_a_file_is_not_read_while_it_is_being_written(tmp_path):
    glossaries = read(tmp_path, {"shop.en-de.csv": "cart,Korb"})
    write(tmp_path, {"shop.en-de.csv": "cart,Wa"})
    glossaries.refresh(pause=lambda: write(tmp_path, {"shop.en-de.csv": "cart,Wage"}))
    assert forced(glossaries, "shop", "en-de") == ["Korb"]
    write(tmp_path, {"shop.en-de.csv": "cart,Wagen"})
    glossaries.refresh()
    assert forced(glossaries, "shop", "en-de") == ["Wagen"]


def test_a_folder_that_vanishes_keeps_its_glossaries(tmp_path):
    (folder := tmp_path / "glossaries").mkdir()
    glossaries = read(folder, {"shop.en-de.csv": "cart,Korb"})
    folder.rename(tmp_path / "gone")
    glossaries.refresh()
    assert forced(glossaries, "shop", "en-de") == ["Korb"]


def test_replicas_agree_on_a_fingerprint_however_the_file_is_saved(tmp_path):
    contents = "cart,Korb\n", "\ufeffen;de\r\ncart;Korb", "cart,Wagen\n"
    first, same, other = (read(tmp_path, {"shop.en-de.csv": each}).get("shop").fingerprint for each in contents)
    assert first == same != other


def publish(folder, version, files):
    """As the kubelet changes a ConfigMap's files: each is a link through `..data`, which is swapped."""
    (folder / f"..{version}").mkdir()
    write(folder / f"..{version}", files)
    (folder / "..data_tmp").symlink_to(f"..{version}")
    (folder / "..data_tmp").replace(folder / "..data")
    for name in files:
        if not (folder / name).is_symlink():
            (folder / name).symlink_to(f"..data/{name}")


FILES = {"shop.es-en.csv": "casa,mansion\nlibros,tomes\n", "names.csv": "Madrid", "news.es-en.csv": "casa,home"}
FILES |= {"travel.es-ES.en.csv": "guagua,baby", "travel.es-CU.en.csv": "guagua,bus"}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder, engines = tmp_path_factory.mktemp("glossaries"), {"es": StandIn(shift), "de": StandIn(shift)}
    publish(folder, 1, FILES)
    with LocalServices("error") as services:
        specs = [EngineSpec(Pair(source, "en"), engine.url) for source, engine in engines.items()]
        address = str(services.start(specs, BalancerSettings(cache_size=0), ParserSettings(glossaries=folder)))
        with jethro.Client(address) as client:
            client.address, client.folder = address, folder
            yield client
    for engine in engines.values():
        engine.kill()


def test_a_job_names_a_glossary_and_its_own_terms_win(client):
    text, options = "La casa de libros.", ES_EN | {"glossary_name": "shop"}
    assert client.translate(text, **options).text == "Lao mansion deo tomes."
    assert client.translate_many([text], **options, glossary={"casa": "hut"})[0].text == "Lao hut deo tomes."
    assert "tomes" in client.translate(SPANISH, target="en", glossary_name="shop").text


@pytest.mark.parametrize(("source", "wanted"), [("es_es", "Lao baby."), ("es-CU", "Lao bus.")])
def test_the_source_s_region_chooses_the_file_though_the_engine_has_none(client, source, wanted):
    options = {"source": source, "target": "en", "glossary_name": "travel"}
    results = client.translate("La guagua.", **options), *client.translate_many(["La guagua."], **options)
    assert [each.text for each in results] == [wanted] * 2


def test_a_wrong_name_or_pair_is_refused(client):
    unknown = "NOT_FOUND: no glossary `Shop`; the server has names, news, shop, travel"
    assert refusal(client.translate, "", **ES_EN, glossary_name="Shop") == unknown
    assert refusal(client.translate_many, [], **ES_EN, glossary_name="Shop") == unknown
    assert "for de-en" in refusal(client.translate_many, [GERMAN], target="en", glossary_name="shop")
    german, spanish = client.translate_many([GERMAN, SPANISH], target="en", glossary_name="shop", detect_each=True)
    assert "no glossary `shop` for de-en" in german.error.message
    assert "tomes" in spanish.text


async def test_they_are_listed(client):
    listed = [NamedGlossary("names", [], True, 1), NamedGlossary("news", [("es", "en")], False, 1)]
    async with jethro.AsyncClient(client.address) as other:
        assert (await other.glossaries())[:3] == [*listed, NamedGlossary("shop", [("es", "en")], False, 2)]
    assert client.glossaries()[:2] == listed


def test_the_commands_list_and_use_them(client):
    listing = run_jethro("glossaries", "--server", client.address).stdout.decode()
    assert [line.split() for line in listing.splitlines()[1::2]] == [["names", "1", "any"], ["shop", "2", "es-en"]]
    options = "--from=es", "--to=en", "--glossary-name=shop", "--text=La casa.", f"--server={client.address}"
    assert run_jethro("translate", *options).stdout == b"Lao mansion.\n"


def test_a_config_map_s_change_is_taken_up_and_no_job_resumes_across_it(client):
    options, text = {"glossary_name": "news"}, numbered(70)
    requests = (
        make_request(text, "es", "en", options),
        make_batch_request(text.splitlines(), "es", "en", False, options),
    )
    with grpc.insecure_channel(client.address) as channel:
        translate = parser_pb2_grpc.ParserServiceStub(channel).Translate
        for request in requests:
            request.resume_from = next(each.checkpoint for each in translate(request) if each.checkpoint)
            assert list(translate(request))
        publish(client.folder, 2, FILES | {"news.es-en.csv": "casa,flat"})
        wait_until(lambda: client.translate("La casa.", **ES_EN, **options).text == "Lao flat.", interval=0.1)
        for request in requests:
            with pytest.raises(grpc.RpcError, match="the glossary that it names has changed"):
                list(translate(request))
