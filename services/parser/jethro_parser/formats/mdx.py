"""MDX: Markdown in which every tag is JSX, and every brace opens JavaScript."""

from jethro_parser.document.model import Document
from jethro_parser.formats import markdown
from jethro_parser.formats.source import Source


def recognises(source: Source) -> bool:
    return False  # Markdown's reader takes it, and reads on as MDX from the first import or component


def read(source: Source) -> Document:
    return markdown.read(source, is_mdx=True)
