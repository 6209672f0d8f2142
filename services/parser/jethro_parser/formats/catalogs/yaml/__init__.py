"""YAML, as Rails, Symfony, Hugo and others keep their strings in it."""

from jethro_parser.document.model import Document
from jethro_parser.formats.source import Source


def recognises(source: Source) -> bool:
    return source.shape == "yaml"


def read(source: Source) -> Document:
    from jethro_parser.formats.catalogs.keyed import read_catalog
    from jethro_parser.formats.catalogs.yaml.syntax import Yaml

    return read_catalog(source, Yaml)
