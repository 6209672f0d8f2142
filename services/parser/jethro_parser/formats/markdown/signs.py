"""The signs by which Markdown is recognised, at the start of a document."""

import re
from itertools import islice

_BLOCK = re.compile(
    r"""
    ^[ ]{0,3} (?: ``` | ~~~[\w+-]*\r?$ )                          # a fence
  | ^ \[ [^\[\]\n]{1,100} \]: [ ]+ \S*[/.]\S+ \r?$                # a link's definition
  | ^ \|? [ ]?:?-{3,}+:?[ ]? \| [ :|-]* \r?$                      # the rule under a table's head
  | ^ (?: ::: | !!![ ] ) [a-z]++ (?: \r?$ | \[ | [ ]["A-Z] )         # an admonition
  | ^ \{\{ [<%] [ ]? [\w-]++ [ >%] | ^ <(?:Tabs|Steps)\b          # a shortcode, or a common component
  | ^ import [ ] [^\n]{1,200} [ ]from[ ] ['"] [^\s'"]++ ['"] ;? \r?$
    """,
    re.VERBOSE | re.MULTILINE,
)
_SPAN = re.compile(
    r"""
    \[ [^\[\]\n]{1,300} \] \( [^\s()]{1,500} (?: \) | [ ]" )      # a link
  | (?<![\w*]) \*\* \w [^*\n]{0,200} (?<!\s) \*\* (?![\w*])       # strong emphasis
  | (?<!\S) ` [^\s`'] [^`'\n]{0,100} ` (?!\w)                     # code
    """,
    re.VERBOSE,
)
_HEADING = re.compile(r"^\#{1,6} \S.*\r?\n\r?\n", re.MULTILINE)


def has_heading(head: str) -> bool:
    return bool(_HEADING.search(head))


def has_markdown_syntax(head: str) -> bool:
    """Whether it looks like Markdown. One block is enough, but a text of several lines needs two spans.

    People write a `word` or a **word** in plain text too, whose lines and indents Markdown would misread.
    """
    signs = len(list(islice(_SPAN.finditer(head), 2))) + has_heading(head)
    return bool(_BLOCK.search(head)) or signs > ("\n" in head.strip())
