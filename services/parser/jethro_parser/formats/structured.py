"""Recognises structured text, such as YAML or source code, by its content.

A sign must be one that prose does not show: a fixed opening, or a shape that nearly every line has. Only the head of a
document is looked at, so the work is bounded.
"""

import csv
import re
from collections import Counter
from collections.abc import Callable
from functools import partial

_XML_PROLOG = r"(?: \s | <\?[^>]*+> | <!--(?>.*?-->) | <!DOCTYPE\s(?!(?i:html))[^>\[]*+(?:\[(?>.*?\]\s*+>)|>) )*+"
_SPECIAL_ROOTS = "TS | configuration | martif | plist | project | rss | tbx | tmx | urlset | xsl:\\w++ | xsd?:schema"
_SPECIAL_NAMESPACES = r"/2005/Atom | /ns/ttml | /winfx/2006/xaml | /apk/res/android | /developer/msbuild"
_ANDROID_ELEMENTS = r"""!-- | /resources | eat-comment | skip\b | (?: (?:string-|integer-)?array | attr | bool | color
                        | dimen | declare-styleable | drawable | integer | item | plurals | string | style )
                        \s [^<>]*? name="""
_C_COMMENTS = r"(?: \s | //[^\n]*+ | /\*(?>.*?\*/) )*+"
_TIME = r"\d{1,2}:\d\d:\d\d[,.]\d{1,3}"
_OPENINGS = {
    "android": rf"""{_XML_PROLOG} (?: <resources(?:\s[^>]*+)?> (?: \s | <!--(?>.*?-->) )*+ <(?:{_ANDROID_ELEMENTS})
                 | <string[ ]name= .*? </string> \s*+ < )""",
    "special xml": rf"""{_XML_PROLOG} (?: <(?:{_SPECIAL_ROOTS}) [\s>] | <root[\s>] .*? <(?:resheader|xsd:schema)\s
                     | <[\w:.-]++ \s [^<>]*? (?:{_SPECIAL_NAMESPACES}) )
                     | (?= \s*+ <[?!] ) {_XML_PROLOG} <svg\s | \s*+ <svg\s [^<>]*? xmlns .* </svg> \s*+ \Z""",
    "subtitles": rf"\s*+ (?: \[Script[ ]Info\]\n | {_TIME},{_TIME}\n | \{{\d++\}}\{{\d++\}} [^\n]*+ \n \{{\d )",
    "latex": r"""(?: \s | %[^\n]*+ )*+ (?: \\ (?: documentclass | usepackage | begin | chapter | (?:sub)*section )
                 \*? (?:\[[^\]]*+\])? \{ [^\n]*+ (?<=[}\]]) [ ]*+\n \s*+ \S
               | @(?i:article|book|inproceedings|misc)\{ )""",
    "rtf": r"\{\\rtf\d",
    "strings": rf'(?: {_C_COMMENTS} "(?:[^"\\]|\\.)*+" \s*+=\s*+ "(?:[^"\\]|\\.)*+" ; ) (?: {_C_COMMENTS} (?:"|\Z) )',
    "code": r"\#![ ]?/(?:usr|bin)/ | <\?php\s (?!.*\?>)",
    "mail": r"""(?: [\w-]++:[^\n]*+\n (?:[ \t][^\n]*+\n)*+ )*?
                (?i: Content-Type:[ ]multipart/ | Content-Transfer-Encoding:[ ](?:base64|quoted-printable) )""",
    "calendar": r"BEGIN:V(?:CALENDAR|CARD)\n",
    "patch": r"diff[ ]--git[ ]a/ | ---[ ][^\n]++\n \+\+\+[ ][^\n]++\n @@[ ]",
    "pdf": r"%PDF-\d",
}
_JSON = r"""(?= \s*+ [\[{] .*? " \s*+ [:,] ) (?: [\s\[\]{}:,] | "(?:[^"\\\n]|\\.?)*+(?:"|\Z)
            | -?\d[\d.eE+-]*+ | true | false | null | //[^\n]*+ | /\*(?>.*?\*/) | (?:[a-z]{1,4}|-)\Z )++ \Z"""
_KEY = r"""(?: [a-z_][\w.-]*+ | "[^"\n]*+" | '[^'\n]*+' )"""
_YAML_LINE = rf"[ ]*+ (?: (?:-[ ]++)?+ (?: {_KEY} | (?<=[ ]) [\w<][\w<./-]*+ ) : (?:[ ]|$) | (?<=[ ])-[ ] | ---$ )"
_YAML_NESTING = rf"""(?m) ^([ ]*+) (?: {_KEY} : [ ]*+\n \1[ ]++ (?:-[ ])?+ | -[ ] {_KEY} : .*+\n \1[ ]{{2}} ) {_KEY} :\s
                        | ^ {_KEY} :[ ].*+\n {_KEY} :\n [ ]++-[ ]"""
# A program's key for a text: in camelCase, a usual name for one, or a word of that text, as in `save: Save it`.
_MESSAGE = r"""(?: [a-z]++ [A-Z]\w*+ | button | description | error | heading | label | message | (?:sub)?title )
               [ ]?[:=][ ] ["']?[A-Z]
             | (?P<key>[a-z]{2,}+) [ ]?[:=][ ] (?=["']?[A-Z]) .*? \b(?i:(?P=key))\b"""
_ASSIGNMENT = r"[ \t]*+ [A-Za-z_][\w.\[\]-]++ [ \t]*+ = (?!=)"
_SECTION = r"\[\[? [\w.\" -]++ \]\]? $"
_CODE_LINE = r"""(?! .* \{[ ]?[\w.]++[ ]?\}++ ,? $ | \w++[ ]?=[\w ]++$ )  # a variable in prose, or a meaning
    (?: .* (?: [{}] [;,)]* | [)\]'"] ; | \(\) | [(\[] ) $
    | \s*+ (?: [\w.\[\]]++ [ ]?[-+*:]?=[ ]?\S | [\w.]++ \(.*\) $ | [\w-]++: .*; $ | @[\w.]++ (?:\(|$) | [)\]] [,;:]? $
             | (?: \#include[ ]*[<"] | (?:async[ ])?(?:def|fn|func|function)[ ]\w++\( )
             | (?:export[ ])? (?:const|let|var) [ ]\w++[ :]+=
             | (?: import | package | using | from[ ][\w.]++[ ]import)[ ](?: [\w.*]++ (?:,[ ]\w++)*+ ;? | .*['"];? ) $
             | (?: class[ ]\w++ (?:\(.*\))? | else | try | except.* ) : $ )
    | \s++ (?: (?:if|elif|for|while|with)[ ].*: $ | return\b | end$ ) )"""
_COMMENT = r"(?ms) ^[ \t]*+ (?: (?:\#(?!include)|//|;|!)[^\n]*+ | /\*.*?(?:\*/|\Z) | \"{3}.*?(?:\"{3}|\Z) )"
_COLUMN_NAME = r'"[^"]{0,40}"|[A-Za-z_][\w ./%-]{0,40}(?<!\.)'
_PAGE = r"(?m) ^[ ]{0,3} (?:```|~~~) | ^[ ]*+ </?[A-Za-z][\w.]*+ (?:[ ]?/?>|[ ]\w++=|$) | \{\{[<%] | ^\{[%{]"
_MDX = r"(?m) \A (?:import[ ].*+\n++)++ (?: \#++[ ] | [A-Z]\w*+[ ]\w++[ ] )"


def text_format(head: str, has_front_matter: bool) -> str:
    """The name of the structured format that a text shows the signs of, if any."""
    head = head.lstrip("\ufeff").replace("\r\n", "\n")
    if re.match(_JSON, head, re.VERBOSE | re.DOTALL):
        return "json"
    if "\n" not in head.strip() and not head.startswith(("<", "{", "%", '"')):
        return ""  # a sentence, as most jobs are
    for name, opening in _OPENINGS.items():
        if re.match(opening, head, re.VERBOSE | re.DOTALL):
            return name
    if has_front_matter or any(re.search(sign, head, re.VERBOSE) for sign in (_PAGE, _MDX)):
        return ""  # a page may hold more code than prose
    lines = [line[:300].rstrip() for line in re.sub(_COMMENT, "", head, flags=re.VERBOSE).split("\n") if line.strip()]
    return next((name for name, has_shape in _SHAPES.items() if len(lines) > 1 and has_shape(lines)), "")


def _share(pattern: str, lines: list[str]) -> float:
    return sum(map(bool, map(re.compile(pattern, re.VERBOSE).match, lines))) / len(lines)


def _is_settings(lines: list[str], has_sections: bool) -> bool:
    """Whether it is lines of `key=value`. A list such as `salt = Salz` is not: its keys are words, with spaces."""
    lines = [line for line, previous in zip(lines, ["", *lines], strict=False) if not previous.endswith("\\")]
    if bool(_share(_SECTION, lines)) != has_sections or _share(f"{_ASSIGNMENT} | {_SECTION}", lines) < 0.8:
        return False
    sign = _ASSIGNMENT if has_sections else rf"\s*+ [A-Za-z]++ (?: [\d._-] | =\S ) | {_MESSAGE}"
    return _share(sign, lines) >= 0.5


def _is_yaml(lines: list[str]) -> bool:
    """Whether it is lines of `key: value`. Unlike a form's or a chat's, its keys nest or are a program's."""
    text = re.sub(r"(?m)^(( *+)\S.*: [|>][+-]?)(?:\n\2 .*+)++", r"\1", "\n".join(lines))  # without long texts
    lines = text.split("\n")
    if not re.match(_YAML_LINE, lines[0], re.VERBOSE) or _share(f"{_YAML_LINE} | -[ ]", lines) < 0.8:
        return False
    if re.search(_YAML_NESTING, text, re.VERBOSE):
        return True
    has_unique_keys = len({line.partition(":")[0] for line in lines}) == len(lines) > 2
    return (
        has_unique_keys and _share(rf"""[a-z]++ (?: [._][\w.]++ : | :[ ] ["'].*["'] $ ) | {_MESSAGE}""", lines) >= 0.5
    )


def _is_code(lines: list[str]) -> bool:
    """Whether most lines are statements, from the start. A message that quotes code starts with prose."""
    return bool(_share(_CODE_LINE, lines[:1])) and _share(_CODE_LINE, lines) >= max(0.5, 2 / len(lines))


def _is_table(lines: list[str]) -> bool:
    """Whether rows have as many fields as a head of short names. Prose has a space after its commas."""
    for delimiter in ",;":
        if len(lines) > (4 if " " in lines[0] else 2) and all(
            re.fullmatch(_COLUMN_NAME, name) for name in lines[0].split(delimiter)
        ):
            widths = [len(row) for row in csv.reader((line.replace("\r", " ") for line in lines), delimiter=delimiter)]
            if widths[0] > 1 and Counter(widths)[widths[0]] >= 0.9 * len(widths):
                return True
    return False


_SHAPES: dict[str, Callable[[list[str]], bool]] = {
    "ini": partial(_is_settings, has_sections=True),
    "properties": partial(_is_settings, has_sections=False),
    "yaml": _is_yaml,
    "code": _is_code,
    "csv": _is_table,
}
