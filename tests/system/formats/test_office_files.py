"""Slides and sheets through the command and a real model, and then through LibreOffice."""

from tests.parser.formats.libreoffice import needs_libreoffice, printed
from tests.parser.formats.office.files import add_chart, assert_needs_no_repair, blank_slide, saved, slides_of
from tests.support.mozilla import mozilla_model
from tests.support.services import run_jethro
from tests.support.shared import shared

WORDS = {
    "chart.pptx": "norte",
    "sample-presentation.pptx": "primeiro slide",
    "with-master.pptx": "página",
    "formulas.xlsx": "funções básicas",
    "tables.xlsx": "idade",
    "validations.xlsx": "lista",
}


@needs_libreoffice
def test_libreoffice_shows_the_translations(tmp_path):
    presentation, slide = blank_slide()
    add_chart(slide)
    (chart := tmp_path / "chart.pptx").write_bytes(saved(presentation))
    sources = [chart, *(shared(f"data/formats/{name}") for name in WORDS if name != chart.name)]
    options = "--from=en", "--to=pt", f"--engine=en-pt={mozilla_model('en-pt')}"
    done = run_jethro("translate", *sources, *options, "-o", tmp_path / "out")
    assert done.returncode == 0, done.stderr
    files = {path.name: path.read_bytes() for path in (tmp_path / "out").rglob("*.*")}
    shown = printed(files, tmp_path)
    assert {name: shown[name] for name, word in WORDS.items() if word not in shown[name].lower()} == {}
    for source in sources:
        if source.suffix == ".xlsx":
            assert_needs_no_repair(files[source.name])
        else:
            assert len(slides_of(files[source.name])) == len(slides_of(source.read_bytes()))
