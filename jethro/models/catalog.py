"""Parses a catalogue in the form of Mozilla's `models.json`, and picks each pair's best model. It does no I/O.

`PublicModelsJsonGenerator`, in `db/updater.py` of mozilla/translations, defines the form.
"""

import re
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, get_args

import msgspec

from jethro.languages.routes import find_route
from jethro.pair import Pair

Architecture = Literal["base", "base-memory", "tiny"]  # the best first

_MAX_PAIRS = 2000  # Mozilla has about 100, and choosing among unreleased ones takes quadratic time
_MAX_MODEL_BYTES = 2**30  # the largest published model has 44 MB
_PATH_SEGMENT = re.compile(r"[^\x00-\x1f\\:]+")


class File(msgspec.Struct, frozen=True, rename="camel"):
    path: Annotated[str, msgspec.Meta(max_length=1000)]

    def __post_init__(self) -> None:
        if not all(_PATH_SEGMENT.fullmatch(each) and each.strip(".") for each in self.path.split("/")):
            raise ValueError("a path must lead down from baseUrl")


class ModelFile(File, frozen=True):
    uncompressed_size: Annotated[int, msgspec.Meta(gt=0, le=_MAX_MODEL_BYTES)]
    uncompressed_hash: Annotated[str, msgspec.Meta(pattern=r"^[0-9a-fA-F]{64}\Z")]


class Files(msgspec.Struct, frozen=True, rename="camel"):
    """A model's files. The lexical shortlist only makes it faster."""

    model: ModelFile
    vocab: File | None = None
    src_vocab: File | None = None
    trg_vocab: File | None = None
    lexical_shortlist: File | None = None

    def __post_init__(self) -> None:
        if not self.vocabularies:
            raise ValueError("it needs vocab, or srcVocab and trgVocab")

    @property
    def vocabularies(self) -> dict[str, File]:
        """Each vocabulary, keyed by the word that starts its file's name."""
        if self.src_vocab and self.trg_vocab:
            return {"srcvocab": self.src_vocab, "trgvocab": self.trg_vocab}
        return {"vocab": self.vocab} if self.vocab else {}


class Entry(msgspec.Struct, frozen=True, rename="camel"):
    architecture: Architecture
    files: Files
    release_status: str | None = None  # Release, Release Desktop, Release Android, Nightly or null
    # Mozilla's catalogue has no such field. The default is the licence of its repository of models.
    licence: Annotated[str, msgspec.Meta(pattern=r"^[ -~]{1,60}\Z")] = msgspec.field(default="MPL-2.0", name="license")

    @property
    def is_released(self) -> bool:
        return (self.release_status or "").startswith("Release")


class _Document(msgspec.Struct, rename="camel"):
    models: Annotated[dict[str, Any], msgspec.Meta(max_length=_MAX_PAIRS)]
    base_url: str = ""


@dataclass(frozen=True)
class Catalog:
    base: str = ""  # where the paths in entries start
    entries: dict[Pair, Entry] = field(default_factory=dict)
    skipped: tuple[str, ...] = ()  # for each unusable entry, its pair and its fault


def parse_catalog(text: str) -> Catalog:
    """Read a catalogue, skipping its bad entries. Raises `ValueError` if the text is no catalogue."""
    try:
        document = msgspec.json.decode(text, type=_Document)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(str(error)) from None
    offers: dict[Pair, list[Entry]] = {}
    skipped = []
    for key, items in document.models.items():
        for item in items if isinstance(items, list) else [items]:
            try:
                pair, entry = Pair.parse(key), msgspec.convert(item, Entry)
            except (ValueError, msgspec.ValidationError) as error:
                skipped.append(f"{key[:30]!a}: {ascii(str(error)[:150])[1:-1]}")
            else:
                offers.setdefault(pair, []).append(entry)
    return Catalog(document.base_url, _choose(offers), tuple(skipped))


def _choose(offers: dict[Pair, list[Entry]]) -> dict[Pair, Entry]:
    """Pick each pair's best entry. An unreleased one counts only if released ones give the pair no route."""
    best = {pair: min(entries, key=_rank) for pair, entries in offers.items()}
    released = {pair for pair, entry in best.items() if entry.is_released}
    return {pair: entry for pair, entry in best.items() if entry.is_released or not find_route(pair, released)}


def _rank(entry: Entry) -> tuple[bool, int]:
    return not entry.is_released, get_args(Architecture).index(entry.architecture)
