"""English shorthand that models misread, spelt out for them: to one, `Wed` is a verb and `file(s)` has an aside."""

import re

from jethro_parser.formats.catalogs.entries import Form
from jethro_parser.formats.catalogs.keyed.tree import Node

_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()
_MONTHS = "January February March April May June July August September October November December".split()
_CALENDAR = [{name[:3]: name for name in names} for names in (_DAYS, _MONTHS)]
_EITHER_NUMBER = re.compile(r"(?<=[^\Waeiou])(y)\((?:ie)?s\)|(?<=[A-Za-z]{2})\((e?s)\)")
_UNITS = re.compile(r"(?i)\b(?:delay|duration|interval|time|timeout)\(s\)")  # in seconds


def full_names(parent: Node) -> dict[Node, Form]:
    """The name for each child that is a day or a month in three letters, if all the others are there too."""
    children = parent.children or []
    texts = {each.text for each in children}
    names = {short: full for each in _CALENDAR if texts.issuperset(each) for short, full in each.items()}
    return {each: Form(names[each.text]) for each in children if each.text in names}


def in_plural(form: Form) -> Form:
    """`file(s)` as `files`."""
    if "s)" not in form.text or form.marks or _UNITS.search(form.text):
        return form
    return Form(_EITHER_NUMBER.sub(lambda found: "ies" if found[1] else found[2], form.text))
