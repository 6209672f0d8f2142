"""LibreTranslate's language codes, and the routes that list them."""

from aiohttp import web

from jethro.languages.tags import AUTO, ENGLISH, name_of
from jethro_parser.http.call import Call
from jethro_parser.http.fields import Fields
from jethro_parser.http.files import ENDINGS
from jethro_parser.http.replies import json_response

_OLD_CODES = {"pb": "pt-BR", "zt": "zh-Hant"}
_TYPING_MILLISECONDS = 500  # how long a page waits after a key before it translates


def languages_in(fields: Fields) -> tuple[str, str]:
    """The request's source and target, as tags."""
    source, target = fields.required("source"), fields.required("target")
    return _OLD_CODES.get(source.lower(), source), _OLD_CODES.get(target.lower(), target)


async def list_languages(call: Call) -> web.Response:
    """A language that is only a target is listed too, since Weblate looks for both among the codes."""
    targets: dict[str, list[str]] = {}
    for source, target in await call.routes():
        targets.setdefault(source, []).append(target)
        targets.setdefault(target, [])
    return json_response([_describe(code) | {"targets": targets[code]} for code in sorted(targets)])


async def settings(has_tokens: bool, call: Call) -> web.Response:
    targets = [pair.target for pair in await call.routes()]
    target = ENGLISH if ENGLISH in targets or not targets else targets[0]
    return json_response(
        {
            "charLimit": -1,  # the limit is in bytes
            "frontendTimeout": _TYPING_MILLISECONDS,
            "apiKeys": has_tokens,
            "keyRequired": has_tokens,
            "suggestions": False,
            "filesTranslation": True,
            "supportedFilesFormat": ENDINGS,
            "language": {"source": {"code": AUTO, "name": "Auto Detect"}, "target": _describe(target)},
        }
    )


def _describe(code: str) -> dict[str, object]:
    return {"code": code, "name": name_of(code)}
