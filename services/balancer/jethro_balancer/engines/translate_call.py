"""Moses's `translate` method: what each kind of engine may be sent, and how."""

import re
from collections.abc import Sequence
from typing import TypeAlias
from xml.sax.saxutils import escape

from jethro.moses_protocol import codec
from jethro.v1 import common_pb2
from jethro_balancer.scheduling.cache import Key
from jethro_balancer.scheduling.job import Extras

Kind: TypeAlias = common_pb2.EngineKind.ValueType
MOSES, NEURAL = common_pb2.ENGINE_KIND_MOSES, common_pb2.ENGINE_KIND_NEURAL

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
MAX_CANDIDATES = 1000
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_FATAL_TO_MOSES = re.compile(r"[|<]|\[[^ \t\[]*\]")  # brackets are harmless only as tokens of their own
_BEYOND_MOSES = re.compile("[\U00010000-\U0010ffff]")
# With markup on, tags divide tokens too, so no bracket is safe.
_FATAL_IN_MARKUP = re.compile(r'[|<>\[\]"]')


def objection(kind: Kind, text: str, extras: Extras) -> str:
    """Why the text must not reach an engine, or nothing. A parser never sends such text, but others might."""
    forced = " ".join(translation for _, _, translation in extras.forced)
    if len(text) + len(forced) > MAX_CHARACTERS or (kind == MOSES and len(text.split()) > MAX_MOSES_TOKENS):
        return "it is too long for an engine; split it"
    if extras.candidates > MAX_CANDIDATES:
        return f"an n-best list has up to {MAX_CANDIDATES} entries"
    if _NOT_XML.search(text + forced):
        return "it holds a control character, which XML-RPC cannot carry"
    if kind == MOSES and (_FATAL_IN_MARKUP if extras.forced else _FATAL_TO_MOSES).search(text + forced):
        return "it holds an unescaped |, <, [ or ], which can kill Moses"
    if kind == MOSES and _BEYOND_MOSES.search(text + forced):
        return "it holds an emoji or another character above U+FFFF, which Moses refuses"
    position = 0
    for start, end, translation in extras.forced:
        if not (position <= start < end <= len(text) and text[start:end].strip() and translation.strip()):
            return "a forced span is blank, out of order or outside the text"
        position = end
    return ""


def encode(kind: Kind, keys: Sequence[Key]) -> bytes:
    """A unit of several sentences is one multicall, so that their boundaries cannot be lost."""
    structs = [_struct(kind, key) for key in keys]
    return codec.encode_call("translate", *structs) if len(keys) == 1 else codec.encode_multicall("translate", structs)


def _struct(kind: Kind, key: Key) -> dict[str, str | int]:
    """Flags are strings, and the other types are exact too: Moses dies on a value of the wrong type."""
    extras = key.extras
    struct = {"text": key.text, **_EFFORTS.get((kind, key.effort), {})}
    if kind == MOSES or extras.align:  # the parser restores case by Moses's alignment
        struct["word-align"] = "true"
    if extras.align_phrases:
        struct |= {"align": "true", "no-ReportSegmentation": "true"}
    if extras.candidates:
        struct["nbest"] = extras.candidates
        if not extras.keep_duplicates:
            struct["nbest-distinct"] = "true"
    if extras.forced:
        struct |= {"text": _markup(kind, key), "xml-input": "exclusive"}
    return struct


def _markup(kind: Kind, key: Key) -> str:
    def escaped(text: str) -> str:
        return text if kind == MOSES else escape(text, {'"': "&quot;"})  # Moses's text is escaped already

    parts, position = [], 0
    for start, end, translation in key.extras.forced:
        before, words = escaped(key.text[position:start]), escaped(key.text[start:end])
        parts.append(f'{before}<n translation="{escaped(translation)}">{words}</n>')
        position = end
    return "".join(parts) + escaped(key.text[position:])
