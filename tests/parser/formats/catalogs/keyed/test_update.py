import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from jethro import JethroError
from tests.parser.formats.catalogs.keyed.readers import (
    compile_android,
    flatten,
    keys_warned_of,
    load,
    losing_variables,
    saying,
    update,
)
from tests.parser.formats.catalogs.test_android import resources, string


@pytest.mark.parametrize(
    ("format_", "source", "existing", "expected"),
    [
        (
            "json",
            '{\n  "a": "Red",\n  "b": "Old",\n  "c": {\n    "d": "Blue"\n  },\n  "e": "Tan",\n  "f": "#fff"\n}',
            '{\r\n  "e": "",\r\n  // Mine\r\n  "b": "Alt",\r\n  "z": "Mehr"\r\n}',
            '{\r\n  "a": "Redo",\r\n  "e": "Tano",\r\n  "f": "#fff",\r\n  // Mine\r\n  "b": "Alt",\r\n'
            '  "c": {\r\n    "d": "Blueo"\r\n  },\r\n  "z": "Mehr"\r\n}',
        ),
        ("json", '{"a":"Red","b":"Old"}', '{"b":"Alt"}', '{"a":"Redo","b":"Alt"}'),
        ("json", '{"a": "Red"}', "{}\n", '{"a": "Redo"}\n'),
        (
            "yaml",
            "en:\n  a: Old\n  b:\n    c: |\n      Red\n  d: |\n    Tan\n",
            "de-DE:\n    a: Alt  # Mine\n    d:  # Later\n",
            "de-DE:\n    a: Alt  # Mine\n    b:\n      c: |\n        Redo\n    # Later\n    d: |\n      Tano\n",
        ),
        ("yaml", "en:\n  a: Red\n", "---\nde:\n", "---\nde:\n  a: Redo\n"),
        ("yaml", "en:\n  a: Red\n", "# Mine", "# Mine\nde:\n  a: Redo\n"),
        ("yaml", "a: &x\n  b: Old\nc: *x\n", "a: &x\n  b: Alt\n", "a: &x\n  b: Alt\nc: *x\n"),
        ("yaml", "a:\n  b: Old\nc:\n  b: Old\n", *["a: &x\n  b: Alt\nc:\n  <<: *x\n"] * 2),
        (
            "yaml",
            "- id: a\n  translation: Red\n- id: b\n  translation: Old\n",
            "- id: b\n  translation: Alt\n",
            "- id: a\n  translation: Redo\n- id: b\n  translation: Alt\n",
        ),
        ("properties", "a=Old\nb=Red\nc=Tan", "# Mine\na = Alt\nc\n", "# Mine\na = Alt\nb=Redo\nc=Tano\n"),
        ("yaml", "a:\n  b: Old\na:\n  c: Red\n", "d: Alt\n", "a:\n  c: Redo\nd: Alt\n"),
        ("properties", "a=Old\nb=Red", "a=Alt\\", "a=Alt\\\n\nb=Redo"),
        ("properties", "a=Red", "# Mine\n", "# Mine\na=Redo\n"),
        (
            "android",
            resources(string("Old"), '<string name="x" translatable="false">No</string>', string("Red", "b")),
            resources(string("Alt") + " <!-- Mine -->"),
            resources(string("Alt") + " <!-- Mine -->", string("Redo", "b")),
        ),
        ("android", resources(string("Red")), resources(string('""')), resources(string('""'))),
        ("android", resources(string("Red")), "<resources/>\n", resources(string("Redo"))),
    ],
)
def test_only_what_is_missing_is_added(format_, source, existing, expected):
    run = update(source, existing, format_)
    assert (run.text, run.warnings) == (expected, [])
    assert "Old" not in run.sent


def test_missing_plural_forms_are_added_and_extra_ones_stay():
    source = '{"n_one": "{{count}} cat", "n_other": "{{count}} cats"}'
    result = json.loads(update(source, '{"n_one": "kot", "n_two": "x", "n_many": "kotów"}', "json", pair="en-pl").text)
    assert result == {"n_one": "kot", "n_two": "x", "n_many": "kotów"} | dict.fromkeys(
        ["n_few", "n_other"], "{{count}} catso"
    )


@pytest.mark.parametrize("existing", ["", "{}", '{"b": "Goodo"}'])
def test_a_string_that_fails_is_left_for_the_next_run(existing):
    plural = {"one": "One {n} cat", "other": "The doomed {n} cats"}
    source = json.dumps({"a": {"x": "The doomed {{x}}"}, "b": "Good", "c": plural})
    run = update(source, existing, "json", losing_variables)
    assert (run.text, keys_warned_of(run)) == ('{"b": "Goodo"}', ["a.x", "c.other"])
    assert len(flatten(json.loads(update(source, run.text, "json").text))) == 4


@pytest.mark.parametrize(
    ("source", "existing", "key"),
    [
        ("a:\n  b: Red\n", "a: Rot\n", "a"),
        ("a: [Red, Blue]\n", "a: [Rot]\n", "a"),
        ("a: &x Red\nb: *x\n", "a: Rot\n", "b"),
        ("a:\n  b: Red\n  c: Blue\n", "a: {b: Rot}\n", "a.c"),
        ("a:\n  b: Red\n", "a.b: Rot\n", "a.b"),
        ("a.b: Red\n", "a:\n  b: Rot\n", "a.b"),
        ("en:\n  a: Red\n", ":de:\n  :a: Rot\n", "a"),
    ],
)
def test_what_cannot_be_merged_is_kept_and_named(source, existing, key):
    run = update(source, existing, "yaml")
    assert (run.text, keys_warned_of(run)) == (existing, [key])


def test_android_gets_the_namespaces_and_entities_that_a_new_string_needs(tmp_path):
    source = '<!DOCTYPE resources [<!ENTITY app "Big">]>' + resources(
        string("Old"), string("Go <xliff:g>%s</xliff:g> &app;", "b")
    )
    run = update(source, f"<resources>{string('Alt')}</resources>", "android")
    assert "Goo %s Big" in compile_android(run.text, tmp_path)


def test_new_text_is_spelt_as_the_existing_file_spells():
    assert update("a=A cat", "b=Süß", "properties", saying("Käfer")).text == "a=A Käfer\nb=Süß"
    assert "K\\u00e4fer" in update('{"a": "A cat"}', '{"b": "S\\u00fc"}', "json", saying("Käfer")).text


def test_a_first_update_gives_the_line_of_a_string_that_fails():
    run = update("en:\n  a: Red\n  b: The doomed cat\n", "", "yaml", losing_variables)
    assert [(each.key, each.line) for each in run.warnings] == [("b", 3)]


@pytest.mark.parametrize(
    ("format_", "source", "existing", "cause"),
    [
        ("yaml", "en:\n  a: Red\n", "fr:\n  a: Rouge\n", "it is in French, not German"),
        ("json", '{"@@locale": "en", "a": "Red"}', '{"@@locale": "fr_CA"}', "it is in .*French.*, not German"),
        ("yaml", "en:\n  a: Red\n", "a: Rot\n", "its keys are not under `de`"),
        ("yaml", "a: Red\n", "de:\n  a: Rot\n", "its keys are under `de`"),
    ],
)
def test_a_translation_whose_language_does_not_fit_is_refused(format_, source, existing, cause):
    with pytest.raises(JethroError, match=f"to update cannot be used: {cause}"):
        update(source, existing, format_)


def test_a_broken_translation_is_not_replaced():
    with pytest.raises(JethroError, match="the existing translation is not valid JSON at line 2"):
        update('{"a": "Red"}', '{"a": "Rot"\n<<<<<<< HEAD', "json")


def trees(leaves, depth=3):
    inner = leaves if depth == 1 else leaves | trees(leaves, depth - 1)
    return st.dictionaries(st.sampled_from("abcd"), inner, min_size=1, max_size=3)


WRITERS = {
    "json": lambda tree, indent: json.dumps(tree, indent=indent if indent > 2 else None),
    "yaml": lambda tree, indent: yaml.dump(
        tree, indent=indent, sort_keys=False, default_style="|" if indent > 3 else None
    ),
}


@given(st.sampled_from(list(WRITERS)), trees(st.just("Red")), trees(st.sampled_from(["Rot", "", None])), st.data())
def test_any_two_trees_merge(format_, source, existing, data):
    def merged(new, old):
        if isinstance(new, dict) and (isinstance(old, dict) or not old):
            return (old or {}) | {key: merged(each, (old or {}).get(key)) for key, each in new.items()}
        return old or "Redo"

    texts = (WRITERS[format_](tree, data.draw(st.integers(2, 4))) for tree in (source, existing))
    assert load(update(*texts, format_).text, format_) == merged(source, existing)
