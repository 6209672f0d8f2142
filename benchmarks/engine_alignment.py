"""Which of the decoder's attention shows where a word came from?

The model reads reference translations, and its links are compared with a statistical aligner's: the pairs of words
that IBM Model 1, trained both ways, ranks first for each other. Those are the easier links, and some are wrong.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

import click

from benchmarks.engine_rig import MODEL, echo_table, load, sentence_pairs
from jethro_engine.loading.model import Model
from jethro_engine.network.operations import Floats
from jethro_engine.text.alignment import link_words

Words = list[str]
Lexicon = dict[tuple[str, str], float]


def stems(sentence: str) -> Words:
    return [re.sub(r"\W", "", word.lower())[:6] for word in sentence.split()]


def model_1(corpus: list[tuple[Words, Words]]) -> Lexicon:
    lexicon: Lexicon = defaultdict(lambda: 1.0)
    for _ in range(5):
        counts, totals = defaultdict(float), defaultdict(float)
        for given, words in corpus:
            for word in words:
                weights = [(cause, lexicon[cause, word]) for cause in [*given, "<none>"]]
                total = sum(weight for _, weight in weights)
                for cause, weight in weights:
                    counts[cause, word] += weight / total
                    totals[cause] += weight / total
        lexicon = {pair: count / totals[pair[0]] for pair, count in counts.items()}
    return lexicon


class SureLinks:
    def __init__(self, pairs: list[tuple[str, str]]) -> None:
        corpus = [(stems(source), stems(target)) for source, target in pairs]
        self._forward, self._backward = model_1(corpus), model_1([(target, source) for source, target in corpus])

    def links(self, source_text: str, target_text: str) -> Iterator[tuple[int, int]]:
        source, target, forward, backward = stems(source_text), stems(target_text), self._forward, self._backward
        for index, word in enumerate(target):
            cause = max(source, key=lambda cause: forward[cause, word])
            is_mutual = word == max(target, key=lambda other: backward[other, cause])
            is_sure = min(forward[cause, word], backward[word, cause]) > 0.2
            if word and is_mutual and is_sure and source.count(cause) == target.count(word) == 1:
                yield source.index(cause), index


def attentions(model: Model, source: list[int], target: list[int]) -> Iterator[tuple[tuple[int, str, str], Floats]]:
    memory, framed = model.network.new_memory(), model.vocabulary.frame(source)
    nodes = memory.take(len(framed))
    model.network.encode([framed], memory, nodes)
    for layer in range(len(memory.layers)):
        weights = model.network.align(target, memory, nodes, layer)[..., model.vocabulary.text_span]
        for moment, rows in (("reads", weights[1:]), ("predicts", weights[:-1])):
            yield (layer, moment, "all"), rows.mean(axis=1)
            yield from (((layer, moment, str(head)), rows[:, head]) for head in range(rows.shape[1]))


@click.command(help=__doc__)
@click.option("--model", "name", default=MODEL, show_default=True)
@click.option("--data", default="newstest2013", show_default=True)
@click.option("--every", type=click.IntRange(1), default=20, show_default=True, help="Score every Nth sentence.")
def main(name: str, data: str, every: int) -> None:
    model, pairs = load(name), sentence_pairs(data)
    aligner, found, total = SureLinks(pairs), Counter(), 0
    for source, target in pairs[::every]:
        sure = set(aligner.links(source, target))
        spellings = list(map(model.vocabulary.source.encode, source.split()))
        source_tokens = [token for tokens in spellings for token in tokens]
        words = [range(word, word + 1) for word, tokens in enumerate(spellings) for _ in tokens]
        target_tokens = [token for word in target.split() for token in model.vocabulary.target.encode(word)]
        pieces = list(map(model.vocabulary.spell, target_tokens))
        total += len(sure)
        for choice, attention in attentions(model, source_tokens, target_tokens):
            found[choice] += len(sure & link_words(attention, words, pieces))
    click.echo(f"{name}, {data}, {total} links\n")
    ranked = enumerate(found.most_common())
    rows = ([*choice, f"{count / total:.1%}"] for place, (choice, count) in ranked if place < 5 or "all" in choice)
    echo_table(["Layer", "As it ... the word", "Heads", "Links found"], rows)


if __name__ == "__main__":
    main()
