"""What a translation must leave alone, as parsers that share no code with Jethro see it."""

import io
import re
import zipfile
from collections import Counter
from xml.etree import ElementTree

import html5lib
from markdown_it import MarkdownIt

VERBATIM = {"code", "pre", "script", "style", "kbd", "textarea"}
TRANSLATED = {"alt", "title", "placeholder", "aria-label", "content", "value", "label", "lang", "xml:lang"}
INLINE = set("a abbr b br cite code comment em font i img s small span strong sub sup time u var kbd dfn tt".split())
W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
MARKDOWN = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])


def letters(text):
    """The same before and after the test engines, which only move words and add the letter o."""
    return Counter(re.sub(r"[\soO]", "", text).replace("’", "'").casefold())


def html_structure(source):
    """The tree, in which inline siblings may change places, and the characters of its text."""

    def shape(element):
        if not isinstance(element.tag, str):
            return "comment", element.text
        name = {"del": "s"}.get(element.tag, element.tag)
        attributes = sorted(
            (key, str(sorted(letters(value).items())) if key in TRANSLATED - {"lang", "xml:lang"} else value)
            for key, value in element.attrib.items()
            if key not in ("lang", "xml:lang")
        )
        children = [shape(child) for child in element]
        inline = sorted((child for child in children if child[0] in INLINE), key=str)
        blocks = [child for child in children if child[0] not in INLINE]
        return name, attributes, "".join(element.itertext()) if name in VERBATIM else "", inline, blocks

    root = html5lib.parse(source, namespaceHTMLElements=False)
    return shape(root), letters("".join(root.itertext()))


def markdown_structure(source):
    return html_structure(MARKDOWN.render(source))


def docx_parts(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def docx_structure(xml):
    """For each paragraph: its properties, the characters of its text, and all that it holds besides text and runs."""
    unimportant = {W + name for name in "r t proofErr lastRenderedPageBreak softHyphen noBreakHyphen".split()}

    def others(element, path):
        for child in element:
            if child.tag == W + "r":
                yield from others(child, path)
            elif child.tag not in unimportant and (child.tag, element.tag) != (W + "rPr", W + "r"):
                yield *path, child.tag, *sorted(child.attrib.items()), (child.text or "").strip()
                yield from others(child, (*path, child.tag))

    return [
        (Counter(others(paragraph, ())), letters("".join(text.text or "" for text in paragraph.iter(W + "t"))))
        for paragraph in ElementTree.fromstring(xml).iter(W + "p")
    ]


def docx_runs(xml):
    """For each paragraph, its text in stretches of one look: [("text", "b i"), ...]."""
    paragraphs = []
    for paragraph in ElementTree.fromstring(xml).iter(W + "p"):
        paragraphs.append(stretches := [])
        for run in paragraph.iter(W + "r"):
            text = "".join(each.text or "" for each in run.findall(W + "t"))
            properties = [each for each in run.findall(f"{W}rPr/*") if each.tag not in (W + "lang", W + "noProof")]
            look = " ".join(sorted(each.tag.removeprefix(W) + each.get(W + "val", "") for each in properties))
            if text and stretches and stretches[-1][1] == look:
                text = stretches.pop()[0] + text
            if text:
                stretches.append((text, look))
    return paragraphs
