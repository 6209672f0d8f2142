"""The engine behind XML-RPC: the `translate` of Moses, and a description of itself."""

from dataclasses import asdict
from typing import Any

import structlog

from jethro.wire.codec import BAD_ARGUMENT, INTERNAL_ERROR, Fault
from jethro.wire.description import DESCRIBE_METHOD
from jethro.wire.server import Method
from jethro_engine.engine import Engine
from jethro_engine.errors import UntranslatableError

MAX_CALL_BEAM_SIZE = 16  # programs written for Moses ask for stacks of hundreds

log = structlog.get_logger()


def methods(engine: Engine) -> dict[str, Method]:
    async def translate(arguments: tuple[Any, ...]) -> dict[str, str]:
        match arguments:
            case [{"text": str(text), "stack": int(beam_size)}] if beam_size >= 1:
                translation = engine.translate_with_beam(text, min(beam_size, MAX_CALL_BEAM_SIZE))
            case [{"text": str(text), **others}] if "stack" not in others:
                translation = engine.translate(text)
            case _:
                raise Fault(BAD_ARGUMENT, "translate takes one struct: a string named text, and a stack of 1 or more")
        try:
            return {"text": await translation}
        except UntranslatableError as error:
            log.warning("text not translated", reason=str(error), characters=len(text))
            raise Fault(INTERNAL_ERROR, str(error)) from None

    async def describe(_: tuple[Any, ...]) -> dict[str, Any]:
        return asdict(engine.description)

    return {"translate": translate, DESCRIBE_METHOD: describe}
