"""Where sentences end. sentencex proposes the ends, and the rules here remove its false ones and add those it misses.

In doubt there is no end: a model translates two sentences together far better than half of one.
"""

import re
from collections.abc import Iterator

import regex
import sentencex

from jethro.languages.abbreviations import abbreviations, sentence_openers
from jethro.languages.scripts import HAN, KANA, SOUTHEAST_ASIAN
from jethro.languages.tags import primary_language
from jethro.languages.words import encodable

# sentencex gives any other language English's abbreviations, and so misses the end of Swedish "Det var en man."
_KNOWN_TO_SENTENCEX = frozenset(
    "am ar bg bn ca da de el en es fi fr gu hi hy it ja kk kn ml mr my nl pa pl pt ru sk ta te uk".split()
)
_WITHOUT_ABBREVIATIONS = "ja"  # its rules for Japanese are the general ones
_ORDINALS_HAVE_STOPS = frozenset("bs cs da de et eu fi fo hr hu is lb lv nb nn no pl sk sl sr tr".split())
_CONTEXT = 100  # the characters on each side of a stop that the rules look at

_MAY_HOLD_AN_END = re.compile(r"[.!?…;][^\w\s]*\s|[^\x00-\u036f\u0400-\u052f\u2000-\u20cf]")
_QUOTES = re.compile(r"""["“”„«»()'‘’‚](?<!\w['‘’‚](?=\w))""")  # not an apostrophe
# sentencex 1.0.32 takes any space there for one byte, and panics.
_WIDE_SPACE_AT_A_STOP = re.compile(r"[^\S\0-\x7f](?=\.)")
_CLOSERS = re.compile(r"""["“”«»'‘’)\]]*+(?:\s»)?(?=\s)|[”’»)]*+(?<=[።။។।॥؟])""")
# `re` takes milliseconds to compile a wide range of characters, and `regex` does not.
_MAY_BE_CJK = regex.compile("[\u2e80-\U0003ffff]")
_CJK_STOP = regex.compile(
    rf"""《[^《》]{{0,60}}》 | (?<=[{HAN}{KANA}])（[^（）]{{0,60}}） # a title or an aside holds no end
    | (?P<stop> (?: [。！？｡] | (?<=[{HAN}{KANA}]) (?: [!?．] | \.(?=[{HAN}{KANA}]) ) ) [。！？!?”’」』）】)]*+ )""",
    regex.VERBOSE,
)
_LAST_WORD = regex.compile(r"(?r)(?:\p{LC}\p{M}*|[\d.:,-]){0,200}$")
_LAST_CASELESS_WORD = regex.compile(r"(?r)[\p{Lo}\p{M}.]*$")
_NEXT_WORD = re.compile(r"""[\s"“„«‘'(\[¿¡—–-]*+(\w*)""")
_DOTTED = regex.compile(r"(?:\p{L}{1,3}\.-?){1,50}\p{L}{1,2}")  # as in z.B. and т.е.
_ORDINAL = re.compile(r"(?:\d{1,2}\.-?)?\d{1,3}|(?P<roman>(?=[IVX])X{0,3}(?:IX|IV|V?I{0,3}))")
_BEFORE_ORDINAL = re.compile(r"(?:^\W*|\b(?:az?|de[nt]|[vk]e?) )$", re.IGNORECASE)
# An engine sees a placeholder, such as X1, where the parser has hidden the zone.
_TIME_ZONE = re.compile(r"Eastern|Central|Mountain|Pacific|[A-Z]{1,3}T|UTC|MSK|X[0-9]+")
_SOUTHEAST_ASIAN_LETTER = re.compile(f"[{SOUTHEAST_ASIAN}]")

_ENGLISH_SPEECH = (
    "added|answered|asked|asks|begged|called|cried|demanded|exclaimed|gasped|inquired|insisted|joked|laughed|murmured"
    "|muttered|repeated|replied|replies|responded|said|says|screamed|shouted|shouts|sighed|snapped|thought|told"
    "|tweeted|wanted to know|whispered|wondered|wrote|yelled"
)
_KOREAN_SPEECH = "말했|말한|말합|물었|묻는|밝혔|덧붙였|전했|외쳤|소리쳤|설명했|답했|썼"
# What follows a quotation and belongs to its sentence: a particle, or the words that say who spoke.
_ATTRIBUTIONS = {
    "en": rf"\s(?:[A-Z][\w.'’-]*\s){{1,4}}(?:\w+\s){{0,2}}?(?:{_ENGLISH_SPEECH})\b(?![^.]*[:,]\s[\"“])",
    "ja": r"\s?(?:と(?!ころ|にかく|ても|うとう)|って|など|[をがのに]|は(?![いじや])|で(?!も|は))",
    "ko": rf"""\s?(?:이?라[고며는면]|하[고며는]\s|[고며]\s|[^.?!"“]{{0,60}}(?:{_KOREAN_SPEECH})\w*(?:\.|$))""",
    "zh": r"\s?(?:的|[^。！？“「：]{0,30}(?:[说說问問道答喊叫称稱]|表示|补充|補充)着?(?:[。，,.]|$))",
    "ar": r"\s(?:(?:كما |هكذا )?(?:قال|سأل|تساءل|صاح|أجاب)|حسبما|بحسب|على حد)",
}
_JAPANESE_QUOTING = re.compile(r"(?<=[！？!?])(?:と(?!ころ|にかく|ても|うとう)|って)")  # also without quotation marks


def sentence_ends(text: str, language: str) -> list[int]:
    """The offset just after each sentence but the last, closing quotes included.

    sentencex needs more than linear time, so give it some thousands of characters at most.
    """
    if not _MAY_HOLD_AN_END.search(text):
        return []
    text, language = encodable(text), primary_language(language)
    ends: list[int] = []
    last = len(text.rstrip())
    for stop, end in sorted([*_spaced_ends(text, language), *_unspaced_ends(text)]):
        start = ends[-1] if ends else 0
        if start < stop and end < last and not _runs_on(text, start, stop, end, language):
            ends.append(end)
    return ends


def _spaced_ends(text: str, language: str) -> Iterator[tuple[int, int]]:
    """The offsets after each stop that sentencex finds, and after its closing quotes."""
    rules = language if language in _KNOWN_TO_SENTENCEX else _WITHOUT_ABBREVIATIONS
    # It never splits inside quotation marks or brackets, so they are hidden from it.
    shown = _WIDE_SPACE_AT_A_STOP.sub(" ", _QUOTES.sub(" ", text))
    for found in sentencex.get_sentence_boundaries(rules, shown)[:-1]:
        sentence = found["text"].rstrip()
        stop = found["start_index"] + len(sentence)
        if sentence and sentence[-1] not in "。！？｡」』）》" and (closers := _CLOSERS.match(text, stop)):
            yield stop, closers.end()


def _unspaced_ends(text: str) -> Iterator[tuple[int, int]]:
    """The same for Chinese and Japanese, where no space follows a stop."""
    straight_quotes = counted = 0
    for match in _CJK_STOP.finditer(text) if _MAY_BE_CJK.search(text) else ():
        if match["stop"]:
            straight_quotes, counted = straight_quotes + text.count('"', counted, match.end()), match.end()
            closes_quote = text.startswith('"', match.end()) and (
                straight_quotes % 2 == 1 or not text[match.end() + 1 : match.end() + 2].strip()
            )
            yield match.start() + len(match[0].rstrip("”’」』）】)")), match.end() + closes_quote


def _runs_on(text: str, start: int, stop: int, end: int, language: str) -> bool:
    """Whether the sentence that began at `start` goes on after the stop before `stop`, and its quotes up to `end`."""
    before, mark, after = text[max(start, stop - _CONTEXT) : stop - 1], text[stop - 1], text[end : end + _CONTEXT]
    following, is_quoted = _next_word(after), end > stop
    if after.lstrip()[:1] in (*",;，、；。",) or _JAPANESE_QUOTING.match(text, end):
        return True
    if is_quoted and _is_attribution(after, mark, language):
        return True
    if mark not in ".!?…":
        return False
    if following.islower() and following[0].islower():
        # Only someone who writes without capitals starts a sentence with a small letter.
        opens_in_small_letters = _next_word(text[start : start + _CONTEXT])[:1].islower()
        if mark != "." or is_quoted or not opens_in_small_letters:
            return True
    if mark == "…" or before.endswith(".."):
        return not following[:1].isupper()
    if mark != "." or (is_quoted and text[stop] != ")") or following in sentence_openers(language):
        return False
    word = _last_word(before)
    return _is_abbreviation(word, before, following, language) or _is_ordinal(word, before, following, language)


def _next_word(text: str) -> str:
    return match[1] if (match := _NEXT_WORD.match(text)) else ""


def _last_word(text: str) -> str:
    if (word := text.rpartition(" ")[2]).isascii() and word.isalpha():
        return word
    matches = (pattern.search(text) for pattern in (_LAST_WORD, _LAST_CASELESS_WORD))
    return max((match[0] for match in matches if match), key=len).lstrip(".:,-")


def _is_attribution(after: str, mark: str, language: str) -> bool:
    if language == "en" and mark == ".":  # English would have put a comma
        return False
    if language in _ATTRIBUTIONS and re.match(_ATTRIBUTIONS[language], after):
        return True
    # Elsewhere a small letter shows it, which a script without case cannot.
    return mark in "!?؟" and language not in ("ja", "ko", "zh") and bool(regex.match(r"\s\p{Lo}", after))


def _is_abbreviation(word: str, before: str, following: str, language: str) -> bool:
    if word in abbreviations(language) or word.rpartition("-")[2] in abbreviations(language):
        return True
    if language == "en":  # sentencex knows which words open an English sentence
        return word.lower().endswith(("a.m", "p.m")) and bool(_TIME_ZONE.fullmatch(following))
    if _SOUTHEAST_ASIAN_LETTER.match(before[-1:]):  # Thai and its neighbours end no sentence with a full stop
        return True
    is_initial = len(word) == 1 and (word.isupper() or "\u0590" <= word <= "\u06ff") and before[-2:-1] != "°"
    return is_initial or bool(_DOTTED.fullmatch(word)) or (word.isalpha() and len(word) == 1 and following.isdigit())


def _is_ordinal(word: str, before: str, following: str, language: str) -> bool:
    if language == "ko":  # a sentence ends with its verb, and a date is written "2018. 9. 30."
        return word[-1:].isdigit()
    if following[:1].isdigit() and word.isdigit():  # a date, as in "30. 9. 2018"
        return language == "hu" or (language in _ORDINALS_HAVE_STOPS and len(word) < 3)
    ordinal = _ORDINAL.fullmatch(word)
    if not ordinal or language not in _ORDINALS_HAVE_STOPS:
        return False
    # German nouns have capitals, and a Turkish sentence ends with its verb. Elsewhere a capital opens a sentence.
    if language in ("de", "lb", "tr") or ordinal["roman"] or not following[:1].isupper():
        return True
    return bool(_BEFORE_ORDINAL.search(before.removesuffix(word)))
