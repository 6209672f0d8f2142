"""LibreOffice, as a reader that Jethro's authors did not write."""

import shutil
import subprocess

import pytest

needs_libreoffice = pytest.mark.skipif(
    not (shutil.which("soffice") and shutil.which("pdftotext")), reason="needs LibreOffice and poppler"
)
# Otherwise it shows the values that a workbook was saved with.
_ALWAYS_RECALCULATE = """<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Calc/Formula/Load">
<prop oor:name="OOXMLRecalcMode"><value>0</value></prop></item>
</oor:items>"""


def convert(files, ending, folder):
    """The paths of their conversions, by the names of the files. It starts slowly, so give it all of them at once."""
    (settings := folder / "profile/user").mkdir(parents=True, exist_ok=True)
    (settings / "registrymodifications.xcu").write_text(_ALWAYS_RECALCULATE)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    profile = f"-env:UserInstallation={settings.parent.as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", ending, "--outdir", "converted", *files]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return {name: (folder / "converted" / name).with_suffix(f".{ending}") for name in files}


def printed(files, folder):
    """The text that each file shows in print, with single spaces."""
    return {
        name: " ".join(subprocess.check_output(["pdftotext", pdf, "-"], text=True).split())
        for name, pdf in convert(files, "pdf", folder).items()
    }
