"""Fills the empty translations of a PO file."""

import re
from collections.abc import Iterator
from functools import partial

from jethro.languages.tags import ENGLISH
from jethro.pair import Pair
from jethro_parser.document.model import PAUSE, Document, Edit, Passage, Scan
from jethro_parser.document.offsets import Substitution
from jethro_parser.document.problems import Notice, Problem
from jethro_parser.formats.catalogs.bilingual import (
    NEWLINE,
    check_is_source,
    decode_as_declared,
    known_language,
    newline_of,
    other_language,
    reading_existing,
    refuse_existing,
)
from jethro_parser.formats.catalogs.entries import Entry, Form, Results, String, scan_entries
from jethro_parser.formats.catalogs.plurals import forms_for
from jethro_parser.formats.catalogs.po.header import CHARSET, Header, PluralRule
from jethro_parser.formats.catalogs.po.merge import merge, without_translations
from jethro_parser.formats.catalogs.po.syntax import Key, Message, keywords, read_messages, spell
from jethro_parser.formats.catalogs.variables import PRINTF_VARIABLE, VARIABLE
from jethro_parser.formats.source import Source
from jethro_parser.inline.plurals import plural_rule

# By convention their translations are the names of the translators.
_CREDITS = frozenset(["translator-credits", "translator_credits", "Your names", "Your emails"])
_BRACE_FLAGS = frozenset(["csharp-format", "java-format", "perl-brace-format", "python-brace-format", "rust-format"])
_PRINTF_FLAGS = frozenset(
    f"{name}-format" for name in "awk c go java-printf javascript lua objc perl php python ruby tcl".split()
)
_FUZZY = re.compile(r", *+fuzzy\b")


class _File:
    """A PO file's text, with what its header says."""

    def __init__(self, text: str, target: str) -> None:
        self.text = text
        self.newline = newline_of(text)
        self.header = Header(text, next((each for each in read_messages(text) if each.is_header), None))
        self.other_language = other_language(self.header["Language"], target)

    def is_translated(self) -> bool:
        return any(each.is_translated and not each.is_header for each in read_messages(self.text))

    def rule_for(self, target: str) -> PluralRule:
        """Its own, unless that is another language's, or the English one that many templates have."""
        own = None if self.other_language else PluralRule.parse(self.header["Plural-Forms"])
        if own and (self.header["Language"] or not own.is_english or self.is_translated()):
            return own
        return PluralRule.of(target)

    def source_forms(self) -> dict[Key, dict[str, Form]]:
        """Its translations as texts to translate from. A plural's forms have their names in CLDR."""
        rule = PluralRule.parse(self.header["Plural-Forms"]) or PluralRule.of(self.other_language)
        names = [plural_rule(self.other_language, False)(numbers[0]) for numbers in rule.samples.values()]
        return {
            each.key: {name: Form(form.text) for name, form in zip(names, each.translations, strict=False)}
            for each in read_messages(self.text)
            if all(form.text for form in each.translations) and "fuzzy" not in each.flags
        }


def read_po(source: Source) -> Document:
    decoded = decode_as_declared(source, CHARSET)
    file, warning = _File(decoded.text, source.target), decoded.warning
    originals: dict[Key, dict[str, Form]] = {}
    problems: dict[Key, Problem] = {}
    if file.other_language and file.is_translated():
        check_is_source(file.other_language, source, ENGLISH)
        originals = file.source_forms()
        file = _File(without_translations(file.text, read_messages(file.text)), source.target)
    if source.existing and source.existing.content.strip():
        for _ in read_messages(file.text):  # so that its faults are not taken for those of the existing file
            pass
        with reading_existing():
            decoded = decode_as_declared(source.existing, CHARSET)
            existing = _File(decoded.text, source.target)
            if existing.other_language and existing.is_translated():
                raise refuse_existing(existing.other_language, source.target)
            text, problems = merge(file.text, existing.text)
        file, warning = _File(text, source.target), warning or decoded.warning

    def scan(pair: Pair) -> Scan:
        filler = _Filler(file, source.target or pair.target, pair, originals, not source.omit_fuzzy)
        return scan_entries(filler.find(problems), file.text, pair)

    return Document(file.text, scan, decoded.output_encoding, warning, has_markup=True, line_break=NEWLINE)


class _Filler:
    def __init__(
        self, file: _File, target: str, pair: Pair, originals: dict[Key, dict[str, Form]], marks_fuzzy: bool
    ) -> None:
        self._file = file
        self._target = target
        self._pair = pair
        self._originals = originals
        self._marks_fuzzy = marks_fuzzy
        self._rule = file.rule_for(target)

    def find(self, problems: dict[Key, Problem]) -> Iterator[Entry | Passage | Edit | Notice]:
        header = self._file.header.message
        for index, message in enumerate(read_messages(self._file.text)):
            if problem := problems.get(message.key):
                yield Notice(problem, message.body, message.end, message.name)
            entry = self._entry(message)
            for edit in self._header_edits() if message == header or not (header or index) else ():
                if entry and entry.start == edit.start:  # its text would take the place of a new header's
                    entry = entry._replace(write=partial(self._write_after, edit.text, entry))
                else:
                    yield edit
            yield entry or PAUSE

    def _write_after(self, header: str, entry: Entry, results: Results) -> str:
        return header + (entry.write(results) or self._file.text[entry.start : entry.end])

    def _header_edits(self) -> Iterator[Edit]:
        header = self._file.header
        has_language = bool(known_language(header["Language"])) and not self._file.other_language
        if header.message and not has_language:  # Babel compiles no file whose header is fuzzy, as a template's is
            yield from self._flag_edits(header.message, is_fuzzy=False)
        if fields := header.fields_for(self._target, self._rule, has_language):
            yield header.set(fields, self._file.newline)

    def _entry(self, message: Message) -> Entry | None:
        count = 1 if message.plural is None else len(self._rule.samples)
        filled = {index for index, each in enumerate(message.translations) if each.text}
        missing = [index for index in range(count) if index not in filled]
        if not (missing and message.text) or message.text in _CREDITS:
            return None
        sources = self._originals.get(message.key)
        if message.plural is None:
            forms = [next(iter(sources.values())) if sources else Form(message.text)]
        else:
            sources = sources or {"one": Form(message.text), "other": Form(message.plural)}
            made = forms_for(self._rule.samples, sources, self._pair.source)
            forms = [made[index] for index in missing]
        is_printf = not _PRINTF_FLAGS.isdisjoint(message.flags)
        signs = "%" * is_printf + "{}" * (not _BRACE_FLAGS.isdisjoint(message.flags))
        string = String(message.name, forms, variables=PRINTF_VARIABLE if is_printf else VARIABLE, signs=signs)
        start = min([message.body, *(start for start, _ in message.flag_lines)])
        return Entry(start, message.end, [string], partial(self._write, message, start, count, missing))

    def _write(self, message: Message, start: int, count: int, missing: list[int], results: Results) -> str | None:
        text, newline, (made,) = self._file.text, self._file.newline, results
        if made is None and (message.is_translated or len(message.translations) == count):
            return None
        written = {index: text[each.start : each.end] for index, each in enumerate(message.translations) if each.text}
        names = keywords(message, max(count, max(written, default=0) + 1))
        new = dict(zip(missing, made or (), strict=False))
        wraps = "no-wrap" not in message.flags
        lines = (
            written.get(index) or spell(name, new.get(index, ""), newline, wraps) for index, name in enumerate(names)
        )
        # A flag that is there for a person's form stays.
        is_fuzzy = self._marks_fuzzy or (bool(written) and "fuzzy" in message.flags)
        edits = [*self._flag_edits(message, is_fuzzy)] if made else []
        edits.append(Edit(message.translations[0].start, message.end, newline.join(lines)))
        shifted = ((edit.start - start, edit.end - start, edit.text) for edit in edits)
        return Substitution(text[start : message.end], shifted).text

    def _flag_edits(self, message: Message, is_fuzzy: bool) -> Iterator[Edit]:
        text = self._file.text
        if is_fuzzy == ("fuzzy" in message.flags):
            return
        if is_fuzzy and message.flag_lines:
            start = message.flag_lines[-1][0]
            yield Edit(start, start + 2, "#, fuzzy,")
        elif is_fuzzy:
            yield Edit(message.body, message.body, "#, fuzzy" + self._file.newline)
        for start, end in () if is_fuzzy else message.flag_lines:
            line, ending = _FUZZY.sub("", text[start:end]), NEWLINE.match(text, end)
            yield Edit(start, ending.end(), "") if ending and line.strip() == "#" else Edit(start, end, line)
