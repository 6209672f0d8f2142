"""`/translate` and `/detect`. In JSON `q` may be a list, and then each field of the answer is a list too."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from aiohttp import web

from jethro.client.request import JobOptions, make_batch_request, make_request
from jethro.client.results import JobWarning, Result
from jethro.errors import JethroError, invalid
from jethro.languages.identification import Guess
from jethro.languages.tags import AUTO, ENGLISH, is_same_language
from jethro.v1 import parser_pb2
from jethro_parser.http.call import Call
from jethro_parser.http.libretranslate.languages import languages_in
from jethro_parser.http.replies import describe_ignored, describe_warnings, json_response
from jethro_parser.jobs.language_detection import NO_EVIDENCE, UNDETERMINED
from jethro_parser.sharing.turns import Steps, one_step

_PARAMETERS = frozenset("alternatives api_key format glossary q secret source target".split())
_DETECTED_LANGUAGES = 5
_NO_CLUE = {"language": ENGLISH, "confidence": 0.0}
_SIZE_OF_A_TEXT = 32  # each takes as long as so many bytes


async def translate(call: Call) -> web.Response:
    fields, (source, target) = call.fields, languages_in(call.fields)
    format_name, count = fields.text("format").lower() or "text", fields.number("alternatives")
    options = JobOptions(
        format=format_name,
        alternatives=count if format_name == "text" else 0,  # they have no markup
        glossary_name=fields.text("glossary") or None,
    )
    ignored = describe_ignored(fields.report_unknown(_PARAMETERS))
    request, size = await _request_of(call, source, target, options)
    guesses = await call.detect(request) if source.lower() == AUTO else None
    if not request.HasField("batch"):
        (answer,) = await call.in_turns(size, _describe([await call.translate(request)], guesses, count, ignored))
        return json_response(answer)
    results = await call.in_turns(size, _read_batch(request.batch.texts, await call.translate_many(request)))
    answers = await call.in_turns(size, _describe(results, guesses, count, ignored))
    return json_response({name: [each[name] for each in answers] for name in answers[0]})


async def detect(call: Call) -> web.Response:
    request, _ = await _request_of(call, "", "", JobOptions(format=call.fields.text("format").lower() or "text"))
    guesses = (await call.detect(request))[:_DETECTED_LANGUAGES]
    return json_response([_as_json(*each) for each in guesses if each.confidence >= NO_EVIDENCE] or [_NO_CLUE])


async def _request_of(
    call: Call, source: str, target: str, options: JobOptions
) -> tuple[parser_pb2.TranslateRequest, int]:
    """The request for `q`, and the size of the work on it."""
    if not isinstance(call.fields.value("q"), list):
        return make_request(text := call.fields.required("q"), source, target, options), len(text)
    if not (call.fields.json and call.fields.json.get("q")):
        raise invalid("`q` must be one string, or in JSON a list of one or more")
    texts = call.fields.texts("q")
    size = sum(map(len, texts)) + _SIZE_OF_A_TEXT * len(texts)
    return await call.in_turns(size, one_step(partial(make_batch_request, texts, source, target, False, options))), size


def _read_batch(texts: Sequence[str], messages: Sequence[parser_pb2.TextResult]) -> Steps[list[Result]]:
    """A text that failed stays as it was, with a warning, since the API has no error for one of many."""
    if all(each.HasField("failure") for each in messages):
        raise JethroError.from_failure(messages[0].failure)
    results, source = [], next(each.source for each in messages if not each.HasField("failure"))
    for text, message in zip(texts, messages, strict=True):
        if message.HasField("failure"):
            results.append(Result("", text, b"", [JobWarning("untranslated", message.failure.message, 0)], [], source))
        else:
            results.append(Result.from_message("", message))
        yield
    return results


def _describe(
    results: Sequence[Result], guesses: Sequence[Guess] | None, count: int, ignored: list[dict[str, Any]]
) -> Steps[list[dict[str, Any]]]:
    """The answer for each text. `guesses` is None unless the source was to be detected."""
    answers, detected = [], {}
    for result in results:
        answer: dict[str, Any] = {"translatedText": result.text}
        if guesses is not None:
            if result.source not in detected:
                detected[result.source] = _detected(result.source, guesses)
            answer["detectedLanguage"] = detected[result.source]
        if count:
            answer["alternatives"] = yield from _alternatives(result)
        answers.append(answer | {"warnings": ignored + describe_warnings(result.warnings)})
        yield
    return answers


def _detected(source: str, guesses: Sequence[Guess]) -> dict[str, Any]:
    if source == UNDETERMINED:
        return _NO_CLUE
    return _as_json(source, next((each.confidence for each in guesses if is_same_language(each.language, source)), 0))


def _as_json(language: str, confidence: float) -> dict[str, Any]:
    return {"language": language, "confidence": round(100.0 * confidence, 1)}


def _alternatives(result: Result) -> Steps[list[str]]:
    """Whole texts: the nth has the nth alternative of each sentence that has so many.

    There are none if a sentence is not in the text as it is listed, as when it has tags or was wrapped.
    """
    texts: list[list[str]] = [[] for _ in range(max((len(each.alternatives) for each in result.sentences), default=0))]
    end = 0
    for sentence in result.sentences:
        if (start := result.text.find(sentence.translation, end)) < 0:
            return []
        for rank, pieces in enumerate(texts):
            chosen = sentence.alternatives[rank] if rank < len(sentence.alternatives) else sentence
            pieces += result.text[end:start], chosen.translation
        end = start + len(sentence.translation)
        yield
    return ["".join([*pieces, result.text[end:]]) for pieces in texts]
