"""Jethro: a self-hosted machine-translation service.

with jethro.Client("localhost:50051") as client:
    print(client.translate("Good morning.", source="en", target="de").text)
"""

from jethro.client.asynchronous import AsyncClient
from jethro.client.results import JobWarning, Piece, Result, Sentence
from jethro.client.synchronous import Client
from jethro.errors import JethroError

__all__ = ["AsyncClient", "Client", "JethroError", "JobWarning", "Piece", "Result", "Sentence"]
