"""The tokens file: on each line a caller's name, its token, and optionally when that expires."""

import hashlib
import math
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from jethro.settings.credentials import parse_token
from jethro.text import decode, marked_encoding


class Grant(NamedTuple):
    """Whose a token is, and when it expires."""

    caller: str
    expiry: float = math.inf  # seconds since the epoch


Grants = dict[bytes, Grant]


def digest(token: str) -> bytes:
    """The key of a token in `Grants`. Looking up a hash, and not the token, leaves nothing to learn from timing."""
    return hashlib.sha256(token.encode()).digest()


def read_tokens(path: Path) -> Grants:
    """Read a tokens file. A bad one raises `ValueError`, whose message names the line but never quotes it."""
    try:
        content = path.read_bytes()
        text = decode(content, marked_encoding(content)).removeprefix("\ufeff")
    except OSError as error:
        raise ValueError(f"cannot read the tokens file {path}: {error.strerror}") from None
    except ValueError:
        raise ValueError(f"the tokens file {path} is not UTF-8") from None
    grants: Grants = {}
    for number, line in enumerate(text.splitlines(), 1):
        if line.strip() and not line.lstrip().startswith("#"):
            try:
                token, grant = _parse_line(line)
                if digest(token) in grants:
                    raise ValueError("this token is on an earlier line too")
            except ValueError as error:
                raise ValueError(f"bad tokens file {path}, line {number}: {error}") from None
            grants[digest(token)] = grant
    return grants


def _parse_line(line: str) -> tuple[str, Grant]:
    match re.split(r"[\s,]+", line.strip().rstrip(",")):
        case [caller, token]:
            return parse_token(token), Grant(caller)
        case [caller, token, expiry]:
            return parse_token(token), Grant(caller, _parse_expiry(expiry))
    raise ValueError("expected CALLER TOKEN, or CALLER TOKEN EXPIRY")


def _parse_expiry(text: str) -> float:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise ValueError("an expiry looks like 2031-06-30 or 2031-06-30T12:00:00Z") from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
