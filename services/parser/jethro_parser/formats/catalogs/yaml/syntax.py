"""Builds the tree of a YAML file from libyaml's events, which know where each scalar is. No alias is expanded."""

import re
from collections.abc import Iterator, Sequence

import yaml

from jethro_parser.document.marks import Mark
from jethro_parser.formats.catalogs.entries import Form
from jethro_parser.formats.catalogs.keyed import spelling
from jethro_parser.formats.catalogs.keyed.tree import Node, Role, Syntax
from jethro_parser.formats.catalogs.yaml.scalars import is_string, write_block, write_inline

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_PROPERTIES = re.compile(r"(?:[&!][^\s,\[\]{}]*+(?:\s|#[^\r\n]*+)*+)*+")  # a value's anchor and tag
_BLOCK_HEAD = re.compile(r"[|>][^\r\n]*+[ \r\n\x85]*+")  # to libyaml, U+0085 ends a line too
_BEFORE_DASH = re.compile(r"(?:\s|#[^\r\n]*+)*+")
_FORBIDDEN = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]")
_NULLS = "", "~", "null", "Null", "NULL"
_STRING_TAGS = None, "!", "tag:yaml.org,2002:str"
_WORDS = re.compile("(?i)yes|no|on|off")  # switches in YAML 1.1, and words in 1.2
_BLOCKS = "|", ">"
_PLAIN_IN_FLOW = "flow"


class Yaml(Syntax):
    title = "YAML"
    comment = re.compile(r"(?<!\S)(#[^\r\n]*+)")

    def parse(self) -> Iterator[None]:
        if forbidden := _FORBIDDEN.search(self.text):
            raise self.error(forbidden.start(), "a control character needs an escape")
        builder = _Builder(self)
        try:
            for event in yaml.parse(self.text[self.start :], _LOADER):
                builder.add(event)
                yield
        except yaml.MarkedYAMLError as error:
            position = error.problem_mark.index if error.problem_mark else 0
            raise self.error(self.start + position, _cause(error, self.text[self.start + position :][:1])) from None
        roots = builder.top.children or []
        end = len(self.text)
        self.roots = [each for each in roots if not each.is_null] or [Node("", end, end, is_null=True)]

    def form(self, node: Node) -> Form:
        return Form(spelling.read_apostrophes(node.text or ""))

    def spell(self, node: Node, text: str, marks: Sequence[Mark], output: Syntax) -> str:
        source = node.text or ""
        text = spelling.write_apostrophes(text, source)
        if node.style[:1] not in _BLOCKS:
            return write_inline(text, node.style, node.style == _PLAIN_IN_FLOW)
        return write_block(text, node.style[0] == ">", node.style[1:], self.newline)

    def spell_key(self, node: Node, key: str) -> str:
        quote = self.text[node.key_start]
        if quote == ":" == key[0]:  # a symbol of Ruby's
            return key
        return write_inline(key, quote if quote in "'\"" else "", in_flow=True)


def _cause(error: yaml.MarkedYAMLError, character: str) -> str:
    """The usual slips in plain words, and any other in the library's."""
    if character == "\t":
        return "a tab cannot indent a line; use spaces"
    if character in ("%", "@", "`"):
        return f"a value that starts with {character} needs quotes"
    if "mapping values are not allowed" in (error.problem or ""):
        return "a value with `: ` in it needs quotes, or this line is indented wrongly"
    return " ".join(filter(None, (error.problem, error.context)))


class _Builder:
    """A block's `style` is its sign and then its indentation."""

    def __init__(self, file: Yaml) -> None:
        self.top = Node("", 0, 0, children=[], is_list=True, has_commas=True)
        self._file = file
        self._path = [self.top]
        self._key: Node | None = None  # that waits for its value
        self._anchors: set[str] = set()

    def add(self, event: yaml.Event) -> None:
        assert event.start_mark
        assert event.end_mark
        start, end = self._file.start + event.start_mark.index, self._file.start + event.end_mark.index
        if isinstance(event, yaml.CollectionEndEvent):
            node = self._path.pop()
            node.end = end if node.has_commas or not node.children else node.children[-1].end
        elif not isinstance(event, yaml.NodeEvent):
            return
        elif self._key or self._path[-1].is_list:
            self._add_value(event, start, end)
        elif isinstance(event, yaml.CollectionStartEvent):
            raise self._file.error(start, "a key is a list or a mapping; a value that starts with `{` needs quotes")
        else:
            key = event.value if isinstance(event, yaml.ScalarEvent) else f"*{event.anchor}"
            self._key = Node(key, start, end, self._after_properties(start, end), end)
            self._anchors.add(event.anchor or "")

    def _add_value(self, event: yaml.NodeEvent, start: int, end: int) -> None:
        self._file.count_node(len(self._path))
        parent, node, self._key = self._path[-1], self._key or Node("", start, end, start, start), None
        assert parent.children is not None
        if parent.is_list and not parent.has_commas:
            dash = _BEFORE_DASH.match(
                self._file.text, parent.children[-1].end if parent.children else parent.value_start
            )
            assert dash
            node.start = node.key_start = node.key_end = min(dash.end(), start)
        node.value_start, node.value_end, node.end = self._after_properties(start, end), end, end
        parent.children.append(node)
        if isinstance(event, yaml.AliasEvent):
            node.alias = event.anchor or ""
            if node.alias not in self._anchors:
                raise self._file.error(start, "an alias has no anchor; a value that starts with `*` needs quotes")
            return
        node.anchor = event.anchor or ""
        self._anchors.add(node.anchor)
        if isinstance(event, yaml.ScalarEvent):
            self._read_scalar(node, event, parent.has_commas and parent is not self.top)
        elif isinstance(event, yaml.CollectionStartEvent):
            node.children, node.is_list = [], isinstance(event, yaml.SequenceStartEvent)
            node.has_commas = bool(event.flow_style)
            self._path.append(node)

    def _read_scalar(self, node: Node, event: yaml.ScalarEvent, in_flow: bool) -> None:
        text, node.style = self._file.text, event.style or _PLAIN_IN_FLOW * in_flow
        if event.tag not in _STRING_TAGS:
            node.role = Role.CONSTANT
        if event.style in _BLOCKS:
            head = _BLOCK_HEAD.match(text, node.value_start, node.end)
            assert head
            value, body = event.value.lstrip("\n"), text[head.end() : node.end]
            indent = len(head[0]) - len(head[0].rstrip(" ")) - (len(value) - len(value.lstrip(" ")))
            node.text, node.style = value.strip(" \n"), node.style + " " * indent
            node.value_start, node.value_end = head.end(), head.end() + len(body.rstrip(" \r\n\x85"))
            whole = text[node.start : node.end]
            is_kept = event.value.endswith("\n\n")  # its empty lines are a part of it
            node.end = node.start + len(
                whole.removesuffix("\n").removesuffix("\r") if is_kept else whole.rstrip(" \r\n")
            )
        elif event.style or event.tag or is_string(event.value) or _WORDS.fullmatch(event.value):
            node.text = event.value
        else:
            node.is_null = event.value in _NULLS

    def _after_properties(self, start: int, end: int) -> int:
        properties = _PROPERTIES.match(self._file.text, start, end)
        assert properties
        return properties.end()
