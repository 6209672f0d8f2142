"""The routes that LibreTranslate's clients call."""

from aiohttp import web

from jethro.client.request import make_request
from jethro_parser.http.api import Api, Route
from jethro_parser.http.call import Call
from jethro_parser.http.refusals import Refusal
from jethro_parser.http.replies import describe_warnings, json_response


def make_api() -> Api:
    routes = [Route("POST", "/translate", _translate), Route("GET", "/health", _health, needs_token=False)]
    return Api(routes, _refuse, token_field="api_key")


async def _translate(call: Call) -> web.Response:
    text, source, target = map(call.fields.required, ("q", "source", "target"))
    result = await call.translate(make_request(text, source, target, {"format": "text"}))
    return json_response({"translatedText": result.text, "warnings": describe_warnings(result.warnings)})


async def _health(_call: Call) -> web.Response:
    return json_response({"status": "ok"})


def _refuse(refusal: Refusal) -> web.Response:
    return json_response({"error": refusal.message}, 400 if refusal.status == 401 else refusal.status)
