"""Jethro: a self-hosted machine-translation service.

with jethro.Client("localhost:50051") as client:
    print(client.translate("Good morning.", source="en", target="de").text)
"""

from jethro.client.asynchronous import AsyncClient
from jethro.client.results import (
    Alternative,
    DetectedLanguage,
    JobWarning,
    NamedGlossary,
    Piece,
    Result,
    Sentence,
    WordLink,
)
from jethro.client.synchronous import Client
from jethro.errors import JethroError
from jethro.pair import Pair
from jethro.tls import TLS

__all__ = [
    "TLS",
    "Alternative",
    "AsyncClient",
    "Client",
    "DetectedLanguage",
    "JethroError",
    "JobWarning",
    "NamedGlossary",
    "Pair",
    "Piece",
    "Result",
    "Sentence",
    "WordLink",
]
