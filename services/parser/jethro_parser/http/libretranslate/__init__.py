"""The routes that LibreTranslate's clients call."""

from functools import partial

from aiohttp import web
from grpc import StatusCode

from jethro_parser.http.api import Api, Route
from jethro_parser.http.call import Call
from jethro_parser.http.documents import Documents
from jethro_parser.http.libretranslate import files, languages, texts
from jethro_parser.http.refusals import HttpError, Refusal
from jethro_parser.http.replies import json_response


def make_api(documents: Documents, has_tokens: bool) -> Api:
    routes = [
        Route("POST", "/translate", texts.translate),
        Route("POST", "/detect", texts.detect),
        Route("POST", "/translate_file", partial(files.translate, documents)),
        # Clients send no key to these.
        Route("GET", "/download_file/{name}", partial(files.download, documents), needs_token=False),
        Route("GET", "/languages", languages.list_languages, needs_token=False),
        Route("POST", "/languages", languages.list_languages, needs_token=False),
        Route("GET", "/frontend/settings", partial(languages.settings, has_tokens), needs_token=False),
        Route("GET", "/health", _health, needs_token=False),
        Route("POST", "/suggest", _suggest, needs_token=False),
    ]
    return Api(routes, _refuse, token_field="api_key")


async def _health(_call: Call) -> web.Response:
    return json_response({"status": "ok"})


async def _suggest(_call: Call) -> web.Response:
    raise HttpError(403, "this server takes no suggestions, since it stores no text", StatusCode.PERMISSION_DENIED)


def _refuse(refusal: Refusal) -> web.Response:
    """LibreTranslate answers a missing key, and a text that is too long, with 400."""
    return json_response({"error": refusal.message}, 400 if refusal.status in (401, 413) else refusal.status)
