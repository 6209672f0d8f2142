"""Puts a job's output into responses, each well under the 4 MiB that gRPC clients accept by default."""

from collections.abc import Iterator

from jethro.v1 import common_pb2, parser_pb2
from jethro_parser.document.model import Document
from jethro_parser.jobs.checkpoints import Checkpoints, is_proven
from jethro_parser.jobs.job import Output
from jethro_parser.jobs.router import Plan
from jethro_parser.metrics import count_warnings

MAX_PIECE_CHARACTERS = 1 << 18
MAX_LISTED_BYTES = 1 << 20
_UNPROVEN = parser_pb2.Warning(
    kind=parser_pb2.WARNING_KIND_RESUME_UNPROVEN,
    reason=common_pb2.WARNING_REASON_BARE_CHECKPOINT,
    message="the job was resumed from a bare position, as older servers give, so nothing shows that the output "
    "before it came from this document",
)


class Responder:
    def __init__(
        self, request: parser_pb2.TranslateRequest, document: Document, plan: Plan, fingerprint: bytes
    ) -> None:
        """Raises `JethroError` unless the request's `resume_from` is 0 or a checkpoint of this very job."""
        self._checkpoints = Checkpoints(
            fingerprint + str(plan.pair).encode(), 0 if document.pack else len(document.source), request.glossary_name
        )
        self.resumed_at = self._checkpoints.position_of(request.resume_from)
        self.has_responded = False
        self._source = plan.source
        self._route = [common_pb2.Pair(source=source, target=target) for source, target in plan.route]
        self._job_id = request.job_id
        self._glossary_name = request.glossary_name
        self._is_text = not request.HasField("content")
        self._document = document
        self._unpacked: list[str] = []
        self._warnings = [] if request.resume_from else list(plan.warnings)
        self._sentences: list[parser_pb2.Sentence] = []
        if document.encoding_warning and not request.resume_from:
            kind, reason = parser_pb2.WARNING_KIND_ENCODING_GUESSED, common_pb2.WARNING_REASON_NOT_UNICODE
            self._warnings.append(parser_pb2.Warning(kind=kind, reason=reason, message=document.encoding_warning))
        if request.resume_from and not is_proven(request.resume_from):
            self._warnings.append(_UNPROVEN)

    def respond(self, output: Output, done_characters: int, is_done: bool) -> list[parser_pb2.TranslateResponse]:
        if not (output.text or is_done):
            return []
        self.has_responded = True
        self._warnings += output.warnings
        self._sentences += output.sentences
        pack = self._document.pack
        if pack is None:
            responses = self._deliver(output.text)
            responses[-1].checkpoint = self._checkpoints.at(done_characters)
        else:  # with no checkpoints, only progress can go ahead of the file
            self._unpacked.append(output.text)
            responses = self._deliver(pack("".join(self._unpacked))) if is_done else [self._response()]
        for response in responses:
            response.progress.done_characters = done_characters
        return responses

    def empty_ending(self) -> parser_pb2.TranslateResponse:
        """A response that adds nothing to a finished job."""
        response = self._response()
        response.progress.done_characters = len(self._document.source)
        return response

    def _deliver(self, output: str | bytes) -> list[parser_pb2.TranslateResponse]:
        responses = list(self._list())
        count_warnings(self._warnings)
        self._warnings, self._sentences = [], []
        for start in range(0, len(output), MAX_PIECE_CHARACTERS):
            if start:
                responses.append(self._response())
            piece = output[start : start + MAX_PIECE_CHARACTERS]
            if isinstance(piece, bytes):
                responses[-1].content = piece
            elif self._is_text:
                responses[-1].text = piece
            else:  # a page's legacy encoding may read a few characters that it cannot write
                responses[-1].content = piece.encode(self._document.encoding, "xmlcharrefreplace")
        return responses

    def _list(self) -> Iterator[parser_pb2.TranslateResponse]:
        response, size = self._response(), 0
        listed: list[parser_pb2.Warning | parser_pb2.Sentence] = [*self._warnings, *self._sentences]
        for each in listed:
            if size > MAX_LISTED_BYTES:
                yield response
                response, size = self._response(), 0
            size += each.ByteSize()
            if isinstance(each, parser_pb2.Warning):
                response.warnings.append(each)
            else:
                response.sentences.append(each)
        yield response

    def _response(self) -> parser_pb2.TranslateResponse:
        response = parser_pb2.TranslateResponse(
            job_id=self._job_id, source=self._source, route=self._route, glossary_name=self._glossary_name
        )
        response.progress.total_characters = len(self._document.source)
        if self._is_text:
            response.text = ""
        else:
            response.content, response.encoding = b"", self._document.encoding
        return response
