"""A job's request, made from the arguments that both clients take."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypedDict

from jethro.errors import invalid
from jethro.v1 import common_pb2, parser_pb2


def _names(enum: Any, prefix: str) -> dict[str, int]:
    return {name.removeprefix(prefix).lower(): number for name, number in enum.items() if number}


CHOICES = {
    "format": _names(parser_pb2.Format, "FORMAT_"),
    "line_breaks": {"auto": 0} | _names(parser_pb2.LineBreaks, "LINE_BREAKS_"),
    "anchor_style": {"auto": 0} | _names(parser_pb2.AnchorStyle, "ANCHOR_STYLE_"),
    "priority": _names(common_pb2.Priority, "PRIORITY_"),
    "effort": _names(common_pb2.Effort, "EFFORT_"),
}


class JobOptions(TypedDict, total=False):
    """All but `timeout` are the fields of `TranslateRequest`, with enum values in lower case."""

    format: str | None
    encoding: str | None
    line_breaks: str | None
    priority: str | None
    effort: str | None
    caller: str | None
    job_id: str | None
    include_sentences: bool
    alternatives: int | None  # implies `include_sentences`
    glossary: Mapping[str, str | None] | None  # a term with no translation stays as it is
    glossary_name: str | None  # of one that the server holds
    front_matter_keys: Sequence[str] | None
    keep_anchors: Sequence[str] | None
    anchor_style: str | None
    ignore_tags: Sequence[str] | None
    splitting_tags: Sequence[str] | None
    non_splitting_tags: Sequence[str] | None
    outline_detection: bool | None
    existing: str | bytes | None  # a message catalogue's translation so far, to be filled in
    omit_fuzzy: bool
    timeout: float | None  # seconds for the whole job, retries included


def make_request(document: str | bytes, source: str, target: str, options: JobOptions) -> parser_pb2.TranslateRequest:
    if unknown := options.keys() - JobOptions.__annotations__:
        raise TypeError(f"unknown option {min(unknown)!r}")
    fields: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    fields.pop("timeout", None)
    for name in fields.keys() & CHOICES:
        if fields[name] not in CHOICES[name]:
            raise invalid(f"{name} must be one of {', '.join(CHOICES[name])}, not {fields[name]!r}")
        fields[name] = CHOICES[name][fields[name]]
    if not 0 <= fields.get("alternatives", 0) < 1 << 32:
        raise invalid("alternatives must be a small number, and not negative")
    if not isinstance(glossary := fields.get("glossary", {}), Mapping):
        raise TypeError("glossary must map terms to translations; `jethro.glossary.read_glossary` reads a file")
    for name in ("front_matter_keys", "keep_anchors", "ignore_tags", "splitting_tags", "non_splitting_tags"):
        if isinstance(fields.get(name), str):
            raise TypeError(f"{name} must be a list of names, not one string")
    fields["glossary"] = [{"source": term, "target": translation} for term, translation in glossary.items()]
    fields["text" if isinstance(document, str) else "content"] = document
    try:
        if isinstance(fields.get("existing"), str):
            fields["existing"] = fields["existing"].encode()
        return parser_pb2.TranslateRequest(source=source, target=target, **fields)
    except UnicodeEncodeError:
        raise invalid("the text holds a lone surrogate; pass the original bytes instead") from None


def make_batch(
    texts: Iterable[str], source: str, target: str, detect_each: bool, options: JobOptions
) -> tuple[parser_pb2.TranslateRequest, list[int]]:
    """The request, and the indexes of the texts that UTF-8 cannot spell. Those are left empty in it."""
    if isinstance(texts, str | bytes | Mapping):
        raise TypeError(f"texts must be a list of strings, not one {type(texts).__name__}")
    request, unsent = make_request("", source, target, options), []
    request.batch.detect_each = detect_each
    for index, text in enumerate(texts):
        if not isinstance(text, str):
            raise TypeError(f"text {index} must be a string, not {type(text).__name__}")
        try:
            request.batch.texts.append(text)
        except UnicodeEncodeError:
            request.batch.texts.append("")
            unsent.append(index)
    return request, unsent


def make_batch_request(
    texts: Iterable[str], source: str, target: str, detect_each: bool, options: JobOptions
) -> parser_pb2.TranslateRequest:
    """`make_batch` for a caller that cannot report the failure of one text."""
    request, unsent = make_batch(texts, source, target, detect_each, options)
    if unsent:
        raise invalid(f"text {unsent[0]} holds a lone surrogate, so the batch cannot be sent")
    return request


def make_detection_request(
    document: str | bytes, format_name: str | None, encoding: str | None
) -> parser_pb2.DetectLanguageRequest:
    request = make_request(document, "", "", {"format": format_name, "encoding": encoding})
    return parser_pb2.DetectLanguageRequest(**{field.name: value for field, value in request.ListFields()})
