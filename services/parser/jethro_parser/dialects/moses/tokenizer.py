"""Moses's tokeniser, as sacremoses has it, with a short cut for ordinary sentences.

sacremoses makes over a dozen passes, which cost more than any other step of a sentence. Most are for apostrophes,
ellipses and commas in odd places. A sentence with none of those gets the same tokens from one pattern.
"""

import re
import unicodedata
from functools import cache

from sacremoses import MosesTokenizer

# A control character, an apostrophe, an ellipsis or its marker, or a comma that touches more than a number's digits.
_NEEDS_EVERY_PASS = re.compile(r"[\0-\x1f']|\.\.|DOTMULTI|,(?:,|(?<![0-9],)\w)")
_ESCAPED = re.compile(r"""[&|<>'"\[\]]""")
_LOWER_CASE = frozenset(MosesTokenizer.IsLower)


class Tokenizer:
    def __init__(self, language: str) -> None:
        self._moses = moses = MosesTokenizer(language)
        moses.PAD_NOT_ISALNUM = _symbol_pattern(), r" \1 "
        # Its own would go through a list, or build a set of every letter, at each full stop.
        moses.NONBREAKING_PREFIXES = frozenset(moses.NONBREAKING_PREFIXES)
        moses.islower = _LOWER_CASE.issuperset
        letters = frozenset(moses.IsAlpha)
        moses.isanyalpha = lambda text: not letters.isdisjoint(text)

    def tokenize(self, text: str) -> list[str]:
        if _NEEDS_EVERY_PASS.search(text):
            return self.tokenize_in_passes(text)
        tokens: list[str] = _token_pattern().findall(text)
        for index in reversed([index for index, token in enumerate(tokens) if token[-1] == "."]):
            if self._loses_stop(tokens[index : index + 2]):
                tokens[index : index + 1] = tokens[index][:-1], "."
        return tokens

    def tokenize_in_passes(self, text: str) -> list[str]:
        return list(self._moses.tokenize(text, escape=False))

    def escape(self, text: str) -> str:
        return str(self._moses.escape_xml(text)) if _ESCAPED.search(text) else text

    def _loses_stop(self, tokens: list[str]) -> bool:
        """Whether the first token's stop is one of its own, and no abbreviation's. The next token has a say in it."""
        word = tokens[0][:-1]
        if not tokens[1:] and word.isalpha():  # the end of most sentences
            return word not in self._moses.NONBREAKING_PREFIXES or word in self._moses.NUMERIC_ONLY_PREFIXES
        return not self._moses.handles_nonbreaking_prefixes(" ".join(tokens)).startswith(tokens[0])


@cache
def _token_pattern() -> re.Pattern[str]:
    """A word, with any commas between its digits, or one symbol."""
    word, digit = rf"[{_word_characters()}.`-]++", f"[{MosesTokenizer.IsN}]"
    return re.compile(rf"{word}(?:,(?<={digit},)(?={digit}){word})*+|\S")


@cache
def _symbol_pattern() -> re.Pattern[str]:
    return re.compile(rf"([^{_word_characters()}\s.'`,-])")


@cache
def _word_characters() -> str:
    """What the tokeniser does not set apart. By its own list it takes tone marks, vowels and viramas off words."""
    characters = map(chr, range(0x300, 0x10000))
    in_words = "".join(each for each in characters if unicodedata.category(each) in ("Lm", "Lo", "Mc", "Mn"))
    return rf"{MosesTokenizer.IsAlnum}{in_words}\u200c\u200d"
