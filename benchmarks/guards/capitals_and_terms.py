"""What capitals and forced translations cost in BLEU, against the same sentences written plainly."""

from xml.sax.saxutils import escape, quoteattr

import click

from benchmarks.engine_alignment import SureLinks
from benchmarks.engine_rig import bleu_samples, echo_table, interval, load, sentence_pairs, translate_all
from jethro_engine.engine import start_engine
from jethro_engine.search.beam import SearchSettings
from jethro_engine.translation import Options
from jethro_engine.words import whole_phrase


def force_a_noun(source: str, reference: str, aligner: SureLinks) -> tuple[str, str] | None:
    """Markup that gives one of the source's words the reference's noun for it, and that noun."""
    words, targets = source.split(), reference.split()
    for index, target in aligner.links(source, reference):
        word, noun = words[index], targets[target]
        if target and word.isalpha() and word.islower() and noun.isalpha() and noun.istitle():
            before, after = (map(escape, part) for part in (words[:index], words[index + 1 :]))
            return " ".join([*before, f"<n translation={quoteattr(noun)}>{word}</n>", *after]), noun
    return None


@click.command(help=__doc__)
@click.option("--data", default="newstest2014", show_default=True)
@click.option("--every", type=click.IntRange(1), default=6, show_default=True, help="Take only every Nth sentence.")
def main(data: str, every: int) -> None:
    aligner, pairs = SureLinks(sentence_pairs(data)), sentence_pairs(data, every)
    sources, references = zip(*pairs, strict=True)
    forced = {index: found for index, pair in enumerate(pairs) if (found := force_a_noun(*pair, aligner))}
    with start_engine(load(), SearchSettings(), threads=1) as engine:
        plain = translate_all(engine, sources)
        capitals = translate_all(engine, [source.upper() for source in sources])
        marked = translate_all(engine, [markup for markup, _ in forced.values()], Options(has_markup=True))

    def row(name: str, before: list[str], after: list[str], wanted: list[str]) -> list[object]:
        bleus = bleu_samples(before, wanted), bleu_samples(after, wanted)
        return [name, len(wanted), f"{bleus[0][0]:.2f}", interval(bleus[1] - bleus[0])]

    def holding(translations: list[str]) -> int:
        nouns = (noun for _, noun in forced.values())
        return sum(bool(whole_phrase(noun).search(text)) for noun, text in zip(nouns, translations, strict=True))

    unforced = [plain[index] for index in forced]
    rows = [
        row("In capitals", [each.upper() for each in plain], capitals, [each.upper() for each in references]),
        row("One noun forced", unforced, marked, [references[index] for index in forced]),
    ]
    echo_table(["Input", "Sentences", "BLEU of the plain input", "Difference (95% interval)"], rows)
    click.echo(f"The noun is in {holding(marked)} translations when forced, and in {holding(unforced)} when not")


if __name__ == "__main__":
    main()
