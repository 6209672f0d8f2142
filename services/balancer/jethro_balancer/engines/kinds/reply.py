"""Reads an engine's reply to `translate`. Malformed parts are dropped, so that every outcome fits an `Answer`."""

import math
import re
from contextlib import suppress
from typing import Any
from xml.sax.saxutils import unescape

from jethro.moses_protocol import codec
from jethro.moses_protocol.aligned_words import BY_CHARACTERS
from jethro.moses_protocol.call import COST
from jethro.moses_protocol.flaw import UNTRANSLATED, Flaw
from jethro.v1 import common_pb2
from jethro_balancer.scheduling.job import MAX_CHARACTERS, Candidate, Outcome

MAX_TRANSLATION_CHARACTERS = 5 * MAX_CHARACTERS
_LINKS_START, _LINKS_END = b"<name>word-align</name>", b"</array></value>"
_KEEP_DIGITS = bytes(byte if byte in b"0123456789" else ord(" ") for byte in range(256))
# Moses's usual reply. Its text may hold these three escapes, and no character that an XML parser changes or refuses.
_USUAL_REPLY = re.compile(
    rb'<\?xml version="1.0" encoding="UTF-8"\?>\r\n<methodResponse>\r\n<params>\r\n<param><value><struct>\r\n'
    rb"<member><name>text</name>\r\n<value><string>((?:[^<>&\x00-\x1f]++|&(?:amp|lt|gt);)*+)</string></value></member>"
    rb"\r\n<member><name>word-align</name><value>([0-9 ]*+)</value></member>"
    rb"\r\n</struct></value></param>\r\n</params>\r\n</methodResponse>\r\n"
)


def decode(body: bytes, count: int) -> list[Outcome]:
    try:
        reply = _read(_flatten_alignments(body))
    except codec.Fault as fault:
        return [outcome_of(fault)] * count
    return [outcome_of(result) for result in ([reply] if count == 1 else codec.unpack_results(reply, count))]


def _read(body: bytes) -> Any:
    """As `codec.decode_reply`, but several times as fast for Moses's usual reply."""
    if usual := _USUAL_REPLY.fullmatch(body):
        with suppress(UnicodeDecodeError):
            return {"text": unescape(usual[1].decode()), "word-align": usual[2].decode()}
    return codec.decode_reply(body)


def refusal(fault_code: int | str) -> Outcome:
    return Outcome(error=f"the engine refused it (XML-RPC fault {fault_code})")


def outcome_of(result: Any) -> Outcome:
    """Read one sentence's result, which may be a `Fault`."""
    outcome = _outcome(result)
    cost = result.get(COST) if isinstance(result, dict) else None
    return outcome._replace(cost_seconds=cost) if isinstance(cost, float) and 0 < cost < math.inf else outcome


def _outcome(result: Any) -> Outcome:
    if isinstance(result, codec.Fault):  # its message may quote the text
        return refusal(result.faultCode if isinstance(result.faultCode, int) else "?")
    if not isinstance(result, dict) or not isinstance(result.get("text"), str):
        return Outcome(error="the engine's reply has no text")
    if UNTRANSLATED in result:
        return _rejection(result[UNTRANSLATED])
    if not result["text"].strip():
        return Outcome(error="the engine gave an empty translation")
    if len(result["text"]) > MAX_TRANSLATION_CHARACTERS:
        return Outcome(error="the engine gave a translation far longer than any sentence")
    if codec.NOT_XML.search(result["text"]):
        return Outcome(error="the engine gave a translation with a control character")
    alignment, candidates = _alignment(result), _candidates(result) if "nbest" in result else ()
    return Outcome(result["text"], alignment, "", candidates, _phrases(result), BY_CHARACTERS in result)


def _rejection(name: Any) -> Outcome:
    """The outcome of a sentence whose translation the engine itself found flawed."""
    try:
        flaw = Flaw(name)
    except ValueError:  # a later engine may know more flaws
        return Outcome(error="the engine rejected its own translation", reason=common_pb2.WARNING_REASON_ENGINE_FAILED)
    return Outcome(error=flaw.message, reason=common_pb2.WarningReason.Value(f"WARNING_REASON_{flaw.name}"))


def _candidates(result: dict[str, Any]) -> tuple[Candidate, ...]:
    return tuple(
        Candidate(entry["hyp"], entry["totalScore"], _alignment(entry), _phrases(entry), BY_CHARACTERS in entry)
        for entry in _structs(result.get("nbest"))
        if isinstance(entry.get("hyp"), str)
        and len(entry["hyp"]) <= MAX_TRANSLATION_CHARACTERS
        and not codec.NOT_XML.search(entry["hyp"])
        and isinstance(entry.get("totalScore"), float)
        and math.isfinite(entry["totalScore"])
    )


def _alignment(result: dict[str, Any]) -> tuple[int, ...]:
    if not (links := result.get("word-align")):
        return ()
    try:
        if not isinstance(links, str):  # as `_flatten_alignments` leaves them
            links = " ".join(f"{link['source-word']} {link['target-word']}" for link in links)
        numbers = tuple(map(int, links.split()))
    except (KeyError, TypeError, ValueError):
        return ()
    return numbers if numbers and len(numbers) % 2 == 0 and 0 <= min(numbers) <= max(numbers) < MAX_CHARACTERS else ()


def _phrases(result: dict[str, Any]) -> tuple[int, ...]:
    if "align" not in result:
        return ()
    numbers = tuple(phrase.get(name) for phrase in _structs(result.get("align")) for name in codec.PHRASE_MEMBERS)
    sound = tuple(number for number in numbers if isinstance(number, int) and -1 <= number < MAX_CHARACTERS)
    return sound if len(sound) == len(numbers) else ()


def _structs(value: Any) -> list[dict[str, Any]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _flatten_alignments(body: bytes) -> bytes:
    """Rewrite each alignment as a string of numbers. As XML it takes ten times longer to parse than the rest."""
    parts = body.split(_LINKS_START)
    for index, part in enumerate(parts[1:], 1):
        links, end, rest = part.partition(_LINKS_END)
        if end and _is_list_of_links(links):
            numbers = b" ".join(links.replace(b"i4>", b"").translate(_KEEP_DIGITS).split())
            parts[index] = b"<value>%b</value>%b" % (numbers, rest)
    return _LINKS_START.join(parts)


def _is_list_of_links(xml: bytes) -> bool:
    return (
        xml.lstrip().startswith(b"<value><array>")
        and xml.count(b"<array>") == 1
        and xml.find(b"source-word") <= xml.find(b"target-word")
    )
