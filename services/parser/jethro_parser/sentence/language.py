"""Finds the sentences that are clearly not in their document's language, of which a model would make fluent nonsense.

The markup may say so. Otherwise the evidence must be strong, since a sentence that is mistaken stays untranslated.
"""

import regex

from jethro.languages.identification import glance, is_known, letters_of, rank_languages
from jethro.languages.scripts import count_words
from jethro.languages.tags import is_same_language, subtags
from jethro_parser.document.model import SentenceSpan
from jethro_parser.document.protected import Protector

_FEWEST_WORDS = 4  # a label is no evidence
_FEWEST_COMMON_WORDS = 2  # with no capital, since names are at home in any language
_LEAST_CONFIDENCE = 0.4
_NEGLIGIBLE = 0.001  # a confidence that is too small to matter even at the odds below
_LEAST_ODDS = 50  # against the document's language
_LEAST_AGREED_ODDS = 10  # where both detectors name the same language, as they do for Spanish amid Portuguese

_WORD = regex.compile(r"(?<!\S) \p{P}?+ ([\p{L}\p{M}] [\p{L}\p{M}\p{P}\u200c]*+) (?!\S)", regex.VERBOSE)


class LanguageCheck:
    def __init__(self, language: str, protector: Protector) -> None:
        self._language = language
        self._primary = subtags(language).language
        self._protector = protector

    def doubts(self, sentence: SentenceSpan) -> bool:
        """The quick look, which every sentence gets."""
        if self._marked(sentence):
            return True
        if count_words(sentence.text) < _FEWEST_WORDS or self._primary in glance(sentence.text):
            return False
        prose = self._prose(sentence)
        return _is_evidence(prose) and self._primary not in glance(prose)

    def language_of(self, sentence: SentenceSpan) -> str:
        """The close look at a sentence in doubt. It gives the document's language unless another is clear."""
        if marked := self._marked(sentence):
            return marked
        prose = self._prose(sentence)
        if not (guesses := rank_languages(prose, _NEGLIGIBLE)):
            return self._language
        best = guesses[0]
        own = sum(each.confidence for each in guesses if subtags(each.language).language == self._primary)
        odds = _LEAST_AGREED_ODDS if glance(prose)[:1] == [subtags(best.language).language] else _LEAST_ODDS
        is_clear = (
            best.confidence >= max(_LEAST_CONFIDENCE, odds * own)
            and is_known(self._primary)
            and not self._quotes_latin_script(prose, best.language)
        )
        return best.language if is_clear else self._language

    def _marked(self, sentence: SentenceSpan) -> str:
        language = sentence.passage.language
        return "" if not language or is_same_language(language, self._language) else language

    def _prose(self, sentence: SentenceSpan) -> str:
        """Without addresses and code, which look like English."""
        return " ".join(self._protector.blank(sentence.text).replace("\0", " ").split())

    def _quotes_latin_script(self, prose: str, other: str) -> bool:
        """Whether it is a sentence of the document's own script, around a command or a title in Latin letters."""
        is_latin, is_own_latin = (subtags(each).script == "Latn" for each in (other, self._language))
        return is_latin and not is_own_latin and bool(letters_of(self._language).search(prose))


def _is_evidence(prose: str) -> bool:
    words = _WORD.findall(prose.lower() if prose.isupper() else prose)
    unspaced = count_words(prose) - prose.count(" ") - 1
    common = sum(word == word.lower() for word in words)
    return len(words) + unspaced >= _FEWEST_WORDS and common + unspaced >= _FEWEST_COMMON_WORDS
