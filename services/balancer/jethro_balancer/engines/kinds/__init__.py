"""The kinds of engine. A new kind is one module here, and one entry in `KINDS`."""

from jethro_balancer.engines.kinds.base import EngineKind, MismatchError, Profile, Send
from jethro_balancer.engines.kinds.builtin import BUILTIN
from jethro_balancer.engines.kinds.moses import MOSES

KINDS: tuple[EngineKind, ...] = BUILTIN, MOSES  # Moses is last, because the others also pass its probe


async def identify(send: Send) -> Profile:
    """Probe an engine as each kind in turn, until one recognises it."""
    for kind in KINDS:
        if profile := await kind.probe(send):
            return profile
    raise MismatchError("refuses the method translate, so it is not a translation server")
