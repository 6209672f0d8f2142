"""How often engines are probed, and how long a probe may take."""

TIMEOUT_SECONDS = 10.0
IDLE_INTERVAL_SECONDS = 10.0
FIRST_BACKOFF_SECONDS, MAX_BACKOFF_SECONDS = 0.1, 1.5  # between the probes of an engine that is not ready


def describe_failure(error: Exception) -> str:
    """Why a probe failed. A timeout has no message of its own."""
    return str(error) or f"no answer to a probe in {TIMEOUT_SECONDS:g} s"
