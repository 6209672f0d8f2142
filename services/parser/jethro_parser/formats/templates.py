"""Template tags and front matter, which are dealt with before a page is parsed and so obey none of its syntax.

Readers are given a shadow of the source, of the same length, in which each tag is filler in braces.
"""

import re
from bisect import bisect

import regex

from jethro_parser.document.marks import BREAK, WORD
from jethro_parser.document.protected import outermost_icu_arguments
from jethro_parser.inline.codes import MERGE_CONDITION

FILLER = "\ufdd1"
HIDDEN = rf"\{{{FILLER}++\}}"

# Braces in a script or between two code spans are no tag, so a tag stops at whatever could end those.
_INSIDE = r"(?: [^{}`<\r\n] | <(?![/!]) | \r?\n(?![ \t>]*\r?\n|[ \t]*~~~) | \{(?![%\#])[^{}`<\r\n]{0,200}+\} ){1,1000}?"
TAGS = rf"""
    ^\{{%-?[ ]*(?P<block>highlight|comment)\b (?: (?!\{{%-?[ ]*(?P=block)|^```|^~~~). ){{1,20000}}?
    \{{%-?[ ]*end(?P=block)[ ]*-?%\}}
  | \{{\{{\{{ {_INSIDE} \}}\}}\}} | \{{\{{ (?: < {_INSIDE} | {_INSIDE} ) \}}\}}
  | \*\| [A-Z][^|*`\r\n]{{0,80}}+ \|\* | \[\*\] (?![(:])
  | \{{% {_INSIDE} %\}} | \{{\# {_INSIDE} \#\}} | <% (?: [^%<\n] | %(?!>) | <(?![%/]) ){{1,1000}} %>
"""
FLAGS = regex.VERBOSE | regex.MULTILINE | regex.DOTALL
_STATEMENT = re.compile(
    rf"\{{[%\#] | <%(?![=-]) | \{{\{{ \s* (?: [\#/^!<%] | else\b | end\b ) | {MERGE_CONDITION} | \[\*", re.VERBOSE
)
_FRONT_MATTER = regex.compile(
    r"""\ufeff? (?: --- [ \t]* \R (?= \s* (?: [\w"'][^\r\n:]{0,200}:\s | \# | --- ) ) .*? (?<=[\r\n]) (?:---|\.\.\.)
        | \+\+\+ [ \t]* \R .*? (?<=[\r\n]) \+\+\+ ) [ \t]* (?: \R | \Z )""",
    regex.VERBOSE | regex.DOTALL,
)


def filler(length: int) -> str:
    return "{" + FILLER * (length - 2) + "}"


def hide(source: str, tags: regex.Pattern[str]) -> str:
    """The shadow. Inside an ICU message, `{{` and `{#` open a branch and no tag."""
    messages = outermost_icu_arguments(source)

    def fill(tag: regex.Match[str]) -> str:
        before = bisect(messages, tag.span()) - 1
        if before >= 0 and tag.start() < messages[before][1] and tag[0].startswith(("{{", "{#")):
            return tag[0]
        return filler(len(tag[0]))

    return tags.sub(fill, source)


def atom_for(tag: str) -> str:
    """The character that stands for a template tag.

    A statement ends the sentence, since words must not move into or out of a loop or a condition.
    """
    return BREAK if _STATEMENT.match(tag) else WORD


def end_of_front_matter(source: str) -> int:
    """Where the page starts, after any byte-order mark and the settings that a site generator reads."""
    match = _FRONT_MATTER.match(source)
    return match.end() if match else int(source.startswith("\ufeff"))
