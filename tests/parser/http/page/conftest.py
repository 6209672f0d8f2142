"""Chromium, and a server with tokens: real weights between English and Portuguese, and stand-ins for the rest."""

import json
import shutil
import threading

import pytest
from playwright.sync_api import sync_playwright

from jethro.pair import Pair
from jethro.serving.supervisor import LocalServices
from jethro.settings.balancer import BalancerSettings
from jethro.settings.engines import EngineSpec
from jethro.settings.parser import ParserSettings, PublicSettings
from jethro.transport.address import Address
from tests.parser.http.page.tab import Tab
from tests.support.child_coverage import save_coverage
from tests.support.mozilla import PAIRS, mozilla_model
from tests.support.ports import free_port
from tests.support.standin import StandIn, shift

_OFFLINE = "--disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync"
_HEBREW = {"good": "בוקר", "morning": "טוב"}


class Site:
    """The Spanish engine adds an o to each word. It fails on "roto", and holds "espera" until `proceed` is set."""

    token = "3f9c1e7b5a2d4c6e8f0a1b2c3d4e5f60"

    def __init__(self):
        self.address = Address("127.0.0.1", free_port())
        self.url = f"http://{self.address}/"
        self.proceed = threading.Event()
        self.spanish = StandIn(self._from_spanish)
        self.hebrew = StandIn(lambda tokens: [_HEBREW.get(token, token) for token in tokens])

    def _from_spanish(self, tokens):
        if "espera" in tokens:
            self.proceed.wait()
        return [] if "roto" in tokens else shift(tokens)


@pytest.fixture(scope="module")
def browser():
    """Playwright keeps an event loop running in this thread, so it must not outlast the module."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", *_OFFLINE.split()])


@pytest.fixture(scope="module")
def site(browser, tmp_path_factory):
    site, tokens, glossaries = Site(), tmp_path_factory.mktemp("access") / "tokens", tmp_path_factory.mktemp("terms")
    tokens.write_text(f"reader {site.token}\n")
    (glossaries / "library.en-pt.csv").write_text("library,mediateca\n")
    engines = [EngineSpec(Pair.parse(pair), str(mozilla_model(pair))) for pair in PAIRS]
    engines += [EngineSpec(Pair("es", "en"), site.spanish.url), EngineSpec(Pair("en", "he"), site.hebrew.url)]
    parser = ParserSettings(public=PublicSettings(http=site.address, tokens=tokens), glossaries=glossaries)
    with LocalServices("error") as services:
        services.start(engines, BalancerSettings(cache_size=0), parser, wait_for_engines=True)
        yield site
        save_coverage([child.process for child in services.children])
    site.spanish.kill()
    site.hebrew.kill()


@pytest.fixture(scope="module")
def page(browser, site):
    """One page serves all the tests, since a new one costs a second."""
    page = browser.new_context(permissions=["clipboard-read", "clipboard-write"]).new_page()
    page.set_default_timeout(60_000)
    page.goto(site.url)
    return page


@pytest.fixture
def tab(page, site):
    """The page, fresh and with a token. A test fails if a script does, or if the security policy stops anything."""
    problems = []

    def note_error(error):
        problems.append(error)

    def note_message(message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            problems.append(message.text)

    page.evaluate(
        "(token) => { localStorage.clear(); sessionStorage.clear(); sessionStorage['jethro / token'] = token }",
        json.dumps(site.token),
    )
    page.on("pageerror", note_error)
    page.on("console", note_message)
    site.proceed.clear()
    page.goto(site.url)
    yield Tab(page)
    site.proceed.set()
    page.unroute_all()
    page.set_viewport_size({"width": 1280, "height": 720})
    page.emulate_media(color_scheme="light")
    page.remove_listener("pageerror", note_error)
    page.remove_listener("console", note_message)
    assert not problems
