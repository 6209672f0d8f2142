"""What every API has: tokens, origins, limits, TLS, a quiet log and a graceful stop."""

import json
import socket
import ssl
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from http.client import HTTPResponse
from urllib.parse import urlsplit

import pytest
import requests

from jethro.settings.values import parse_origin
from tests.parser.http.conftest import OTHER_TOKEN, TOKEN
from tests.support.certificates import Authority
from tests.support.http import start_http
from tests.support.services import ES_EN, is_listening, numbered, shifted, wait_until

ONE = {"q": "Uno."} | ES_EN
ANA, BEN = ({"Authorization": f"Bearer {token}"} for token in (TOKEN, OTHER_TOKEN))


def connect(http):
    return socket.create_connection(("127.0.0.1", urlsplit(http.url).port), timeout=60)


def head(length, headers=ANA, path="/translate"):
    fields = {"Host": "localhost", "Content-Type": "application/json", "Content-Length": length} | headers
    return f"POST {path} HTTP/1.1\r\n{''.join(f'{k}: {v}' + chr(13) + chr(10) for k, v in fields.items())}\r\n".encode()


def read(connection):
    with HTTPResponse(connection) as response:
        response.begin()
        return response.status, json.load(response)


@contextmanager
def leaving_nothing(http):
    """After the block, the parser's budget must be as empty as it was."""
    wait_until(lambda: not http.parser.census()["holds"])
    yield
    wait_until(lambda: not ((census := http.parser.census())["holds"] or census["jobs"]))


@pytest.fixture(scope="module")
def small(replicas, balancers):
    """A parser with low limits, which no other module leaves documents in."""
    limits = "--max-document-size=1MiB --max-glossary-terms=10 --max-held-size=4MiB --max-calls=20".split()
    client = start_http(replicas, balancers, *limits)
    client.headers["Connection"] = "close"  # an idle connection counts in the budget
    return client


@pytest.mark.parametrize(
    "credentials",
    [
        {"headers": ANA},
        {"headers": {"Authorization": f"DeepL-Auth-Key {TOKEN}"}},
        {"params": {"api_key": TOKEN}},
        {"headers": {"Authorization": "Basic cHJveHk6b3du"}, "params": {"api_key": TOKEN}},
    ],
)
def test_a_token_comes_in_any_way(guarded, credentials):
    assert guarded.post("/translate", json=ONE, **credentials).ok


def test_a_wrong_token_is_refused_before_the_body_is_sent(guarded):
    with connect(guarded) as connection:
        connection.sendall(head(1000, {"Authorization": "Bearer wrong\xe9"}))
        assert read(connection) == (403, {"error": "this server does not know the token"})


def test_an_open_server_ignores_any_token(http):
    assert http.post("/translate", json=ONE | {"api_key": "any"}, headers={"Authorization": "Bearer other"}).ok


@pytest.mark.parametrize(
    ("headers", "is_allowed"),
    [
        ({"Origin": "https://foreign.example", "Sec-Fetch-Site": "cross-site"}, False),
        ({"Origin": "https://foreign.example"}, False),
        ({"Origin": "null"}, False),
        ({"Origin": "http://localhost:3000", "Host": "localhost:5000", "Sec-Fetch-Site": "same-site"}, False),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"}, False),
        ({"Origin": "http://rebound.example:5000", "Host": "rebound.example:5000"}, False),
        ({"Origin": "http://localhost:5000", "Host": "localhost:5000"}, True),
        ({"Origin": "http://[::1]:5000", "Host": "[::1]:5000", "Sec-Fetch-Site": "same-origin"}, True),
    ],
)
def test_only_the_servers_own_page_may_post_a_form(http, engine, headers, is_allowed):
    engine.requests.clear()
    response = http.post("/translate", data=ONE, headers=headers)
    assert (response.status_code, bool(engine.requests)) == ((200, True) if is_allowed else (403, False))
    assert is_allowed or "--http-origin" in response.json()["error"]
    assert "Access-Control-Allow-Origin" not in response.headers


def test_a_foreign_page_may_link_to_the_server_but_not_load_from_it(http):
    for mode, status in ("navigate", 200), ("no-cors", 403):
        assert (
            http.get("/health", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": mode}).status_code == status
        )


def test_a_named_origin_gets_cors_headers_and_no_other_does(guarded):
    page = {"Origin": "https://app.example", "Sec-Fetch-Site": "cross-site", "Host": "jethro.example"}
    asked = guarded.options("/translate", headers=page | {"Access-Control-Request-Method": "POST"})
    assert (asked.status_code, "Authorization" in asked.headers["Access-Control-Allow-Headers"]) == (204, True)
    for token, status in (ANA, 200), ({}, 400):
        response = guarded.post("/translate", json=ONE, headers=page | token)
        assert (response.status_code, response.headers["Access-Control-Allow-Origin"]) == (status, page["Origin"])
    other = guarded.options("/translate", headers=page | {"Origin": "https://app.example.other.example"})
    assert (other.status_code, "Access-Control-Allow-Origin" in other.headers) == (403, False)


@pytest.mark.parametrize("text", ["example.com", "https://example.com/page", "https://*.example.com", "https://", ""])
def test_what_is_no_origin_is_refused(text):
    with pytest.raises(ValueError, match="not an origin"):
        parse_origin(text)


def test_paths_methods_and_types(http):
    assert http.post("//translate/", json=ONE).ok
    assert "/openapi.json" in http.get("/nothing").json()["error"]
    wrong, bare = http.get("/translate"), http.head("/health")
    assert (wrong.status_code, wrong.headers["Allow"]) == (405, "POST")
    assert (bare.status_code, bare.content) == (200, b"")
    for headers in {"Content-Type": "text/plain"}, {"Content-Encoding": "gzip"}:
        assert http.post("/translate", data=ONE, headers=headers).status_code == 415


@pytest.mark.parametrize("host", ["localhost", "xn--not-punycode-"])
def test_a_url_may_be_whole(http, host):
    with connect(http) as connection:
        connection.sendall(head(0, path=f"http://{host}/translate?q=Uno.&source=es&target=en"))
        assert read(connection)[1]["translatedText"] == "Unoo."


def test_aiohttp_is_loaded_only_to_serve_http():
    program = "import sys, jethro.cli.main, jethro_parser.main; print(*sys.modules)"
    assert "aiohttp" not in subprocess.check_output([sys.executable, "-c", program], text=True).split()


def test_a_large_text_comes_in_chunks_and_goes_back_whole(small):
    source = " " * 300_000 + numbered(20)
    body = json.dumps({"q": source} | ES_EN).encode()
    with leaving_nothing(small):
        chunks = (body[start : start + 1000] for start in range(0, len(body), 1000))
        response = small.post("/translate", data=chunks, headers={"Content-Type": "application/json"})
        assert response.json()["translatedText"] == " " * 300_000 + shifted(20)


def test_a_body_past_the_limit_is_refused_before_it_is_sent(small):
    with connect(small) as connection:
        connection.sendall(head(100 << 20, {"Expect": "100-continue"}))
        assert "--max-document-size" in read(connection)[1]["error"]
    endless = (b" " * 65536 for _ in range(64))
    assert "--max-document-size" in small.post("/translate", data=endless).json()["error"]
    assert "up to 65536 bytes" in small.post("/languages", data={"q": "a" * 70_000}).json()["error"]


def test_bodies_count_in_the_budget_while_they_arrive(small):
    with leaving_nothing(small), ExitStack() as stack:
        for count in (1, 2):
            stack.enter_context(connect(small)).sendall(head(1_000_001) + b" " * 1_000_000)
            wait_until(lambda count=count: small.parser.census()["holds"] >= count * 1_000_000)
        refused = small.post("/translate", json=ONE | {"q": "a" * 500_000})
        assert (refused.status_code, refused.headers["Retry-After"]) == (429, "2")
        assert small.post("/translate", json=ONE).ok


def test_a_host_may_have_half_of_the_connections(small):
    with leaving_nothing(small), ExitStack() as stack:
        *_, last = [stack.enter_context(connect(small)) for _ in range(11)]
        status, answer = read(last)
        assert (status, "--max-calls" in answer["error"]) == (429, True)


def test_headers_that_never_end_are_cut_off(small):
    with connect(small) as connection:
        connection.sendall(b"GET /health HTTP/1.1\r\nHost: localhost\r\n")
        with pytest.raises(ConnectionError):  # noqa: PT012
            for _ in range(60):
                connection.sendall(b"A: " + b"a" * 8000 + b"\r\n")
                small.get("/health")  # so that each is read by itself


@pytest.mark.parametrize("path", ["/translate", "/translate_file"])
def test_a_caller_that_hangs_up_cancels_its_job(small, engine, path):
    text, files = numbered(5000), path == "/translate_file"
    request = requests.Request("POST", small.url, data=ES_EN | {"q": text}, files=files and {"file": ("a.txt", text)})
    prepared = request.prepare()
    body = prepared.body if files else prepared.body.encode()
    engine.requests.clear()
    engine.seconds_per_word = 0.02
    try:
        with leaving_nothing(small), connect(small) as connection:
            connection.sendall(head(len(body), {"Content-Type": prepared.headers["Content-Type"]}, path) + body)
            wait_until(lambda: engine.requests)
    finally:
        engine.seconds_per_word = 0
    assert len(engine.requests) < 2500


def test_requests_are_counted_by_their_routes_path(guarded):
    guarded.get("/download_file/secret")
    guarded.get("/secret")
    expected = [
        f'jethro_http_requests_total{{path="{path}",status="404"}}' for path in ("/download_file/{name}", "other")
    ]
    wait_until(lambda: all(each in guarded.get(guarded.metrics_url).text for each in expected))
    assert "secret" not in guarded.get(guarded.metrics_url).text


def test_tls_a_quiet_log_and_a_graceful_stop(replicas, balancers, tmp_path, capfd):
    """These share a parser, whose log is this test's."""
    authority = Authority()
    server, caller = authority.issue(tmp_path / "server"), authority.issue(tmp_path / "caller", "ana")
    tls = f"--tls-cert={server.cert}", f"--tls-key={server.key}", f"--tls-client-ca={server.ca}"
    http = start_http(replicas, balancers, *tls, "--log-level=debug", f"--glossary-store={tmp_path}/store")
    http.url, http.verify = http.url.replace("http:", "https:"), str(server.ca)
    with pytest.raises(requests.ConnectionError):
        http.get("/health")
    http.cert = str(caller.cert), str(caller.key)
    context = caller.ssl_context(ssl.Purpose.SERVER_AUTH)

    glossary = {"name": "secreto", "source_lang": "es", "target_lang": "en", "entries": "secreto\tsecret"}
    unnamed = authority.issue(tmp_path / "unnamed", "")
    refusal = http.post("/v2/glossaries", json=glossary, cert=(str(unnamed.cert), str(unnamed.key)))
    assert "no common name" in refusal.json()["message"]
    assert http.post("/v2/glossaries", json=glossary).status_code == 201

    def secure():
        return context.wrap_socket(connect(http), server_hostname="localhost")

    def is_renewed():
        with secure() as connection:
            return ("DNS", "renewed") in connection.getpeercert()["subjectAltName"]

    authority.issue(tmp_path / "server", "localhost", "renewed")
    assert http.post("/translate", params={"q": "Un secreto.", "api_key": "secreto"} | ES_EN).ok
    answer = http.post("/translate_file", data=ES_EN, files={"file": ("secreto.txt", "Un secreto.")}).json()
    assert http.get(answer["translatedFileUrl"]).text == "Uno secretoo."
    for malformed in (
        b"GET /?secreto" + b"a" * 70_000 + b" HTTP/1.1\r\n\r\n",
        b"GET /?secreto HTTP/1.1\r\nsecreto\r\n\r\n",
        b"POST /translate HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\nsecreto\r\n",
        head(9) + b"{secreto}",
    ):
        with secure() as connection:
            connection.sendall(malformed)
            status, answer = read(connection)
            assert (status, "secreto" in str(answer)) == (400, False)
    wait_until(is_renewed)

    body = json.dumps(ONE).encode()
    with secure() as idle, secure() as busy:
        busy.sendall(head(len(body), {"Expect": "100-continue"}))
        assert busy.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        http.close()
        http.parser.process.terminate()
        assert idle.recv(1) == b""
        wait_until(lambda: not is_listening(urlsplit(http.url).port))
        busy.sendall(body)
        assert read(busy)[1]["translatedText"] == "Unoo."
    assert http.parser.process.wait(60) == 0
    log = capfd.readouterr().err
    assert "job ended" in log
    assert not any(each in log for each in ("secreto", "Traceback", "crashed", "download_file"))
