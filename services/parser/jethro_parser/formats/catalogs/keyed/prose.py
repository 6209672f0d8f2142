"""Tells the values that people read from those that programs do, and a catalogue from a file of settings."""

import re
from collections.abc import Generator

from jethro_parser.document.model import PAUSE, Passage
from jethro_parser.document.protected import has_word
from jethro_parser.formats.catalogs.keyed.tree import Node

_LONGEST_CODE = 2000
# One token. Addresses, paths and snake_case need no rule, since they are protected wherever they are.
_TOKEN = re.compile(
    r"""true | false | null | ltr | rtl | \#[0-9A-Fa-f]{3,8}+ | [:@?][\w+:/.]++
      | (?: \.{0,2}/ | [~^] | \*(?![A-Za-z]) | \.(?=[a-z]) ) \S++
      | (?:data|tel|urn|about|classpath|jdbc|file):\S++ | [a-z][a-z0-9+.-]*+://\S++
      | [A-Za-z] | sans-serif (?:-\w++)*+
      | [A-Za-z][a-z]++ (?: [A-Z][a-z0-9]*+ )++ | [A-Za-z][\w-]++ (?: [.:] [A-Za-z][\w-]++ )++
      | [^\W_]++ (?: _[^\W_]++ )++
      | [a-z]{2,3}+ (?: -[A-Z][a-z]{3} | -[A-Z]{2} ){1,2}+ | (?i:utf|iso|sha)-[\d-]++
      | (?: application | audio | font | image | text | video ) / [\w.+*-]++ | [\w./-]*?/[\w-]++\.\w{1,5}+
      | (?= [\w-]*?[A-Za-z]\d ) [A-Za-z\d-]++ | [a-z]++ (?:-[a-z]++)*+ -\d++
      | -?[\d.]++ (?: px | r?em | pt | [ds]p | v[hw] | ms )
      | (?: Ctrl | Control | Alt | Shift | Cmd | Command | CmdOrCtrl | Meta | Mod ) (?: \+\w++ )++""",
    re.VERBOSE | re.ASCII,
)
_CSS = re.compile(r"(?:rgb|hsl|var|calc|url|linear-gradient)a?\(.*\)|\d++px (?:solid|dashed|dotted|\d).*")
_KEYSTROKE = re.compile(r"(?:(?:control|ctrl|shift|alt|meta) )++[A-Z\d_]++")  # as Swing writes one
_STRFTIME = re.compile(r"%[-_^0]?[A-Za-z](?![A-Za-z]{2})")
_ONLY_IN_STRFTIME = re.compile(r"%-?[YyHIMBbAam](?![A-Za-z]{2})|%-[del]")
# The letters of CLDR's and Moment's patterns, with the text that they quote.
_DATE_PATTERN = re.compile(
    r"""(?: (?> Do | [yY]{1,4}+ | M{1,5}+ | L{1,5}+ | [dD]{1,4}+ | E{1,5}+ | [hH]{1,2}+
                | mm? | ss? | S{1,3}+ | [aA]\b | [zZ] )
            (?: [\s,.:/()T-]++ | '[^']++' | \[[^\]]++\] | (?=[yYMdDHms]) | \Z )++ )++""",
    re.VERBOSE,
)
_SURE_DATE_FIELD = re.compile("yy|YY|MM|dd|DD|mm|EE|LL|M/d|d/M")
_WORD_OF_KEY = re.compile(r"[A-Z]?[a-z]++|[A-Z]++")
# Under such a key, a value in small letters with no space is a name that a program looks up.
_KEYS_OF_NAMES = frozenset(
    "align charset class code color colour component encoding font fontname href icon id ids image key keys kind lang"
    " language layout locale mode path ref role route slug src style target theme type uri url uuid values"
    " variant".split()
)
_KEYS_OF_CODE = frozenset("classname classes css regex regexp selector".split())
_NAME = re.compile(r"[a-z][a-z\d]*+(?:[-/][a-z\d]++)*+")
# The keys and values of an app's preferences, which may have capitals.
_STORED_BY_ANDROID = re.compile(r"\A(?:array/\w*?(?:[Vv]alues|[Kk]eys|_ids)\.\d++\Z|pref_key_|pref\w*?_key\Z|key_pref)")
_RAILS_SETTING = re.compile(r"(?:\A|\.)(?:date\.order|i18n\.(?:plural|transliterate)|number\.[\w.]{0,80}?round_mode)\b")

# Keys that together, at the top of a file, show what it is.
_OTHER_FILES = {
    "a package's manifest": "name dependencies|name devDependencies|name scripts version|name require|name version main"
    "|name version private|name version license|private scripts|lockfileVersion|manifest_version|start_url display",
    "a Kubernetes manifest or a Helm chart": "apiVersion kind|apiVersion name version|replicaCount image",
    "a CI workflow": "on jobs|version jobs|version updates|name runs|language script",
    "a Compose file": "version services|services volumes|services networks",
    "an API's description or a schema": "openapi info|swagger info|$schema properties|$schema type",
    "a compiler's settings": "compilerOptions",
    "a Paradox game's own format": "l_english",
    "a notebook": "cells nbformat",
    "an Xcode string catalogue": "sourceLanguage strings",
}


def is_prose(path: str, text: str) -> bool:
    """`path` is the value's key, after those around it."""
    text = text.strip()
    if not has_word(text):
        return False
    if len(text) > _LONGEST_CODE:
        return True
    if _TOKEN.fullmatch(text) or _CSS.fullmatch(text) or _KEYSTROKE.fullmatch(text) or _is_date_format(text):
        return False
    if " " not in text and _STORED_BY_ANDROID.search(path):
        return False
    if not text[0].islower():
        return True
    key = path.rstrip("0123456789.").rpartition(".")[2]
    words = [word.lower() for word in _WORD_OF_KEY.findall(key)] or [""]
    if key.lower() in _KEYS_OF_CODE or _RAILS_SETTING.search(path):
        return False
    return not (words[-1] in _KEYS_OF_NAMES and _NAME.fullmatch(text) and text != words[-1])


def _is_date_format(text: str) -> bool:
    if "%" in text:
        rest, fields = _STRFTIME.subn("", text)
        return bool(_ONLY_IN_STRFTIME.search(text)) and sum(map(has_word, rest.split())) < fields
    return bool(_SURE_DATE_FIELD.search(text)) and len(text) < 80 and bool(_DATE_PATTERN.fullmatch(text))


def other_kind_of_file(root: Node) -> str:
    """What the file is, if it is of a well-known kind that holds no program's strings."""
    # A catalogue may have labels under the same keys: `"version": "Version"`.
    keys = {each.key for each in root.children or () if not (each.text and reads_as_label(each.text))}
    keys.update(key for key in ("name", "kind", "l_english") if root.child(key))
    signs = ((kind, set(each.split())) for kind, choices in _OTHER_FILES.items() for each in choices.split("|"))
    return next((kind for kind, sign in signs if sign <= keys), "")


def reads_as_label(text: str) -> bool:
    """Whether it starts as a label or a sentence does, and as few settings do."""
    return text[:1].isalpha() and not text[0].islower() and not text.isupper()


def count_values(root: Node) -> Generator[Passage, None, tuple[int, int, int]]:
    """How many values are plainly for people, how many are plainly for programs, and how many could be either."""
    prose = codes = doubtful = 0
    for node in root.walk():
        if node.children is not None or node.is_blank or node.alias:
            continue
        if node.text is None or not is_prose(node.key, node.text):
            codes += 1
        elif _NAME.fullmatch(node.text) and node.text != node.key:
            doubtful += 1
        else:
            prose += 1
        yield PAUSE
    return prose, codes, doubtful
