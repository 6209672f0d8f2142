"""Where a term may start and end, also in scripts that do not part every word with a space."""

import regex

from jethro.caching import cached_property
from jethro.languages.scripts import HANGUL, has_unspaced
from jethro.languages.words import word_edges

_IN_A_WORD = regex.compile(r"\w\w")
_KATAKANA = r"[\p{Katakana}ー]"
_CHANGE_OF_SCRIPT = regex.compile(
    rf"\p{{Lo}}[\p{{LC}}\d] | [\p{{LC}}\d]\p{{Lo}} | {_KATAKANA}(?!{_KATAKANA}) | (?!{_KATAKANA}).\p{{Katakana}}",
    regex.VERBOSE,
)
_KOREAN_PARTICLES = regex.compile(
    "(?:에서|에게|에|께서|께|한테|으로서|으로써|으로|로서|로써|로|부터|까지|처럼|보다|마다|조차|마저|밖에|만큼|이라고|라고"
    f"|이라는|라는|이란|이랑|랑|하고|이나|이며|이고|이다|입니다|이었다|였다|이에요|예요|[은는이가을를의와과도만들])"
    f"{{1,3}}(?![{HANGUL}])"
)
# These particles have one form after a vowel and another after a consonant, so the 가 of 전문가 is none.
_WRONG_PARTICLE = regex.compile(r"\p{Hangul_Syllable_Type=LV}[은을과]|\p{Hangul_Syllable_Type=LVT}[가는를와]")
_HAN_SUFFIX = regex.compile(r"[市省県县州区區人語语们們的]")  # the dictionary joins these to a name
# "And", "in" and "like" before the article, in Arabic and Hebrew.
_AFTER_PREFIX = regex.compile(r"(?<=(?<!\w)(?:[وف]?[بك]|[وف]))ال|(?<=(?<!\w)[וש])ה")


class Boundaries:
    def __init__(self, text: str) -> None:
        self._text = text

    def are_around(self, start: int, end: int) -> bool:
        """Whether the range is whole words, but for the particles that its language attaches to them."""
        text = self._text
        return bool(
            (self._is_edge(start) or _AFTER_PREFIX.match(text, start))
            and (self._is_edge(end) or self._is_before_particles(end) or self._is_before_suffix(end))
        )

    def _is_edge(self, offset: int) -> bool:
        pair = self._text[offset - 1 : offset + 1] if offset else ""
        if not _IN_A_WORD.match(pair) or _CHANGE_OF_SCRIPT.match(pair):
            return True
        return has_unspaced(pair) and offset in self._word_edges

    def _is_before_particles(self, offset: int) -> bool:
        return bool(_KOREAN_PARTICLES.match(self._text, offset)) and not _WRONG_PARTICLE.match(self._text, offset - 1)

    def _is_before_suffix(self, offset: int) -> bool:
        return bool(_HAN_SUFFIX.match(self._text, offset)) and offset + 1 in self._word_edges

    @cached_property
    def _word_edges(self) -> set[int]:
        return word_edges(self._text)
