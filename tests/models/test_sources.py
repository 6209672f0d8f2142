import shutil
import threading
from pathlib import Path

import pytest

from jethro.models.errors import StoreError, UnreachableError
from jethro.models.sources import _find_base, read_catalog
from jethro.pair import Pair
from jethro.settings.models import MOZILLA_CATALOG, StoreSettings

PT_EN = Pair("pt", "en")
MOZILLA_BASE = MOZILLA_CATALOG.removesuffix("/db/models.json")


def test_the_variable_binds_settings_made_in_code(monkeypatch):
    assert StoreSettings().catalog_location is None
    assert StoreSettings(catalog="a.json").catalog_location == "a.json"
    monkeypatch.delenv("JETHRO_CATALOG")
    assert StoreSettings().catalog_location == MOZILLA_CATALOG
    assert StoreSettings(catalog="OFF").catalog_location is None


@pytest.mark.parametrize(
    ("url", "base_url", "base"),
    [
        (MOZILLA_CATALOG, MOZILLA_BASE, MOZILLA_BASE),
        ("https://mirror/mt/db/models.json", MOZILLA_BASE, "https://mirror/mt/"),
        ("https://mirror/mt/models.json", MOZILLA_BASE, "https://mirror/mt/"),
        ("http://db/models.json", MOZILLA_BASE, "http://db/"),
        ("file:///srv/mt/db/models.json", MOZILLA_BASE, "file:///srv/mt/"),
        ("file:///srv/mt/models.json", "", "file:///srv/mt/"),
        ("file:///srv/mt/models.json", "/mnt/files", "file:///mnt/files"),
        ("file:///srv/mt/models.json", "https://files/mt", "https://files/mt"),
        ("https://mirror/mt/models.json", "files", "https://mirror/mt/files"),
        ("https://mirror/mt/models.json", "/etc", "https://mirror/etc"),
    ],
)
def test_where_a_catalogues_files_are(url, base_url, base):
    assert _find_base(base_url, url) == base


@pytest.mark.parametrize("is_remote", [True, False])
def test_an_unedited_copy_of_mozillas_catalogue_is_a_mirror(site, is_remote):
    site.add("pt-en")
    path = site.write(MOZILLA_BASE)
    location, root = (site.url, site.base_url) if is_remote else (str(path), site.root.as_uri())
    assert read_catalog(location, site.cache).base == f"{root}/"  # checked before anything is fetched from there
    assert Path(site.store(location).fetch(PT_EN), "model.pten.intgemm.alphas.bin").read_bytes() == b"weights"


def test_a_remote_catalogue_cannot_name_local_files(site):
    site.add("pt-en")
    site.write(site.root.as_uri())
    with pytest.raises(UnreachableError, match="baseUrl is not an http"):
        read_catalog(site.url, site.cache)


def test_a_server_cannot_redirect_to_a_local_file(site):
    def redirect(handler):
        handler.send_response(302)
        handler.send_header("Location", site.write().as_uri())
        handler.end_headers()
        return True

    site.answer = redirect
    with pytest.raises(UnreachableError, match="HTTP status 302"):
        read_catalog(site.url, site.cache)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_file_as_editors_save_it(site, encoding, tmp_path, monkeypatch):
    site.add("pt-en")
    path = site.write("..")
    path.write_bytes(("\ufeff" + path.read_text().replace("\n", "\r\n")).encode(encoding))
    shutil.move(site.root, tmp_path / "Modèles #1 100%")
    monkeypatch.chdir(tmp_path)
    assert Path(site.store("Modèles #1 100%/db/models.json").fetch(PT_EN)).is_dir()
    assert site.requests == []


@pytest.mark.parametrize(
    ("location", "cause"),
    [
        ("missing.json", "No such file"),
        (".", "Is a directory"),
        ("page.html", "JSON is malformed"),
        ("ftp://127.0.0.1/models.json", "must look like"),
        ("http://", "must look like"),
        ("http://127.0.0.1:port/models.json", "must look like"),
        ("http://name:secret@127.0.0.1/models.json", "no user name"),
    ],
)
def test_a_mistaken_location_is_an_error_and_not_a_reason_to_use_the_hub(site, location, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("page.html").write_text("<html>")
    with pytest.raises(StoreError, match=f"{cause}.*give --catalog") as raised:
        site.store(location).fetch(PT_EN)
    assert "secret" not in str(raised.value)


def test_a_server_that_never_answers_is_given_up(site, monkeypatch):
    monkeypatch.setattr("jethro.models.sources.CATALOG_SECONDS", 0.05)
    finished = threading.Event()
    site.answer = lambda handler: finished.wait()
    try:
        with pytest.raises(UnreachableError, match=r"no answer in 0\.05 s"):
            read_catalog(site.url, site.cache)
    finally:
        finished.set()
