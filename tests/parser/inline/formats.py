"""Sends the same text through each format."""

import io
import re
import zipfile
from html import escape, unescape

import pytest

from tests.parser.engine import MOSES, NEURAL, shift, translate
from tests.parser.formats.docx import MAIN, document, run

FORMATS = "text", "html", "markdown", "docx"
in_each_format = pytest.mark.parametrize("format_", FORMATS)
in_each_dialect = pytest.mark.parametrize("kind", [MOSES, NEURAL])


def translate_as(format_, text, engine=shift, **options):
    """The translated text, and the run. In DOCX each line is a paragraph."""
    if format_ != "docx":
        result = translate(text, engine, format=format_, cased=True, **options)
        return result.text, result
    source = document(*(run(escape(line, quote=False)) for line in text.split("\n")))
    result = translate(source, engine, format=format_, cased=True, **options)
    paragraphs = re.findall("<w:p>.*?</w:p>", zipfile.ZipFile(io.BytesIO(result.result.content)).read(MAIN).decode())
    return "\n".join(unescape(re.sub("<[^>]*>", "", each)) for each in paragraphs), result


def expand(template):
    """`word~` is translated by `shift`, and all else stays."""
    return template.replace("~", ""), template.replace("~", "o")
