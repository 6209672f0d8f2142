import tomllib

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from jethro import JethroError
from tests.parser.engine import shift, translate

KEYS = ["title", "tags", "menu.main.name"]


def markdown(source, engine=shift, keys=KEYS):
    return translate(source, engine, format="markdown", front_matter_keys=keys).text


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "template",
    [
        "\ufeff---\nid: 😀 stay\ntitle: &a Use¤ `the code`  # stay\nother:\n  title: stay\n---\nGo¤",
        "---\ntags:\n- 'One¤'\n- \"Two¤\"\n- true\n- 2024-01-02\nmenu: {main: [{name: 'Go¤', url: stay}]}\n---\n",
        "---\ntitle: |-\n  One¤\n  Two¤\n\ntags: >\n    Three¤\n\n    Four¤\nid: stay\n---\n",
        "+++\ntitle = 'One¤' # stay\nid = '''\ntitle = 'stay'\n'''\n"
        "tags = [\n[\"Two¤\"],\n]\n[other]\ntitle = 'stay'\n+++\n",
        '+++\n[[menu.main]]\nname = "Go¤"\n'
        "[menu]\nmain = [{url = 'stay', name = 'On¤'}]\n\"main\".name = 'Up¤'\n+++\n",
    ],
)
def test_only_the_named_keys_change(template, newline):
    template = template.replace("\n", newline)
    assert markdown(template.replace("¤", "")) == template.replace("¤", "o")


TEXTS = st.lists(st.sampled_from([*":#'\"\\[]{},&*!|>%@-=é ", "no", "null", "a"]), min_size=1, max_size=6)


@given(TEXTS.map("".join), st.sampled_from(["Hi", "'Hi'", '"Hi"', "[Hi]", ">-\n  Hi"]))
def test_any_translation_is_quoted_as_it_needs(text, value):
    sources = [f"---\ntitle: {value}\n---\n", f"+++\ntitle = {value}\n+++\n"][: 1 + (value[0] in "'\"")]
    for source, load in zip(sources, [yaml.safe_load, tomllib.loads], strict=False):
        run = translate(source, lambda _: text, format="markdown", front_matter_keys=KEYS, include_sentences=True)
        meant = run.result.sentences[0].translation
        assert load(run.text[4:-4]) == {"title": [meant] if value == "[Hi]" else meant}


@pytest.mark.parametrize(
    ("front_matter", "message"),
    [("a: [b", "not valid"), ("a: " + "[" * 99, "nested"), ("a: b\n" * 20_000, "over 65536")],
    ids=["broken", "deep", "long"],
)
def test_front_matter_that_cannot_be_read_matters_only_if_keys_are_named(front_matter, message):
    source = f"---\n{front_matter}\n---\nHi"
    assert markdown(source, keys=[]) == source + "o"
    with pytest.raises(JethroError, match=message):
        markdown(source)


def test_one_string_is_not_taken_for_a_list_of_keys():
    with pytest.raises(TypeError, match="front_matter_keys must be a list"):
        markdown("Hi", keys="title")
