import pytest

from tests.parser.engine import copy, shift, translate


def markdown(source, engine=shift, **options):
    return translate(source, engine, format="markdown", **options).text


@pytest.mark.parametrize(
    ("heading", "anchor", "expected"),
    [
        ("## Opening hours ##", "opening-hours", '## Openingo hourso<a id="opening-hours"></a> ##'),
        ("Use `a.b` *now*!\n---", "use-ab-now", 'Useo `a.b` *nowo*!<a id="use-ab-now"></a>\n---'),
        ("# Café & tea", "caf%C3%A9--tea", '# Caféo & teao<a id="café--tea"></a>'),
        ("# :material-cup: Café & tea", "cafe-tea", '# :material-cup: Caféo & teao<a id="cafe-tea"></a>'),
        ("# Tea\n# Tea", "tea-1", '# Teao\n# Teao<a id="tea-1"></a>'),
        ("# Tea\n# Tea", "tea_1", '# Teao\n# Teao<a id="tea_1"></a>'),
        ("# Tea {#tea}\n# Cake", "tea", "# Teao {#tea}\n# Cakeo"),
        ("# Tea {#cup}\n# Cake", "cake", "# Teao {#cup}\n# Cakeo {#cake}"),
        ("{{< a >}}\n\n# Tea {.big}", "tea", "{{< a >}}\n\n# Teao {#tea .big}"),
        ('<a name="tea"></a>\n\n# Tea', "tea", '<a name="tea"></a>\n\n# Teao'),
        ('!!! note "Tea"', "tea", '!!! note "Teao"'),
    ],
)
def test_a_heading_keeps_the_anchor_that_its_page_links_to(heading, anchor, expected):
    link = f"\n\n[1](#{anchor})"
    assert markdown(heading + link) == expected + link
    assert markdown(heading + link, copy) == heading + link


def test_a_link_to_another_page_adds_no_anchor():
    links = "\n\n[1](https://a.org/#tea) [2](other.md#tea)"
    assert markdown("# Tea" + links) == "# Teao" + links


def test_the_caller_names_anchors_and_their_style():
    source = "# Tea\n## Cake\n## Jam"
    assert markdown(source, keep_anchors=["jam"]) == '# Teao\n## Cakeo\n## Jamo<a id="jam"></a>'
    assert markdown(source, keep_anchors=["*"], anchor_style="attribute") == "# Teao\n## Cakeo {#cake}\n## Jamo {#jam}"


def test_a_heading_whose_anchor_is_the_same_gets_no_second():
    assert markdown("## Tea", lambda _: "Tea!", keep_anchors=["tea"]) == "## Tea!"
