"""What a Markdown page needs to know of the site around it: the links that lead to its headings, and its generator."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePath

from jethro.formats import format_of
from jethro.links import links_to_anchors

_MAX_UNPLACED = 5000  # a request may name twice as many


class Site:
    """The links among the files of one run.

    Each generator has its own way from a link to a file, so a link is taken to lead to every page of its last name. One
    that names no page, as happens with a `slug`, may lead to any.
    """

    def __init__(self, files: Iterable[Path]) -> None:
        pages = [file for file in files if (named := format_of(file)) and named.name in ("html", "markdown", "mdx")]
        names = {_name(page.absolute()) for page in pages}
        self._anchors: defaultdict[str, set[str]] = defaultdict(set)
        for page in filter(Path.is_file, pages if len(pages) > 1 else ()):
            with suppress(OSError):  # it is reported when its turn comes
                for link in links_to_anchors(page.read_text("utf-8", "replace")):
                    if link.path:
                        name = _name(PurePath(link.path))
                        self._anchors[name if name in names else ""].add(link.anchor)
        self._unplaced = sorted(self._anchors[""])[:_MAX_UNPLACED]

    def anchors_of(self, page: Path) -> list[str]:
        return [*sorted(self._anchors.get(_name(page.absolute()), ())), *self._unplaced]


def _name(path: PurePath) -> str:
    stem = path.name.partition(".")[0].lower()
    return path.parent.name.lower() if stem in ("_index", "index", "readme") else stem


@cache
def is_in_hugo_site(folder: Path) -> bool:
    """Whether the folder is in the content of a Hugo site, which by default leaves out an anchor written in HTML."""
    names = [f"{stem}.{ending}" for stem in ("hugo", "config") for ending in ("json", "toml", "yaml", "yml")]
    if folder.name.startswith("content") and any(
        (folder.parent / name).exists() for name in [*names, "config/_default"]
    ):
        return True
    return folder != folder.parent and is_in_hugo_site(folder.parent)
