"""Which files `jethro translate` takes, refuses and leaves out."""

from collections import Counter
from pathlib import Path

import click
import pytest

from jethro.cli.files.plan import describe_left_out, plan_tasks
from tests.support.services import run_jethro
from tests.support.standin import shift

FILES = "a.md a.de.md api/b.md api/old/c.md drafts/d.md drafts/e.png x.png y.PNG z.ini LICENSE .git/f.json".split()


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)


@pytest.fixture
def site(tmp_path, monkeypatch):
    write(tmp_path / "docs", dict.fromkeys(FILES, ""))
    monkeypatch.chdir(tmp_path)
    return Path("docs")


@pytest.mark.parametrize(
    ("globs", "missing"),
    [
        (["drafts"], "d"),
        (["drafts/", "*.de.md"], "d a.de"),
        (["api/*"], "b c"),
        (["docs/api/old"], "c"),
        (["**/a.md"], "a"),
        (["api/**/*.md"], "b c"),
        (["pi"], ""),
    ],
)
def test_exclude(site, globs, missing):
    tasks = plan_tasks([site], "out", "", None, globs).tasks
    assert {"a", "a.de", "b", "c", "d"} - {task.file.stem for task in tasks} == set(missing.split())


def test_files_that_are_left_out_are_counted_by_ending(site):
    notice = describe_left_out(plan_tasks([site], "out", "", None, ["drafts"]).left_out)
    assert notice == "left out 4 files that Jethro cannot translate: 2 .png, 1 with no ending, 1 .ini"
    with pytest.raises(click.UsageError, match=r"holds no file.*left out 5 files"):
        plan_tasks([site], "out", "", None, ["*.md"])


def test_xml_that_a_folder_leaves_out_is_not_called_unreadable():
    notice = describe_left_out(Counter([".xml", ".xml"]))
    assert notice == "left out 2 files of XML, of which a folder gives only Android's source strings: 2 .xml"


def test_a_structured_file_is_refused_unless_it_is_forced(moses, serve, tmp_path):
    write(tmp_path, {"a.ini": "casa", "b": "[casa]\ncolor = roja\n", "c.pdf": "%PDF-1.7"})
    command = "translate", "--from", "es", "--to", "en", "--server", serve(moses(shift)).address
    done = run_jethro(*command, "a.ini", "b", "c.pdf", "-o", "out", cwd=tmp_path)
    by_ending, by_content, pdf, _ = sorted(
        done.stderr.decode().splitlines(), key=lambda line: line.replace("3 of", "z")
    )
    assert (done.returncode, (tmp_path / "out").exists()) == (1, False)
    assert ("INI" in by_ending, "--format text" in by_ending, "INI" in by_content, "DOCX" in pdf) == (True,) * 4
    assert run_jethro(*command, "a.ini", "--format", "text", cwd=tmp_path).stdout == b"casao"


def test_pages_keep_the_anchors_that_other_pages_link_to(moses, serve, tmp_path):
    pages = {
        "a.mdx": "---\ntitle: Casa\n---\n## Uno\n\n[1](b/#uno) [2](/slug#dos)",
        "b/index.md": "## Uno\n## Dos\n## Tres",
    }
    write(tmp_path / "docs", pages)
    write(tmp_path / "hugo", {"hugo.toml": ""} | {f"content/{name}": page for name, page in pages.items()})
    command = "translate", "--from", "es", "--to", "en", "--server", serve(moses(shift)).address
    run_jethro(*command, "docs", "hugo", "--front-matter", "title,summary", "-o", "out", cwd=tmp_path)
    assert {name: (tmp_path / "out" / name).read_text() for name in ("a.mdx", "b/index.md", "content/b/index.md")} == {
        "a.mdx": "---\ntitle: Casao\n---\n## Unoo\n\n[1](b/#uno) [2](/slug#dos)",
        "b/index.md": '## Unoo<a id="uno"></a>\n## Doso<a id="dos"></a>\n## Treso',
        "content/b/index.md": "## Unoo {#uno}\n## Doso {#dos}\n## Treso",
    }
