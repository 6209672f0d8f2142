"""The engine behind XML-RPC: the `translate` of Moses, and a description of itself."""

from dataclasses import asdict
from typing import Any

import structlog

from jethro.wire.codec import BAD_ARGUMENT, INTERNAL_ERROR, Fault
from jethro.wire.description import DESCRIBE_METHOD
from jethro.wire.server import Method
from jethro_engine.engine import Engine
from jethro_engine.errors import UntranslatableError

log = structlog.get_logger()


def methods(engine: Engine) -> dict[str, Method]:
    async def translate(arguments: tuple[Any, ...]) -> dict[str, str]:
        match arguments:
            case [{"text": str(text)}]:
                try:
                    return {"text": await engine.translate(text)}
                except UntranslatableError as error:
                    log.warning("text not translated", reason=str(error), characters=len(text))
                    raise Fault(INTERNAL_ERROR, str(error)) from None
        raise Fault(BAD_ARGUMENT, "translate takes one struct, with a string named text")

    async def describe(_: tuple[Any, ...]) -> dict[str, Any]:
        return asdict(engine.description)

    return {"translate": translate, DESCRIBE_METHOD: describe}
