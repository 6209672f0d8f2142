import deepl
import pytest

from tests.support.http import start_http

deepl.http_client.max_network_retries = 0  # a fault then fails its test at once
KEYS = {"ann": "ann-0123456789abcdef0123", "bob": "bob-0123456789abcdef0123"}


def client_of(server, caller="ann"):
    return deepl.DeepLClient(KEYS.get(caller, caller), server_url=server.url, send_platform_info=False)


@pytest.fixture(scope="package")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("deepl")
    (folder / "tokens").write_text("".join(f"{caller} {key}\n" for caller, key in KEYS.items()))
    (folder / "named").mkdir()
    (folder / "named/brand.es-en.csv").write_text("casa,Home\n")
    return folder


@pytest.fixture(scope="package")
def start(replicas, balancers, folder):
    """Start a parser with tokens and glossaries. Its session is Ann's."""

    def start(*arguments):
        places = f"--tokens={folder}/tokens", f"--glossaries={folder}/named", f"--glossary-store={folder}/stored"
        server = start_http(replicas, balancers, *places, *arguments)
        server.headers["Authorization"] = f"DeepL-Auth-Key {KEYS['ann']}"
        return server

    return start


@pytest.fixture(scope="package")
def server(start):
    return start()


@pytest.fixture
def client(server):
    """DeepL's own client. The glossaries that a test makes are deleted after it."""
    client = client_of(server)
    yield client
    for glossary in client.list_multilingual_glossaries():
        if glossary.glossary_id != "brand":
            client.delete_multilingual_glossary(glossary)
    client.close()
