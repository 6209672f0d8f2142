"""Moses takes tokens: escaped, separated by spaces, and usually in lower case.

Escaping is what keeps the server alive. It dies on `[1]` and on `<dlt x/>`, and drops what follows a `|`.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from sacremoses import MosesDetokenizer, MosesTokenizer

from jethro.pair import Pair
from jethro.v1 import common_pb2
from jethro_parser.dialects.casing import capitalise_start, restore_case
from jethro_parser.dialects.spacing import copy_spacing, gaps_between
from jethro_parser.protected import Protector

_PROTECTED = (
    r"[\U00010000-\U0010FFFF]+",  # the server faults on anything beyond the Basic Multilingual Plane
    r"(?<![\d:]) \d{1,2} (?::\d\d){1,2} (?!\d)",  # the tokeniser would cut a time in three
    r"(?<!\d) \d{1,3} (?:[\u00A0\u202F]\d{3})+",  # and a number at its no-break spaces
    r"(?<!DOT) (?:DOT)+MULTI",  # its own marker for an ellipsis
)
_CURLY_APOSTROPHE = re.compile(r"(?<=\w)’(?=\w)")
_STRAIGHT_APOSTROPHE = re.compile(r"(?<=\w)'(?=\w)")
_TYPED_DASH = re.compile("-{2,}")


class MosesDialect:
    # Moses copies a word that it does not know, and no model knows these.
    protector = Protector(stem="zqx", extra=_PROTECTED)

    def __init__(self, pair: Pair, cased: bool) -> None:
        self.pair = pair
        self.cased = cased
        self.tokenizer = MosesTokenizer(pair.source)
        self.detokenizer = MosesDetokenizer(pair.target)

    def prepare(self, sentence: str) -> "TokenisedSentence":
        source, curly = _CURLY_APOSTROPHE.subn("'", unicodedata.normalize("NFC", sentence))
        tokens = self.tokenizer.tokenize(_TYPED_DASH.sub(r" \g<0> ", source), escape=False)
        text = self.tokenizer.escape_xml(" ".join(tokens))
        return TokenisedSentence(self, text if self.cased else text.lower(), source, tokens, bool(curly))


@dataclass(frozen=True, slots=True)
class TokenisedSentence:
    dialect: MosesDialect
    text: str
    source: str
    tokens: list[str]
    had_curly_apostrophe: bool

    def restore(self, translation: str, alignment: Sequence[common_pb2.WordLink]) -> str:
        pair, detokenizer = self.dialect.pair, self.dialect.detokenizer
        target = detokenizer.unescape_xml(translation).split()
        plain = detokenizer.detokenize(target, unescape=False)
        target = ["-" if token == "@-@" else token for token in target]  # as the detokeniser writes it
        gaps = copy_spacing(
            self.tokens, gaps_between(self.tokens, self.source), target, gaps_between(target, plain), pair
        )

        if self.dialect.cased:
            target = capitalise_start(self.tokens, target)
        else:
            target = restore_case(
                self.tokens, target, [(link.source_word, link.target_word) for link in alignment], pair
            )
        text = "".join(gap + token for gap, token in zip(["", *gaps], target, strict=False))
        return _STRAIGHT_APOSTROPHE.sub("’", text) if self.had_curly_apostrophe else text
