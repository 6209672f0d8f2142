import pytest

from tests.parser.engine import shift, translate


def warnings(page):
    return translate(f"{page}\n\nThe end.", shift, format="mdx").warnings


@pytest.mark.parametrize(
    "page",
    [
        '<Tab value="a" label="Apples">\nGo\n</Tab>',
        '<Card title="Start" blurb="Learn the basics." />',
        '<Card title={"Start"} />',
        'Press <Icon title="Save" /> now.',
        "{isNew && <p>This page is new.</p>}",
        "export const tabs = [{label: 'first steps'}];",
        '{{< figure src="a.png" caption="Lakeside" >}}',
        '{{% notice tip "Good to know" %}}\nGo\n{{% /notice %}}',
        '{% include note.html content="Mind the gap." %}',
        '[button url="/a" title="Buy now"]Go[/button]',
        '[Go](a.md){ .button title="Read it" }',
    ],
)
def test_prose_that_stays_with_its_code_raises_one_warning(page):
    assert [each.reason for each in warnings(f"{page}\n\n{page}")] == ["unsupported_content"]


@pytest.mark.parametrize(
    "page",
    [
        '<Card title="Read the guide" href="/a" className="big card" />',
        '<Tab value="npm" label="npm">\nGo\n</Tab>',
        '<Listing title={"README.md"} author="Ann Lee" />',
        '{/* "Mind the gap" */}',
        '<CodeBlock>\nprint("Hello there")\n</CodeBlock>',
        '{{< highlight py >}}\nprint("Hello there")\n{{< /highlight >}}',
        'Run `<Tab label="Apples">` on {props.day}.',
    ],
)
def test_code_raises_none(page):
    assert warnings(page) == []
