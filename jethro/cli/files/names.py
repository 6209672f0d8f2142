"""What a file's path says about its language, and the name that each format's habit gives its translation.

Paths here are absolute, since the folder that names a language may be the current one.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from jethro.formats import FORMATS, Format, format_of
from jethro.languages.tags import AUTO, ENGLISH, is_same_language, name_of, parse_language, primary_language
from jethro.pair import Pair

_TAG = r"[a-z]{2,3}(?:[_-][A-Z][a-z]{3})?(?:[_-](?:[A-Za-z]{2}|\d{3}))?"
_TAG_AT_END = re.compile(rf"(?<![^._-])(?=({_TAG})$)")
_LOCALE_FOLDER = re.compile(r"_?(?:gettext|i18n|intl|l10n|lang|language|locale|message|nls|string|translation)s?")
_BUNDLE = re.compile(r"bundle|i18n|labels|messages|resources|strings|texts", re.IGNORECASE)
_ANDROID_FOLDER = re.compile(r"values(?:-(b\+[\w+]+|(?!car\b|hdr\b)[a-z]{2,3}(?:-r[A-Z]{2})?)\b)?(-.*)?")
_ANDROID_STRING = re.compile(rb"<(?:string|string-array|plurals)\s(?![^<>]*translatable=\"false\")")
_ANDROID_CODES = {"he": "iw", "id": "in", "yi": "ji"}  # it looks for resources under the old ones
_CHINESE_REGIONS = {"zh-Hans": "zh-CN", "zh-Hant": "zh-TW"}
_FOLDERS_UP = 3  # as in locale/en/LC_MESSAGES/app.po, and one more
_OF_OTHERS = frozenset(["bower_components", "node_modules", "site-packages", "vendor"])


class _Label(NamedTuple):
    """A language tag in a path."""

    part: int  # the index of the name that holds it
    start: int
    end: int
    language: str
    is_sure: bool = True  # `docs/en` may hold settings, but `locales/en` holds strings


class CatalogName:
    """The path of a message catalogue."""

    def __init__(self, path: Path, chosen: Format, source: str) -> None:
        self._path = path
        self._format = chosen.name
        self._source = ENGLISH if source == AUTO else source
        self._android = _ANDROID_FOLDER.fullmatch(path.parent.name) if chosen.name == "android" else None
        labels = [] if chosen.name == "android" else list(self._labels())
        ours = (each for each in labels if is_same_language(each.language, self._source))
        self._label = next(ours, None) or next((each for each in labels if each.is_sure), None)
        self.language = self._label.language if self._label else ""

    def is_source(self, is_format_named: bool) -> bool:
        """Whether, found in a folder, it plainly holds strings in the source language."""
        if self._format == "android":
            return self._android is not None and self._android[0] == "values" and _has_android_strings(self._path)
        if self._label:
            return is_same_language(self.language, self._source) and (self._label.is_sure or is_format_named)
        if is_format_named or self._format == "xliff" or self._path.suffix.lower() == ".pot":
            return True
        return self._format == "properties" and (bool(_BUNDLE.search(self._path.stem)) or self._has_translations())

    def translated(self, target: str) -> Path | None:
        """Where its translation belongs, or None if its format has no habit for such a name."""
        path = self._path
        if self._format == "android":
            qualifiers = f"-{_android_qualifier(target)}{self._android[2] or ''}" if self._android else ""
            return path.parent.with_name(f"values{qualifiers}") / path.name if qualifiers else None
        tag = self._spell(target)
        if self._format == "po":
            path = path.with_suffix(".po")
        if label := self._label:
            parts, name = list(path.parts), path.parts[label.part]
            is_named = is_same_language(label.language, target) and target in (label.language, primary_language(target))
            parts[label.part] = name if is_named else name[: label.start] + tag + name[label.end :]
            return Path(*parts)
        if self._format == "po":
            return self._po_beside(path, tag)
        if self._format == "properties" or path.suffix == ".arb":
            return path.with_stem(f"{path.stem}_{tag}")
        return path.with_stem(f"{path.stem}.{tag}") if self._format == "xliff" else None

    def _labels(self) -> Iterator[_Label]:
        """Those in its own name, and then those of its folders, nearest first."""
        parts, stem = self._path.parts, self._path.stem
        is_settings_format = self._format in ("json", "yaml") and self._path.suffix != ".arb"
        for found in _TAG_AT_END.finditer(stem):
            if language := _language_of(found[1]):
                may_be_word = is_settings_format and stem[: found.start()].endswith(("_", "-"))  # how_to.json
                is_sure = not may_be_word or is_same_language(language, self._source)
                if self._path.suffix.lower() != ".pot" or is_same_language(language, self._source):
                    yield _Label(len(parts) - 1, *found.span(1), language, is_sure)
                break
        for index in range(len(parts) - 2, max(len(parts) - 2 - _FOLDERS_UP, 0), -1):
            if re.fullmatch(_TAG, parts[index]) and (language := _language_of(parts[index])):
                is_sure = parts[index + 1] == "LC_MESSAGES" or bool(_LOCALE_FOLDER.fullmatch(parts[index - 1].lower()))
                yield _Label(index, 0, len(parts[index]), language, is_sure or self._format == "xliff")

    def _spell(self, target: str) -> str:
        written = self._path.parts[self._label.part][self._label.start : self._label.end] if self._label else ""
        if self._format == "po" or "_locales" in self._path.parts:
            return _CHINESE_REGIONS.get(target, target).replace("-", "_")
        has_underscore = self._format == "properties" or self._path.suffix == ".arb" or "_" in written
        return target.replace("-", "_") if has_underscore else target

    def _po_beside(self, path: Path, tag: str) -> Path:
        """A template's translation is laid out as those beside it are. Several templates cannot share `de.po`."""
        folder = path.parent
        if any(each.name.startswith(f"{path.stem}-") for each in folder.glob("*-*.po")):  # as WordPress has them
            return path.with_stem(f"{path.stem}-{tag}")
        if any(folder.glob("*/LC_MESSAGES")) or (len(list(folder.glob("*.pot"))) > 1 and not any(folder.glob("*.po"))):
            return folder / tag / "LC_MESSAGES" / path.name
        return path.with_stem(tag if len(list(folder.glob("*.pot"))) < 2 else f"{path.stem}-{tag}")

    def _has_translations(self) -> bool:
        stem = self._path.stem
        others = (each.stem for each in self._path.parent.glob("*_*.properties"))
        return any(each.startswith(f"{stem}_") and _language_of(each[len(stem) + 1 :]) for each in others)


def catalog_name(path: Path, format_name: str | None, source: str) -> CatalogName | None:
    """None unless the file is to be read as a message catalogue."""
    chosen = next((each for each in FORMATS if each.name == format_name), None) or format_by_path(path)
    return CatalogName(path, chosen, source) if chosen and chosen.is_catalog else None


def format_by_path(path: Path) -> Format | None:
    """The format that its ending names; or Android's, whose files are known by their folder."""
    if path.suffix == ".xml" and _ANDROID_FOLDER.fullmatch(path.parent.name):
        return next(each for each in FORMATS if each.name == "android")
    return format_of(path)


def is_in_dependency(relative: Path) -> bool:
    return not _OF_OTHERS.isdisjoint(relative.parts)


def with_language(path: Path, pair: Pair) -> Path:
    """The name by which players find subtitles: `film.srt` and `film.en.srt` become `film.de.srt`."""
    stem, language = _split_language(path)
    is_labelled = language and is_same_language(language, ENGLISH if pair.source == AUTO else pair.source)
    return path.with_stem(f"{stem if is_labelled else path.stem}.{pair.target}")


def is_subtitles(path: Path) -> bool:
    return (chosen := format_of(path)) is not None and chosen.family == "subtitles"


def translated_subtitles(files: Iterable[Path], source: str) -> Iterator[Path]:
    """Those that are a translation of another of the files, as `film.de.srt` is of `film.srt` or `film.en.srt`."""
    names = {file: _split_language(file) for file in files if is_subtitles(file)}
    source = ENGLISH if source == AUTO else source
    originals = {file for file, (_, language) in names.items() if not language or is_same_language(language, source)}
    films = {file.with_stem(names[file][0]) for file in originals}
    return (file for file, (stem, _) in names.items() if file not in originals and file.with_stem(stem) in films)


def names_language(name: str, language: str) -> bool:
    """Whether a folder's name is a tag of that language."""
    return bool(found := _language_of(name)) and is_same_language(found, language)


def _split_language(path: Path) -> tuple[str, str]:
    """`film.en.srt` gives `film` and `en`. A name with no tag gives its stem and an empty string."""
    stem, _, last = path.stem.rpartition(".")
    language = _language_of(last) if stem else ""
    return stem if language else path.stem, language


def _language_of(text: str) -> str:
    """The tag, if it is that of a language that programs are translated into."""
    from babel import localedata

    with suppress(ValueError):
        tag = parse_language(text)
        primary = primary_language(tag)
        # Many words of three letters are the codes of small languages.
        is_known = name_of(primary) != primary and (len(primary) == 2 or tag != primary or primary in ("ast", "fil"))
        return tag if is_known and (localedata.exists(primary) or primary in ("in", "iw", "tl")) else ""
    return ""


def _android_qualifier(tag: str) -> str:
    language, *rest = _CHINESE_REGIONS.get(tag, tag).split("-")
    language = _ANDROID_CODES.get(language, language)
    if not rest or (len(rest) == 1 and len(rest[0]) == 2):
        return "-r".join([language, *rest])
    return "+".join(["b", language, *rest])


def _has_android_strings(path: Path) -> bool:
    with suppress(OSError):
        return not path.name.startswith("donottranslate") and bool(_ANDROID_STRING.search(path.read_bytes()))
    return False
