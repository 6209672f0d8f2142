"""How each language marks a quotation. The facts are CLDR's, but Babel leaves them out."""

from jethro.languages.tags import subtags

_LANGUAGES = {
    ("„", "“"): "bg cs de et hr is ka lt mk sk sl",
    ("„", "”"): "bs hu pl ro sr",
    ("«", "»"): "be ca el eu fa hy it kk nb nn no ru sq uk",
    ("«\xa0", "\xa0»"): "fr",
    ("”", "”"): "fi he sv",
    ("「", "」"): "ja",
}
_MARKS = {language: marks for marks, languages in _LANGUAGES.items() for language in languages.split()}


def quotation_marks(language: str) -> tuple[str, str]:
    """The opening and the closing mark, with any space that goes inside them."""
    primary, script, _ = subtags(language)
    return _MARKS["ja"] if script == "Hant" else _MARKS.get(primary, ("“", "”"))
