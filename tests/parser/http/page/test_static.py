"""How the page's files are served."""

import re

import pytest


def test_the_page_and_all_that_it_names_are_served_under_the_policy(http):
    page = http.get("/")
    policy = page.headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'none'; script-src 'self';")
    assert "unsafe" not in policy
    addresses = re.findall(r'(?:src|href)="([^#].*?)"', page.text)
    assert len(addresses) > 5
    assert {http.get(f"/{address}").status_code for address in addresses} == {200}


def test_a_file_is_sent_again_only_if_it_has_changed(http):
    tag = http.get("/page/frame/main.js").headers["ETag"]
    assert http.get("/page/frame/main.js", headers={"If-None-Match": tag}).status_code == 304
    assert http.get("/page/shared/api.js", headers={"If-None-Match": tag}).status_code == 200


@pytest.mark.parametrize("path", ["frame/missing.js", "%2E%2E/__init__.py", "frame/..%2Findex.html", "index.html"])
def test_nothing_else_is_served(http, path):
    assert http.get(f"/page/{path}").status_code == 404
