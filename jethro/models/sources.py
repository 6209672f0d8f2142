"""Reads a catalogue and its files, from a web server or from this machine."""

import hashlib
import os
import queue
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import BinaryIO
from urllib.parse import quote, unquote, urljoin, urlsplit

from jethro.files import write_atomically
from jethro.models.catalog import Catalog, parse_catalog
from jethro.models.errors import StoreError, UnreachableError
from jethro.settings.models import MOZILLA_CATALOG
from jethro.text import decode, marked_encoding

CATALOG_SECONDS = 4.0  # for the whole request
STALL_SECONDS = 20.0  # for a download that receives nothing

_MAX_CATALOG_BYTES = 16 * 2**20
_MOZILLA_BUCKETS = "https://storage.googleapis.com/moz-fx-"
_ADVICE = "give --catalog the URL or the file of a models.json, or off"


def read_catalog(location: str, cache: Path) -> Catalog:
    """Read the catalogue at a URL or in a file. A remote one is also kept in the cache, for `last_good_copy`."""
    url = _to_url(location)
    try:
        content = _read_in_time(url) if _is_remote(url) else _read(url)
        catalog = _parse(content, url)
    except (StoreError, OSError, ValueError) as error:
        if _is_remote(url):  # an answer that is no catalogue is most often a proxy's or a portal's page
            raise UnreachableError(f"the catalogue at {urlsplit(url).netloc} is out of reach ({error})") from None
        raise StoreError(f"cannot use the catalogue {location} ({error}); {_ADVICE}") from None
    if _is_remote(url):
        with suppress(OSError):  # the cache may be read-only
            _copy_path(url, cache).parent.mkdir(parents=True, exist_ok=True)
            with write_atomically(_copy_path(url, cache)) as file:
                file.write(content)
    return catalog


def last_good_copy(location: str, cache: Path) -> Catalog:
    """The catalogue as it was last read, from the cache. It is empty if it has never been read."""
    url = _to_url(location)
    try:
        return _parse(_copy_path(url, cache).read_bytes(), url)
    except (OSError, ValueError):
        return Catalog()


def file_url(base: str, path: str) -> str:
    return f"{base.rstrip('/')}/{quote(path)}"


def describe_url(url: str) -> str:
    return url if _is_remote(url) else unquote(urlsplit(url).path)


@contextmanager
def open_url(url: str) -> Iterator[tuple[BinaryIO, int | None]]:
    """A stream and its length, if known. A failure to open it, or of the connection later, raises `StoreError`."""
    # Imported here, like the other libraries for downloading, because a start from a warm cache needs none of them.
    from http.client import HTTPException
    from ssl import SSLError
    from urllib.error import HTTPError, URLError
    from urllib.request import urlopen

    failure = UnreachableError if _is_remote(url) else StoreError
    try:
        with urlopen(url, timeout=STALL_SECONDS) as response:
            length = response.headers.get("Content-Length", "")
            yield response, int(length) if length.isdecimal() else None
    except HTTPError as error:
        error.close()
        raise failure(f"HTTP status {error.code}") from None
    except (URLError, HTTPException, ConnectionError, TimeoutError, SSLError, UnicodeError) as error:
        cause = error.reason if isinstance(error, URLError) else error
        raise failure(getattr(cause, "strerror", None) or type(cause).__name__) from None


def _to_url(location: str) -> str:
    if "://" not in location:
        return Path(os.path.expanduser(location)).absolute().as_uri()  # noqa: PTH111, as Path's raises for ~nobody
    with suppress(ValueError):
        url = urlsplit(location)
        if url.scheme == "file" or (_is_remote(location) and url.hostname and url.port != 0 and "@" not in url.netloc):
            return location
    raise StoreError(f"the catalogue's URL must look like https://host/models.json, with no user name; {_ADVICE}")


def _is_remote(url: str) -> bool:
    return urlsplit(url).scheme in ("http", "https")


def _read(url: str) -> bytes:
    with open_url(url) as (stream, _):
        content = stream.read(_MAX_CATALOG_BYTES + 1)
    if len(content) > _MAX_CATALOG_BYTES:
        raise ValueError(f"it is larger than {_MAX_CATALOG_BYTES // 2**20} MiB")
    return content


def _read_in_time(url: str) -> bytes:
    """Read a URL within one deadline. A socket's timeout leaves out the lookup, and restarts for each address."""
    outcomes: queue.SimpleQueue[bytes | Exception] = queue.SimpleQueue()

    def read() -> None:
        try:
            outcomes.put(_read(url))
        except Exception as error:
            outcomes.put(error)

    threading.Thread(target=read, daemon=True).start()
    try:
        outcome = outcomes.get(timeout=CATALOG_SECONDS)
    except queue.Empty:
        raise TimeoutError(f"no answer in {CATALOG_SECONDS:g} s") from None
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _parse(content: bytes, url: str) -> Catalog:
    catalog = parse_catalog(decode(content, marked_encoding(content)).removeprefix("\ufeff"))
    return replace(catalog, base=_find_base(catalog.base, url))


def _find_base(base_url: str, url: str) -> str:
    """A copy of Mozilla's catalogue is a mirror: its files are beside it, or beside its folder `db`, as at Mozilla."""
    if not base_url or (base_url.startswith(_MOZILLA_BUCKETS) and url != MOZILLA_CATALOG):
        return urljoin(url, ".." if PurePosixPath(urlsplit(url).path).parent.name == "db" else ".")
    base = urljoin(url, base_url)
    if _is_remote(base) or (urlsplit(base).scheme == "file" and not _is_remote(url)):
        return base
    raise ValueError("its baseUrl is not an http or https address")


def _copy_path(url: str, cache: Path) -> Path:
    return cache / "catalogs" / f"{hashlib.sha256(ascii(url).encode()).hexdigest()[:16]}.json"
