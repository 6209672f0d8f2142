"""Parsers with an HTTP port, and a client that holds each of their responses to the OpenAPI file."""

import re
from functools import cache
from importlib.resources import files
from urllib.parse import urlsplit

import jsonschema
import requests
import yaml

from tests.support.ports import free_port


class Http(requests.Session):
    """A `requests` session whose URLs are paths on one parser."""

    def __init__(self, url, parser=None):
        super().__init__()
        self.url, self.parser, self.trust_env = url, parser, False

    def request(self, method, url, **options):
        response = super().request(method, self.url + url if url.startswith("/") else url, **{"timeout": 120} | options)
        check_described(response, with_body=not options.get("stream"))
        return response


def start_http(replicas, balancers, *arguments):
    """Start a parser on these balancers, and return a client of its HTTP port."""
    port = free_port()
    (parser,) = replicas.parsers(1, balancers, f"--http=:{port}", *arguments)
    return replicas.enter_context(Http(f"http://127.0.0.1:{port}", parser))


@cache
def openapi():
    return yaml.safe_load(files("jethro_parser.http").joinpath("openapi.yaml").read_text())


def check_described(response, with_body=True):
    """If the file describes the operation, it must describe this status, this type of body and this JSON."""
    path, method = urlsplit(response.request.url).path, response.request.method.lower()
    paths = openapi()["paths"]
    item = paths.get(path) or next((paths[each] for each in paths if _matches(each, path)), {})
    if not (operation := item.get(method)):
        return
    responses, status = operation["responses"], str(response.status_code)
    described = responses.get(status) or (None if response.ok else responses.get("default"))
    assert described, f"openapi.yaml lacks the status {status} of {method} {path}"
    if "$ref" in described:
        described = openapi()["components"]["responses"][described["$ref"].rpartition("/")[2]]
    if response.status_code in (204, 304):
        return
    kind, content = response.headers["Content-Type"].partition(";")[0], described.get("content", {})
    assert kind in content or "*/*" in content, f"openapi.yaml lacks the type {kind} of {method} {path}"
    if with_body and kind == "application/json" and (schema := content.get(kind, {}).get("schema")):
        jsonschema.Draft202012Validator(schema | {"components": openapi()["components"]}).validate(response.json())


def _matches(template, path):
    return re.fullmatch(re.sub(r"\\\{\w+\\\}", "[^/]+", re.escape(template)), path)
