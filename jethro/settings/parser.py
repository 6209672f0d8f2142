"""How much requests may ask of a parser."""

from dataclasses import dataclass

import grpc

from jethro.errors import JethroError


@dataclass(frozen=True)
class Limits:
    """Each field is the option of the same name."""

    max_document_size: int = 64 << 20
    max_held_size: int = 256 << 20
    max_unpacked_size: int = 256 << 20
    max_nesting: int = 512
    max_glossary_terms: int = 100_000
    max_alternatives: int = 10


def past_limit(problem: str, limit: str) -> JethroError:
    """The refusal of a request that would never pass, so it has no retry delay. `limit` names a field of `Limits`."""
    return JethroError(grpc.StatusCode.RESOURCE_EXHAUSTED, f"{problem} (the server's --{limit.replace('_', '-')})")
