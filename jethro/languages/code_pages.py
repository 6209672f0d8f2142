"""The encodings in which each language was written before Unicode.

On a short text a detector confuses code pages (niño becomes nińo), so it is given only the language's own.
"""

from jethro.languages.tags import primary_language

WESTERN = ("cp1252",)

_LANGUAGES = {
    WESTERN: "af ca da de en es eu fi fr ga gl id is it ms nb nl nn no pt sv sw",
    ("cp1250", "iso8859-2"): "bs cs hr hu pl ro sk sl sq",
    ("cp1251", "koi8-r"): "be bg mk ru uk",
    ("cp1253",): "el",
    ("cp1254",): "tr",
    ("cp1255",): "he",
    ("cp1256",): "ar fa",
    ("cp1257",): "et lt lv",
    ("cp932", "euc-jp"): "ja",
    ("cp949",): "ko",
    ("gb18030", "big5"): "zh",
}


def code_pages_of(language: str) -> tuple[str, ...] | None:
    """None for a language that is not listed, which may then be in any."""
    return next((pages for pages, listed in _LANGUAGES.items() if primary_language(language) in listed.split()), None)
