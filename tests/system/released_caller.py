"""A program written against the release. `test_released.py` runs it on the released package, and reads its JSON."""

import asyncio
import json
import sys

import jethro

ES_EN = {"source": "es", "target": "en"}


async def translate_async(address):
    async with jethro.AsyncClient(address) as client:
        return (await client.translate("Uno.", **ES_EN)).text


def refusal(client):
    try:
        client.translate("Uno.", source="es", target="fr")
    except jethro.JethroError as error:
        return error.code.name, error.message


if __name__ == "__main__":
    with jethro.Client(sys.argv[1]) as client:
        pieces = list(client.stream(sys.stdin.read(), **ES_EN))
        (sentence,) = client.translate("La casa.", **ES_EN, alternatives=2, effort="best").sentences
        (pair,) = client.status().pairs
        seen = {
            "package": jethro.__file__,
            "text": client.translate("Uno. Dos.", **ES_EN).text,
            "page": client.translate(b"<p>La <b>casa</b></p>", **ES_EN, format="html").content.decode(),
            "asyncio": asyncio.run(translate_async(sys.argv[1])),
            "pieces": [piece.text for piece in pieces],
            "progress": pieces[-1].progress,
            "glossary": client.translate("La casa de Ana.", **ES_EN, glossary={"casa": "home", "Ana": None}).text,
            "sentence": [*sentence, *(each.translation for each in sentence.alternatives)],
            "languages": client.languages(),
            "status": [pair.pair.source, pair.pair.target, [(each.url, each.ready) for each in pair.engines]],
            "refusal": refusal(client),
        }
    print(json.dumps(seen))
