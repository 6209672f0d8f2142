"""Runs a job, and streams it as lines of JSON.

Each line is a `TranslateStreamResponse`: a `response` for each piece, and then `done` or `failure`. A job that fails
before its first piece is refused with an HTTP status instead.
"""

from pathlib import PurePath
from typing import Any

import msgspec
from aiohttp import web

from jethro.errors import JethroError, invalid
from jethro.formats import format_of, refused_format_of
from jethro.v1 import parser_pb2
from jethro_parser.http.bodies import decode_json
from jethro_parser.http.call import Call
from jethro_parser.http.native.messages import describe_failure, request_from_json, to_json
from jethro_parser.http.refusals import HttpError
from jethro_parser.sharing.turns import SMALL_BYTES

MAX_FILE_REQUEST_CHARACTERS = 1 << 17

_HEADERS = {"Content-Type": "application/x-ndjson", "X-Accel-Buffering": "no"}  # or nginx would hold the pieces back


async def translate(call: Call) -> web.StreamResponse:
    if call.fields.json is None or call.fields.form:
        raise invalid("send a TranslateRequest as a JSON body, with no query")
    size = call.request.content_length or SMALL_BYTES
    request = await call.in_turns(size, request_from_json(call.fields.json))
    call.fields.json = None  # a second copy of the document
    return await _stream(call, request)


async def translate_file(call: Call) -> web.StreamResponse:
    return await _stream(call, await _file_request(call))


async def _file_request(call: Call) -> parser_pb2.TranslateRequest:
    """The field `request`, with the field `file` as its content. The file's ending gives the format, unless it does."""
    if set(call.fields.names()) != {"file", "request"}:
        raise invalid("send a multipart body with two fields: `file`, and `request`, a TranslateRequest in JSON")
    options = call.fields.text("request")
    if len(options) > MAX_FILE_REQUEST_CHARACTERS:
        raise HttpError(413, f"`request` may have up to {MAX_FILE_REQUEST_CHARACTERS} characters; use fewer terms")
    request = await call.in_turns(len(options), request_from_json(decode_json(options.encode())))
    if document := request.WhichOneof("document"):
        raise invalid(f"`request` must not have `{document}`, since `file` is the document")
    name, request.content = call.fields.take_upload("file")
    if not request.format and (refused := refused_format_of(PurePath(name))):
        raise invalid(refused.refusal)
    if not request.format and (named := format_of(PurePath(name))):
        request.format = named.number
    return request


async def _stream(call: Call, request: parser_pb2.TranslateRequest) -> web.StreamResponse:
    stream = web.StreamResponse(headers=_HEADERS)

    async def write(line: dict[str, Any]) -> None:
        if not stream.prepared:
            await call.begin(stream)
        await call.write(msgspec.json.encode(line) + b"\n")

    async def send(response: parser_pb2.TranslateResponse) -> None:
        await write({"response": await call.in_turns(response.ByteSize(), to_json(response))})

    try:
        await call.run(request, send)
    except JethroError as error:
        if not stream.prepared:
            raise
        ending = describe_failure(error)
    else:
        ending = {"done": True}
    await write(ending)
    return stream
