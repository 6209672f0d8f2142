"""Readers that are not Jethro's, each giving a file's values by their keys, and engines for these formats' tests."""

import json
import shutil
import subprocess
from xml.etree import ElementTree

import javaproperties
import pytest
from ruamel.yaml import YAML

from jethro.v1.common_pb2 import WARNING_REASON_SPAN_DAMAGED
from tests.parser.engine import shift, translate
from tests.support.shared import shared

FORMATS = {".json": "json", ".arb": "json", ".yml": "yaml", ".properties": "properties", ".xml": "android"}
SAMPLES = (
    "excalidraw.json headlamp-i18next.json gallery.arb wonderous.arb devise.yml rails-i18n.yml epubcheck.properties"
    " jenkins-git.properties petclinic.properties firebaseui-strings.xml wireguard-strings.xml"
).split()


def sample(name):
    path = shared(f"data/formats/{name}")
    return path.read_bytes().decode(), FORMATS[path.suffix]


def load(text, format_):
    text = text.removeprefix("\ufeff")
    if format_ == "android":
        return {
            each.get("name"): {item.get("quantity", at): "".join(item.itertext()) for at, item in enumerate(each)}
            if each.tag != "string"
            else "".join(each.itertext())
            for each in ElementTree.fromstring(text)
        }
    return {"json": json.loads, "yaml": YAML(typ="safe", pure=True).load, "properties": javaproperties.loads}[format_](
        text
    )


def flatten(value, path=()):
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return {key: leaf for name, each in items for key, leaf in flatten(each, (*path, name)).items()}
    return {path: value}


def compile_android(text, folder):
    """The strings as aapt2 prints them once it has compiled them. It fails on a file that would break a build."""
    if not shutil.which("aapt2"):
        pytest.skip("aapt2 is not installed")
    file = folder / "res/values/strings.xml"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    done = subprocess.run(["aapt2", "compile", file, "-o", folder], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, ""), done.stderr
    dump = subprocess.run(
        ["aapt2", "dump", "apc", folder / "values_strings.arsc.flat"], capture_output=True, check=True
    )
    return (dump.stdout + dump.stderr).decode()


def saying(words):
    """An engine that puts these words in place of "cat", and rewrites nothing else."""
    return lambda text: text.replace("cat", words)


def losing_variables(text):
    """It fails on a sentence with the word "doomed"."""
    return WARNING_REASON_SPAN_DAMAGED if "doomed" in text else shift(text)


def translated(text, format_, engine=shift, **options):
    return translate(text, engine, format=format_, **options).text


def update(text, existing, format_, engine=shift, **options):
    """The run, once a second one is seen to change nothing."""
    run = translate(text, engine, format=format_, existing=existing.encode(), **options)
    assert translate(text, engine, format=format_, existing=run.text.encode(), **options).text == run.text
    return run


def keys_warned_of(run):
    return [each.key for each in run.warnings]
