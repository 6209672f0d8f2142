"""Rewrites a text so that the model can read all of it. What it cannot spell is hidden behind a placeholder.

A placeholder costs grammar, since the words around it cannot agree with it. So what the model can read is hidden
only on a second attempt, a wary one, after the model has spoilt it.
"""

import re
from collections.abc import Mapping
from functools import cached_property, lru_cache
from itertools import count, groupby

import regex

from jethro.languages.scripts import HANGUL, has_unspaced
from jethro.languages.tags import ENGLISH, subtags
from jethro.moses_protocol.aligned_words import aligned_words
from jethro.moses_protocol.placeholder import PLACEHOLDER_STEM
from jethro_engine.families.vocabulary import Vocabulary
from jethro_engine.text.masked import Masked
from jethro_engine.text.numbers import SCALE_CHARACTERS, has_fragile_number
from jethro_engine.text.respelling import respell, with_plain_ordinal, with_plain_typography
from jethro_engine.words import PLACEHOLDER, bare_symbols

_LONGEST_WORD = 60  # anything longer is data, which the model would garble

_CHUNK = re.compile(r"(?:(?!--)[^\s—])+|—")
_OPENERS = "\"'‘“„«([（「『《，、。：；"
_CLOSERS = "\"'’”“»)].,;:!?…）」』》，、。：；！？"
_LETTERS = re.compile(r"[^\W\d_]+")
_COMPOUND = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)*")
_ENDING = re.compile(rf"['’]s$|(?<=[^{HANGUL}])[{HANGUL}]++$")  # an English possessive, or a Korean particle
_UNICODE_SCRIPTS = {"Hans": "Hani", "Hant": "Hani", "Jpan": "Hani Hira Kana", "Kore": "Hang Hani"}


def mask(text: str, vocabulary: Vocabulary, forced: Mapping[str, str], language: str, is_wary: bool = False) -> Masked:
    """`forced` has the translation of each mark. Where it can, that stands in the source, for the model to copy.

    A wary masking also hides those, long and round numbers, and the characters that the model should have copied.
    """
    words = text.split()
    letters = "".join(words)
    is_plain = vocabulary.source.has_pieces(letters) and not has_unspaced(letters)
    if is_plain and not is_wary and max(map(len, words), default=0) <= _LONGEST_WORD:  # as most sentences are
        return Masked([(f"{word} ", range(number, number + 1)) for number, word in enumerate(words)])
    return _Masker(text, vocabulary, forced, language, is_wary).mask()


class _Masker:
    def __init__(self, text: str, vocabulary: Vocabulary, forced: Mapping[str, str], language: str, is_wary: bool):
        self._text = text
        self._source, self._target = vocabulary.source, vocabulary.target
        self._forced = forced
        self._language = language
        self._is_wary = is_wary
        self._masked = Masked()
        self._origin = range(0)  # the caller's words that are being rewritten
        taken = set(PLACEHOLDER.findall(text))  # the caller may have placeholders of its own
        self._names = (name for number in count(1) if (name := f"{PLACEHOLDER_STEM}{number}") not in taken)

    def mask(self) -> Masked:
        for word in self._text.split():
            if self._is_clause(word):
                self._add_clause(word)
            else:
                self._advance(len(aligned_words(word)))
                self._add(self._rewrite(word))
            self._add(" ")
        self._masked.copied = self._to_copy(self._masked.text)
        return self._masked

    def _is_clause(self, word: str) -> bool:
        """Whether what lies between two spaces is running text in a script without them, which the model can read."""
        return not word.isascii() and any(has_unspaced(c) and self._is_readable(c) for c in word)

    def _add_clause(self, clause: str) -> None:
        words = aligned_words(clause)
        runs = [list(run) for _, run in groupby(words, has_unspaced)]
        for run, following in zip(runs, [*runs[1:], [" "]], strict=True):
            if has_unspaced(run[0]):
                self._add_unspaced(run)
                continue
            self._advance(1)
            is_scaled = following[0] in SCALE_CHARACTERS and self._source.can_spell(run[0])  # X1万 would lose its size
            self._add(run[0] if is_scaled else self._rewrite(run[0]))

    def _add_unspaced(self, originals: list[str]) -> None:
        is_plain = with_plain_typography(whole := "".join(originals), self._source) == whole
        plain = originals if is_plain else [with_plain_typography(each, self._source) for each in originals]
        unreadable = self._source.unspellable("".join(plain))
        if self._is_wary:
            unreadable |= self._to_copy("".join(plain))
        pairs = zip(plain, originals, strict=True)
        for is_readable, run in groupby(pairs, lambda pair: unreadable.isdisjoint(pair[0])):
            spellings, words = zip(*run, strict=True)
            for part in spellings if is_readable else ["".join(words)]:
                self._advance(1 if is_readable else len(words))
                self._add(part if is_readable else self._hide(part))

    def _advance(self, words: int) -> None:
        self._origin = range(self._origin.stop, self._origin.stop + words)

    def _add(self, text: str) -> None:
        parts = self._masked.parts
        if text[:1].isdigit() and parts and PLACEHOLDER.fullmatch(parts[-1][0]):  # or it would lengthen the name
            text = f" {text}"
        parts.append((text, self._origin))

    def _rewrite(self, word: str) -> str:
        return word if self._is_readable(word) else _CHUNK.sub(self._rewrite_chunk, word)

    def _rewrite_chunk(self, chunk: re.Match[str]) -> str:
        opening, word, closing = _peel(chunk[0])
        opening, closing = (with_plain_typography(each, self._source) for each in (opening, closing))
        if not self._is_readable(opening + closing):
            return self._stand_in(chunk[0])
        # What is joined to a forced span still needs translating.
        parts = re.split("([-/,])", word) if self._forced.keys() & word else [word]
        return opening + "".join(map(self._stand_in, parts)) + closing

    def _stand_in(self, word: str) -> str:
        if word in ("‹", "›") and not self._source.can_spell(word):  # alone it is an arrow, not a quotation mark
            return self._hide(word)
        if self._is_readable(plain := with_plain_typography(word, self._source)):
            return plain
        if not self._is_wary and self._is_readable(ordinal := with_plain_ordinal(word, self._language)):
            return ordinal
        if not self._is_wary and (phrase := self._forced.get(word)) and self._is_wording(phrase):
            self._masked.phrases[word], self._masked.anchors[word] = phrase, self._origin
            return phrase
        return self._respell(plain) or self._hide(word)

    def _respell(self, word: str) -> str | None:
        if not _COMPOUND.fullmatch(word) or len(word) > _LONGEST_WORD:
            return None
        may_lower = subtags(self._language).language != ENGLISH  # there, only names have such capitals
        unknown = [letters for letters in _LETTERS.findall(word) if not self._source.can_spell(letters)]
        spellings = {letters: respell(letters, self._source, may_lower) or letters for letters in unknown}
        if not self._is_readable(respelt := _LETTERS.sub(lambda match: spellings.get(match[0], match[0]), word)):
            return None
        self._masked.spellings |= {new: old for old, new in spellings.items() if new not in self._callers_words}
        if respelt[0].islower() and word[0].isupper() and not self._origin.start:
            self._masked.lost_first_capital = True
        return respelt

    def _hide(self, word: str) -> str:
        self._masked.placeholders[name := next(self._names)] = word
        return name

    def _is_readable(self, part: str) -> bool:
        if self._is_wary and (has_fragile_number(part) or bare_symbols(part) or self._to_copy(part)):
            return False
        return len(part) <= _LONGEST_WORD and all(map(self._source.can_spell, part.split()))

    def _is_wording(self, phrase: str) -> bool:
        """Whether the model could read the phrase and write it as it is, and would not take it for a placeholder."""
        is_writable = all(word and self._target.can_spell(word) for word in phrase.split(" "))
        is_familiar = self._is_readable(phrase) and not self._to_copy(phrase)
        return is_writable and is_familiar and any(map(str.isalpha, phrase)) and not PLACEHOLDER.search(phrase)

    def _to_copy(self, text: str) -> set[str]:
        """The symbols and foreign letters that the model reads as bytes. It can only copy those, or lose them."""
        if not self._source.bytes or text.isascii():
            return set()
        return {c for c in _symbol_or_foreign_letter(self._language).findall(text) if not self._source.has_pieces(c)}

    @cached_property
    def _callers_words(self) -> set[str]:
        return set(re.findall(r"\w+", self._text))


@lru_cache(maxsize=256)
def _symbol_or_foreign_letter(language: str) -> regex.Pattern[str]:
    script = subtags(language).script or "Latn"
    own = "".join(rf"\p{{scx={each}}}" for each in _UNICODE_SCRIPTS.get(script, script).split())
    try:
        return regex.compile(rf"\p{{S}}|(?![{own}\p{{Lm}}])\p{{L}}")
    except regex.error:  # a tag may name a script that Unicode does not
        return regex.compile(r"\p{S}")


def _peel(chunk: str) -> tuple[str, str, str]:
    """Separate a word from the punctuation and the ending around it, which the model should see."""
    rest = chunk.lstrip(_OPENERS)
    word = _ENDING.sub("", rest.rstrip(_CLOSERS))
    return chunk[: len(chunk) - len(rest)], word, rest[len(word) :]
