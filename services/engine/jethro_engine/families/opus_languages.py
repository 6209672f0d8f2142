"""How OPUS-MT names languages: in a model's `source_lang` and `target_lang`, and in tokens such as `>>deu<<`."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from jethro.languages.tags import Subtags, subtags
from jethro.pair import Pair
from jethro_engine.errors import ModelError

_TOKEN = re.compile(r">>\w+<<")
_OWN_CODES = {"jap": "ja", "pob": "pt-BR"}  # CLDR's aliases cover the ISO 639-3 codes


def check_pair(tokenizer: Mapping[str, Any], pair: Pair) -> None:
    """Refuse a model that says it is for other languages. A code for a group of languages proves nothing."""
    listed = str(tokenizer.get("source_lang")), str(tokenizer.get("target_lang"))
    for code, tag in zip(listed, pair, strict=True):
        if _names_one_language(code) and not _is_covered(tag, code):
            raise ModelError(f"it translates {'-'.join(listed)}, not {pair}; name another model")


def target_tokens(pieces: Collection[str], tokenizer: Mapping[str, Any], pair: Pair, prefix: str | None) -> list[str]:
    """The token that tells a model with several target languages which to write. Other models get none."""
    tokens = sorted(filter(_TOKEN.fullmatch, pieces))
    if prefix is not None:
        chosen = prefix.split()
        if len(chosen) <= 1 and set(chosen) <= set(tokens):
            return chosen
    else:
        # opus-mt-zh-en has a token for each of its two languages, but writes only one and is run with neither.
        if not tokens or set(tokens) == {f">>{tokenizer.get(side)}<<" for side in ("source_lang", "target_lang")}:
            return []
        if (chosen := _nearest(tokens, pair.target)) or len(tokens) == 1:
            return chosen[:1] or tokens
    if not tokens:
        raise ModelError("it has one target language; leave --prefix out")
    listed = " ".join(tokens[:30]) + (" and more in vocab.json" if tokens[30:] else "")
    raise ModelError(f"it needs a token for the target language; give --prefix one of {listed}")


def _nearest(tokens: Collection[str], tag: str) -> list[str]:
    """The tokens for the tag's language and script: first its own spelling, then its region, then a stated script."""
    wanted = subtags(tag)

    def distance(token: str) -> tuple[bool, bool, bool, bool, str]:
        code = token[2:-2]
        region = _meaning(code).region
        return code != tag, region != wanted.region, bool(region), wanted.script not in code, code

    return sorted((token for token in tokens if _meaning(token[2:-2])[:2] == wanted[:2]), key=distance)


def _meaning(code: str) -> Subtags:
    return subtags(_OWN_CODES.get(code, code).replace("_", "-"))


def _names_one_language(code: str) -> bool:
    """Whether the code has a two-letter form, which codes for groups lack. Serbo-Croatian's is the exception."""
    return code.islower() and len(_meaning(code).language) == 2 and code not in ("hbs", "sh")


def _is_covered(tag: str, code: str) -> bool:
    """A language without a two-letter code may belong to a macrolanguage, as Cantonese does to `zho`."""
    language = subtags(tag).language
    is_norwegian = {language, _meaning(code).language} <= {"nb", "nn"}
    return language == _meaning(code).language or len(language) > 2 or is_norwegian
