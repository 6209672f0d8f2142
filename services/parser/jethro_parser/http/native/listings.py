"""What the server offers, and how it is doing."""

from typing import Any

from aiohttp import web
from google.protobuf.message import Message

from jethro.formats import FORMATS
from jethro.languages.scripts import is_right_to_left
from jethro.languages.tags import name_of
from jethro.v1 import parser_pb2
from jethro_parser.http.call import Call
from jethro_parser.http.native.messages import to_json
from jethro_parser.http.replies import json_response
from jethro_parser.sharing.turns import SMALL_BYTES, Steps


async def languages(call: Call) -> web.Response:
    targets: dict[str, list[str]] = {}
    for source, target in await call.routes():
        targets.setdefault(source, []).append(target)
        targets.setdefault(target, [])
    return json_response({"languages": await call.in_turns(SMALL_BYTES, _describe_languages(targets))})


async def formats(_call: Call) -> web.Response:
    described = [
        {
            "format": parser_pb2.Format.Name(each.number),
            "title": each.title,
            "endings": each.endings,
            "binary": each.is_binary,
        }
        for each in sorted(FORMATS, key=lambda each: each.title.lower())
    ]
    return json_response({"formats": described})


async def glossaries(call: Call) -> web.Response:
    listed = parser_pb2.ListGlossariesResponse(glossaries=await call.pipeline.list_glossaries())
    return json_response(await _json_of(call, listed))


async def status(call: Call) -> web.Response:
    return json_response({"status": await _json_of(call, await call.pipeline.status(None))})


async def _json_of(call: Call, message: Message) -> dict[str, Any]:
    return await call.in_turns(message.ByteSize(), to_json(message))


def _describe_languages(targets: dict[str, list[str]]) -> Steps[list[dict[str, Any]]]:
    described = []
    for tag in sorted(targets):
        described.append(
            {"tag": tag, "name": name_of(tag), "rightToLeft": is_right_to_left(tag), "targets": targets[tag]}
        )
        yield
    return described
