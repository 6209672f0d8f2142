"""The XML-RPC port, on which a program written for one Moses server gets all the engines."""

import asyncio
import base64
import secrets
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from http import HTTPStatus
from typing import Any, TypeVar
from urllib.parse import unquote
from weakref import WeakValueDictionary

import grpc

from jethro.errors import JethroError, invalid
from jethro.languages.scripts import count_words
from jethro.moses_protocol import codec
from jethro.moses_protocol.codec import BAD_ARGUMENT, INTERNAL_ERROR, Fault
from jethro.moses_protocol.dispatch import CALLS_AT_ONCE, call_method
from jethro.moses_protocol.flaw import Flaw
from jethro.moses_protocol.gate import PATH, Exchange, Head, RefusalError
from jethro.pair import Pair
from jethro.serving.access import Access, bearer_token
from jethro.transport import tracing
from jethro.v1 import balancer_pb2, common_pb2
from jethro_parser.api.moses_call import BLANK_ANSWER, MosesCall
from jethro_parser.jobs.balancer_link import BalancerLink, served_pairs
from jethro_parser.jobs.pipeline import Pipeline
from jethro_parser.jobs.router import Router
from jethro_parser.metrics import SHORT_JOB_BYTES, JobRecord, count_refusal
from jethro_parser.sharing.budget import Hold
from jethro_parser.sharing.turns import SMALL_BYTES, Turns, flow_of, one_step

_Result = TypeVar("_Result")


_CALL_BYTES = 24 << 10
_BODY_COPIES = 40  # a body of nothing but small values takes that much as objects
_TEXT_COPIES, _NUMBER_BYTES = 8, 400  # of an answer, as objects and then as XML
_PLAIN_MEMBERS = 16
_ENCODED_SHARE = 8  # of that cost
_FLAWS = {common_pb2.WarningReason.Value(f"WARNING_REASON_{flaw.name}"): flaw for flaw in Flaw}
_REFUSAL_CODES = {
    HTTPStatus.UNAUTHORIZED: grpc.StatusCode.UNAUTHENTICATED,
    HTTPStatus.NOT_FOUND: grpc.StatusCode.NOT_FOUND,
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE: grpc.StatusCode.RESOURCE_EXHAUSTED,
    HTTPStatus.SERVICE_UNAVAILABLE: grpc.StatusCode.RESOURCE_EXHAUSTED,
}


class _Exchange:
    """One request, which is decoded and answered in its caller's turns and within its caller's budget."""

    def __init__(self, gateway: "Gateway", turns: Turns, hold: Hold, head: Head, pair: Pair | None) -> None:
        self._ask = partial(gateway.translate, head, hold.caller, pair)
        self._max_nbest = gateway.max_nbest
        self._caller_labels = gateway.caller_labels
        self._places_of = gateway.places_of
        self._turns = turns
        self._hold = hold
        self._answer_bytes = 0
        self.close = hold.close

    def grow(self, size: int) -> None:
        with _refusing():
            self._hold.resize(2 * size if size > SMALL_BYTES else size)  # its pieces, and then all of it

    async def answer(self, body: bytes) -> bytes:
        size = len(body)
        with _refusing():
            self._hold.resize(size)
            await self._hold.start_work(_CALL_BYTES + _BODY_COPIES * size)
        try:
            name, arguments = await self._in_turn(size, codec.decode_call, body)
        except (codec.WireError, Fault):
            count_refusal("xmlrpc", error := invalid("the body is not an XML-RPC call"))
            return codec.encode_reply(Fault(codec.BAD_XML, error.message))
        translate = self._translate if name == "translate" else self._translate_in_a_place
        result = await call_method({"translate": partial(translate, size)}, name, arguments)
        return await self._in_turn(size + self._answer_bytes // _ENCODED_SHARE, codec.encode_reply, result)

    async def _translate_in_a_place(self, size: int, arguments: tuple[Any, ...]) -> dict[str, Any]:
        async with self._places_of(self._hold.caller):
            return await self._translate(size, arguments)

    async def _translate(self, size: int, arguments: tuple[Any, ...]) -> dict[str, Any]:
        try:
            call = await self._in_turn(_size_of_call(arguments, size), MosesCall.parse, arguments, self._max_nbest)
        except Fault as fault:
            count_refusal("xmlrpc", invalid(str(fault)))
            raise
        if not call.text or call.text.isspace():
            return call.reply(BLANK_ANSWER)
        try:
            with JobRecord("xmlrpc", self._hold.caller, self._caller_labels, size <= SHORT_JOB_BYTES, None) as record:
                record.format, record.words = "text", count_words(call.text)
                answer = await self._ask(call, record.words)
                cost = _cost_of(answer)
                self._hold.resize(self._hold.size + cost)
        except JethroError as error:
            raise Fault(INTERNAL_ERROR, str(error)) from None
        if flaw := _FLAWS.get(answer.reason):
            return call.give_back(flaw)
        if answer.error:
            raise Fault(BAD_ARGUMENT, f"the text was not translated: {answer.error}")
        self._answer_bytes += cost
        return await self._in_turn(cost // _ENCODED_SHARE, call.reply, answer)

    def _in_turn(self, size: int, work: Callable[..., _Result], *arguments: Any) -> Awaitable[_Result]:
        flow = flow_of(self._hold.caller, size)
        if self._hold.request_size > SMALL_BYTES:  # a large multicall is heavy work, though each of its calls is small
            flow = flow._replace(is_heavy=True)
        return self._turns.run(flow, one_step(partial(work, *arguments)))


class Gateway:
    """The `Gate` of the XML-RPC server."""

    def __init__(self, balancer: BalancerLink, pipeline: Pipeline, access: Access, default_pair: Pair | None) -> None:
        self.max_nbest = pipeline.limits.max_alternatives + 1
        self.caller_labels = pipeline.caller_labels
        self._balancer = balancer
        self._router = Router(balancer)
        self._turns, self._budget = pipeline.turns, pipeline.budget
        self._access = access
        self._default_pair = default_pair
        self._places = WeakValueDictionary[str, asyncio.Semaphore]()

    def connect(self, host: str) -> AbstractContextManager[object]:
        with _refusing(), ExitStack() as stack:
            stack.enter_context(self._budget.open_call(host))
            return stack.pop_all()

    def begin(self, head: Head) -> Exchange:
        """Identify the caller, and read the path: `/RPC2`, or `/es-en/RPC2` to name the pair."""
        with _refusing():
            caller = self._access.identify(_token(head), head.remote) or head.host
            try:
                pair = self._default_pair if head.path == PATH else _pair_in(head.path)
            except ValueError:
                raise RefusalError(HTTPStatus.NOT_FOUND, f"the path is {PATH}, or one such as /es-en{PATH}") from None
            return _Exchange(self, self._turns, self._budget.hold(caller), head, pair)

    def places_of(self, caller: str) -> asyncio.Semaphore:
        """For the calls of all its multicalls. Ten large ones would otherwise take it past the balancer's limit."""
        return self._places.setdefault(caller, asyncio.Semaphore(2 * CALLS_AT_ONCE))

    async def take_turn(self, host: str) -> None:
        """The read that follows is not timed, and costs several times what a turn is charged, so its weight is low."""
        await self._turns.run(flow_of(host, 0, common_pb2.PRIORITY_BULK), one_step(lambda: None))

    def note_refusal(self, refusal: RefusalError) -> None:
        code = _REFUSAL_CODES.get(refusal.status, grpc.StatusCode.INVALID_ARGUMENT)
        count_refusal("xmlrpc", JethroError(code, str(refusal), refusal.retry_delay))

    async def translate(
        self, head: Head, caller: str, pair: Pair | None, call: MosesCall, words: int
    ) -> balancer_pb2.Answer:
        with self._budget.hold(caller), tracing.span("xmlrpc call", head.headers.items()):  # a multicall has many jobs
            return await self._ask(call, words, caller, await (self._nearest(pair) if pair else self._only_pair()))

    async def _ask(self, call: MosesCall, words: int, caller: str, pair: Pair) -> balancer_pb2.Answer:
        job = balancer_pb2.Job(
            id=secrets.token_hex(8),
            pair=common_pb2.Pair(source=pair.source, target=pair.target),
            words=words,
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
        await self._router.await_pairs()
        pairs = sorted(served_pairs(await self._balancer.status(None)))
        if len(pairs) != 1:
            paths = ", ".join(f"/{pair}{PATH}" for pair in pairs) or "none"
            raise JethroError(grpc.StatusCode.NOT_FOUND, f"name the pair in the URL; the paths served are {paths}")
        self._default_pair = pairs[0]
        return pairs[0]


@contextmanager
def _refusing() -> Iterator[None]:
    """Raise a `JethroError`, which is about a token or about room, as an HTTP refusal."""
    try:
        yield
    except JethroError as error:
        status = HTTPStatus.SERVICE_UNAVAILABLE if error.retry_delay else HTTPStatus.UNAUTHORIZED
        raise RefusalError(status, error.message, error.retry_delay) from None


def _size_of_call(arguments: tuple[Any, ...], body_size: int) -> int:
    """About the bytes of a plain call, so that a short one in a large body needs no thread, or else the body's."""
    match arguments:
        case [dict(struct)] if len(struct) <= _PLAIN_MEMBERS and all(isinstance(v, str | int) for v in struct.values()):
            return sum(len(value) for value in struct.values() if isinstance(value, str))
    return body_size


def _cost_of(answer: balancer_pb2.Answer) -> int:
    translations: list[balancer_pb2.Answer | balancer_pb2.Candidate] = [answer, *answer.candidates]
    numbers = sum(len(each.alignment) + len(each.phrases) for each in translations)
    return _TEXT_COPIES * answer.ByteSize() + _NUMBER_BYTES * numbers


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
