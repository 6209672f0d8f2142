"""Protected spans: text that must come back unchanged, so that engines see a placeholder instead.

Every pattern is bounded or anchored at a token's start, which keeps matching linear.
"""

from dataclasses import dataclass
from typing import NamedTuple

import regex

# Emoji with their modifiers, joiners and tags; and characters that XML cannot carry.
SYMBOLS = r"""(?:
    (?: [0-9\#*]\uFE0F?\u20E3 | [\p{Extended_Pictographic}\p{Regional_Indicator}\p{Emoji_Modifier}] )
    [\u200D\uFE0E\uFE0F\U000E0020-\U000E007F]*
  | [\x00-\x08\x0E-\x1F\x7F-\x9F\uFEFF\uFFFE\uFFFF]
)+"""

_URL_TAIL = r"""(?: [^\s<>"“”‘’«»()\[\]] | \([^\s()]{0,200}\) | \[[^\s\[\]]{0,200}\] )+ (?<![.,;:!?'*…])"""

_FOR_EVERY_ENGINE = (
    rf"\b (?i: [a-z][a-z0-9+]{{1,15}}:// | www\. | mailto: ) {_URL_TAIL}",
    r"(?<![\w.+%-]) [\w.+%'-]{1,64} @ [\w-]+ (?:\.[\w-]+)+",
    rf"(?<![\w.-]) (?:[\w-]{{1,63}}\.){{1,8}} (?:com|org|net|edu|gov|info|io|dev|eu|uk|de|fr|es) \b (?:/{_URL_TAIL})?",
    r"(?<![\w.]) \d{1,3} (?:\.\d{1,3}){3} (?::\d{1,5})? \b",
    r"(?<![\w/.]) (?: (?:~|\.{1,2})? (?:/[\w.-]+){2,} | [A-Za-z]: (?:\\[\w.$-]+)+ ) (?<!\.)",
    r"\{\{ [^{}]{0,200} \}\} | \{% [^{}]{0,200} %\} | [$%\#]? \{ [^\s{}]{0,80} \} | \$[A-Z_][A-Z0-9_]+\b",
    r"%[A-Z_]{2,40}% | (?<!\d) % (?:\d+\$|\(\w+\))? [-+\#]? \d{0,3} (?:\.\d{1,3})? l{0,2} [sdifuxXgcpqv@] (?!\p{L})",
    r"</? [A-Za-z][^<>]{0,200} > | & (?:[A-Za-z]{2,30}|\#\d{1,7}|\#[xX][0-9A-Fa-f]{1,6}) ;",
    r"(?<![A-Za-z0-9+/=_]) [A-Za-z0-9+/=_]{64,}",  # a hash or encoded data
    SYMBOLS,
)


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
        self.pattern = regex.compile(" | ".join((*_FOR_EVERY_ENGINE, *extra, rf"{placeholder}\w*")), regex.VERBOSE)

    def has_word(self, text: str) -> bool:
        """Whether there is anything to translate."""
        return any(map(str.isalpha, self.pattern.sub("", text)))

    def find(self, text: str) -> list[tuple[int, int]]:
        """Where the spans are. Those that touch are one."""
        spans: list[tuple[int, int]] = []
        for match in self.pattern.finditer(text):
            touches = spans and spans[-1][1] == match.start()
            spans.append((spans.pop()[0] if touches else match.start(), match.end()))
        return spans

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
        """Put the spans back, or return None unless each placeholder came back exactly once."""
        if not masked.spans:
            return translation
        spans = {str(number): span for number, span in enumerate(masked.spans, 1)}
        if sorted(match[2] for match in self._placeholder.finditer(translation)) != sorted(spans):
            return None

        def restore(match: regex.Match[str]) -> str:
            span = spans[match[2]]
            return ("" if span.padded_before else match[1]) + span.text + ("" if span.padded_after else match[3])

        return self._placeholder.sub(restore, translation)
