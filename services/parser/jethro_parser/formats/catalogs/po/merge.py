"""Makes the text whose empty translations are then filled, as `msginit` and `msgmerge` would."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from jethro.v1.common_pb2 import WARNING_REASON_SOURCE_CHANGED
from jethro_parser.document.offsets import Substitution
from jethro_parser.document.problems import Problem
from jethro_parser.formats.catalogs.bilingual import NEWLINE, newline_of
from jethro_parser.formats.catalogs.po.syntax import Key, Message, keywords, read_messages

_OBSOLETE = re.compile(r"(?<![^\r\n])#~(?!\|)")
_OBSOLETE_PREFIX = re.compile(r"(?<![^\r\n])(?:#~(?!\|) ?|(#)~)")
_PLURAL_CHANGED = Problem(WARNING_REASON_SOURCE_CHANGED, "its translation was kept, but its plural has changed")


class Merged(NamedTuple):
    text: str
    problems: dict[Key, Problem]


def without_translations(source: str, messages: Iterable[Message]) -> str:
    newline = newline_of(source)
    emptied = (
        (each.translations[0].start, each.end, newline.join(f'{name} ""' for name in keywords(each, 2)))
        for each in messages
        if not each.is_header
    )
    return Substitution(source, emptied).text


def merge(template: str, existing: str) -> Merged:
    """The existing file, with each message that it lacks after the one that comes before it in the template.

    An obsolete message that the template has again comes back with its translation. Nothing is removed.
    """
    newline, uncovered = newline_of(existing), _OBSOLETE.sub("  ", existing)
    known: dict[Key, Message] = {}
    for message in read_messages(uncovered):
        if message.key not in known or not _is_obsolete(message, existing):
            known[message.key] = message
    header = known.get((None, ""))
    position = header.end if header else len(existing.rstrip())
    edits, problems, seen = [], {}, set[Key]()
    for message in read_messages(template):
        if message.is_header or message.key in seen:
            continue
        seen.add(message.key)
        old = known.get(message.key)
        has_changed = old is not None and old.plural != message.plural
        if old is None:
            edits.append((position, position, 2 * newline + _copy(template, message.start, message, newline)))
        elif has_changed and not old.is_translated:
            start = _line_start(existing, old.start) if _is_obsolete(old, existing) else old.body
            edits.append((start, old.end, _copy(template, message.body, message, newline)))
        elif _is_obsolete(old, existing):
            start = _line_start(existing, old.start)
            edits.append((start, old.end, _OBSOLETE_PREFIX.sub(r"\1", existing[start : old.end])))
        else:
            position = old.end
        if old and has_changed and old.is_translated:
            problems[message.key] = _PLURAL_CHANGED
    return Merged(Substitution(existing, sorted(edits, key=lambda edit: edit[0])).text, problems)


def _copy(template: str, start: int, message: Message, newline: str) -> str:
    return NEWLINE.sub(newline, template[start : message.end])


def _is_obsolete(message: Message, source: str) -> bool:
    return source.startswith("#~", _line_start(source, message.translations[0].start))


def _line_start(source: str, position: int) -> int:
    """Where a token's line starts, if no more than the mark of an obsolete message is before it."""
    found = re.search(r"#~[ \t]*+\Z", source[max(position - 20, 0) : position])
    return position - len(found[0]) if found else position
