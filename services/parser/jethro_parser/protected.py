"""Protected spans: text that must come back unchanged, so that engines see a placeholder instead.

Every pattern is bounded or anchored at a token's start, which keeps matching linear.
"""

import re
from dataclasses import dataclass
from typing import NamedTuple

import regex

# Emoji with their modifiers, joiners and tags; and characters that XML cannot carry.
SYMBOLS = r"""(?:
    (?: [0-9\#*]\uFE0F?\u20E3 | [\p{Extended_Pictographic}\p{Regional_Indicator}\p{Emoji_Modifier}] )
    [\u200D\uFE0E\uFE0F\U000E0020-\U000E007F]*
  | [\x00-\x08\x0E-\x1F\x7F-\x9F\uFEFF\uFFFE\uFFFF]
)+"""

UNSPACED_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"

_W = rf"[^\W{UNSPACED_SCRIPTS}]"  # in those scripts an address touches the words around it
_URL_TAIL = rf"""(?:
    / [{UNSPACED_SCRIPTS}]+ | \( [^\s()]{{0,200}} \) | \[ [^\s\[\]]{{0,200}} \]
  | (?!\.\.\.\p{{L}}) [^\s<>"“”‘’«»()\[\]—…\u3000-\u303F\uFF00-\uFFEF{UNSPACED_SCRIPTS}]
)+ (?<![.,;:!?'*])"""
_HOST = rf"(?<!{_W}|[.-]) (?: (?:{_W}|-){{1,63}} \. ){{1,8}}"
_TAG = r"""</? [A-Za-z][\w:-]{0,40} (?: \s+ [\w:-]{1,40} = (?: "[^"<>]*" | '[^'<>]*' | [^\s<>]+ ) ){0,20} \s* /?>"""
_PRINTF = r"% [-+\#]? \d{0,3} (?:\.\d{1,3})? l{0,2} [sdifuxXgcpqv@] (?![A-Za-z])"
_TERMINAL_CODE = r"\x1B \[ [\d;]{0,40} [A-Za-z]"

_FOR_EVERY_ENGINE = (
    # Addresses: URLs, mail, hosts, handles and paths.
    rf"(?<!{_W}) (?i: [a-z][a-z0-9+]{{1,15}}:// | www\. | mailto: ) {_URL_TAIL}",
    rf"(?<!{_W}|[.+%-]) {_W} (?:{_W}|[.+%'-]){{0,63}} @ (?:{_W}|-)+ (?: \. (?:{_W}|-)+ )+",
    rf"{_HOST} [a-z]{{2,12}} /{_URL_TAIL}",
    rf"{_HOST} (?:com|org|net|edu|gov|info|io|dev|eu|uk|de|fr|es) (?:\.[a-z]{{2}})? (?!{_W})",
    r"(?<![\w.]) \d{1,3} (?:\.\d{1,3}){3} (?::\d{1,5})? \b",
    r"(?<!\w) @ [A-Za-z_][A-Za-z0-9_]{1,40}",
    r"(?<![\w/.]) (?: (?:~|\.{1,2})? (?:/[\w.-]+){2,} | [A-Za-z]: (?:\\[\w.$-]+)+ ) (?<!\.)",
    # A subtitle's timing line, and a time.
    r"(?<![\d:]) [\d:]{5,9} [.,]\d{3} [ ]-->[ ] .* | (?<![\d:]) \d{1,2} (?::\d\d){1,2} (?!\d)",
    # Variables.
    r"\{\{ [^{}]{0,200} \}\} | \{% [^{}]{0,200} %\} | [$%\#]? \{ [^\s{}]{0,80} \} | \[\[ [\w.]{1,80} \]\]",
    r"\$ [A-Za-z_][A-Za-z0-9_]+ | %[A-Z_]{2,40}% | % (?: \d+\$ | \(\w+\) ) [-+\#]? \d{0,3} (?:\.\d{1,3})? [a-z@]",
    rf"(?<!\d) {_PRINTF}",
    # Markup.
    rf"{_TAG} | {_TERMINAL_CODE} | & (?: [A-Za-z]{{2,30}} | \#\d{{1,7}} | \#[xX][0-9A-Fa-f]{{1,6}} ) ;",
    r"[-=*_~.]{8,} | (?<![A-Za-z0-9+/=_]) [A-Za-z0-9+/=_]{64,}",  # a rule, a hash or encoded data
    SYMBOLS,
)
# These mean something else in another order.
_ORDERED = regex.compile(f"{_TAG} | {_PRINTF} | {_TERMINAL_CODE} | " + r"\{\}", regex.VERBOSE)
# Every span has one of these. Plain prose has none, and this is twenty times faster to look for.
_HINT = re.compile(
    r"""[^\w ,;:!?¿¡'"“”‘’«»()—–.-] | [\d_\u2100-\u214F\U00010000-\U0010FFFF]"""
    r"| [.:][^ ] | -[-.] | \b\w{64} | MULTI",
    re.VERBOSE,
)
BLANKED = re.compile("\0+")


class Span(NamedTuple):
    text: str
    # Spaces were put around the placeholder to make it a word of its own, and are taken out again.
    padded_before: bool
    padded_after: bool


@dataclass(frozen=True, slots=True)
class Masked:
    text: str
    spans: list[Span]


class Protector:
    """Masks spans as `stem` and a number. `extra` patterns cover what one kind of engine cannot take."""

    def __init__(self, stem: str, extra: tuple[str, ...] = ()) -> None:
        self._stem = stem
        placeholder = rf"(?<![\p{{L}}\p{{N}}]) (?i:{stem}) (\d+)"
        self._placeholder = regex.compile(rf"([ ]?) {placeholder} ([ ]?)", regex.VERBOSE)
        # Text that looks like a placeholder is protected too, so that it is never mistaken for one.
        self._pattern = regex.compile(" | ".join((*_FOR_EVERY_ENGINE, *extra, rf"{placeholder}\w*")), regex.VERBOSE)

    def has_word(self, text: str) -> bool:
        """Whether there is anything to translate."""
        return any(map(str.isalpha, self.blank(text)))

    def blank(self, text: str) -> str:
        """The text, with zeros in place of the characters of its spans."""
        return self._pattern.sub(lambda span: "\0" * len(span[0]), text) if _HINT.search(text) else text

    def find(self, text: str) -> list[tuple[int, int]]:
        """Where the spans are. Those that touch are one."""
        return [span.span() for span in BLANKED.finditer(self.blank(text))]

    def mask(self, text: str) -> Masked:
        masked, spans, position = "", [], 0
        for start, end in self.find(text):
            masked += text[position:start]
            position = end
            span = Span(text[start:end], masked[-1:].isalnum(), text[end : end + 1].isalnum())
            spans.append(span)
            masked += f"{' ' * span.padded_before}{self._stem}{len(spans)}{' ' * span.padded_after}"
        return Masked(masked + text[position:], spans)

    def unmask(self, masked: Masked, translation: str) -> str | None:
        """Put the spans back, or return None unless each placeholder came back once, in an order that it may have."""
        if not masked.spans:
            return translation
        spans = {str(number): span for number, span in enumerate(masked.spans, 1)}
        order = [match[2] for match in self._placeholder.finditer(translation)]
        has_moved = order != list(spans)
        if has_moved:
            ordered = [number for number, span in spans.items() if _ORDERED.search(span.text)]
            if sorted(order) != sorted(spans) or [number for number in order if number in ordered] != ordered:
                return None

        def restore(match: regex.Match[str]) -> str:
            span = spans[match[2]]
            before = "" if span.padded_before and not has_moved else match[1]
            return before + span.text + ("" if span.padded_after and not has_moved else match[3])

        return self._placeholder.sub(restore, translation)
