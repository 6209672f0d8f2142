"""Checks of PO and XLIFF files by programs that are not Jethro's."""

import gettext
import io
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

# Debian's and Ubuntu's php-symfony-translation holds the schemas that OASIS published.
SCHEMAS = Path("/usr/share/php/Symfony/Component/Translation/Resources/schemas")


def compile_po(text):
    """The catalogue as a program loads it, with its fuzzy messages. It fails on a file that `msgfmt` finds wrong."""
    done = _run("msgfmt", "--check", "--use-fuzzy", "--output-file=-", "-", input=text.encode())
    assert done.returncode == 0, done.stderr.decode()
    return gettext.GNUTranslations(io.BytesIO(done.stdout)) if done.stdout else gettext.NullTranslations()


def check_xliff(*texts):
    """Fails unless each follows the schema of its version."""
    if not SCHEMAS.is_dir():
        pytest.skip("php-symfony-translation is not installed")
    # Once xml.xsd is loaded, the others do not look for it at the addresses that they give.
    schemas = {
        "http://www.w3.org/XML/1998/namespace": SCHEMAS / "xml.xsd",
        "urn:oasis:names:tc:xliff:document:1.2": max(SCHEMAS.glob("xliff-core-1.2-*.xsd")),
        "urn:oasis:names:tc:xliff:document:2.0": SCHEMAS / "xliff-core-2.0.xsd",
    }
    imports = "".join(f'<import namespace="{name}" schemaLocation="{path}"/>' for name, path in schemas.items())
    files = {"all.xsd": f'<schema xmlns="http://www.w3.org/2001/XMLSchema">{imports}</schema>'}
    files |= {f"{index}.xlf": text for index, text in enumerate(texts)}
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).write_text(text)
        done = _run("xmllint", "--nonet", "--noout", "--schema", *files, cwd=folder)
    assert done.returncode == 0, done.stderr.decode()


def _run(program, *arguments, **options):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    return subprocess.run([program, *arguments], capture_output=True, check=False, **options)
