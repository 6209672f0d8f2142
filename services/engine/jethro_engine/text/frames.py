"""Frames: a few characters around a sentence, which make a model read it as another kind of text.

A model that answers a review with a stock phrase often translates the same words well as an item of a list, an article
of a law or a quotation. A frame must then come off cleanly, or the translation is not used.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from jethro.languages.tags import ENGLISH, primary_language

_QUOTES = '"“”„«»「」'
_QUOTATION = rf"[{_QUOTES}]\s*(?P<text>[^{_QUOTES}]*[^\s{_QUOTES}])(?:\s*[{_QUOTES}](?P<stop>[.,:;!?…。]*))?"
_STOPS = tuple(".,:;!?…。！？")


class SentenceFrame(NamedTuple):
    before: str
    after: str
    translated: re.Pattern[str]  # a whole translation: its `text`, and the `stop` that may have moved out of the frame

    def around(self, text: str) -> str:
        return self.before + text + self.after

    def trim_source(self, pieces: Sequence[str]) -> list[str]:
        """The spellings of a framed source's tokens, without the frame. Its own tokens become empty."""
        text = "".join(pieces)
        return _keep(pieces, range(len(text) - len(text.lstrip()) + len(self.before), len(text) - len(self.after)))

    def trim_target(self, pieces: Sequence[str], source: str) -> list[str]:
        """The same for a translation of `source`. There are none if the frame is lost, or has moved into the text."""
        text = "".join(pieces)
        match = self.translated.fullmatch(text, len(text) - len(text.lstrip()), len(text.rstrip()))
        if not match:
            return []
        has_lost_stop = source.endswith(_STOPS) and not match["text"].endswith(_STOPS)
        return _keep(pieces, range(*match.span("text")), range(*match.span("stop")) if has_lost_stop else range(0))


ITEM = SentenceFrame("(1) ", "", re.compile(r"[(（]?1[)）]\s*+(?P<text>(?!.*[(（]1[)）])\S.*)(?P<stop>)"))
QUOTATION = SentenceFrame('"', '"', re.compile(_QUOTATION))
ARTICLE = SentenceFrame("Article 1: ", "", re.compile(r"[^\d:：]{0,12}1[^\d:：]{0,3}[:：]\s*(?P<text>\S.*)(?P<stop>)"))
FULL_STOP = SentenceFrame("", ".", re.compile(r"(?P<text>.*[^\s.。])(?P<stop>[.。])"))


def frames_for(text: str, language: str) -> list[SentenceFrame]:
    """The frames that can be told from the text itself, the most helpful first."""
    is_lone_word = " " not in text
    fits = {
        ITEM: "1)" not in text,
        ARTICLE: primary_language(language) == ENGLISH and not is_lone_word,
        QUOTATION: not any(quote in text for quote in _QUOTES),
        FULL_STOP: is_lone_word,
    }
    return [frame for frame in fits if fits[frame]]


def _keep(pieces: Sequence[str], *spans: range) -> list[str]:
    """The pieces with only those characters whose offsets, in the whole text, lie in the spans."""
    kept, start = [], 0
    for piece in pieces:
        kept.append("".join(c for offset, c in enumerate(piece, start) if any(offset in span for span in spans)))
        start += len(piece)
    return kept
