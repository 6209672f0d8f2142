"""Gives a lower-case translation the capitals of its source, through the word alignment."""

from collections.abc import Iterable
from difflib import SequenceMatcher
from itertools import filterfalse

import regex

from jethro.pair import Pair
from jethro_parser.dialects.moses.spacing import is_word

# After these a capital may only open a sentence or a quotation, so it is no evidence of a name.
_OPENERS = frozenset([*".!?:¿¡\"'“‘„«(—–", "--", "..."])
_CASELESS = regex.compile(r"(?![ªº])\p{Lo}")
_CASED_RUN = regex.compile(r"\p{LC}+")
_CAPITALISES_NOUNS = frozenset(["de", "lb"])


def restore_case(source: list[str], target: list[str], alignment: Iterable[tuple[int, int]], pair: Pair) -> list[str]:
    if _is_in_capitals(source):
        return [token.upper() for token in target]

    # A name among caseless letters, as in "NASA에서", is not a whole token, and is only restored where it was copied.
    tokens = source + target
    mixed = set(filter(_is_mixed, tokens)) if _CASELESS.search("".join(filterfalse(str.isascii, tokens))) else set()
    capitalised = [(index, word) for index, word in enumerate(source) if word != word.lower() and word not in mixed]
    links: dict[int, list[int]] = {index: [] for index, _ in capitalised}
    for source_index, target_index in alignment:
        if source_index in links and target_index < len(target) and _has_case(target[target_index]):
            links[source_index].append(target_index)

    cased = list(target)
    for index, word in capitalised:
        # Without an alignment (moses2 gives none), a word that was copied can still be found.
        copies = [place for place in links[index] or range(len(target)) if target[place] == word.lower()]
        if _opens(source, index) and word[1:] == word[1:].lower():
            if links[index]:
                _capitalise_opening(cased, min(links[index]))
            if len(word) <= 3:  # "No" and "A" are words in many languages; longer copies are names
                continue
        elif not copies and links[index] and _is_name(word, pair):
            place, *rivals = links[index]
            if rivals:
                place = max(links[index], key=lambda place: _likeness(word, target[place]))
            cased[place] = target[place].upper() if word.isupper() else _capitalise(target[place])
        for place in copies:
            cased[place] = word

    if mixed:
        cased = _restore_copies(source, cased)
    if pair.target == "en" and "i" in cased:
        cased = ["I" if token == "i" else token for token in cased]
    return capitalise_start(source, cased)


def capitalise_start(source: list[str], target: list[str]) -> list[str]:
    """If the source starts with a capital or in a script without case, each sentence of the target gets a capital."""
    first = next((token for token in source if is_word(token)), "")[:1]
    if not (first.isupper() or _CASELESS.match(first)):
        return target
    cased, at_start = list(target), True
    for index, token in enumerate(target):
        if at_start and is_word(token):
            cased[index], at_start = _capitalise(token), False
            if "." not in target[index:-1]:
                break
        elif token == ".":
            at_start = True
    return cased


def _is_in_capitals(source: list[str]) -> bool:
    shouted = list(filter(str.isupper, source))
    if len("".join(shouted)) < 2 or _CASELESS.search("".join(source)):
        return False
    return len(shouted) > 0.75 * sum(map(_has_case, source))


def _restore_copies(source: list[str], target: list[str]) -> list[str]:
    names = {run.lower(): run for run in _CASED_RUN.findall(" ".join(source)) if run[1:] and not run.islower()}
    return [_CASED_RUN.sub(lambda run: names.get(run[0], run[0]), token) for token in target]


def _is_mixed(token: str) -> bool:
    return not token.isascii() and _has_case(token) and bool(_CASELESS.search(token))


def _capitalise_opening(target: list[str], place: int) -> None:
    """Capitalise the word after the nearest opener before `place`, which translation may have moved."""
    for start in range(place, max(place - 3, 0), -1):
        if target[start - 1] in _OPENERS:
            target[start] = _capitalise(target[start])
            return


def _opens(tokens: list[str], index: int) -> bool:
    return not any(map(is_word, tokens[:index])) or tokens[index - 1] in _OPENERS


def _is_name(word: str, pair: Pair) -> bool:
    return len(word) > 1 and (word.isupper() or pair.source not in _CAPITALISES_NOUNS)


def _likeness(name: str, word: str) -> tuple[float, int]:
    """Of "the" and "egyptians", both linked to "Egipcios", the name is the similar or else the longer one."""
    similarity = SequenceMatcher(None, name.lower(), word).ratio()
    return similarity if similarity >= 0.5 else 0, len(word)


def _capitalise(word: str) -> str:
    return word[0].title() + word[1:] if word.islower() else word  # iPhone stays


def _has_case(token: str) -> bool:
    return token.lower() != token.upper()
