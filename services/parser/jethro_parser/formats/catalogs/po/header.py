"""The header of a PO file: its language, its charset, and the rule for its plurals."""

import gettext
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from jethro.errors import invalid
from jethro.languages.tags import primary_language, subtags
from jethro_parser.document.model import Edit
from jethro_parser.formats.catalogs.po.syntax import LITERAL, Message, quote, unescape
from jethro_parser.inline.plurals import Number, samples_by_form

CHARSET = re.compile(r"charset=([\w.:-]{1,40}+)", re.ASCII)

_RULE = re.compile(r"nplurals *+= *+(\d{1,2}+) *+; *+plural *+=([^;]{1,900}+)")
_MAX_FORMS = 10
_ENGLISH_RULE = "nplurals=2; plural=(n != 1);"
_CHINESE_REGIONS = {"zh-Hans": "zh_CN", "zh-Hant": "zh_TW"}
_NEW_FIELDS = {"MIME-Version": "1.0", "Content-Transfer-Encoding": "8bit"}


class PluralRule(NamedTuple):
    written: str
    samples: Mapping[int, Sequence[Number]]  # some numbers that take each form

    @classmethod
    def parse(cls, written: str) -> "PluralRule | None":
        """None for a template's placeholder. `gettext.c2py` accepts nothing but arithmetic on `n`."""
        if not written or "INTEGER" in written:
            return None
        try:
            if not ((found := _RULE.match(written)) and 0 < int(found[1]) <= _MAX_FORMS):
                raise ValueError
            samples = samples_by_form(gettext.c2py(found[2].strip()), range(int(found[1])))
        except (ArithmeticError, KeyError, SyntaxError, ValueError):
            raise invalid(f"the header's Plural-Forms is not valid; write it as in `{_ENGLISH_RULE}`") from None
        return cls(written, samples)

    @classmethod
    def of(cls, language: str) -> "PluralRule":
        from babel.messages.plurals import PLURALS

        primary, _, region = subtags(language)
        count, expression = PLURALS.get(f"{primary}_{region}") or PLURALS.get(primary) or (2, "(n != 1)")
        if count == 3 and "1000000" in expression:  # PO files seldom have CLDR's form for millions
            count, expression = 2, "(n != 1)" if gettext.c2py(expression)(0) else "(n > 1)"
        rule = cls.parse(f"nplurals={count}; plural={expression};")
        assert rule
        return rule

    @property
    def is_english(self) -> bool:
        return self.samples == self.of("en").samples


class Header:
    def __init__(self, source: str, message: Message | None) -> None:
        self.message = message
        self._source = source
        self._lines = message.translations[0].text.removesuffix("\n").split("\n") if message else []

    def __getitem__(self, name: str) -> str:
        return next((line.partition(":")[2].strip() for line in self._lines if _is_field(line, name)), "")

    def fields_for(self, target: str, rule: PluralRule, has_language: bool) -> dict[str, str]:
        """Those that must change. `has_language` is whether the header names the target already."""
        fields = {} if has_language else {"Language": _CHINESE_REGIONS.get(target) or _locale_name(target)}
        if not ((charset := CHARSET.search(self["Content-Type"])) and charset[1].lower() == "utf-8"):
            fields["Content-Type"] = "text/plain; charset=UTF-8"
        if self["Plural-Forms"] != rule.written:
            fields["Plural-Forms"] = rule.written
        return fields

    def set(self, fields: dict[str, str], newline: str) -> Edit:
        """Change or add some fields. The others keep their spelling, and a file with no header gets one."""
        lines = [line for line in self._lines if line]
        for name, value in (fields if self.message else _NEW_FIELDS | fields).items():
            index = next((index for index, line in enumerate(lines) if _is_field(line, name)), len(lines))
            lines[index : index + 1] = [f"{name}: {value}"]
        spellings = dict(self._spellings())
        written = newline.join(['msgstr ""', *(spellings.get(line + "\n") or quote(line + "\n") for line in lines)])
        if self.message:
            return Edit(*self.message.translations[0][:2], written)
        start = int(self._source.startswith("\ufeff"))
        return Edit(start, start, f'msgid ""{newline}{written}{newline}{newline}')

    def _spellings(self) -> Iterator[tuple[str, str]]:
        """Each field's line, with the strings that spell it."""
        start = None
        for literal in LITERAL.finditer(self._source, *self.message.translations[0][:2]) if self.message else ():
            start = literal.start() if start is None and literal[1] else start
            if start is not None and literal[1].endswith("\\n"):
                yield unescape(self._source, start, literal.end()), self._source[start : literal.end()]
                start = None


def _is_field(line: str, name: str) -> bool:
    return line[: len(name) + 1].lower() == f"{name.lower()}:"


def _locale_name(tag: str) -> str:
    """A tag as gettext writes it: `pt_BR`, or `sr@latin`."""
    return f"{primary_language(tag)}@latin" if tag.endswith("-Latn") else tag.replace("-", "_")
