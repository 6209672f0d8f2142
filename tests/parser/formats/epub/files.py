"""Writes small EPUB books."""

from tests.parser.formats.odt.files import pack

CONTAINER = (
    '<container version="1.0" xmlns="urn:oasis:names:tc:opendocument:xmlns:container"><rootfiles>'
    '<rootfile full-path="book/package.opf" media-type="application/oebps-package+xml"/></rootfiles></container>'
)
PACKAGE = """<package xmlns="http://www.idpf.org/2007/opf" version="{version}" unique-identifier="id" xml:lang="en">
<metadata xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:identifier id="id">book</dc:identifier>
<dc:title id="t">Boats</dc:title><meta refines="#t" property="file-as">Boats</meta><dc:language>en-GB</dc:language>
<dc:creator id="c">Ann</dc:creator><meta refines="#c" property="file-as">Ann</meta>
<dc:description>&lt;p&gt;Sails&lt;/p&gt;</dc:description><meta property="dcterms:modified">2020-01-01T00:00:00Z</meta>
</metadata><manifest><item id="nav" href="nav.xhtml" media-type="application/xhtml+xml" properties="nav"/>
<item id="one" href="text/caf%C3%A9.xhtml" media-type="application/xhtml+xml"/>
<item id="ncx" href="toc.ncx" media-type="application/x-dtbncx+xml"/>{items}</manifest>
<spine toc="ncx"><itemref idref="one"/></spine>
<guide><reference type="text" title="Start" href="text/caf%C3%A9.xhtml"/></guide></package>"""
NCX = """<ncx xmlns="http://www.daisy.org/z3986/2005/ncx/" version="2005-1" xml:lang="en">
<head><meta name="dtb:uid" content="book"/></head><docTitle><text>Boats</text></docTitle>
<docAuthor><text>Ann</text></docAuthor><navMap><navPoint id="a"><navLabel><text>Sails</text></navLabel>
<content src="text/caf%C3%A9.xhtml"/></navPoint></navMap></ncx>"""
NAV = '<nav epub:type="toc"><ol><li><a href="text/caf%C3%A9.xhtml">Sails</a></li></ol></nav>'
CHAPTER = "book/text/café.xhtml"


def page(body, prolog="<!DOCTYPE html>", title="<title>Boats</title>"):
    namespaces = 'xmlns="http://www.w3.org/1999/xhtml" xmlns:epub="http://www.idpf.org/2007/ops"'
    return f"{prolog}\n<html {namespaces}><head>{title}</head><body>{body}</body></html>"


def epub(body="<p>Hi</p>", others=(), version="3.0", items=""):
    """A part among `others` that is None is left out."""
    parts = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": CONTAINER,
        "book/package.opf": PACKAGE.format(version=version, items=items),
        "book/toc.ncx": NCX,
        "book/nav.xhtml": page(NAV),
        CHAPTER: page(body),
    }
    return pack({name: content for name, content in (parts | dict(others)).items() if content is not None})
