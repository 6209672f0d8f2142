"""OpenTelemetry spans, in a process that has loaded OpenTelemetry. Elsewhere these functions do nothing."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

Headers = Iterable[tuple[str, str | bytes]]

_NO_SPAN = nullcontext()


def headers() -> tuple[tuple[str, str], ...]:
    """The current span as propagation headers, for another process or task to continue the trace."""
    if not _is_loaded():
        return ()
    from opentelemetry import propagate

    carrier: dict[str, str] = {}
    propagate.inject(carrier)
    return tuple((name.lower(), value) for name, value in carrier.items())


def span(name: str, parent: Headers | None, **attributes: str | int) -> AbstractContextManager[None]:
    """Record a block as a span, in the trace that the `parent` headers name."""
    return _span(name, parent or (), attributes) if _is_loaded() else _NO_SPAN


@contextmanager
def _span(name: str, parent: Headers, attributes: dict[str, str | int]) -> Iterator[None]:
    from opentelemetry import propagate, trace

    # An exception's message may quote a caller's text, so only its type is recorded.
    with trace.get_tracer("jethro").start_as_current_span(
        name,
        context=propagate.extract({key.lower(): value for key, value in parent if isinstance(value, str)}),
        attributes={f"jethro.{key}": value for key, value in attributes.items()},
        record_exception=False,
        set_status_on_exception=False,
    ) as current:
        try:
            yield
        except Exception as error:
            current.set_status(trace.StatusCode.ERROR, type(error).__name__)
            raise


def _is_loaded() -> bool:
    return "opentelemetry.trace" in sys.modules
