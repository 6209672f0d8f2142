"""English shorthand that models misread, spelt out for them: to one, `Wed` is a verb and `file(s)` has an aside."""

import re

from jethro_parser.formats.catalogs.entries import Form
from jethro_parser.formats.catalogs.keyed.tree import Node

_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()
_MONTHS = "January February March April May June July August September October November December".split()
_CALENDAR = [{name[:3]: name for name in names} for names in (_DAYS, _MONTHS)]
_EITHER_NUMBER = re.compile(r"""(?<![^\s>("'“‘-])([A-Za-z][a-z]{2,30}+|ID|PDF|URL)\((?:ie|e)?s\)""")
_NO_NOUNS = frozenset(
    [
        *"delay duration interval latency time timeout".split(),  # in seconds
        *"amqp ftp http imap ldap mqtt rtmp rtsp smtp".split(),  # with or without TLS
        *"int len print str".split(),  # of a variable `s`
    ]
)
_CONSONANT_AND_Y = re.compile(r"[^aeiou]y\Z")


def full_names(parent: Node) -> dict[Node, Form]:
    """The name for each child that is a day or a month in three letters, if all the others are there too."""
    children = parent.children or []
    texts = {each.text for each in children}
    names = {short: full for each in _CALENDAR if texts.issuperset(each) for short, full in each.items()}
    return {each: Form(names[each.text]) for each in children if each.text in names}


def in_plural(form: Form) -> Form:
    """`file(s)` as `files`, unless the string quotes code."""
    if "s)" not in form.text or form.marks or "`" in form.text or "<code" in form.text:
        return form
    return Form(_EITHER_NUMBER.sub(_spell_plural, form.text))


def _spell_plural(found: re.Match[str]) -> str:
    word = found[1]
    if word.lower() in _NO_NOUNS:
        return found[0]
    return f"{word[:-1]}ies" if _CONSONANT_AND_Y.search(word) else found[0].replace("(", "").replace(")", "")
