"""Turns DeepL's options into a job's.

Each option is honoured, or refused, or reported in a warning. It is refused if it demands something of the translation,
and reported if it is a hint or a preference.
"""

from collections.abc import Collection
from typing import NamedTuple

from jethro.client.request import JobOptions
from jethro.errors import invalid
from jethro_parser.http.fields import Fields

_DEMANDS = ("custom_instructions", "style_id", "style_profile_id", "translation_memory_id")
_COMMON = frozenset(
    "auth_key enable_beta_languages enable_watermark formality glossary_id glossary_ids source_lang target_lang".split()
).union(_DEMANDS)
_XML_ONLY = ("splitting_tags", "non_splitting_tags", "outline_detection")
_OF_TEXT = _COMMON.union(
    "context ignore_tags model_type preserve_formatting show_billed_characters split_sentences".split(),
    ("tag_handling", "tag_handling_version", "text", *_XML_ONLY),
)
_OF_DOCUMENT = _COMMON.union(("file", "filename", "ignore_tags", "output_format"))
_LINE_BREAKS = {"0": "reflow", "1": "keep", "nonewlines": "reflow"}
_MODEL_TYPES = ("latency_optimized", "prefer_quality_optimized", "quality_optimized")
_FORMALITIES = ("default", "less", "more", "prefer_less", "prefer_more")
_MOST_LISTED = 1000


class Options(NamedTuple):
    job: JobOptions
    ignored: list[str]  # what was not honoured, and why
    model_type: str = ""  # as the response names it, if the request named one


def text_options(fields: Fields) -> Options:
    ignored = _check_common(fields, _OF_TEXT)
    markup = _choice(fields, "tag_handling", ("html", "xml"))
    _choice(fields, "tag_handling_version", ("v1", "v2"))
    fields.flag("preserve_formatting")  # Jethro corrects no formatting, whichever is asked
    job = JobOptions(format=markup or "text")

    splitting = _choice(fields, "split_sentences", _LINE_BREAKS)
    if markup != "html":
        job["line_breaks"] = _LINE_BREAKS.get(splitting, None if markup else "keep")
    elif splitting == "1":
        ignored.append("`split_sentences=1` was ignored: in HTML, a line end is a space")
    if splitting == "0":
        ignored.append("`split_sentences=0` was taken as `nonewlines`: the engines translate a sentence at a time")

    if markup:
        job["ignore_tags"] = listed(fields, "ignore_tags")
    elif _is_given(fields, "ignore_tags"):
        raise invalid("`ignore_tags` needs `tag_handling`; without it the tags and their text would be translated")
    if markup == "xml":
        job["splitting_tags"] = listed(fields, "splitting_tags")
        job["non_splitting_tags"] = listed(fields, "non_splitting_tags")
        job["outline_detection"] = fields.flag("outline_detection", True)
    else:
        ignored += (f"`{name}` was ignored: it is for XML" for name in _XML_ONLY if _is_given(fields, name))

    if fields.text("context"):
        ignored.append("`context` was ignored: the engines see one sentence at a time")
    model_type = _choice(fields, "model_type", _MODEL_TYPES).removeprefix("prefer_")
    if model_type:
        job["effort"] = "fast" if model_type == "latency_optimized" else "best"
    return Options(job, ignored, model_type)


def document_options(fields: Fields, filename: str) -> Options:
    wanted = fields.text("output_format").lower()
    if wanted and not filename.lower().endswith(f".{wanted}"):
        raise invalid("`output_format` is not supported: a document comes back in the format that it came in")
    return Options(JobOptions(ignore_tags=listed(fields, "ignore_tags")), _check_common(fields, _OF_DOCUMENT))


def listed(fields: Fields, name: str) -> list[str]:
    """A list of names, which a form separates by commas."""
    values = fields.texts(name)
    if len(values) > _MOST_LISTED or sum(value.count(",") for value in values) > _MOST_LISTED:
        raise invalid(f"`{name}` has over {_MOST_LISTED} entries")
    return [each.strip() for value in values for each in value.split(",") if each.strip()]


def _check_common(fields: Fields, known: frozenset[str]) -> list[str]:
    for name in _DEMANDS:
        if _is_given(fields, name):
            raise invalid(f"`{name}` is not supported: this server's engines take no instructions but a glossary")
    if fields.flag("enable_watermark"):
        raise invalid("`enable_watermark` is not supported")
    formality = _choice(fields, "formality", _FORMALITIES)
    if formality in ("less", "more"):
        raise invalid(f"Target language does not support formality on this server; send prefer_{formality}, or none")
    ignored = fields.report_unknown(known)
    if formality.startswith("prefer_"):
        ignored.append("`formality` was ignored: the engines cannot be told how formal to be")
    return ignored


def _choice(fields: Fields, name: str, choices: Collection[str]) -> str:
    value = fields.value(name)
    text = str(int(value)) if isinstance(value, int) else fields.text(name).lower()
    if text and text not in choices:
        raise invalid(f"Value for '{name}' not supported; it must be one of {', '.join(choices)}")
    return text


def _is_given(fields: Fields, name: str) -> bool:
    return fields.value(name) not in (None, "", [])
