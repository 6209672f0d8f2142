"""Jethro's own neural engine. It takes raw text, and describes itself when asked."""

from collections.abc import Sequence
from xml.sax.saxutils import escape

from jethro.moses_protocol import codec
from jethro.moses_protocol.call import TranslateCall
from jethro.moses_protocol.description import DESCRIBE_METHOD, Description
from jethro.pair import Pair
from jethro.v1 import common_pb2
from jethro.v1.balancer_pb2 import EngineOptions
from jethro_balancer.engines.connections import Pool
from jethro_balancer.engines.kinds import reply
from jethro_balancer.engines.kinds.base import EngineKind, MismatchError, Profile, Send, with_forced_spans
from jethro_balancer.scheduling.job import Extras, Outcome

MAX_SLOTS_TO_TUNE = 128

_BEAM_SIZES = {common_pb2.EFFORT_FAST: 1, common_pb2.EFFORT_BALANCED: 4, common_pb2.EFFORT_BEST: 8}


class Builtin(EngineKind):
    id = common_pb2.ENGINE_KIND_NEURAL

    async def probe(self, send: Send) -> Profile | None:
        try:
            struct = codec.decode_reply(await send(codec.encode_call(DESCRIBE_METHOD)))
        except codec.Fault:
            return None
        if isinstance(struct, dict) and "pairs" in struct:
            raise MismatchError("serves many pairs, so give it as all=URL")
        description = Description.from_struct(struct)
        return Profile(self, max(description.slots, 1), description.model, Pair(description.source, description.target))

    def slots_to_tune(self, slots: int) -> tuple[int, int]:
        """The engine knows how many slots fill its batches, so noise in the timings must not leave it with fewer."""
        return slots, max(slots, MAX_SLOTS_TO_TUNE)

    def call_for(self, text: str, extras: Extras, options: EngineOptions) -> TranslateCall:
        return TranslateCall(
            with_forced_spans(text, extras, _escape) if extras.forced else text,
            has_markup=bool(extras.forced),
            word_align=extras.align,
            by_characters=extras.by_characters,
            nbest=options.candidates,
            distinct=options.candidates > 0 and not options.keep_duplicates,
            stack=_BEAM_SIZES.get(options.effort, 0),  # the engine reads Moses's stack size as its beam size
        )

    async def translate(self, pool: Pool, calls: Sequence[TranslateCall], method: str = "translate") -> list[Outcome]:
        for call in calls:
            call.reports_cost = call.reports_flaw = True
        if not (connection := await pool.multiplexed()):
            return await super().translate(pool, calls, method)
        return list(map(reply.outcome_of, await connection.call_each(method, map(TranslateCall.to_struct, calls))))


def _escape(text: str) -> str:
    return escape(text, {'"': "&quot;"})


BUILTIN = Builtin()
