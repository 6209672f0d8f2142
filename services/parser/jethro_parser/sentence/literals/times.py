"""Compares times of day: "3 pm", "15 h", "3 de la tarde" and "下午3点" are the same."""

import re
from functools import lru_cache

from jethro.languages.numbers import day_period_words
from jethro_parser.sentence.literals import Clock, Kind, Literal

_NEAR = 24  # how many characters away a word such as "evening" still bears on an hour
_LATE_ANYWHERE = r"\bp\.?\s?m\b|[晚夜밤]|下午|中午|午後|오후|tarde|noche|soir|مساء|ظهر"  # besides CLDR's words
_MORNING_BEFORE = re.compile(r"(?<=朝)|(?<=朝の)")  # the other such words are a part of the literal
_NIGHT_BEFORE = re.compile(r"(?<=[晚夜밤])|(?<=[晚夜밤][上间間里の ])")
_HOURS_BEFORE_MIDNIGHT = range(7, 12)  # "3 at night" is in the morning
_ENDING = re.compile(r"(?<=\w{4})[saeаи]$|[\u064b-\u0652]")


class Times:
    """The hours that the literals of one text may mean."""

    def __init__(self, text: str, language: str) -> None:
        self._text = text
        self._language = language

    def is_same(self, literal: Literal, translation: "Times", other: Literal) -> bool:
        """Whether `other`, in the translation, gives the time of `literal`."""
        ours, theirs = literal.clock, other.clock
        if not ours or not theirs or ours[1:3] != theirs[1:3] or Kind.TIME not in (literal.kind, other.kind):
            return False
        if ours.minute and literal.kind is not other.kind and ours.is_afternoon is theirs.is_afternoon is None:
            return False  # 1:50 is not 1.50
        hours, is_certain = self._hours(literal, ours)
        # A translation may say which half of the day is meant, where its source does not.
        return bool(hours & translation._hours(other, theirs)[0]) or (ours.hour == theirs.hour and not is_certain)

    def names(self, clock: Clock) -> bool:
        """Whether the text says "noon" or "midnight" for that time."""
        if clock.minute or clock.hour % 12:
            return False
        is_noon = clock.hour == 12 and clock.is_afternoon is not False
        return any(
            word in self._text.lower() for word in day_period_words(self._language, "noon" if is_noon else "midnight")
        )

    def _hours(self, literal: Literal, clock: Clock) -> tuple[set[int], bool]:
        """Of the 24, and whether the text says which."""
        if clock.hour > 12:
            return {0 if clock.hour == 24 else clock.hour}, True
        later = clock.hour % 12 + 12
        if clock.is_afternoon is not None:
            return {later if clock.is_afternoon else later - 12}, True
        if self._is_named(literal, "afternoon", "evening"):
            return {later}, True
        is_at_night = self._is_named(literal, "night") or _NIGHT_BEFORE.match(self._text, literal.start)
        if is_at_night and clock.hour in _HOURS_BEFORE_MIDNIGHT:
            return {later}, True
        if literal.spelling.startswith("0") and literal.kind is Kind.TIME:  # only the 24-hour clock writes 09:30
            return {clock.hour}, True
        if _late_words(self._language).search(self._text, max(literal.start - _NEAR, 0), literal.end + _NEAR):
            return {clock.hour, (clock.hour + 12) % 24}, False
        is_morning = self._is_named(literal, "morning") or _MORNING_BEFORE.match(self._text, literal.start)
        return {clock.hour}, bool(is_morning) and clock.hour < 12

    def _is_named(self, literal: Literal, *periods: str) -> bool:
        """Whether the word for one of these periods of the day comes just after the hour."""
        return bool(_following_words(self._language, periods).match(self._text, literal.end))


@lru_cache(maxsize=1024)
def _following_words(language: str, periods: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile(rf"\s(?:[^\W\d]{{1,5}}\s){{0,2}}(?:{_stems(language, *periods)})", re.IGNORECASE)


@lru_cache(maxsize=256)
def _late_words(language: str) -> re.Pattern[str]:
    return re.compile(f"{_LATE_ANYWHERE}|{_stems(language, 'afternoon', 'evening', 'night')}", re.IGNORECASE)


def _stems(language: str, *periods: str) -> str:
    return "|".join(sorted(re.escape(_ENDING.sub("", word)) for word in day_period_words(language, *periods))) or "(?!)"
