"""What catalogues, subtitles, slides and books cost: `python -m benchmarks.formats speed|growth [FORMAT]...`."""

import argparse
import json
import re
import statistics
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import chain, cycle, islice
from xml.sax.saxutils import escape

import javaproperties
import polib

import jethro
from benchmarks import report, rig
from benchmarks.documents import SIZES, Cost, growth_table, parser_cost
from jethro.formats import ZIP_SIGNATURE
from jethro.pair import Pair
from jethro.serving.supervisor import LocalServices
from jethro.settings.balancer import BalancerSettings
from jethro.settings.engines import EngineSpec
from tests.parser.formats.catalogs.keyed import readers
from tests.parser.formats.epub.files import epub
from tests.parser.formats.odt.files import odt, unpack
from tests.parser.formats.office.files import deck, run, workbook
from tests.support.mozilla import mozilla_model
from tests.support.shared import SHARED

STRINGS = 5000
ROUNDS = 3

Writer = Callable[[Sequence[str]], str | bytes]


def _each(entry: Callable[[int, str], str], start: str = "", end: str = "", between: str = "\n") -> Writer:
    return lambda texts: start + between.join(entry(index, text) for index, text in enumerate(texts)) + end


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _android_string(index: int, text: str) -> str:
    escaped = re.sub(r"""['"\\@?]""", r"\\\g<0>", escape(text))
    return f'    <string name="app_message_{index}">{escaped}</string>'


def _cue(index: int, text: str, point: str) -> str:
    start = f"{index // 3600:02}:{index // 60 % 60:02}:{index % 60:02}{point}"
    return f"{index + 1}\n{start}000 --> {start}900\n{text}\n"


CATALOGS: dict[str, Writer] = {
    "po": _each(lambda at, text: f'#: app/views.py:{at}\nmsgctxt "{at}"\nmsgid {_quoted(text)}\nmsgstr ""\n'),
    "xliff": _each(
        lambda at, text: f'  <trans-unit id="{at}">\n    <source>{escape(text)}</source>\n  </trans-unit>',
        '<xliff version="1.2"><file source-language="en"><body>\n',
        "\n</body></file></xliff>",
    ),
    "json": _each(lambda at, text: f'  "app.message.{at}": {_quoted(text)}', "{\n", "\n}", ",\n"),
    "yaml": _each(lambda at, text: f"  app_message_{at}: {_quoted(text)}", "en:\n"),
    "properties": _each(lambda at, text: javaproperties.join_key_value(f"app.message.{at}", text)),
    "android": _each(_android_string, "<resources>\n", "\n</resources>"),
}
DOCUMENTS: dict[str, Writer] = {
    "srt": _each(lambda at, text: _cue(at, text, ",")),
    "vtt": _each(lambda at, text: _cue(at, text, "."), "WEBVTT\n\n"),
    "pptx": lambda texts: deck(*(run(escape(text)) for text in texts)),
    "xlsx": lambda texts: workbook([f"{text} ({at})", at, f"=B{at}*2"] for at, text in enumerate(texts, 1)),
    "odt": lambda texts: odt("".join(f"<text:p>{escape(text)}</text:p>" for text in texts)),
    "epub": lambda texts: epub("".join(f"<p>{escape(text)}</p>" for text in texts)),
}


@cache
def _news() -> list[str]:
    return (SHARED / "data/wmt/newstest2013.en").read_text().splitlines()


@cache
def _strings() -> list[str]:
    """The distinct one-line strings of the sample catalogues, made up to 5,000 with short sentences of news."""
    samples = SHARED / "data/formats"
    messages = (each.msgid for path in sorted(samples.glob("*.po*")) for each in polib.pofile(path))
    files = (readers.flatten(readers.load(*readers.sample(name))) for name in readers.SAMPLES)
    values = (text for file in files for key, text in file.items() if not str(key[0]).startswith("@"))
    texts = (each.strip() for each in chain(messages, values, sorted(_news(), key=len)) if isinstance(each, str))
    return list(dict.fromkeys(each for each in texts if each and each.isprintable()))[:STRINGS]


def speed(formats: Sequence[str]) -> None:
    """Each run follows one of the same strings as lines of plain text, so that both meet the same load."""
    with LocalServices("error") as services:
        model = EngineSpec(Pair("en", "pt"), str(mozilla_model("en-pt")))
        with jethro.Client(str(services.start([model], BalancerSettings(cache_size=0)))) as client:
            pids = [child.process.pid for child in services.children]

            def seconds(name: str, texts: Sequence[str]) -> float:
                before = rig.cpu_seconds(pids)
                if name == "text":
                    client.translate("\n".join(texts), source="en", target="pt", format=name, line_breaks="keep")
                else:
                    client.translate(CATALOGS[name](texts), source="en", target="pt", format=name)
                return rig.cpu_seconds(pids) - before

            def row(name: str) -> list[str]:
                seconds(name, _strings()[:100])  # loads the reader
                pairs = [(seconds("text", _strings()), seconds(name, _strings())) for _ in range(ROUNDS)]
                medians = (f"{statistics.median(each):.1f}" for each in zip(*pairs, strict=True))
                return [name, *medians, ", ".join(f"{text / own:.0%}" for text, own in pairs)]

            title = f"CPU seconds of all the services for {len(_strings())} strings, with Mozilla's tiny en-pt"
            report.table(title, ["Format", "Plain text", "Catalogue", "Speed in each round"], map(row, formats))


def growth(formats: Sequence[str]) -> None:
    def costs() -> Iterator[tuple[str, Cost, Cost]]:
        for name in formats:
            small, large = (parser_cost(_of_size(name, size), format=name) for size in SIZES)
            yield name, small, large

    growth_table(costs())


def _of_size(name: str, size: int) -> bytes:
    """A file of news sentences with about that many bytes, before any compression."""

    def write(count: int) -> bytes:
        texts = list(islice(cycle(_news()), count))
        content = (CATALOGS | DOCUMENTS)[name](texts)
        return content.encode() if isinstance(content, str) else content

    def length(count: int) -> int:
        content = write(count)
        return sum(map(len, unpack(content).values())) if content.startswith(ZIP_SIGNATURE) else len(content)

    return write(size * len(_news()) // (length(len(_news()) + 1) - length(1)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["speed", "growth"])
    parser.add_argument("formats", nargs="*", metavar="FORMAT")
    arguments = parser.parse_args()
    if arguments.part == "speed":
        speed(arguments.formats or list(CATALOGS))
    else:
        growth(arguments.formats or [*CATALOGS, *DOCUMENTS])


if __name__ == "__main__":
    main()
