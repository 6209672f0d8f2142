"""Builds the tree of a file of Android's resources."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from jethro.errors import JethroError, invalid
from jethro.text import codec_named
from jethro.v1.common_pb2 import WARNING_REASON_SPAN_DAMAGED
from jethro_parser.document.marks import Mark
from jethro_parser.document.model import Edit
from jethro_parser.document.problems import Problem, UnsoundError
from jethro_parser.formats.catalogs.android.text import StringReader, write_string
from jethro_parser.formats.catalogs.entries import Form
from jethro_parser.formats.catalogs.keyed.spelling import escape_all
from jethro_parser.formats.catalogs.keyed.tree import Node, Role, Syntax
from jethro_parser.formats.source import Decoded, Source
from jethro_parser.formats.xml_tree import Element, check_xml, read_blocks

_MISCELLANY = r"(?: [\s\ufeff] | <\?(?>.*?\?>) | <!--(?>.*?-->) )*+"
_PROLOG = re.compile(
    rf"""{_MISCELLANY} (?: <!DOCTYPE [^>\[]*+
         (?P<subset> \[ (?: <!--(?>.*?-->) | "[^"]*+" | '[^']*+' | <(?!!--) | [^\]"'<] )*+ \] )?
         \s*+ > {_MISCELLANY} )?""",
    re.VERBOSE | re.DOTALL,
)
_ROOT = re.compile(r"""<resources(?![\w:.-])(?:[^<>"']++|"[^"<]*+"|'[^'<]*+')*+>""")
_ENTITY = re.compile(r"&(?!(?:amp|lt|gt|quot|apos);)[^\W\d][\w.-]*+;")
_ENCODING = re.compile(r"""<\?xml\s[^>]{0,80}?encoding\s?=\s?["']([\w.-]{1,40}+)""")
_REFERENCE = re.compile(r"\s*+(?:<!\[CDATA\[)?[@?][\w+*:./]++(?:\]\]>)?\s*+")
_ARGUMENT = re.compile(r"%(\d++\$|.)", re.DOTALL)
_NEW_ARGUMENT = Problem(
    WARNING_REASON_SPAN_DAMAGED, "Android's build would read a `%` in its translation as a variable"
)
_PREFIX = re.compile(r"[<\s]([\w.-]++):[\w.-]")
_TAIL = re.compile(r"<!--.*?(?:-->|\Z)|<!\[CDATA\[.*?(?:\]\]>|\Z)|<\?.*?(?:\?>|\Z)|(</resources\s*+>)", re.DOTALL)


class Android(Syntax):
    title = "as Android's resources"
    comment = re.compile(r"(<!--.*?(?:-->|\Z))", re.DOTALL)
    line_end = re.compile(r"(?:[ \t]*+<!--(?>[^\r\n]*?-->))*+")
    has_strings_only = True

    def __init__(self, text: str, name: str, max_nesting: int, is_legacy: bool = False) -> None:
        super().__init__(text, name, max_nesting, is_legacy)
        self._forms: dict[Node, Form] = {}  # of the strings that have marks
        self._root = Element("resources", "", 0, 0, 0, 0)

    @staticmethod
    def decode(source: Source) -> Decoded:
        """A legacy encoding that the file declares is believed, unless the caller names another."""
        return source.decode("" if source.encoding else _declared_encoding(source.head))

    @staticmethod
    def keeps_encoding(decoded: Decoded) -> bool:
        return bool(_declared_encoding(decoded.text))

    def parse(self) -> Iterator[None]:
        root = self._root = self._check()
        nodes = []
        for element in read_blocks(self.text, root.content_start, root.content_end, [""], None, self._max_nesting):
            if element:
                nodes.append(self._read_resource(element))
            yield
        if root.attribute(self.text, "translatable") == "false":
            raise invalid(f'{self.name} is marked `translatable="false"` as a whole; leave it out')
        self.roots = [Node("", root.start, root.end, children=nodes, style="resources")]

    def form(self, node: Node) -> Form:
        return self._forms.get(node) or Form(node.text or "")

    def spell(self, node: Node, text: str, marks: Sequence[Mark], output: Syntax) -> str:
        if _has_unnumbered_arguments(text) and not _has_unnumbered_arguments(node.text or ""):
            raise UnsoundError(_NEW_ARGUMENT)
        return output.adopt(write_string(text, marks, self.text, self.text[node.value_start : node.value_end]))

    def separator(self, parent: Node, beside: Node) -> str:
        return super().separator(parent, beside) if self.text[beside.start - 1].isspace() else ""

    def adopt(self, text: str) -> str:
        text = super().adopt(text)
        return escape_all(text) if self.is_legacy else text

    def declare(self, source: Syntax, added: Sequence[Node]) -> Iterator[Edit]:
        """Declare the namespaces and entities that the added nodes use, as the source does."""
        assert isinstance(source, Android)
        xml = "".join(source.text[node.start : node.end] for node in added)
        subsets = [found.span("subset") if (found := _PROLOG.match(each.text)) else (-1, -1) for each in (source, self)]
        theirs, own = (each.text[slice(*span)] for each, span in zip((source, self), subsets, strict=True))
        if entities := set(_ENTITY.findall(xml)) & _entities_in(theirs) - _entities_in(own):
            if own or "<!DOCTYPE" in self.text[: self._root.start]:
                raise invalid(f"{self.name} lacks {len(entities)} of the entities that the file declares; copy them")
            yield Edit(self._root.start, self._root.start, self.adopt(f"<!DOCTYPE resources {theirs}>\n"))
        if self.roots[0].is_blank:  # it is replaced by the source's root
            return
        wanted = {f"xmlns:{prefix}" for prefix in _PREFIX.findall(xml)}
        wanted -= {each.name for each in self._root.attributes(self.text)}
        for name, start, end in source._root.attributes(source.text):
            if name in wanted:
                position = self._root.content_start - 1
                yield Edit(position, position, f" {name}={source.text[start - 1 : end + 1]}")

    def _check(self) -> Element:
        """The root, once the file is known to be well formed. It is checked without the entities that it declares."""
        text, prolog = self.text, _PROLOG.match(self.text)
        assert prolog
        if subset := prolog["subset"]:
            declared, rest = _entities_in(subset), text[prolog.end("subset") :]
            rest = _ENTITY.sub(lambda found: "_" * len(found[0]) if found[0] in declared else found[0], rest)
            text = text[: prolog.start("subset")] + re.sub(r"\S", " ", subset) + rest
        try:
            check_xml(text.encode(), self._max_nesting, allows_doctype=True)
        except JethroError as error:
            raise JethroError(error.code, error.message.replace("the XML", self.name, 1)) from None
        if not (root := _ROOT.match(self.text, prolog.end())):
            raise self.error(prolog.end(), "its root element is not `<resources>`")
        if root[0].endswith("/>"):
            return Element("resources", "", root.start(), root.end(), root.end(), root.end())
        ends = [found.span() for found in _TAIL.finditer(self.text, root.end()) if found[1]]
        return Element("resources", "", *root.span(), *ends[-1])

    def _read_resource(self, element: Element) -> Node:
        """Its key is its name, after its type unless it is a string."""
        attributes = {each.name: each.value(self.text) for each in element.attributes(self.text)}
        kind = attributes.get("type", "") if element.name == "item" else element.name.removeprefix("string-")
        key = "@".join(filter(None, (attributes.get("name"), attributes.get("product"))))
        node = self._node(key if kind == "string" else f"{kind}/{key}", element, is_string=kind == "string")
        if kind in ("plurals", "array"):
            items = (each for each in element.children if each.name == "item")
            node.children = [self._node("", each, is_string=True) for each in items]
            node.is_list, node.style = kind == "array", kind
        elif kind != "string":
            node.role = Role.NOTE
        if attributes.get("translatable") == "false":
            node.role = Role.SOURCE_ONLY
        return node

    def _node(self, key: str, element: Element, is_string: bool) -> Node:
        self.count_node(1)
        start, end = element.content_start, element.content_end
        node = Node(key, element.start, element.end, element.start, element.start, start, end)
        if not key and (quantity := element.find_attribute(self.text, "quantity")):
            node.key, node.key_start, node.key_end = quantity.value(self.text), quantity.start, quantity.end
        if is_string:
            form = StringReader(self.text, element).form
            node.text = form.text
            if form.marks:
                self._forms[node] = form
            is_meant_to_be_blank = self.text[start:end].strip() == '""'
            if is_meant_to_be_blank or _REFERENCE.fullmatch(self.text, start, end):
                node.role = Role.CONSTANT
        return node


def _has_unnumbered_arguments(text: str) -> bool:
    """Whether aapt2 finds several arguments and one with no number, which it refuses. `20% off` is one, to it."""
    arguments = [each for each in _ARGUMENT.findall(text) if each not in "%n"]
    return len(arguments) > 1 and not all(each.endswith("$") for each in arguments)


def _declared_encoding(text: str) -> str:
    """The one that the file names, unless that is Unicode."""
    with suppress(ValueError):
        if (found := _ENCODING.match(text)) and not found[1].lower().startswith("utf"):
            return codec_named(found[1], b"")
    return ""


def _entities_in(subset: str) -> set[str]:
    return {f"&{name};" for name in re.findall(r"<!ENTITY\s++([\w.-]++)", subset)}
