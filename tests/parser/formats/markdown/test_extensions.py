"""MDX, Hugo and MkDocs. In a template, each word that ends in ¤ is prose, and all else must come back as it is."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jethro_parser.formats.markdown.javascript import JavaScript
from jethro_parser.formats.markdown.view import View
from tests.parser.engine import copy, reverse, shift, translate

BLOCKS = [
    "import Map from '@site/map';\nimport {\n  One,\n  Two,\n} from \"./parts\"\n\nimport¤ taxes¤ rose¤.",
    "export const Note = ({text}) => {\n  const a = `it's ${text} }`;\n\nreturn <p>it's here</p>;\n};\n\nGo¤",
    "<Tabs\n  values={[\n    {label: 'a > b'},\n\n    {label: `x`},\n  ]}>\nGo¤ *on¤*\n</Tabs>",
    '<Steps>\n  <Step id="a" title="Go¤">\n    One¤\n\n    Two¤ `stay`\n\n        stay code\n\n'
    "    - a¤\n\n      b¤\n\n    ```js\n    stay <A> {\n    ```\n  </Step>\n</Steps>",
    "1. One¤\n\n   <Note>\n\n       Two¤\n\n   </Note>\n\nEnd¤\n\n    stay code",
    '<A />\n\nSee¤ <Link to="/a b">this¤ page¤</Link>, <Icon name="big cat" /> and¤ {list.map(each => each.a * 2)}.',
    "<A />\n\n{/* stay here\n\nand here */}\n\nGo¤ <>on¤</>",
    "<CodeBlock language='js'>\nstay\n\nhere\n</CodeBlock>\n\n<details>\n<summary>A¤</summary>\nB¤ `c d`\n</details>",
    ":::tip[A¤ *title¤*]{.big}\n\n    Go¤\n\n:::\n\n::::note Its¤ title¤\nGo¤\n::::",
    "Write¤ &lt;b&gt; or¤ \\{ name¤ \\} here¤.\n\nOr¤ \\< there¤.",
    "{{< highlight py >}}\nfor a in b:\n\n    stay(a)\n{{< /highlight >}}\nGo¤",
    '{{< diagram >}}\nStart --> Finish\n{{< /diagram >}}\n\n{{< tab lang="sh" >}}\nmake all\n{{< /tab >}}',
    '{{< tabs >}}\n  {{% tab "big cat" %}}\n\n    Go¤ *on¤*\n\n  {{% /tab %}}\n{{< /tabs >}}',
    '{{< note >}}\nIt¤ is¤ prose¤.\n{{< /note >}}\n\nRun¤ {{< hl >}}make all{{< /hl >}} {{< a b=`c d` e="}}" />}} now¤',
    '!!! note "A¤ title¤"\n\n    One¤\n\n        stay\n\n    ??? tip inline end\n\n        Two¤\n\nEnd¤\n\n    stay',
    '- Item¤\n\n    === "A¤"\n\n        ``` md\n        !!! note "stay"\n        ```\n\n    ===+ "B¤"\n\n\tGo¤',
    '--8<-- "big cat.md"\nGo¤\n\n--8<--\none.md\nsome file\n--8<--\n\n::: some.module\n    options: stay here',
    ":material-clock:{ .lg .middle } Press¤ ++ctrl+del++ or¤ [this¤](a){ .md-button target=_blank } now¤.",
    '<figure markdown="span">\n  ![A¤ cat¤](a.png){ width="300" }\n  <figcaption>Go¤</figcaption>\n</figure>',
    "<Tabs>\n<Tab>\n\nOne¤\n\n</Tab>\n    <Tab>\n\n    - Two¤\n\n      <Map />\n\n      Go¤\n\n    </Tab>\n</Tabs>",
    "::video[big cat]{#a}\n\nPay¤ \\$5 or¤ \\$6 at¤ 10\\:30.",
    "<div markdown>\nGo¤\n</div>\n  [big cat]: /a",
    "==Go¤ *on¤*== to¤ ^^this¤^^ x¤ == y¤.\n\nTerm¤\n\n:   !!! note\n\n        Go¤",
    "/// note | A¤ title¤\nGo¤\n///\n\n*[HTML]: Its¤ meaning¤\n\nTerm¤\n\n:   One¤\n\n    Two¤",
    "\\[\na = big cat\n\\]\n\nSo¤ \\(a_i = b\\) holds¤ {or¤ so¤ we¤ think¤}.",
    '````md\n```\n<Tabs>\n    ```\n!!! note "stay"\n````\n\n> !!! note\n>\n>     Go¤',
]


def check(template, **options):
    run = translate(template.replace("¤", ""), shift, **{"format": "markdown"} | options)
    assert (run.text, run.warnings) == (template.replace("¤", "o"), [])


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("template", BLOCKS)
def test_only_prose_changes(template, newline):
    check(template.replace("\n", newline))


@given(st.lists(st.sampled_from(BLOCKS[:-2]), min_size=2, max_size=4))
def test_blocks_do_not_disturb_each_other(blocks):
    check("\n\nThen¤\n\n".join(blocks))


def test_in_mdx_every_tag_and_brace_is_code():
    check("<div style={{a: 1}}>\n    See¤ `the code` {new Date}\n</div>", format="mdx")


def test_indented_code_in_mdx_raises_one_warning():
    run = translate("Go\n\n    one\n\nOn\n\n    two\n", shift, format="mdx")
    assert [(each.reason, each.line) for each in run.warnings] == [("unsupported_content", 3)]


def test_a_sentence_holds_its_components_but_does_not_run_from_one_item_to_the_next():
    source = "<Tabs>\n<Item>a b</Item>\n<Item>c d</Item>\n</Tabs>\n\n==e== <Link>f</Link> [g](u){ .x } h"
    run = translate(source, reverse, format="markdown")
    assert run.sent == ["a b", "c d", "e f g h"]
    assert run.text.endswith("ho [go](u){ .x } <Link>fo</Link> ==eo==")


@pytest.mark.parametrize("format_", ["markdown", "mdx"])
@pytest.mark.parametrize(
    ("translation", "written"),
    [("a {b", "a \\{b"), ("a <3 < b <c", "a &lt;3 < b &lt;c"), ("import it", "&#105;mport it"), (": a", "&#58; a")],
)
def test_a_translation_opens_no_code(translation, written, format_):
    output = translate("Hi {a.b} `{c} <3`", lambda text: text.replace("Hi", translation), format=format_).text
    assert output == written + " {a.b} `{c} <3`"


SCRAPS = (
    "<A>,</A>,<A b={,<A/>,<>,</>,<b>,</b>,{,},`,```,',\",{/*,*/},{{< a >}},{{< /a >}},{{< code >}},{{< /code >}},:::,"
    ':::a[,],!!! a ",=== ",: ,import a from "a",> ,- ,# ,[,](#tea),{.a},\\,==,  ,\t,\n,\n,\n\n,\r\n,<!--,-->, Tea '
    ",--8<--"
)


@given(st.lists(st.sampled_from(SCRAPS.split(",")), max_size=30).map("".join), st.sampled_from(["markdown", "mdx"]))
def test_soup_loses_nothing(source, format_):
    assert translate(source, copy, format=format_).text == source
    output = translate(source, shift, format=format_).text
    assert "\ufdd1" not in output
    for kept in ("Tea", "<A>", "</A>", "{{< code >}}", "from"):
        assert output.count(kept) == source.count(kept)


CODE = st.recursive(
    st.sampled_from(["a", "'}'", '"{\\""', "/* } */", "// }\n", "<p>It's</p>", "\n\n", "`{`"]),
    lambda inner: st.builds(str.format, st.sampled_from(["{{{}}}", "`}}${{{}}}`", "{0} {0}"]), inner),
    max_leaves=5,
)


@given(CODE)
def test_an_expression_ends_at_its_own_brace(code):
    assert JavaScript(f"{{{code}}} }}").end_of_expression(0) == len(code) + 2
    assert JavaScript(f"<A b={{{code}}} c='>'> >").read_tag(0).end == len(code) + 14


@given(st.lists(st.tuples(*[st.integers(0, 3)] * 3)))
def test_a_view_locates_all_that_it_kept(edits):
    source = "".join("k" * kept + "x" * old for kept, old, _ in edits)
    view, position = View(source), 0
    for kept, old, new in edits:
        view.replace(position + kept, position := position + kept + old, "y" * new)
    places = [view.locate(*each.span()) for each in re.finditer("k", view.finish())]
    assert places == [each.span() for each in re.finditer("k", source)]
