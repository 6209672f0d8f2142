"""Writes small OpenDocument texts and other archives, and reads their parts."""

import io
import zipfile

_PREFIXES = {
    **{name: name for name in ("chart", "meta", "office", "style", "table", "text")},
    "draw": "drawing",
    "fo": "xsl-fo-compatible",
    "svg": "svg-compatible",
}
NAMESPACES = " ".join(
    f'xmlns:{key}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for key, name in _PREFIXES.items()
)
NAMESPACES += ' xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:xlink="http://www.w3.org/1999/xlink" xmlns:o="urn:o"'


def pack(parts):
    with zipfile.ZipFile(output := io.BytesIO(), "w") as archive:
        for name, content in parts.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED * (name != "mimetype"))
    return output.getvalue()


def unpack(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def part(root, content):
    return f'<?xml version="1.0"?>\n<office:document-{root} {NAMESPACES}>{content}</office:document-{root}>'


def style(name, properties, parent="", family="text"):
    parent = parent and f' style:parent-style-name="{parent}"'
    return (
        f'<style:style style:name="{name}" style:family="{family}"{parent}>'
        f"<style:text-properties {properties}/></style:style>"
    )


STYLES = (
    style("b", 'fo:font-weight="bold"')
    + style("b2", 'fo:font-weight="bold" o:rsid="2"')
    + style("typed", 'o:rsid="1" fo:language="en"')
    + style("up", 'style:text-position="super 58%"')
    + style("P1", "", "Preformatted_20_Text", "paragraph")
)


def span(text, name):
    return f'<text:span text:style-name="{name}">{text}</text:span>'


def odt(body, **others):
    """The names of other parts have `_` for their point."""
    content = f"<office:automatic-styles>{STYLES}</office:automatic-styles>"
    content += f"<office:body><office:text>{body}</office:text></office:body>"
    parts = {"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": part("content", content)}
    return pack(parts | {name.replace("_", "."): xml for name, xml in others.items()})
