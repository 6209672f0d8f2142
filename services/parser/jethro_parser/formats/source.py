"""What a format's reader is given: a document as it came, and what its caller said about it."""

from typing import NamedTuple

from msgspec import Struct

from jethro.caching import cached_property
from jethro.errors import invalid
from jethro.formats import ZIP_SIGNATURE
from jethro.languages.code_pages import code_pages_of
from jethro.settings.parser import Limits
from jethro.text import UNICODE_ENCODINGS, WIDE_ENCODINGS, codec_named, decode, detect_encoding
from jethro_parser.formats.archive import Archive
from jethro_parser.formats.structured import text_format
from jethro_parser.formats.templates import end_of_front_matter

_HEAD_LENGTH = 1 << 14


class Decoded(NamedTuple):
    text: str  # a byte-order mark stays in it, as U+FEFF
    encoding: str
    is_guessed: bool = False

    @property
    def output_encoding(self) -> str:
        """The encoding to write. A legacy one may lack the target language's letters, so UTF-8 replaces it."""
        return self.encoding if self.encoding in WIDE_ENCODINGS else "utf-8"

    @property
    def warning(self) -> str:
        message = f"not UTF-8, so read as {self.encoding} and written as UTF-8; name the encoding if that is wrong"
        return message if self.is_guessed else ""


class SiteOptions(NamedTuple):
    """What a caller says about the site that a Markdown page belongs to."""

    front_matter_keys: frozenset[str] = frozenset()
    keep_anchors: frozenset[str] = frozenset()
    anchor_style: str = ""  # "html" or "attribute"; empty to tell from the page


class TagOptions(NamedTuple):
    """What a caller says about the elements of XML, by their names."""

    ignored: frozenset[str] = frozenset()  # HTML takes these too
    splitting: frozenset[str] = frozenset()
    non_splitting: frozenset[str] = frozenset()
    outline_detection: bool = True


class Source(Struct, frozen=True, dict=True):
    """A document's content, with its named encoding and line breaks.

    Several readers may look at it before one recognises it, so what is costly to find out is kept.
    """

    content: str | bytes
    limits: Limits
    encoding: str = ""  # as the caller named it
    line_breaks: str = ""  # "keep" or "reflow"; empty to tell from the text
    language: str = ""  # it narrows the guess of an encoding
    site: SiteOptions = SiteOptions()
    target: str = ""  # as the caller asked for it, which may be narrower than the language that is served
    existing: "Source | None" = None  # the translation to update. Its content is empty if there is none yet
    omit_fuzzy: bool = False
    tags: TagOptions = TagOptions()

    @cached_property
    def likely_encoding(self) -> str:
        """The named encoding, or else the detected one."""
        if isinstance(self.content, str):
            return "utf-8"
        if not self.encoding:
            return detect_encoding(self.content, code_pages_of(self.language))
        try:
            return codec_named(self.encoding, self.content)
        except ValueError as error:
            raise invalid(str(error)) from None

    @cached_property
    def head(self) -> str:
        """The start of the text, read well enough to recognise its markup."""
        return self.peek(_HEAD_LENGTH)

    @cached_property
    def body_start(self) -> int:
        """Where the page starts in the head, after any byte-order mark and front matter."""
        return end_of_front_matter(self.head)

    @cached_property
    def shape(self) -> str:
        """The name of the structured format that its text looks like, such as `yaml` or `ini`, if any."""
        return "" if self.archive else text_format(self.head, has_front_matter=self.body_start > 1)

    @cached_property
    def archive(self) -> Archive | None:
        """Its parts, if it is a ZIP archive."""
        if isinstance(self.content, bytes) and self.content.startswith(ZIP_SIGNATURE):
            return Archive(self.content, self.limits.max_unpacked_size)
        return None

    def peek(self, length: int | None = None) -> str:
        """The text or its start, with any bad byte replaced."""
        start = self.content[:length]
        return start if isinstance(start, str) else start.decode(self.likely_encoding, "replace")

    def decode(self, declared: str = "") -> Decoded:
        """The whole text. `declared` is the encoding that the document itself names, if that is to be believed."""
        encoding = declared or self.likely_encoding
        try:
            text = self.content if isinstance(self.content, str) else decode(self.content, encoding)
        except ValueError as error:
            raise invalid(f"the document is {error}; repair it, or name its real encoding") from None
        return Decoded(text, encoding, not (declared or self.encoding or encoding in UNICODE_ENCODINGS))
