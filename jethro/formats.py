"""The document formats that Jethro reads, and those that it knows and refuses.

Each that it reads has a value of the proto's `Format`, and a reader of the same name in the parser.
"""

from pathlib import PurePath
from typing import NamedTuple

from jethro.v1 import parser_pb2

ZIP_SIGNATURE = b"PK\x03\x04"
OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"  # of Office's old formats, and of any Office file with a password


class Format(NamedTuple):
    name: str  # as `--format` takes it
    title: str  # as messages write it
    endings: tuple[str, ...]
    is_binary: bool = False
    family: str = ""  # the folder that its reader shares with others

    @property
    def is_catalog(self) -> bool:
        """Whether it is a message catalogue: a program's strings, each with a key."""
        return self.family == "catalogs"

    @property
    def number(self) -> parser_pb2.Format.ValueType:
        return parser_pb2.Format.Value(f"FORMAT_{self.name.upper()}")


# A document whose format is not named goes to the first reader that recognises it.
FORMATS = (
    Format("docx", "DOCX", (".docx",), is_binary=True, family="office"),
    Format("pptx", "PPTX", (".potx", ".ppsx", ".pptm", ".pptx"), is_binary=True, family="office"),
    Format("xlsx", "XLSX", (".xlsm", ".xltx", ".xlsx"), is_binary=True, family="office"),
    Format("odt", "ODT", (".odt", ".ott"), is_binary=True, family="office"),
    Format("epub", "EPUB", (".epub",), is_binary=True),
    Format("srt", "SRT", (".srt",), family="subtitles"),
    Format("vtt", "WebVTT", (".vtt",), family="subtitles"),
    Format("po", "PO", (".po", ".pot"), family="catalogs"),
    Format("xliff", "XLIFF", (".mqxliff", ".sdlxliff", ".xlf", ".xliff"), family="catalogs"),
    Format("json", "JSON", (".arb", ".json", ".jsonc"), family="catalogs"),
    Format("yaml", "YAML", (".yaml", ".yml"), family="catalogs"),
    Format("properties", "Java properties", (".properties",), family="catalogs"),
    Format("android", "Android strings", (), family="catalogs"),
    Format("xml", "XML", ()),  # many formats end in .xml, so the content decides
    Format("markdown", "Markdown", (".markdown", ".md")),
    Format("mdx", "MDX", (".mdx",)),
    Format("html", "HTML", (".htm", ".html", ".xhtml")),
    Format("text", "text", (".txt",)),
)


class RefusedFormat(NamedTuple):
    """A format with no reader. Read as plain text, a file would have its keys, code or markup translated."""

    name: str  # the parser's `structured.py` has the signs of its content under this name, if it has any
    title: str
    endings: str
    remedy: str = ""  # what would work, if it is binary and so cannot be forced

    @property
    def refusal(self) -> str:
        remedy = self.remedy or "`--format text` forces it to be read as plain text, which may break it"
        return f"this is {self.title}, which Jethro cannot translate; {remedy}"


_SAVE_AS_DOCX = "save it as DOCX, and translate that"
_SAVE_AS_PPTX = "save it as PPTX, and translate that"
_SAVE_AS_XLSX = "save it as XLSX, and translate that"
REFUSED_FORMATS = (
    RefusedFormat(
        "special xml",
        "a kind of XML with rules of its own",
        ".dita .plist .resw .resx .rss .stringsdict .svg .tmx .ttml .xaml .xsl",
        "`--format xml` translates the text of every element, and `--ignore-tags` names those that hold no prose",
    ),
    RefusedFormat("special json", "a kind of JSON with rules of its own", ".ipynb .json5 .jsonl .ndjson .xcstrings"),
    RefusedFormat("subtitles", "a subtitle file", ".ass .sbv .ssa .sub"),
    RefusedFormat("latex", "a LaTeX file", ".bib .cls .latex .sty .tex"),
    RefusedFormat("rtf", "an RTF file", ".rtf", f"{_SAVE_AS_DOCX}; `--format text` forces it, which may break it"),
    RefusedFormat("strings", "an Apple strings file", ".strings"),
    RefusedFormat(
        "code",
        "source code",
        ".astro .bash .bat .c .cc .cjs .cpp .cs .css .cxx .dart .ex .exs .go .gradle .h .hpp .hs .java .jl .js .jsx .kt"
        " .less .lua .m .mjs .php .pl .proto .ps1 .py .r .rb .rs .scala .scss .sh .sql .svelte .swift .tf .ts .tsx .vue"
        " .zsh",
    ),
    RefusedFormat("ini", "a TOML or INI file", ".cfg .conf .desktop .env .ini .toml"),
    RefusedFormat("fluent", "a Fluent or FreeMarker file", ".ftl"),
    RefusedFormat("csv", "a CSV or TSV file", ".csv .tsv"),
    RefusedFormat("rst", "a reStructuredText file", ".rst"),
    RefusedFormat("asciidoc", "an AsciiDoc file", ".adoc .asciidoc"),
    RefusedFormat("mail", "a MIME mail file", ".eml .mbox .mht .mhtml"),
    RefusedFormat("calendar", "an iCalendar or vCard file", ".ics .vcf"),
    RefusedFormat("patch", "a patch", ".diff .patch"),
    RefusedFormat("pdf", "a PDF file", ".pdf", "translate the document that it was made from, or export it as DOCX"),
    RefusedFormat("doc", "an old Word document", ".doc .dot", _SAVE_AS_DOCX),
    RefusedFormat("ppt", "an old PowerPoint presentation", ".pps .ppt", _SAVE_AS_PPTX),
    RefusedFormat("odp", "an OpenDocument presentation", ".odp .otp", _SAVE_AS_PPTX),
    RefusedFormat("xls", "an old or binary Excel workbook", ".xls .xlsb .xlt", _SAVE_AS_XLSX),
    RefusedFormat("ods", "an OpenDocument spreadsheet", ".ods .ots", _SAVE_AS_XLSX),
    RefusedFormat("image", "an image", ".gif .jpeg .jpg .png .tif .tiff .webp", "get its text with an OCR program"),
)


def update_refusal(chosen: Format) -> str:
    titles = ", ".join(each.title for each in FORMATS if each.is_catalog)
    return f"{chosen.title} has no keys by which to update a translation; only these formats can be updated: {titles}"


def format_of(path: PurePath) -> Format | None:
    """The format that a file's ending names."""
    return next((each for each in FORMATS if path.suffix.lower() in each.endings), None)


def refused_format_of(path: PurePath) -> RefusedFormat | None:
    """The format with no reader that a file's ending names."""
    return next((each for each in REFUSED_FORMATS if path.suffix.lower() in each.endings.split()), None)
