"""Jethro's own routes: the gRPC messages in their JSON form, with a translation streamed as it is made."""

from aiohttp import web

from jethro.errors import JethroError
from jethro_parser.http.api import Api, Route
from jethro_parser.http.native import listings, translation
from jethro_parser.http.native.messages import describe_failure
from jethro_parser.http.refusals import Refusal
from jethro_parser.http.replies import json_response


def make_api() -> Api:
    routes = [
        Route("POST", "/v1/translate", translation.translate),
        Route("POST", "/v1/translate/file", translation.translate_file),
        Route("GET", "/v1/languages", listings.languages),
        Route("GET", "/v1/formats", listings.formats),
        Route("GET", "/v1/glossaries", listings.glossaries),
        Route("GET", "/v1/status", listings.status),
    ]
    return Api(routes, refuse, prefixes=("/v1/",))


def refuse(refusal: Refusal) -> web.Response:
    error = JethroError(refusal.code, refusal.message, refusal.retry_delay)
    return json_response(describe_failure(error), refusal.status)
