"""The operator's glossaries, which any request can name: the files of one folder, read again when they change.

| File | Holds the glossary NAME's terms for |
|---|---|
| `NAME.en-de.csv`, or `NAME.en.zh-Hant.csv` | That pair |
| `NAME.csv`, with languages as titles | The first of those languages into each of the others |
| `NAME.csv`, with no translations | Every pair |
"""

import re
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

import grpc
import structlog

from jethro.errors import JethroError
from jethro.glossary import read_glossary, read_languages
from jethro.languages.routes import nearest_pair
from jethro.languages.tags import ENGLISH, name_of, parse_language
from jethro.pair import Pair
from jethro.settings.parser import Limits
from jethro.transport.reloading import CHECK_SECONDS, stamp_of
from jethro.v1 import common_pb2, parser_pb2
from jethro_parser.jobs.appraisal import check_terms
from jethro_parser.sentence.terms import Glossary

_ENDINGS = ".csv", ".tsv"
_NAME = re.compile(r"[\w-]{1,64}", re.ASCII)
_MAX_LISTED = 12
_STILL_SECONDS = 0.5
_ANY_PAIR = Pair("", "")

log = structlog.get_logger()


class _Terms(NamedTuple):
    glossary: Glossary
    fingerprint: bytes  # of what it does, so that replicas agree on it however the file is spelt


@dataclass(frozen=True)
class NamedGlossary:
    """One version of a glossary. A job keeps the version that it began with."""

    name: str
    by_pair: dict[Pair, _Terms] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)  # of its files that have never been readable

    @property
    def fingerprint(self) -> bytes:
        return b"".join(str(pair).encode() + terms.fingerprint for pair, terms in sorted(self.by_pair.items()))

    @property
    def pairs(self) -> list[Pair]:
        return sorted(self.by_pair.keys() - {_ANY_PAIR})

    def for_pair(self, pair: Pair) -> Glossary:
        """The terms of the nearest pair, laid over those for every pair. Raises `JethroError` if there are none."""
        nearest, common = nearest_pair(pair, self.pairs), self.by_pair.get(_ANY_PAIR)
        if nearest:
            own = self.by_pair[nearest].glossary
            return own.over(common.glossary) if common else own
        if common:
            return common.glossary
        message = f"no glossary `{self.name}` for {pair}; it has terms for {_listed(list(map(str, self.pairs)))}"
        raise JethroError(grpc.StatusCode.NOT_FOUND, message)

    def describe(self) -> parser_pb2.NamedGlossary:
        return parser_pb2.NamedGlossary(
            name=self.name,
            pairs=(common_pb2.Pair(source=source, target=target) for source, target in self.pairs),
            any_pair=_ANY_PAIR in self.by_pair,
            terms=max(each.glossary.count for each in self.by_pair.values()),
        )


class _File(NamedTuple):
    stamp: tuple[int, ...]
    by_pair: Mapping[Pair, _Terms]  # of its last good version, if it has had one
    problem: str = ""


class GlossaryFolder:
    """Jobs only look up what `refresh` last made, so none waits for a file to be read."""

    def __init__(self, folder: Path | None, limits: Limits) -> None:
        self._folder = folder
        self._limits = limits
        self._files: dict[Path, _File] = {}
        self._glossaries: dict[str, NamedGlossary] = {}
        self._is_listable = True
        self.refresh()

    def watch(self) -> None:
        """Refresh from now on, in a thread."""

        def keep_refreshing() -> None:
            while True:
                time.sleep(CHECK_SECONDS)
                self.refresh(pause=partial(time.sleep, _STILL_SECONDS))

        if self._folder:
            threading.Thread(target=keep_refreshing, name="glossaries", daemon=True).start()

    def get(self, name: str) -> NamedGlossary:
        """Raises `JethroError` if there is none, or if some of its terms are missing."""
        glossaries = self._glossaries
        if not (glossary := glossaries.get(name)):
            known = (
                f"the server has {_listed(sorted(glossaries))}" if self._folder else "the server has no --glossaries"
            )
            shown = f"`{name}`" if _NAME.fullmatch(name) else "of that name"
            raise JethroError(grpc.StatusCode.NOT_FOUND, f"no glossary {shown}; {known}")
        if glossary.problems:
            message = f"the server's glossary `{name}` must be mended: {glossary.problems[0]}"
            raise JethroError(grpc.StatusCode.FAILED_PRECONDITION, message)
        return glossary

    def describe(self) -> list[parser_pb2.NamedGlossary]:
        return [glossary.describe() for _, glossary in sorted(self._glossaries.items()) if not glossary.problems]

    def refresh(self, pause: Callable[[], object] = lambda: None) -> None:
        """Read the files that have changed, unless they change again during `pause`.

        A file that is still being written may be sound, but lack terms or end in half of one.
        """
        stamps = self._list()
        if stamps is None or stamps == {path: file.stamp for path, file in self._files.items()}:
            return
        pause()
        if self._list() == stamps:
            self._files = {path: self._current(path, stamp) for path, stamp in stamps.items()}
            self._glossaries = _gather(self._files)

    def _list(self) -> dict[Path, tuple[int, ...]] | None:
        """Each file's stamp. Links are followed, as a ConfigMap's are swapped to change it."""
        try:
            paths = sorted(filter(_is_glossary, self._folder.iterdir())) if self._folder else []
        except OSError as error:
            if self._is_listable:
                log.error("cannot list the glossaries; keeping the last ones", cause=error.strerror)
            self._is_listable = False
            return None
        self._is_listable = True
        return {path: stamp_of(path) for path in paths}

    def _current(self, path: Path, stamp: tuple[int, ...]) -> _File:
        last = self._files.get(path)
        if last and last.stamp == stamp:
            return last
        try:
            by_pair = dict(self._read(path))
        except (JethroError, ValueError) as error:
            # Callers may be shown it, so it does not tell where the server keeps its files.
            problem = (error.message if isinstance(error, JethroError) else str(error)).replace(str(path), path.name)
            kept = last.by_pair if last else {}
            log.error("glossary refused", file=path.name, cause=problem, keeps_last_version=bool(kept))
            return _File(stamp, kept, problem)
        log.info("glossary read", file=path.name, terms=max(each.glossary.count for each in by_pair.values()))
        return _File(stamp, by_pair)

    def _read(self, path: Path) -> Iterator[tuple[Pair, _Terms]]:
        name, _, languages = path.stem.partition(".")
        if not _NAME.fullmatch(name):
            raise ValueError(f"the name of {path} may have up to 64 letters, digits and '_-' before its first dot")
        pairs = [_pair_in(languages, path)] if languages else _pairs_of_titles(path)
        for pair in pairs:
            yield pair, self._compile(read_glossary(path, source=pair.source, target=pair.target))
        if not pairs:
            terms = read_glossary(path, source=ENGLISH, target="und")
            if any(translation not in ("", term) for term, translation in terms.items()):
                example = f"{name}.en-de{path.suffix}"
                raise ValueError(f"{path} names no languages; call it, say, {example}, or title its columns with them")
            yield _ANY_PAIR, self._compile(terms)

    def _compile(self, terms: Mapping[str, str]) -> _Terms:
        check_terms(len(terms), self._limits)
        glossary, fingerprint = Glossary(), blake2b(digest_size=16)
        for source, target in terms.items():
            glossary.add(parser_pb2.Term(source=source, target=target))
            fingerprint.update(f"{source}\t{target}\n".encode())
        return _Terms(glossary, fingerprint.digest())


def _is_glossary(path: Path) -> bool:
    """Hidden files include a ConfigMap's own, and `~$` starts the name of Excel's lock file."""
    return path.suffix.lower() in _ENDINGS and not path.name.startswith((".", "~$"))


def _pair_in(languages: str, path: Path) -> Pair:
    """The pair in a file's name. A dot stands for a pair's colon, which a ConfigMap's key cannot hold."""
    try:
        pair = Pair.parse(languages.replace(".", ":"))
        if all(name_of(tag) != tag for tag in map(parse_language, pair)):
            return pair
    except ValueError:
        pass
    raise ValueError(f"the name of {path} has no pair after its first dot, such as en-de or en.zh-Hant")


def _pairs_of_titles(path: Path) -> list[Pair]:
    source, *targets = read_languages(path) or [""]
    return [Pair(source, target) for target in targets]


def _gather(files: Mapping[Path, _File]) -> dict[str, NamedGlossary]:
    glossaries: dict[str, NamedGlossary] = {}
    for path, file in files.items():
        name = path.name.partition(".")[0]
        glossary = glossaries.setdefault(name, NamedGlossary(name))
        if not file.by_pair:
            glossary.problems.append(file.problem)
        elif glossary.by_pair.keys() & file.by_pair.keys():
            glossary.problems.append(problem := f"{path.name} is for the same languages as another file; remove one")
            log.error("glossary refused", file=path.name, cause=problem, keeps_last_version=False)
        glossary.by_pair.update(file.by_pair)
    return glossaries


def _listed(names: list[str]) -> str:
    return ", ".join(names[:_MAX_LISTED]) + (" and more" if len(names) > _MAX_LISTED else "") or "none"
