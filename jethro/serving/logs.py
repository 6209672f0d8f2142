"""Structured logs on standard error: readable on a terminal, JSON elsewhere."""

import sys
import traceback

import structlog
from structlog.typing import EventDict, Processor


def configure_logs(service: str, level: str) -> None:
    def name_service(_logger: object, _method: str, event: EventDict) -> EventDict:
        return {**event, "service": service}

    renderer: Processor = (
        structlog.dev.ConsoleRenderer(pad_event_to=0) if sys.stderr.isatty() else structlog.processors.JSONRenderer()
    )
    structlog.configure(
        processors=[
            structlog.contextvars.merge_contextvars,
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            name_service,
            _describe_exception,
            renderer,
        ],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
        cache_logger_on_first_use=True,
    )


def _describe_exception(_logger: object, _method: str, event: EventDict) -> EventDict:
    """Give an exception's type and stack but not its message, which may quote a caller's text."""
    given = event.pop("exc_info", None)
    if error := sys.exception() if given is True else given:
        event["exception"] = "".join([*traceback.format_tb(error.__traceback__), type(error).__name__])
    return event
