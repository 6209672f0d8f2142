"""The routes that make, list, change and delete glossaries.

Version 3 of DeepL's API gives a glossary a dictionary for each pair. Version 2 sees the same glossaries, with one.
"""

import re
import secrets
import uuid
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from typing import Any, NamedTuple

from aiohttp import web

from jethro.errors import invalid
from jethro.pair import Pair
from jethro.serving.access import UNNAMED
from jethro_parser.http.api import Route
from jethro_parser.http.call import Call
from jethro_parser.http.deepl.entries import Entries, as_tsv, merge, read_entries
from jethro_parser.http.deepl.glossaries import COPIES, Glossaries, is_stored_id, place_of
from jethro_parser.http.deepl.languages import glossary_pair, parse_code
from jethro_parser.http.deepl.store import (
    MAX_GLOSSARY_BYTES,
    VERSION,
    Dictionary,
    GlossaryStore,
    Header,
    Stored,
    no_such_glossary,
)
from jethro_parser.http.fields import Fields
from jethro_parser.http.refusals import HttpError, not_found
from jethro_parser.http.replies import json_response

_MAX_BODY_BYTES = 3 * MAX_GLOSSARY_BYTES  # a form takes three bytes for one
_MAX_NAME_BYTES, _MAX_DICTIONARIES = 1024, 200
_MAX_ATTEMPTS = 20
_DICTIONARY_FIELD = re.compile(r"dictionaries\[([0-9]{1,9})\]\.(\w{1,20})")


class _Sent(NamedTuple):
    """The dictionaries that a request holds."""

    dictionaries: dict[Pair, Entries]
    size: int


class GlossaryRoutes:
    def __init__(self, glossaries: Glossaries) -> None:
        self._glossaries = glossaries
        self._started = _now()  # it stands for the time at which the operator's glossaries were made

    def routes(self) -> list[Route]:
        return [
            Route("POST", "/v2/glossaries", self._create_v2, max_body_bytes=_MAX_BODY_BYTES),
            Route("GET", "/v2/glossaries", self._list_v2),
            Route("GET", "/v2/glossaries/{id}", self._get_v2),
            Route("DELETE", "/v2/glossaries/{id}", self._delete),
            Route("GET", "/v2/glossaries/{id}/entries", self._entries_v2),
            Route("POST", "/v3/glossaries", self._create_v3, max_body_bytes=_MAX_BODY_BYTES),
            Route("GET", "/v3/glossaries", self._list_v3),
            Route("GET", "/v3/glossaries/{id}", self._get_v3),
            Route("PATCH", "/v3/glossaries/{id}", self._patch, max_body_bytes=_MAX_BODY_BYTES),
            Route("DELETE", "/v3/glossaries/{id}", self._delete),
            Route("GET", "/v3/glossaries/{id}/entries", self._entries_v3),
            Route("PUT", "/v3/glossaries/{id}/dictionaries", self._put_dictionary, max_body_bytes=_MAX_BODY_BYTES),
            Route("DELETE", "/v3/glossaries/{id}/dictionaries", self._delete_dictionary),
        ]

    async def _create_v2(self, call: Call) -> web.Response:
        header = await self._create(call, [call.fields])
        return json_response(_describe_v2(header, header.dictionaries[0]), 201)

    async def _create_v3(self, call: Call) -> web.Response:
        return json_response(_describe_v3(await self._create(call, _dictionary_fields(call.fields))), 201)

    async def _list_v2(self, call: Call) -> web.Response:
        found = [header for header in await self._headers(call) if len(header.dictionaries) == 1]
        return json_response({"glossaries": [_describe_v2(each, each.dictionaries[0]) for each in found]})

    async def _list_v3(self, call: Call) -> web.Response:
        return json_response({"glossaries": [_describe_v3(each) for each in await self._headers(call)]})

    async def _get_v2(self, call: Call) -> web.Response:
        header = await self._header(call)
        return json_response(_describe_v2(header, _only_dictionary(header)))

    async def _get_v3(self, call: Call) -> web.Response:
        return json_response(_describe_v3(await self._header(call)))

    async def _entries_v2(self, call: Call) -> web.Response:
        header, entries = await self._glossaries.load(call, await self._own_id(call))
        _only_dictionary(header)
        return web.Response(body=entries[0].encode(), content_type="text/tab-separated-values", charset="utf-8")

    async def _entries_v3(self, call: Call) -> web.Response:
        pair = _pair_of(call.fields)
        header, entries = await self._glossaries.load(call, await self._own_id(call))
        found = {"entries": entries[_place(header, pair)], "entries_format": "tsv"}
        return json_response({"dictionaries": [{"source_lang": pair.source, "target_lang": pair.target, **found}]})

    async def _patch(self, call: Call) -> web.Response:
        """Rename a glossary, or merge entries into its dictionaries."""
        name = _name_of(call.fields) if "name" in call.fields else ""
        sent = await _read_dictionaries(call, _dictionary_fields(call.fields))

        async def change(glossary: Stored) -> Stored:
            for pair, entries in sent.dictionaries.items():
                place = place_of(glossary.header, pair)
                earlier = "" if place is None else glossary.entries[place]
                merging = merge(earlier, entries, call.pipeline.limits)
                glossary = _with(glossary, pair, await call.in_turns(len(earlier) + sent.size, merging))
            return glossary

        return json_response(_describe_v3(await self._change(call, change, sent.size, name)))

    async def _put_dictionary(self, call: Call) -> web.Response:
        sent = await _read_dictionaries(call, [call.fields])
        ((pair, entries),) = sent.dictionaries.items()

        async def change(glossary: Stored) -> Stored:
            return _with(glossary, pair, entries)

        await self._change(call, change, sent.size)
        return json_response(Dictionary(*pair, len(entries)))

    async def _delete_dictionary(self, call: Call) -> web.Response:
        pair = _pair_of(call.fields)

        async def change(glossary: Stored) -> Stored:
            place = _place(glossary.header, pair)
            del glossary.header.dictionaries[place], glossary.entries[place]
            return glossary

        await self._change(call, change)
        return web.Response(status=204)

    async def _delete(self, call: Call) -> web.Response:
        glossary_id = await self._own_id(call)
        await self._store().delete(self._glossaries.owner_of(call), glossary_id)
        return web.Response(status=204)

    async def _create(self, call: Call, dictionaries: list[Fields]) -> Header:
        store, name = self._store(), _name_of(call.fields)
        if call.caller.name == UNNAMED:
            raise invalid("all certificates with no common name would share this glossary; use one that has a name")
        if not dictionaries:
            raise invalid("the request lacks `dictionaries`")
        glossary = Stored(Header(VERSION, secrets.token_hex(16), str(uuid.uuid4()), name, _now(), []), [])
        for pair, entries in (await _read_dictionaries(call, dictionaries)).dictionaries.items():
            glossary = _with(glossary, pair, entries)
        await store.save(self._glossaries.owner_of(call), glossary)
        return glossary.header

    async def _change(
        self, call: Call, change: Callable[[Stored], Awaitable[Stored]], more_bytes: int = 0, name: str = ""
    ) -> Header:
        """Make the change again if another request has changed the glossary meanwhile, so that neither is lost."""
        glossary_id = await self._own_id(call)
        for _ in range(_MAX_ATTEMPTS):
            old, entries = await change(await self._glossaries.load(call, glossary_id, more_bytes))
            new = Header(
                VERSION, secrets.token_hex(16), glossary_id, name or old.name, old.creation_time, old.dictionaries
            )
            if await self._store().save(self._glossaries.owner_of(call), Stored(new, entries), old.revision):
                return new
        raise HttpError(429, "other requests keep changing the glossary; try again")

    def _store(self) -> GlossaryStore:
        if not self._glossaries.store:
            raise invalid(
                "this server has no place to keep glossaries; its operator can name one with --glossary-store"
            )
        return self._glossaries.store

    async def _own_id(self, call: Call) -> str:
        """The path's id, which must not be that of one of the operator's glossaries."""
        if not is_stored_id(glossary_id := call.path_values["id"]):
            await self._header(call)
            raise invalid("this glossary is the operator's: it can be used, but not read, changed or deleted")
        if not self._glossaries.store:
            raise no_such_glossary()
        return glossary_id.lower()

    async def _header(self, call: Call) -> Header:
        if is_stored_id(glossary_id := call.path_values["id"]):
            return (await self._glossaries.header(call, glossary_id))[0]
        if named := next((each for each in await self._named(call) if each.glossary_id == glossary_id), None):
            return named
        raise no_such_glossary()

    async def _headers(self, call: Call) -> list[Header]:
        store = self._glossaries.store
        own = await store.headers(self._glossaries.owner_of(call)) if store else []
        return own + await self._named(call)

    async def _named(self, call: Call) -> list[Header]:
        headers = []
        for named in await call.pipeline.list_glossaries():
            pairs = sorted({glossary_pair(Pair(each.source, each.target)) for each in named.pairs})
            dictionaries = [Dictionary(*pair, named.terms) for pair in pairs]
            headers.append(Header(VERSION, "", named.name, named.name, self._started, dictionaries))
        return headers


def _dictionary_fields(fields: Fields) -> list[Fields]:
    """The fields of each dictionary: a list of objects in JSON, or `dictionaries[0].entries` and so on in a form."""
    found = fields.value("dictionaries")
    if found is None:
        numbered: dict[str, dict[str, Any]] = {}
        for name in fields.names()[: 8 * _MAX_DICTIONARIES]:
            if match := _DICTIONARY_FIELD.fullmatch(name):
                numbered.setdefault(match[1], {})[match[2]] = fields.value(name)
        found = list(numbered.values())
    if not (isinstance(found, list) and len(found) <= _MAX_DICTIONARIES and all(type(each) is dict for each in found)):
        raise invalid(f"`dictionaries` must be a list of up to {_MAX_DICTIONARIES} objects")
    return [Fields({}, each) for each in found]


async def _read_dictionaries(call: Call, dictionaries: list[Fields]) -> _Sent:
    sent = _Sent({}, sum(len(fields.required("entries")) for fields in dictionaries))
    await call.reserve(COPIES * sent.size)
    served = {glossary_pair(each) for each in await call.routes()} if dictionaries else set()
    for fields in dictionaries:
        if (pair := _pair_of(fields)) not in served:
            raise invalid(f"a glossary for {pair} is not supported; /v2/glossary-language-pairs lists the pairs")
        if pair in sent.dictionaries:
            raise invalid(f"the request has two dictionaries for {pair}; join them")
        entries_format = fields.text("entries_format", "tsv").lower()
        reading = read_entries(fields.text("entries"), entries_format, pair, call.pipeline.limits)
        sent.dictionaries[pair] = await call.in_turns(sent.size, reading)
    return sent


def _with(glossary: Stored, pair: Pair, entries: Entries) -> Stored:
    """Put a dictionary in the glossary, in place of any for the same pair."""
    dictionaries, place = glossary.header.dictionaries, place_of(glossary.header, pair)
    if place is None and len(dictionaries) == _MAX_DICTIONARIES:
        raise invalid(f"a glossary may have up to {_MAX_DICTIONARIES} dictionaries")
    where = slice(len(dictionaries), None) if place is None else slice(place, place + 1)
    dictionaries[where], glossary.entries[where] = [Dictionary(*pair, len(entries))], [as_tsv(entries)]
    return glossary


def _pair_of(fields: Fields) -> Pair:
    return glossary_pair(Pair(*(parse_code(name, fields.text(name)) for name in ("source_lang", "target_lang"))))


def _name_of(fields: Fields) -> str:
    if len((name := fields.required("name")).encode()) > _MAX_NAME_BYTES:
        raise invalid(f"`name` may have up to {_MAX_NAME_BYTES} bytes")
    return name


def _place(header: Header, pair: Pair) -> int:
    if (place := place_of(header, pair)) is None:
        raise not_found(f"the glossary has no dictionary for {pair}")
    return place


def _only_dictionary(header: Header) -> Dictionary:
    if len(header.dictionaries) != 1:
        raise invalid("/v2/glossaries has only the glossaries for one pair; ask /v3/glossaries for this one")
    return header.dictionaries[0]


def _describe_v2(header: Header, dictionary: Dictionary) -> dict[str, Any]:
    pair = {"source_lang": dictionary.source_lang, "target_lang": dictionary.target_lang}
    return _describe(header) | pair | {"entry_count": dictionary.entry_count, "ready": True}


def _describe_v3(header: Header) -> dict[str, Any]:
    return _describe(header) | {"dictionaries": header.dictionaries}


def _describe(header: Header) -> dict[str, Any]:
    return {"glossary_id": header.glossary_id, "name": header.name, "creation_time": header.creation_time}


def _now() -> str:
    return f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S.%fZ}"
