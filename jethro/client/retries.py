"""Carries one job across refusals and broken connections, without I/O. The caller sees each piece once."""

import math
import time
from dataclasses import dataclass

from jethro.client.results import Piece
from jethro.errors import ConnectionLostError, JethroError, NotConnectedError
from jethro.transport.backoff import with_jitter
from jethro.v1 import parser_pb2

MAX_BREAKS = 3  # in a row with no output between, so that a document that kills parsers cannot visit them all
RECONNECT_SECONDS = 0.2


@dataclass
class RetryPolicy:
    """How long the jobs of one client are tried again, and whether its server has ever answered."""

    retry_seconds: float
    # Until then, a server that cannot be reached is more likely a wrong address than a restart.
    has_connected: bool = False


class Attempts:
    def __init__(self, request: parser_pb2.TranslateRequest, timeout: float | None, policy: RetryPolicy) -> None:
        self.request = request  # as it should be sent next
        self._deadline = math.inf if timeout is None else time.monotonic() + timeout
        self._retry_policy = policy
        self._retry_until: float | None = None
        self._held: list[Piece] = []  # a resumed job would send these again
        self._breaks = 0

    @property
    def timeout(self) -> float | None:
        return None if self._deadline == math.inf else self._deadline - time.monotonic()

    def receive(self, response: parser_pb2.TranslateResponse) -> list[Piece]:
        """The pieces that can now be handed over."""
        self._retry_policy.has_connected = True
        self._retry_until = None
        self.request.job_id = response.job_id
        piece = Piece.from_response(response)
        if not (self._held or piece.content or piece.warnings or piece.sentences):
            return [piece]
        self._held.append(piece)
        if not response.HasField("checkpoint"):
            return []
        self.request.resume_from = response.checkpoint
        self._breaks = 0
        return self.finish()

    def finish(self) -> list[Piece]:
        pieces, self._held = self._held, []
        return pieces

    def delay_after(self, error: JethroError) -> float:
        """The seconds to wait before trying again, or raise the error if that is no use."""
        self._held = []
        self._breaks += isinstance(error, ConnectionLostError)
        delay = error.retry_delay
        if isinstance(error, ConnectionLostError | NotConnectedError) and self._may_reconnect:
            delay = RECONNECT_SECONDS
        if delay is not None:
            now = time.monotonic()
            self._retry_until = self._retry_until or now + self._retry_policy.retry_seconds
            delay = with_jitter(delay)  # so that refused callers do not return together
            if now + delay < min(self._retry_until, self._deadline):
                return delay
        raise error from None

    @property
    def _may_reconnect(self) -> bool:
        return (self._retry_policy.has_connected or self._breaks > 0) and self._breaks <= MAX_BREAKS
