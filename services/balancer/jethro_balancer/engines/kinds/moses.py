"""A Moses server. It dies on some input instead of refusing it, so that input is refused here."""

import re

from jethro.moses_protocol import codec
from jethro.moses_protocol.call import TranslateCall
from jethro.v1 import common_pb2
from jethro.v1.balancer_pb2 import EngineOptions
from jethro_balancer.engines.kinds.base import TOO_LONG, EngineKind, Profile, Send, with_forced_spans
from jethro_balancer.scheduling.job import Extras

DEFAULT_SLOTS = 7  # under half of Moses's 15 connections, so that a whole pool can reconnect at once without a stall
MAX_SLOTS_TO_TUNE = 12
MAX_TOKENS = 300  # about 0.6 GB; memory grows with the cube

# The search algorithm, its pop limit and its stack size.
_EFFORTS = {
    common_pb2.EFFORT_FAST: ("cube", 100, 0),
    common_pb2.EFFORT_BALANCED: ("cube", 1000, 0),
    common_pb2.EFFORT_BEST: ("normal", 0, 200),
}
_FATAL = re.compile(r"[|<]|\[[^ \t\[]*\]")  # brackets are harmless only as tokens of their own
_FATAL_IN_MARKUP = re.compile(r'[|<>\[\]"]')  # tags divide tokens too, so no bracket is safe
_ABOVE_U_FFFF = re.compile("[\U00010000-\U0010ffff]")


class Moses(EngineKind):
    id = common_pb2.ENGINE_KIND_MOSES

    async def probe(self, send: Send) -> Profile | None:
        """Translate an empty text. Moses answers other methods even when it has no worker left."""
        try:
            codec.decode_reply(await send(self.encode([TranslateCall("")])))
        except codec.Fault:
            return None
        return Profile(self, DEFAULT_SLOTS)

    def slots_to_tune(self, slots: int) -> tuple[int, int]:
        return 1, MAX_SLOTS_TO_TUNE

    def objection(self, text: str, extras: Extras, options: EngineOptions) -> str:
        if objection := super().objection(text, extras, options):
            return objection
        if len(text.split()) > MAX_TOKENS:
            return TOO_LONG
        if (_FATAL_IN_MARKUP if extras.forced else _FATAL).search(text + extras.forced_text):
            return "it holds an unescaped |, <, [ or ], which can kill Moses"
        if _ABOVE_U_FFFF.search(text + extras.forced_text):
            return "it holds an emoji or another character above U+FFFF, which Moses refuses"
        return ""

    def call_for(self, text: str, extras: Extras, options: EngineOptions) -> TranslateCall:
        search_algorithm, pop_limit, stack = _EFFORTS.get(options.effort, ("", 0, 0))
        return TranslateCall(
            with_forced_spans(text, extras, escape=str),  # Moses's text is escaped already
            has_markup=bool(extras.forced),
            word_align=True,  # the parser restores case by the alignment
            align_phrases=options.align_phrases,
            omit_phrase_marks=options.align_phrases,
            nbest=options.candidates,
            distinct=options.candidates > 0 and not options.keep_duplicates,
            search_algorithm=search_algorithm,
            pop_limit=pop_limit,
            stack=stack,
        )


MOSES = Moses()
