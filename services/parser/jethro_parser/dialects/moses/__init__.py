"""Moses takes tokens: escaped, separated by spaces, and usually in lower case.

Escaping is what keeps the server alive. It dies on `[1]` and on `<dlt x/>`, and drops what follows a `|`.
"""

import re
from collections.abc import Sequence

from msgspec import Struct
from sacremoses import MosesDetokenizer

from jethro.languages.scripts import is_unspaced
from jethro.languages.tags import primary_language
from jethro.pair import Pair
from jethro.text import normalize
from jethro_parser.dialects.moses.casing import capitalise_start, restore_case
from jethro_parser.dialects.moses.spacing import close_unspaced, copy_spacing, gaps_between
from jethro_parser.dialects.moses.tokenizer import Tokenizer
from jethro_parser.document.protected import TIME, Protector

_PROTECTED = (
    TIME,  # the tokeniser would cut it at its colon
    r"[\U00010000-\U0010FFFF]+",  # the server faults on anything beyond the Basic Multilingual Plane
    r"(?<!\d) \d{1,3} (?:[\u00A0\u202F]\d{3}){1,99}",  # the tokeniser would cut a number at its no-break spaces
    r"°[CF](?![A-Za-z])",  # the tokeniser would part the sign from its letter
    r"(?:DOT){1,99}MULTI",  # its own marker for an ellipsis
)
_CURLY_APOSTROPHE = re.compile(r"’(?<=\w.)(?=\w)")  # `re` skips to a pattern's first character, if it starts with one
_STRAIGHT_APOSTROPHE = re.compile(r"'(?<=\w.)(?=\w)")
_UNUSUAL_SPACING = re.compile(r"[^\w ,;:.!?¿¡]|_|[,;:.!?][^ ]| [,;:.!?]")  # the detokeniser gets the rest right
_BETWEEN_WORDS = re.compile(r" (?<=[a-z] )(?=[a-z])")
_WORDS_AND_STOPS = re.compile(r"(?:(?:[0-9A-Za-zÀ-ÖØ-öø-ɏΆ-ώЀ-џ]++|[,.])(?: |\Z))*+")
_JOINS_WORDS = "cs", "fi"  # the detokeniser's rules for these look at the token before
_TYPED_DASH = re.compile("-{2,}")


class MosesDialect:
    # Moses copies a word that it does not know, and no model knows these.
    protector = Protector(stem="zqx", extra=_PROTECTED)
    shows_counts = False

    def __init__(self, pair: Pair, cased: bool) -> None:
        self.pair = Pair(*map(primary_language, pair))  # as sacremoses and the rules of case name them
        self.cased = cased
        self.tokenizer = Tokenizer(self.pair.source)
        self.detokenizer = MosesDetokenizer(self.pair.target)
        self.is_target_unspaced = is_unspaced(pair.target)

    def prepare(self, sentence: str) -> "TokenisedSentence":
        source, curly = _CURLY_APOSTROPHE.subn("'", normalize("NFC", sentence))
        tokens = self.tokenizer.tokenize(_TYPED_DASH.sub(r" \g<0> ", source) if "--" in source else source)
        text = self.tokenizer.escape(" ".join(tokens))
        return TokenisedSentence(self, text if self.cased else text.lower(), source, tokens, bool(curly))

    def detokenize(self, tokens: str) -> str:
        """The detokeniser is slow for each token, so it sees only those about which it has something to decide.

        A zero may stand for a space in the result.
        """
        if self.pair.target not in _JOINS_WORDS and _WORDS_AND_STOPS.fullmatch(tokens):
            return tokens.replace(" ,", ",").replace(" .", ".")
        runs = _BETWEEN_WORDS.sub("\0", tokens).split()
        return str(self.detokenizer.detokenize(runs, unescape=False))

    def force(self, text: str, start: int, end: int, translation: str) -> str | None:
        is_token = not (text[start - 1 : start] + text[end : end + 1]).strip()
        return self.prepare(translation).text if is_token and not self.protector.find(translation) else None


class TokenisedSentence(Struct, frozen=True):
    dialect: MosesDialect
    text: str
    source: str
    words: list[str]
    had_curly_apostrophe: bool

    def restore(self, translation: str, alignment: Sequence[int]) -> tuple[str, list[str]]:
        pair, detokenizer = self.dialect.pair, self.dialect.detokenizer
        unescaped = detokenizer.unescape_xml(translation) if "&" in translation else translation
        target = unescaped.split()
        if "@-@" in unescaped:
            target = ["-" if token == "@-@" else token for token in target]  # as the detokeniser writes it
        gaps = gaps_between(target, self.dialect.detokenize(unescaped))
        if _UNUSUAL_SPACING.search(self.source):
            gaps = copy_spacing(self.words, gaps_between(self.words, self.source), target, gaps, pair)
        if self.dialect.is_target_unspaced:
            gaps = close_unspaced(target, gaps)

        if self.dialect.cased:
            target = capitalise_start(self.words, target)
        else:
            target = restore_case(self.words, target, zip(alignment[::2], alignment[1::2], strict=False), pair)
        text = "".join(map(str.__add__, ["", *gaps], target))
        return _STRAIGHT_APOSTROPHE.sub("’", text) if self.had_curly_apostrophe else text, target
