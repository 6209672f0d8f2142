"""What the balancer must know about a kind of engine, and the rules that hold for every kind."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

from jethro.moses_protocol import codec
from jethro.moses_protocol.call import TranslateCall
from jethro.pair import Pair
from jethro.v1 import common_pb2
from jethro.v1.balancer_pb2 import EngineOptions
from jethro_balancer.engines.connections import Pool
from jethro_balancer.engines.kinds import reply
from jethro_balancer.scheduling.job import MAX_CHARACTERS, Extras, Outcome

Send = Callable[[bytes], Awaitable[bytes]]  # sends a request's body to an engine, and returns the reply's

MAX_CANDIDATES = 1000
TOO_LONG = "it is too long for an engine; split it"


class MismatchError(Exception):
    """The engine works, but is not what it was listed as."""


class Profile(NamedTuple):
    """What a probe learnt about an engine."""

    kind: "EngineKind"
    default_slots: int  # used until it is tuned, or given --slots
    model: str = ""  # empty if it does not say
    pair: Pair | None = None  # likewise


class EngineKind(ABC):
    id: common_pb2.EngineKind.ValueType

    @abstractmethod
    async def probe(self, send: Send) -> Profile | None:
        """Check that an engine can translate. Return None if it is not of this kind."""

    @abstractmethod
    def slots_to_tune(self, slots: int) -> tuple[int, int]:
        """The fewest and the most slots that a tuner should try on an engine that now has `slots`."""

    @abstractmethod
    def call_for(self, text: str, extras: Extras, options: EngineOptions) -> TranslateCall:
        """The call for one sentence. Each option that the kind honours is a line here."""

    def objection(self, text: str, extras: Extras, options: EngineOptions) -> str:
        """Why the text must not reach an engine, or "". A parser never sends such text, but other callers might."""
        if len(text) + len(extras.forced_text) > MAX_CHARACTERS:
            return TOO_LONG
        if options.candidates > MAX_CANDIDATES:
            return f"an n-best list has up to {MAX_CANDIDATES} entries"
        if codec.NOT_XML.search(text + extras.forced_text):
            return "it holds a control character, which XML-RPC cannot carry"
        position = 0
        for start, end, translation in extras.forced:
            if not (position <= start < end <= len(text) and text[start:end].strip() and translation.strip()):
                return "a forced span is blank, out of order or outside the text"
            position = end
        return ""

    def encode(self, calls: Sequence[TranslateCall], method: str = "translate") -> bytes:
        """The request for a unit. Several sentences make one multicall, so that their boundaries cannot be lost."""
        structs = [call.to_struct() for call in calls]
        if len(structs) == 1:
            return codec.encode_text_call(method, *structs)
        return codec.encode_multicall(method, structs)

    async def translate(self, pool: Pool, calls: Sequence[TranslateCall], method: str = "translate") -> list[Outcome]:
        """The outcome of each of a unit's sentences."""
        return reply.decode(await pool.call(self.encode(calls, method)), len(calls))


def with_forced_spans(text: str, extras: Extras, escape: Callable[[str], str]) -> str:
    """The text in Moses's markup, where `<n translation="light">luz</n>` forces a translation."""
    parts, position = [], 0
    for start, end, translation in extras.forced:
        before, words = escape(text[position:start]), escape(text[start:end])
        parts.append(f'{before}<n translation="{escape(translation)}">{words}</n>')
        position = end
    return "".join(parts) + escape(text[position:])
