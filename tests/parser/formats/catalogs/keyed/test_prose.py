import pytest

from jethro import JethroError
from jethro_parser.formats.catalogs.keyed.prose import is_prose
from tests.parser.engine import shift, translate

CODES = """https://a.org/b #ff00aa true rtl en-US zh-Hant userName com.example.App MAX_SIZE application/json
    img/a.png 12px 550e8400-e29b-41d4-a716-446655440000 Ctrl+S :year UTF-8 YYYY-MM-DD
    dd/MM/yyyy yyyyMMdd %Y-%m-%d ./run MainActivity F sans-serif-medium *.txt""".split()
SPACED_CODES = [
    "control shift S",
    "MMM d, yyyy",
    "h:mm a",
    "EEE, d 'of' MMM",
    "%b %d",
    "%B %d at %H:%M",
    "rgba(0, 0, 0, .5)",
]
PROSE = """OK Save save Yes/No and/or e-mail sign-in Loading... ...more etc. May Add am N/A Wi-Fi *Required
Name: 保存""".split()
SPACED_PROSE = ["%d days", "%d of %d", "%dm ago", "%s at %s", "Use the form YYYY-MM-DD", "100% Match", "A day"]


@pytest.mark.parametrize("text", CODES + SPACED_CODES + PROSE + SPACED_PROSE)
def test_a_value(text):
    assert is_prose("label", text) == (text in PROSE + SPACED_PROSE)


def test_a_key_tells_a_name_from_a_word():
    names = "item.id", "iconColor", "array/theme_values.0", "theme_key", "date.order.1"
    assert not any(is_prose(key, "dark") for key in names)
    assert not any(is_prose(key, "Dark") for key in ("array/theme_values.0", "pref_key_theme", "pref_theme_key"))
    assert all(is_prose(*each) for each in [("dark", "dark"), ("theme", "Dark"), ("type", "type"), ("key", "a key")])


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        ('{"name": "app", "description": "An app", "dependencies": {"a": "^1"}}', "a package's manifest"),
        ("apiVersion: v1\nkind: Pod\nmetadata:\n  name: web\n", "a Kubernetes manifest"),
        ("name: Tests\non: push\njobs:\n  test:\n    name: Run it\n", "a CI workflow"),
        ('{"cells": [], "nbformat": 4}', "a notebook"),
    ],
)
def test_a_well_known_file_of_settings_is_refused(source, kind):
    with pytest.raises(JethroError, match=f"this is {kind}"):
        translate(source, format=None)


def test_labels_under_the_same_keys_are_translated():
    run = translate(
        '{"name": "Name", "version": "Version", "license": "License", "scripts": "Scripts"}', shift, format=None
    )
    assert ("Versiono" in run.text, run.warnings) == (True, [])


def test_other_settings_keep_their_values_and_are_warned_of():
    source = "server.port=8080\nserver.ssl=true\nlog.level=INFO\napp.stage=production\napp.title=My shop\n"
    run = translate(source, shift, format=None)
    assert run.text == source.replace("My shop", "Myo shopo")
    assert ["settings" in each.message for each in run.warnings] == [True]
    assert "settings" in translate('{"stage": "test", "look": "dark"}', shift, format=None).warnings[0].message
