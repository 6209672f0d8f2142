"""Moses's `translate` method: what to send to each kind of engine, and how to read the reply."""

import re
from collections.abc import Sequence
from typing import Any, TypeAlias

from jethro.v1 import common_pb2
from jethro.wire import codec
from jethro_balancer.job import Outcome

Kind: TypeAlias = common_pb2.EngineKind.ValueType
MOSES, NEURAL = common_pb2.ENGINE_KIND_MOSES, common_pb2.ENGINE_KIND_NEURAL

# Flags are strings, and the other types are exact too: Moses dies on a value of the wrong type.
_OPTIONS: dict[Kind, dict[str, str]] = {MOSES: {"word-align": "true"}, NEURAL: {}}
_EFFORTS: dict[tuple[Kind, int], dict[str, str | int]] = {
    (MOSES, common_pb2.EFFORT_FAST): {"search-algorithm": "cube", "cube-pruning-pop-limit": 100},
    (MOSES, common_pb2.EFFORT_BALANCED): {"search-algorithm": "cube", "cube-pruning-pop-limit": 1000},
    (MOSES, common_pb2.EFFORT_BEST): {"search-algorithm": "normal", "stack": 200},
    # The built-in engine reads Moses's stack size as its beam size.
    (NEURAL, common_pb2.EFFORT_FAST): {"stack": 1},
    (NEURAL, common_pb2.EFFORT_BALANCED): {"stack": 4},
    (NEURAL, common_pb2.EFFORT_BEST): {"stack": 8},
}

MAX_CHARACTERS = 20_000
MAX_MOSES_TOKENS = 300  # about 0.6 GB; memory grows with the cube
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_FATAL_TO_MOSES = re.compile(r"[|<\[\]]")
_LINKS_START, _LINKS_END = b"<name>word-align</name>", b"</array></value>"
_KEEP_DIGITS = bytes(byte if byte in b"0123456789" else ord(" ") for byte in range(256))


def objection(kind: Kind, text: str) -> str:
    """Why the text must not reach an engine, or nothing. A parser never sends such text, but others might."""
    if len(text) > MAX_CHARACTERS or (kind == MOSES and len(text.split()) > MAX_MOSES_TOKENS):
        return "it is too long for an engine; split it"
    if _NOT_XML.search(text):
        return "it holds a control character, which XML-RPC cannot carry"
    if kind == MOSES and _FATAL_TO_MOSES.search(text):
        return "it holds an unescaped |, <, [ or ], which can kill Moses"
    return ""


def encode(kind: Kind, effort: int, texts: Sequence[str]) -> bytes:
    """A unit of several sentences is one multicall, so that their boundaries cannot be lost."""
    structs = [{"text": text, **_OPTIONS[kind], **_EFFORTS.get((kind, effort), {})} for text in texts]
    return codec.encode_call("translate", *structs) if len(texts) == 1 else codec.encode_multicall("translate", structs)


def decode(body: bytes, count: int) -> list[Outcome]:
    try:
        reply = codec.decode_reply(_flatten_alignments(body))
    except codec.Fault as fault:
        return [_outcome(fault)] * count
    return [_outcome(result) for result in ([reply] if count == 1 else codec.unpack_results(reply, count))]


def _outcome(result: Any) -> Outcome:
    if isinstance(result, codec.Fault):  # its message may quote the text
        code = result.faultCode if isinstance(result.faultCode, int) else "?"
        return Outcome(error=f"the engine refused it (XML-RPC fault {code})")
    if not isinstance(result, dict) or not isinstance(result.get("text"), str):
        return Outcome(error="the engine's reply has no text")
    if not result["text"].strip():
        return Outcome(error="the engine gave an empty translation")
    links = result.get("word-align")
    alignment = tuple(map(int, links.split())) if isinstance(links, str) else ()
    return Outcome(result["text"], alignment if max(alignment, default=0) < MAX_CHARACTERS else ())


def _flatten_alignments(body: bytes) -> bytes:
    """As XML, an alignment takes ten times longer to parse than the rest of a reply. Make it a string of numbers."""
    parts = body.split(_LINKS_START)
    for index, part in enumerate(parts[1:], 1):
        links, end, rest = part.partition(_LINKS_END)
        if end and links.find(b"source-word") <= links.find(b"target-word"):
            parts[index] = b"<value>%b</value>%b" % (
                b" ".join(links.replace(b"i4>", b"").translate(_KEEP_DIGITS).split()),
                rest,
            )
    return _LINKS_START.join(parts)
