"""The XML-RPC port, on which a program written for one Moses server gets all the engines."""

import base64
import secrets
from collections.abc import Mapping
from functools import partial
from http import HTTPStatus
from typing import Any
from urllib.parse import unquote

import grpc

from jethro.errors import JethroError
from jethro.languages.scripts import count_words
from jethro.moses_protocol.codec import BAD_ARGUMENT, INTERNAL_ERROR, Fault
from jethro.moses_protocol.server import PATH, Head, Method, RefusalError
from jethro.pair import Pair
from jethro.serving.access import Access, bearer_token
from jethro.settings.parser import Limits
from jethro.transport import tracing
from jethro.v1 import balancer_pb2, common_pb2
from jethro_parser.api.moses_call import BLANK_ANSWER, MosesCall
from jethro_parser.jobs.balancer_link import BalancerLink, served_pairs
from jethro_parser.jobs.router import Router


class Gateway:
    def __init__(self, balancer: BalancerLink, access: Access, limits: Limits, default_pair: Pair | None) -> None:
        self._balancer = balancer
        self._router = Router(balancer)
        self._access = access
        self._limits = limits
        self._default_pair = default_pair

    def route(self, head: Head) -> Mapping[str, Method]:
        """Identify the caller, and give the methods for its path: `/RPC2`, or `/es-en/RPC2` to name the pair."""
        try:
            caller = self._access.identify(_token(head), head.certificate_name) or head.host
        except JethroError as error:
            raise RefusalError(HTTPStatus.UNAUTHORIZED, error.message) from None
        try:
            pair = self._default_pair if head.path == PATH else _pair_in(head.path)
        except ValueError:
            raise RefusalError(HTTPStatus.NOT_FOUND, f"the path is {PATH}, or one such as /es-en{PATH}") from None
        return {"translate": partial(self._translate, head, caller, pair)}

    async def _translate(
        self, head: Head, caller: str, pair: Pair | None, arguments: tuple[Any, ...]
    ) -> dict[str, Any]:
        call = MosesCall.parse(arguments, self._limits.max_alternatives + 1)
        if not call.text.strip():
            return call.reply(BLANK_ANSWER)
        try:
            with tracing.span("xmlrpc call", head.headers.items()):
                answer = await self._ask(call, caller, await (self._nearest(pair) if pair else self._only_pair()))
        except JethroError as error:
            raise Fault(INTERNAL_ERROR, str(error)) from None
        if answer.error:
            raise Fault(BAD_ARGUMENT, f"the text was not translated: {answer.error}")
        return call.reply(answer)

    async def _ask(self, call: MosesCall, caller: str, pair: Pair) -> balancer_pb2.Answer:
        job = balancer_pb2.Job(
            id=secrets.token_hex(8),
            pair=common_pb2.Pair(source=pair.source, target=pair.target),
            words=count_words(call.text),
            caller=caller,
            options=balancer_pb2.EngineOptions(
                candidates=call.nbest,
                keep_duplicates=not call.distinct,
                align_phrases=call.align,
            ),
        )
        async with self._balancer.open(job, timeout=None) as stream:
            await stream.write([balancer_pb2.SourceSentence(text=call.text, align=call.word_align)])
            (answer,) = await stream.read()
        return answer

    async def _nearest(self, pair: Pair) -> Pair:
        """The served pair that this one falls back to. Moses's replies cannot describe a route of two steps."""
        route = (await self._router.plan(pair)).route
        return route[0] if len(route) == 1 else pair

    async def _only_pair(self) -> Pair:
        """The one pair that is served.

        It is remembered, so that a pair that is added later does not break this path's callers at once.
        """
        pairs = sorted(served_pairs(await self._balancer.status(None)))
        if len(pairs) != 1:
            paths = ", ".join(f"/{pair}{PATH}" for pair in pairs) or "none"
            raise JethroError(grpc.StatusCode.NOT_FOUND, f"name the pair in the URL; the paths served are {paths}")
        self._default_pair = pairs[0]
        return pairs[0]


def _pair_in(path: str) -> Pair:
    if not path.endswith(PATH):
        raise ValueError
    return Pair.parse(unquote(path).removeprefix("/").removesuffix(PATH))


def _token(head: Head) -> str:
    """The call's token, as a bearer token or as the password in a URL, which needs no change to a caller."""
    scheme, _, value = head.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "basic":
        return bearer_token(head.headers.items())
    try:
        return base64.b64decode(value).decode().partition(":")[2]
    except ValueError:
        return ""
