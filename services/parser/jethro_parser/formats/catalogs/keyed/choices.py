"""The choices of Java's MessageFormat, such as `There {0,choice,0#are no files|1#is a file|1<are {0} files}.`

Each branch is translated as a whole message, so the choice moves out to the message's edges. Its limits stay, since a
choice has no way to name a language's plural forms.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from jethro_parser.formats.catalogs.entries import Count, Form

_TEXT = r"(?: [^{}|\#<≤] | \{ \d++ (?: ,[^{}|\#<≤]*+ )? \} )*+"  # with none of the signs that end a branch
_BRANCH = re.compile(
    rf"(?P<limit> (?<![ ]) [ ]*+ (?P<number>\d{{1,9}}+) [ ]*+ (?P<sign>[\#<]) ) (?P<text>{_TEXT})", re.VERBOSE
)
_MESSAGE = re.compile(
    rf"""(?P<before>{_TEXT}) (?P<head> \{{ (?P<name>\d++) ,[ ]?choice[ ]?, )
         (?P<branches> (?: [ ]*+ \d{{1,9}}+ [ ]*+ [\#<] {_TEXT} \|? ){{1,8}}+ ) \}} (?P<after>{_TEXT})""",
    re.VERBOSE,
)
_QUOTED_ARGUMENT = re.compile(r"'(\{[^{}]{1,80}+\})'")
_SIGNS = str.maketrans({"'": "’", "|": "¦", "#": "＃", "<": "＜", "≤": "≦"})
_USUAL_COUNT = 15


class Choice(NamedTuple):
    head: str
    limits: Sequence[str]
    forms: Sequence[Form]

    def join(self, branches: Sequence[str]) -> str:
        return self.head + "|".join(map(str.__add__, self.limits, branches)) + "}"


def read_choice(text: str) -> Choice | None:
    """None unless it is a message with one choice, which can be moved to its edges."""
    message = _MESSAGE.fullmatch(text) if "choice" in text else None
    if not message or "'" in text.replace("''", ""):
        return None
    branches = list(_BRANCH.finditer(message["branches"]))
    counter, forms = re.compile(rf"\{{{message['name']}(?:,[^{{}}]*+)?\}}"), []
    for branch in branches:
        whole = re.sub("'+", "'", message["before"] + branch["text"] + message["after"])
        number = int(branch["number"]) + (branch["sign"] == "<")
        sample = str(max(number, _USUAL_COUNT) if branch is branches[-1] else number)
        count = counter.search(whole)
        forms.append(Form(whole, count=count and Count(*count.span(), sample)))
    return Choice(message["head"], [each["limit"] for each in branches], forms)


def write_branch(text: str) -> str:
    """The text without what Java would read as syntax. It reads a branch once or twice, so no quoting is safe."""
    return _QUOTED_ARGUMENT.sub(r"‘\1’", text).translate(_SIGNS)
