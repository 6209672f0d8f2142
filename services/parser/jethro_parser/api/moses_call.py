"""A call that was written for a Moses server, and the reply that Moses would give, without I/O.

Only the options named here have any effect. No member of a caller's struct is passed on as it came.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from jethro.moses_protocol.call import TranslateCall
from jethro.moses_protocol.codec import BAD_ARGUMENT, PHRASE_MEMBERS, Fault
from jethro.moses_protocol.flaw import UNTRANSLATED, Flaw
from jethro.v1 import balancer_pb2

_NO_PHRASE = (0, -2, -1, -1)  # as Moses aligns blank text
BLANK_ANSWER = balancer_pb2.Answer(phrases=_NO_PHRASE, candidates=[balancer_pb2.Candidate(phrases=_NO_PHRASE)])

_FLAGS = "align", "no-ReportSegmentation", "word-align", "nbest-distinct"
_REFUSED = {
    "weights": "it would change the model for every caller",
    "time-out": "it kills a Moses server",
    "sg": "Jethro does not carry search graphs",
    "topt": "Jethro does not carry translation options",
    "add-score-breakdown": "Jethro carries only total scores",
    "session-id": "a session belongs to one server",
    "xml-input": "markup can kill Moses or change its weights; use a glossary over gRPC",
}


@dataclass(frozen=True)
class MosesCall:
    """What the gateway honours of a `TranslateCall`."""

    text: str
    align: bool
    mark_phrases: bool
    word_align: bool
    nbest: int
    distinct: bool

    @classmethod
    def parse(cls, arguments: tuple[Any, ...], max_nbest: int) -> Self:
        """Read a caller's arguments, or raise a `Fault` if they are malformed or could harm an engine."""
        call = TranslateCall.read(arguments, (*_FLAGS, "nbest"))
        for name, value in arguments[0].items():
            if name in _REFUSED and value not in ("false", "pass-through"):
                raise Fault(BAD_ARGUMENT, f"{name} is refused: {_REFUSED[name]}")
            if name in _FLAGS and not isinstance(value, str):  # such a call would kill a real Moses server
                raise Fault(BAD_ARGUMENT, f'{name} is the string "true" or "false"')
        if call.nbest > max_nbest:
            raise Fault(
                BAD_ARGUMENT, f"nbest is an integer from 0 to {max_nbest} (the server's --max-alternatives, plus 1)"
            )
        mark_phrases = call.align_phrases and not call.omit_phrase_marks
        return cls(call.text, call.align_phrases, mark_phrases, call.word_align, call.nbest, call.distinct)

    def reply(self, answer: balancer_pb2.Answer) -> dict[str, Any]:
        reply = self._describe("text", answer)
        if self.nbest:
            reply["nbest"] = [self._describe("hyp", each) | {"totalScore": each.score} for each in answer.candidates]
        return reply

    def give_back(self, flaw: Flaw) -> dict[str, Any]:
        """The source and its flaw, as the engine replies. A fault would stop a program that was written for Moses."""
        source = balancer_pb2.Answer(text=self.text, candidates=[balancer_pb2.Candidate(text=self.text)])
        return self.reply(source) | {UNTRANSLATED: flaw.value}

    def _describe(self, name: str, translation: balancer_pb2.Answer | balancer_pb2.Candidate) -> dict[str, Any]:
        phrases = _groups(translation.phrases, 4)
        is_marked = self.mark_phrases and phrases
        struct: dict[str, Any] = {name: _marked(translation.text, phrases) if is_marked else translation.text}
        if self.align:
            struct["align"] = [dict(zip(PHRASE_MEMBERS, phrase, strict=True)) for phrase in phrases]
        if self.word_align:
            struct["word-align"] = [{"source-word": a, "target-word": b} for a, b in _groups(translation.alignment, 2)]
        return struct


def _groups(numbers: Sequence[int], size: int) -> list[tuple[int, ...]]:
    return list(zip(*[iter(numbers)] * size, strict=True))


def _marked(text: str, phrases: Sequence[tuple[int, ...]]) -> str:
    """Each phrase is followed by the source words that it came from: `the earth |8-9| `."""
    words = [word + " " for word in text.split(" ") if word]
    for source_start, source_end, _, target_end in phrases:
        if source_start >= 0 and 0 <= target_end < len(words):
            words[target_end] += f"|{source_start}-{source_end}| "
    return "".join(words)
