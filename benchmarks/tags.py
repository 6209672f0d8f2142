"""How well inline tags are placed: `python -m benchmarks.tags`.

The data is the tagged English-German segments of Salesforce's localization-xml-mt. The first 120 are for
development, and the figures come from the other 400.
"""

import argparse
import json
import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from html import escape, unescape
from xml.etree import ElementTree

import sacrebleu

import jethro
from benchmarks import report
from jethro.serving.supervisor import LocalServices
from jethro.settings.balancer import BalancerSettings
from jethro.settings.engines import DEFAULT_ENGINE
from tests.support.shared import SHARED

DEVELOPMENT_SEGMENTS = 120
RESAMPLINGS = 1000
TAG = re.compile(r"(<[^<>]+>)")


def with_jethro(client: jethro.Client, segments: Sequence[str]) -> list[str]:
    return client.translate("<hr>".join(segments), source="en", target="de", format="html").text.split("<hr>")


def in_pieces(client: jethro.Client, segments: Sequence[str]) -> list[str]:
    """The text between tags is translated piece by piece."""
    parts = [TAG.split(segment) for segment in segments]
    translations = iter(_translate_plainly(client, [text for each in parts for text in each[::2]]))
    return ["".join(part if index % 2 else next(translations) for index, part in enumerate(each)) for each in parts]


def by_position(client: jethro.Client, segments: Sequence[str]) -> list[str]:
    """The segment is translated without tags, and each goes to the edge of a word as far through as it was."""
    translations = _translate_plainly(client, [TAG.sub("", segment) for segment in segments])
    return ["".join(_tag_by_position(*each)) for each in zip(segments, translations, strict=True)]


def _tag_by_position(segment: str, translation: str) -> Iterator[str]:
    words = list(re.finditer(r"(?:\w|&\w+;)+", translation))
    scale, position = len(translation) / len(TAG.sub("", segment)), 0
    for tag in TAG.finditer(segment):
        ideal, is_end = scale * len(TAG.sub("", segment[: tag.start()])), tag[0][1] == "/"
        edges = [edge for word in words if (edge := word.span()[is_end]) >= position + is_end]
        place = min(edges, key=lambda edge: abs(edge - ideal), default=position)
        yield translation[position:place] + tag[0]
        position = place
    yield translation[position:]


def _translate_plainly(client: jethro.Client, texts: Sequence[str]) -> list[str]:
    lines = "\n".join(unescape(text).replace("\n", " ") for text in texts)
    output = client.translate(lines, source="en", target="de", format="text", line_breaks="keep").text
    return [escape(line, quote=False) for line in output.split("\n")]


def _tree(segment: str) -> ElementTree.Element:
    return ElementTree.fromstring(f"<segment>{segment}</segment>")


def _survives(source: str, output: str) -> bool:
    """Whether it is well formed, and has each tag once and under the same parent."""

    def edges(segment: str) -> Counter[tuple[str, str]]:
        return Counter((parent.tag, child.tag) for parent in _tree(segment).iter() for child in parent)

    try:
        return edges(output) == edges(source)
    except ElementTree.ParseError:
        return False


def _tagged_texts(output: str, reference: str) -> list[tuple[str, str]]:
    """The text of each of the reference's tags, beside that of the output's tag with the same name and number."""

    def texts(segment: str) -> dict[tuple[str, int], str]:
        seen: Counter[str] = Counter()
        found = {}
        for element in list(_tree(segment).iter())[1:]:
            seen[element.tag] += 1
            found[element.tag, seen[element.tag]] = "".join(element.itertext()).strip()
        return found

    placed = texts(output)
    return [(placed.get(key, ""), text) for key, text in texts(reference).items() if text]


class Scores:
    """chrF from each segment's counts of n-grams, so that the segments can be resampled."""

    def __init__(self, segments: Sequence[Sequence[tuple[str, str]]]) -> None:
        self._metric = sacrebleu.CHRF()
        self._counts = [
            self._metric._extract_corpus_statistics([ours for ours, _ in pairs], [[theirs for _, theirs in pairs]])
            if pairs
            else []
            for pairs in segments
        ]

    def of(self, sample: Sequence[int]) -> float:
        return self._metric._aggregate_and_compute([each for index in sample for each in self._counts[index]]).score

    def versus(self, jethro: "Scores") -> str:
        """The score, and the 95% interval of Jethro's lead over it."""
        everything, rng = range(len(self._counts)), random.Random(0)
        if self is jethro:
            return f"**{self.of(everything):.1f}**"
        samples = (rng.choices(everything, k=len(everything)) for _ in range(RESAMPLINGS))
        leads = sorted(jethro.of(sample) - self.of(sample) for sample in samples)
        return f"{self.of(everything):.1f} ({leads[RESAMPLINGS // 40]:+.1f} to {leads[-RESAMPLINGS // 40]:+.1f})"


def compare(client: jethro.Client, sources: Sequence[str], references: Sequence[str]) -> None:
    plain_references = [unescape(TAG.sub("", each)) for each in references]
    rows, ours = [], None
    for name, method in {"Jethro": with_jethro, "Pieces apart": in_pieces, "By position": by_position}.items():
        outputs = method(client, sources)
        plain = [unescape(TAG.sub("", each)) for each in outputs]
        tagged = list(map(_tagged_texts, outputs, references))
        scores = Scores([[pair] for pair in zip(plain, plain_references, strict=True)]), Scores(tagged)
        ours = ours or scores
        exact = [output == reference for pairs in tagged for output, reference in pairs]
        rows.append(
            [
                name,
                f"{sum(map(_survives, sources, outputs))} of {len(sources)}",
                f"{sacrebleu.corpus_bleu(plain, [plain_references]).score:.1f}",
                *map(Scores.versus, scores, ours),
                f"{sum(exact) / len(exact):.1%}",
            ]
        )
    header = ["Method", "Tags intact", "Sentence BLEU", "Sentence chrF", "chrF inside tags", "Tags matching exactly"]
    report.table("Inline tags, with the 95% interval of Jethro's lead in brackets", header, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--development", action="store_true", help="use the development segments")
    parser.add_argument("--server", help="a running Jethro; by default one is started with the default model")
    options = parser.parse_args()
    segments = list(map(json.loads, (SHARED / "data/tags/ende-dev-tagged.jsonl").read_text().splitlines()))
    segments = segments[:DEVELOPMENT_SEGMENTS] if options.development else segments[DEVELOPMENT_SEGMENTS:]
    with LocalServices("error") as services:
        server = options.server or str(services.start([DEFAULT_ENGINE], BalancerSettings()))
        with jethro.Client(server) as client:
            compare(client, [each["en"] for each in segments], [each["de"] for each in segments])


if __name__ == "__main__":
    main()
