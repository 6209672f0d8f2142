import pytest
import yaml
from hypothesis import example, given
from hypothesis import strategies as st

from jethro import JethroError
from jethro_parser.formats.catalogs.yaml.syntax import Yaml
from tests.parser.engine import copy, translate
from tests.parser.formats.catalogs.keyed.readers import flatten, keys_warned_of, load, saying, translated

RAILS = """\
# Say hello
en:
  base: &base
    plain: Go home  # Not this
    single: 'It''s here'
    wrapped: Go
      away
  more:
    <<: *base
    named: &name !!str Red
    again: *name
    flow: [Red, {a: Blue}]
    day: "%b %d"
    size: 12
    order:
    - :day
    text: |  # Nor this
      First line.

        Second line.
    folded: >-
      One long
      line.

      Another.
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_only_values_and_the_language_change(newline):
    expected = RAILS
    for old, new in {
        "en:": "de:",
        "Go home": "Goo homeo",
        "It''s here": "Ito''so hereo",
        "Go\n      away": "Goo awayo",
        "Red": "Redo",
        "Blue": "Blueo",
        "First line": "Firsto lineo",
        "Second line": "Secondo lineo",
        "One long\n      line": "Oneo longo lineo",
        "Another": "Anothero",
    }.items():
        expected = expected.replace(old, new)
    assert translated("\ufeff" + RAILS.replace("\n", newline), "yaml") == "\ufeff" + expected.replace("\n", newline)


@pytest.mark.parametrize("words", ["no", "Off", "null", "a: b", "a #b", "a:", "- a", "* a", "[a]", "'a'", "1e3"])
def test_a_plain_value_is_quoted_where_it_must_be(words):
    written = translated("en:\n  a: cat\n", "yaml", lambda _: words)
    assert written in (f'de:\n  a: "{words}"\n', "de:\n  a: cat\n")  # the second, if a check refused the words
    assert load(translated("en: [A cat]", "yaml", saying("a, b")), "yaml") == {"de": ["A a, b"]}


@pytest.mark.parametrize(
    ("root", "pair", "expected"),
    [
        ("en", "en-no", '"no"'),
        ("'en-GB'", "en:pt-BR", "'pt-BR'"),
        ("en_US", "en:pt-BR", "pt_BR"),
        ("app", "en-de", "app"),
    ],
)
def test_the_root_key(root, pair, expected):
    assert translated(f"{root}:\n  a: Hi\n", "yaml", pair=pair) == f"{expected}:\n  a: Hio\n"


def test_a_file_of_several_languages_is_refused():
    with pytest.raises(JethroError, match="several languages"):
        translated("en:\n  a: Yes please\nfr:\n  a: Oui\n", "yaml")


PLURAL = "n:\n  zero: No files\n  one: '%{count} file'  # few\n  other: \"%{count} files\"\nz: End\n"


def test_plural_keys_come_and_go():
    many = '  few: "%{count} files"\n  many: "%{count} files"\n  other'
    assert translated(PLURAL, "yaml", copy, pair="en-pl") == PLURAL.replace("  other", many)
    assert list(load(translated(PLURAL, "yaml", pair="en-ja"), "yaml")["n"]) == ["zero", "other"]
    assert translated("- {one: A cat, other: Cats}", "yaml", copy, pair="en-ja") == "- {other: Cats}"
    assert translated("- one: A cat\n  other: Cats", "yaml", copy, pair="en-ja") == "- other: Cats"


def test_a_plural_with_an_anchor_is_warned_of():
    run = translate("n:\n  one: &a A cat\n  other: Cats\nb: *a\n", format="yaml", pair="en-pl")
    assert keys_warned_of(run) == ["n.other"]


def test_hugos_files():
    source = (
        "- id: home\n  translation: Home\n- id: words\n  translation:\n    one: word\n    other: '{{ .Count }} words'\n"
    )
    home, words = load(translated(source, "yaml", pair="en-pl"), "yaml")
    assert home == {"id": "home", "translation": "Homeo"}
    assert (words["id"], words["translation"]["few"]) == ("words", "{{ .Count }} wordso")
    assert translated("home:\n  other: Home\n", "yaml", pair="en-pl") == "home:\n  other: Homeo\n"


def test_aliases_are_not_expanded():
    lines = (f"k{each}: &k{each} [{', '.join([f'*k{each - 1}'] * 9)}]\n" for each in range(1, 30))
    source = "k0: &k0 Laugh\n" + "".join(lines)
    assert translated(source, "yaml") == source.replace("Laugh", "Laugho")


def test_each_document_is_translated():
    assert translated("a: Red\n---\nb: Blue\n---\n", "yaml") == "a: Redo\n---\nb: Blueo\n---\n"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("é: b\nc: Note: this\n", "line 2, column 8: a value with `: ` in it needs quotes"),
        ("a:\n\tb: c\n", "line 2, column 1: a tab cannot indent a line"),
        ("a: {{name}}\n", "column 5: a key is a list or a mapping"),
        ("a: *Required\n", "column 4: an alias has no anchor"),
        ("a: b\x1b\n", "column 5: a control character"),
    ],
)
def test_errors_have_a_cause_and_a_place(source, message):
    with pytest.raises(JethroError, match=message):
        translated(source, "yaml")


TEXTS = st.text("aeno1 \n\t:#-'\"\\,[]{}&*!|>%@é😀\x85\u2028.", max_size=10) | st.sampled_from(
    ["No", "1.5", "~", "2024-01-02"]
)
TREES = st.recursive(
    TEXTS, lambda each: st.lists(each) | st.dictionaries(st.text("abc: ", min_size=1), each), max_leaves=6
)


@given(TREES, st.sampled_from([None, "'", '"', "|", ">"]), st.booleans(), TEXTS)
@example(["\x85a\x85", "b"], "|", False, "c")
def test_any_value_can_be_replaced_and_the_others_stay(tree, style, flow, text):
    source = yaml.dump({"a": tree}, default_style=style, default_flow_style=flow, allow_unicode=True, width=12)
    file = Yaml(source, "the file", 100)
    list(file.parse())
    before = flatten(yaml.safe_load(source))
    nodes = [node for node in file.roots[0].walk() if node.children is None]
    for (path, old), node in zip(before.items(), nodes, strict=True):
        is_block = node.style[:1] in ("|", ">")
        new = text.strip().replace("\x85", "").replace("\u2028", "").strip() if is_block else text
        if not (node.text and node.text.strip() and new) or "''" in old or {"\x85", "\u2028"} & set(old):
            continue
        assert node.text == (old.strip(" \n") if is_block else old)
        written = (
            source[: node.value_start] + file.spell(node, new.replace("'", "’"), (), file) + source[node.value_end :]
        )
        after = flatten(yaml.load(written, yaml.CSafeLoader))
        assert after == before | {path: old.replace(node.text, new.replace("'", "’"))}
