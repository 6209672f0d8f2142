"""The engine behind XML-RPC: the `translate` of Moses, and a description of itself."""

from dataclasses import asdict
from typing import Any

import structlog

from jethro.moses_protocol.codec import BAD_ARGUMENT, INTERNAL_ERROR, Fault
from jethro.moses_protocol.description import DESCRIBE_METHOD
from jethro.moses_protocol.server import Method
from jethro_engine.engine import Engine
from jethro_engine.errors import MarkupError, UntranslatableError
from jethro_engine.translation import Options, Translation

MAX_STACK = 16  # programs written for Moses ask for stacks of hundreds
MAX_NBEST = 100

_FLAG = {"true": True, "false": False}
_XML_INPUT = {"exclusive": True, "pass-through": False}

log = structlog.get_logger()


def methods(engine: Engine) -> dict[str, Method]:
    async def translate(arguments: tuple[Any, ...]) -> dict[str, Any]:
        match arguments:
            case [{"text": str(text)} as call]:
                options = _read_options(call)
            case _:
                raise Fault(BAD_ARGUMENT, "translate takes one struct, with a string named text")
        try:
            translations = await engine.translate(text, options)
        except MarkupError as error:
            raise Fault(BAD_ARGUMENT, str(error)) from None
        except UntranslatableError as error:
            log.warning("text not translated", reason=str(error), characters=len(text))
            raise Fault(INTERNAL_ERROR, str(error)) from None
        reply = {"text": translations[0].text, **_word_align(translations[0], options)}
        if call.get("nbest"):
            reply["nbest"] = [
                {"hyp": each.text, "totalScore": engine.settings.rank(each.score, each.length)}
                | _word_align(each, options)
                for each in translations
            ]
        return reply

    async def describe(_: tuple[Any, ...]) -> dict[str, Any]:
        return asdict(engine.description)

    return {"translate": translate, DESCRIBE_METHOD: describe}


def _read_options(call: dict[str, Any]) -> Options:
    def number(key: str, least: int, most: int) -> int | None:
        if key not in call:
            return None
        if type(call[key]) is not int or call[key] < least:
            raise Fault(BAD_ARGUMENT, f"{key} must be an int of {least} or more")
        return min(int(call[key]), most)

    def switch(key: str, meanings: dict[str, bool]) -> bool:
        value = call.get(key, False)
        if not isinstance(meaning := meanings.get(value) if isinstance(value, str) else value, bool):
            raise Fault(BAD_ARGUMENT, f"{key} must be the string {' or '.join(meanings)}")
        return meaning

    return Options(
        beam_size=number("stack", 1, MAX_STACK),
        count=number("nbest", 0, MAX_NBEST) or 1,
        distinct=switch("nbest-distinct", _FLAG),
        aligned=switch("word-align", _FLAG),
        has_markup=switch("xml-input", _XML_INPUT),
    )


def _word_align(translation: Translation, options: Options) -> dict[str, Any]:
    links = [{"source-word": source, "target-word": target} for source, target in sorted(translation.links)]
    return {"word-align": links} if options.aligned else {}
