"""Serves the OpenAPI file, which describes the routes of every API."""

from importlib.resources import files

import msgspec
from aiohttp import web

from jethro_parser.http.api import Api, Route
from jethro_parser.http.call import Call
from jethro_parser.http.refusals import Refusal
from jethro_parser.http.replies import error_response


def make_api() -> Api:
    body = msgspec.json.encode(msgspec.yaml.decode(files(__package__).joinpath("openapi.yaml").read_bytes()))

    async def describe(_call: Call) -> web.Response:
        return web.Response(body=body, content_type="application/json")

    return Api([Route("GET", "/openapi.json", describe, needs_token=False)], _refuse)


def _refuse(refusal: Refusal) -> web.Response:
    return error_response(refusal.status, refusal.message)
