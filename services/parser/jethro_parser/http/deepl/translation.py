"""The routes that translate texts and documents, and the one that counts their characters."""

import math
from collections import Counter
from typing import Any

import grpc
from aiohttp import web

from jethro.client.request import make_request
from jethro.client.results import JobWarning
from jethro.errors import JethroError, invalid
from jethro.languages.tags import primary_language
from jethro.pair import Pair
from jethro.v1 import parser_pb2
from jethro_parser.http.api import Route
from jethro_parser.http.call import Call
from jethro_parser.http.deepl.glossaries import Glossaries
from jethro_parser.http.deepl.languages import check_served, pair_of
from jethro_parser.http.deepl.options import Options, document_options, text_options
from jethro_parser.http.documents import Documents, DocumentStatus, Ticket
from jethro_parser.http.files import file_request
from jethro_parser.http.refusals import HttpError
from jethro_parser.http.replies import describe_ignored, describe_warnings, file_response, json_response
from jethro_parser.jobs.language_detection import UNDETERMINED
from jethro_parser.sharing.turns import Steps

# Clients sleep for 5 s between two polls, so a poll waits for a short job's end. They wait at least 5 s for an answer.
_POLL_SECONDS = 3.0
_NO_LIMIT = 10**12  # as DeepL writes it


class TranslationRoutes:
    def __init__(self, glossaries: Glossaries, documents: Documents) -> None:
        self._glossaries = glossaries
        self._documents = documents
        self._characters = Counter[str]()  # by owner

    def routes(self) -> list[Route]:
        return [
            Route("POST", "/v2/translate", self._translate),
            Route("GET", "/v2/translate", self._translate),
            Route("POST", "/v2/document", self._upload),
            Route("POST", "/v2/document/{id}", self._status),
            Route("POST", "/v2/document/{id}/result", self._download),
            Route("GET", "/v2/usage", self._usage),
            Route("POST", "/v2/usage", self._usage),
        ]

    async def _translate(self, call: Call) -> web.Response:
        if not (texts := call.fields.texts("text")):
            raise invalid("the request lacks `text`")
        pair, options, characters = pair_of(call), text_options(call.fields), sum(map(len, texts))
        request = make_request("", *pair, options.job)
        request.batch.CopyFrom(parser_pb2.Batch(texts=texts, detect_each=len(texts) > 1))
        options.ignored.extend(await self._glossaries.apply(call, request, pair))
        try:
            results = await call.translate_many(request)
            translations = await call.in_turns(characters, _describe(texts, results, pair, options))
        except JethroError as error:
            if error.code is grpc.StatusCode.NOT_FOUND:
                await check_served(call, pair)
            raise
        self._characters[self._glossaries.owner_of(call)] += characters
        return json_response({"translations": translations})

    async def _upload(self, call: Call) -> web.Response:
        pair, upload = pair_of(call), call.fields.take_upload("file")
        upload = upload._replace(name=call.fields.text("filename") or upload.name)
        options = document_options(call.fields, upload.name)
        request = file_request(upload, *pair, options.job)
        await check_served(call, pair)
        options.ignored.extend(await self._glossaries.apply(call, request, pair))
        ticket = self._documents.start(call, request, upload.name)
        warnings = describe_ignored(options.ignored)
        return json_response({"document_id": ticket.id, "document_key": ticket.key, "warnings": warnings})

    async def _status(self, call: Call) -> web.Response:
        ticket = _ticket_of(call)
        status = await self._documents.status(call, ticket, wait=_POLL_SECONDS)
        reply: dict[str, Any] = {"document_id": ticket.id, "status": status.state}
        if failure := _failure_of(status):
            reply |= {"status": "error", "error_message": failure, "message": failure}  # clients read either
        elif status.state == "done":
            reply["billed_characters"] = status.total_characters
        elif status.done_characters:
            share_left = status.total_characters / status.done_characters - 1
            reply["seconds_remaining"] = math.ceil(status.seconds * share_left)
        return json_response(reply | {"warnings": describe_warnings(status.warnings)})

    async def _download(self, call: Call) -> web.Response:
        ticket = _ticket_of(call)
        status, content = await self._documents.fetch(call, ticket)
        if failure := _failure_of(status):
            raise invalid(failure)
        if status.state != "done":
            raise HttpError(503, "the document is not translated yet; wait until its status is done")
        await self._documents.discard(call, ticket)
        self._characters[self._glossaries.owner_of(call)] += status.total_characters
        return file_response(status.filename, content)

    async def _usage(self, call: Call) -> web.Response:
        count = self._characters[self._glossaries.owner_of(call)]
        return json_response({"character_count": count, "character_limit": _NO_LIMIT})


def _describe(
    texts: list[str], results: list[parser_pb2.TextResult], pair: Pair, options: Options
) -> Steps[list[dict[str, Any]]]:
    """DeepL's response has no place for one text's failure, so it fails the request."""
    translations, ignored = [], describe_ignored(options.ignored)
    model_type = {"model_type_used": options.model_type} if options.model_type else {}
    for text, each in zip(texts, results, strict=True):
        if each.HasField("failure"):
            error = JethroError.from_failure(each.failure)
            raise JethroError(error.code, f"text {each.index + 1}: {error.message}", error.retry_delay)
        source = pair.target if each.source in ("", UNDETERMINED) else each.source  # clients know no code for "none"
        translations.append(
            {
                "detected_source_language": primary_language(source).upper(),
                "text": each.text,
                "billed_characters": len(text),
                "warnings": ignored + describe_warnings(map(JobWarning.from_message, each.warnings)),
                **model_type,
            }
        )
        yield
    return translations


def _ticket_of(call: Call) -> Ticket:
    return Ticket(call.path_values["id"], call.fields.required("document_key"))


def _failure_of(status: DocumentStatus) -> str:
    if status.error:
        return status.error.message
    is_untranslated = status.state == "done" and any(each.kind == "same_language" for each in status.warnings)
    return "Source and target language are equal; name the source language if that is wrong" if is_untranslated else ""
