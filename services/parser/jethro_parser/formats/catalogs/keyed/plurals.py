"""Finds the plurals among sibling keys, and says which keys the target language has in their place."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from jethro.pair import Pair
from jethro_parser.formats.catalogs.entries import Form
from jethro_parser.formats.catalogs.keyed.tree import Node, Syntax
from jethro_parser.formats.catalogs.plurals import forms_for
from jethro_parser.formats.catalogs.variables import VARIABLE
from jethro_parser.inline.icu_syntax import CHOICE
from jethro_parser.inline.plurals import FORMS, plural_samples

_FORM_AT_END = re.compile(r"(?<=.[_.])(?:zero|one|two|few|many|other)\Z")
_COUNT = re.compile(r"(?i)[{$][ .-]{0,3}(?:count|n)\b|%(?:\d\$)?d")
# What Hugo and go-i18n keep beside a message's forms, and the exact counts of Rails.
_BESIDE_FORMS = frozenset("id description hash 0 1".split())


class Plural(NamedTuple):
    stem: str  # of its keys. It is empty where they are only the forms' names
    nodes: dict[str, Node]  # by their forms
    has_exact_zero: bool = True  # `zero` is used for 0 in every language, as it is in Rails and i18next
    singular: Node | None = None  # i18next's key with no ending, which stands in for `one`


def find_plurals(parent: Node) -> Iterator[Plural]:
    """A node whose keys are forms, as in Rails and Android, or keys that end in forms, as in i18next."""
    children = parent.children or []
    if parent.is_list:
        return
    if is_plural(parent):
        yield Plural("", {each.key: each for each in children if each.key in FORMS}, parent.style != "plurals")
        return
    groups: defaultdict[str, dict[str, Node]] = defaultdict(dict)
    for child in children if parent.style != "resources" else ():
        if child.key.endswith(FORMS) and child.text is not None and (form := _FORM_AT_END.search(child.key)):
            groups[child.key[: form.start()]][form[0]] = child
    strings = {each.key: each for each in children if each.text} if groups else {}
    for stem, nodes in groups.items():
        if "other" not in nodes or CHOICE.search(nodes["other"].text or ""):  # an ICU message holds its own forms
            continue
        has_count = _COUNT.search(nodes["other"].text or "")
        # With no count, `step_one`, `step_two` and `step_other` are three messages.
        if has_count or ("one" in nodes and ("two" not in nodes or "few" in nodes)):
            yield Plural(stem, nodes, singular=None if "one" in nodes else strings.get(stem[:-1]))


def is_plural(node: Node) -> bool:
    children = node.children or []
    if node.style == "plurals":
        return any(each.key == "other" for each in children)
    if len(children) > len(FORMS) + len(_BESIDE_FORMS) or not (other := node.child("other")):
        return False
    keys = {each.key for each in children} - _BESIDE_FORMS
    if not keys.issubset(FORMS) or any(each.children is not None for each in children):
        return False
    return len(keys) > 1 or bool(_COUNT.search(other.text or ""))


def target_forms(plural: Plural, syntax: Syntax, pair: Pair) -> Mapping[str, tuple[Node, Form]]:
    """Each of the target's forms in CLDR's order, with the node that it is made from."""
    nodes = {"one": plural.singular, **plural.nodes} if plural.singular else plural.nodes
    sources = {name: syntax.form(node) for name, node in nodes.items() if node.text is not None}
    is_ordinal = plural.stem.endswith("_ordinal_")
    samples = plural_samples(pair.target, is_ordinal)
    is_named = any("count" in each for each in VARIABLE.findall(sources["other"].text))
    forms = forms_for(samples, {"other": sources["other"]} if is_ordinal else sources, pair.source, "count" * is_named)
    if "zero" in sources and plural.has_exact_zero and list(samples.get("zero", [0])) == [0]:
        forms["zero"] = sources["zero"]
    if plural.singular and "one" in forms and forms["one"].text == sources["one"].text:
        del forms["one"]

    def origin(name: str) -> Node:
        same = (each for each in (name, *sources) if each in sources and sources[each].text == forms[name].text)
        return nodes[next(same, "one" if "one" in sources else "other")]  # a singular may have gained the count

    return {name: (origin(name), forms[name]) for name in FORMS if name in forms}


def old_plural_forms(parent: Node, syntax: Syntax) -> Iterator[tuple[Node, Form]]:
    """The two forms of each pair such as `file` and `file_plural`, which i18next had up to its version 20."""
    children = parent.children or []
    plurals = {each.key.removesuffix("_plural"): each for each in children if each.key.endswith("_plural")}
    for singular in children if plurals else ():
        plural = plurals.get(singular.key)
        if plural and singular.text and "{{count}}" in (plural.text or ""):
            nodes = {"one": singular, "other": plural}
            sources = {name: syntax.form(node) for name, node in nodes.items()}
            forms = forms_for({"one": [1], "other": range(15, 20)}, sources, "en", "count")
            yield from ((nodes[name], form) for name, form in forms.items())
