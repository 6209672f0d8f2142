"""One quick pass over a request, before anything is built from it: its limits, its cost and its fingerprint."""

from collections.abc import Sequence
from hashlib import blake2b
from operator import add
from typing import NamedTuple

from jethro.errors import past_limit
from jethro.formats import ZIP_SIGNATURE
from jethro.settings.parser import Limits
from jethro.v1 import parser_pb2
from jethro_parser.formats.archive import unpacked_size
from jethro_parser.sharing.turns import Steps

# Upper bounds on the bytes that things take while a job runs. `python -m benchmarks.neighbours costs` checks them.
_JOB_BYTES = 24 << 10
_WINDOW_BYTES_FOR_A_BYTE, _WINDOW_BYTES = 30, 1 << 19  # the open sentences
_REQUEST_COPIES, _TEXT_COPIES, _UNPACKED_COPIES = 2, 5, 12
_LISTED_COPIES = 30  # for sentences with their alignments, which wait for the end of their passage
_SIGN_BYTES = 500  # a mark, an event or a protected span
_TEXT_BYTES = 2000  # of a batch: the evidence of its language, and a result that waits for its turn
_TERM_BYTES, _COMPILED_TERM_BYTES = 200, 300

_SIZE_OF_A_SIGN = 16  # it takes as long as so many bytes of prose
_NOT_SIGNS = bytes(set(range(256)) - set(b"\n$%&*<@[\\_`{|~"))
_NOT_ASTRAL = bytes(range(0xF0))
_PIECE_LENGTH, _PIECE_TERMS, _PIECE_TEXTS = 1 << 16, 250, 100
# The job's languages count as they are served, not as they are spelt. Any field that is not named here counts.
_NOT_IN_FINGERPRINT = frozenset(["source", "target", "job_id", "caller", "priority", "resume_from"])


class Appraisal(NamedTuple):
    size: int  # of the request, with what it unpacks to and more for its markup. It decides the job's lane
    cost: int  # the most bytes that its job is likely to take
    fingerprint: bytes  # of the document and of each option that changes its translation
    glossary_fingerprint: bytes
    lengths: Sequence[int] = ()  # of a batch's texts, in characters


class _Extent(NamedTuple):
    size: int
    cost: int
    signs: int = 0


def appraise(request: parser_pb2.TranslateRequest, size: int, limits: Limits) -> Steps[Appraisal]:
    """Raises `JethroError` for a request that is past a limit. `size` is its length as it came."""
    if request.alternatives > limits.max_alternatives:
        raise past_limit(f"a sentence may have up to {limits.max_alternatives} alternatives", "max_alternatives")
    check_terms(len(request.glossary), limits)
    check_texts(len(request.batch.texts), limits.max_batch_texts)
    lengths: list[int] = []
    fingerprint, glossary, document = blake2b(), b"", _Extent(0, 0)
    for field, value in request.ListFields():
        if field.name in ("text", "content"):
            fingerprint.update(f"{field.name} {len(value)} ".encode())
            document = yield from _measure(value, fingerprint, limits)
        elif field.name == "existing":
            fingerprint.update(f"{field.name} {len(value)} ".encode())
            existing = yield from _measure(value, fingerprint, limits)
            document = _Extent(*map(add, document, existing))
        elif field.name == "batch":
            document = yield from _measure_batch(value, lengths, fingerprint, limits)
        elif field.name == "glossary":
            glossary = yield from _fingerprint_terms(value)
            fingerprint.update(glossary)
        elif field.name not in _NOT_IN_FINGERPRINT:
            fingerprint.update(f"{field.name} {value!r} ".encode())
    cost = _JOB_BYTES + document.cost + min(_WINDOW_BYTES_FOR_A_BYTE * document.size, _WINDOW_BYTES)
    cost += request_cost(size, len(request.glossary))
    if glossary:
        cost += glossary_cost(max(size - document.size, 0), len(request.glossary))
    if request.include_sentences or request.alternatives:
        cost += (_LISTED_COPIES + 2 * request.alternatives) * document.size
    size = max(size, document.size) + _SIZE_OF_A_SIGN * document.signs
    return Appraisal(size, cost, fingerprint.digest(), glossary, lengths)


def request_cost(size: int, terms: int = 0) -> int:
    """The bytes that a request takes as a message, before any work on it."""
    return size + terms * _TERM_BYTES


def glossary_cost(size: int, terms: int) -> int:
    """The bytes that a compiled glossary takes."""
    return 2 * size + terms * _COMPILED_TERM_BYTES


def check_terms(count: int, limits: Limits) -> None:
    if count > limits.max_glossary_terms:
        raise past_limit(f"the glossary has over {limits.max_glossary_terms} terms; shorten it", "max_glossary_terms")


def check_texts(count: int, most: int) -> None:
    if count > most:
        raise past_limit(f"the batch has over {most} texts; divide it", "max_batch_texts")


def _measure_batch(batch: parser_pb2.Batch, lengths: list[int], fingerprint: blake2b, limits: Limits) -> Steps[_Extent]:
    """Its texts count as one document. Their lengths are put in `lengths`."""
    size = cost = signs = 0
    for start in range(0, len(batch.texts), _PIECE_TEXTS):
        texts = batch.texts[start : start + _PIECE_TEXTS]
        lengths += map(len, texts)
        extent = yield from _measure("".join(texts), fingerprint, limits)
        size, cost, signs = size + extent.size, cost + extent.cost, signs + extent.signs
        if size > limits.max_document_size:
            raise past_limit(f"the batch is over {limits.max_document_size} bytes; divide it", "max_document_size")
    fingerprint.update(f"batch {batch.detect_each} {lengths}".encode())
    return _Extent(size, cost + _TEXT_BYTES * len(lengths), signs + len(lengths))


def _measure(document: str | bytes, fingerprint: blake2b, limits: Limits) -> Steps[_Extent]:
    size, signs, width = 0, 0, 1
    for start in range(0, len(document), _PIECE_LENGTH):
        piece = document[start : start + _PIECE_LENGTH]
        data = piece.encode() if isinstance(piece, str) else piece
        fingerprint.update(data)
        size, signs = size + len(data), signs + len(data.translate(None, _NOT_SIGNS))
        if not data.isascii():  # Python stores every character of a text as wide as its widest
            width = max(width, 4 if data.translate(None, _NOT_ASTRAL) else 2)
        if size > limits.max_document_size:
            raise past_limit(f"the document is over {limits.max_document_size} bytes; divide it", "max_document_size")
        yield
    if isinstance(document, bytes) and document.startswith(ZIP_SIGNATURE):
        unpacked = unpacked_size(document, limits.max_unpacked_size)
        return _Extent(size + unpacked, _REQUEST_COPIES * size + _UNPACKED_COPIES * unpacked)
    cost = (_REQUEST_COPIES - 1) * size + _TEXT_COPIES * width * len(document) + _SIGN_BYTES * signs
    return _Extent(size, cost, signs)


def _fingerprint_terms(terms: Sequence[parser_pb2.Term]) -> Steps[bytes]:
    fingerprint = blake2b()
    for start in range(0, len(terms), _PIECE_TERMS):
        piece = parser_pb2.TranslateRequest(glossary=terms[start : start + _PIECE_TERMS])
        fingerprint.update(piece.SerializeToString())
        yield
    return fingerprint.digest()
