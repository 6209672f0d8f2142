"""Hugo's shortcodes, and which of them hold code."""

import re

SHORTCODE = r"""\{\{ [<%] \s{0,20}+ (?P<slash>/(?!\*))?+ [ ]?+ (?P<shortcode>[\w./-]{1,100}+) (?=[\s>%])
    (?: "(?:[^"\\\n]|\\.){0,1000}+" | `[^`]{0,1000}+` | [^"`{}\n>%]{1,200}+ | [>%](?!\})
      | \n(?![ \t]*+\r?\n) ){0,100}+ [>%] \}\}"""
_CODE_NAME = re.compile(
    r"""(?:.*[/_-])? (?: highlight | hl | code(?:-?(?:block|toggle|sample))? | mermaid | katex | math | latex
        | plantuml | graphviz | goat | e?charts? | qr | kbd | terminal | console | shell | bash | command
        | sql | python | yaml | json | toml | xml | css | js | javascript | diff )""",
    re.VERBOSE | re.IGNORECASE,
)
_LANGUAGE = re.compile(r"""\s(?:code)?lang(?:uage)?=["']?+(?:go|js|py|rb|sh|ts|[\w+#]{3}|\w\b)""")  # not "fr"
_MARKDOWN = re.compile(r"```|~~~|\{\{[<%]")
_CODE_LINE = re.compile(
    r"""(?: [{(\[] | [})\]] ; | ^\s*+[})\]],? | \w\(.{0,200}\) ) \s*+$ | --> | ->>
      | \w[ ]?:?=[ ]?["'\w\[{]\S{0,200}+\s*+$
      | ^\s*+ (?: \$[ ] | \\[a-z] | "[^"]*+": | [a-z][\w.-]*+: (?:[ ]\S++)? \s*+$
                | (?:def|for|if|class)[ ].*:\s*+$ )""",
    re.VERBOSE,
)
SAMPLE_LENGTH = 1000


def holds_code(name: str, opening: str, sample: str) -> bool:
    """Whether a shortcode's body, which starts with `sample`, is code.

    Only its template knows for sure, so this goes by its name, a `lang` parameter, or else the look of most lines.
    """
    if _CODE_NAME.fullmatch(name):
        return True
    if opening.startswith("{{%") or _MARKDOWN.search(sample):
        return False
    if _LANGUAGE.search(opening) and "text=true" not in opening:
        return True
    lines = [line[:200] for line in sample.split("\n") if line.strip()]
    return 2 * sum(bool(_CODE_LINE.search(line)) for line in lines) >= len(lines) > 0
