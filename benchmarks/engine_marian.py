"""The speed of a model with the sizes of opus-mt-en-de and random weights, against CTranslate2, on one thread.

Random weights say nothing of quality, and give the pruners and the screen nothing to work with. So both engines
run a plain beam of 4 over the whole vocabulary, for a fixed number of steps, and only the kernels are compared.
"""

import tempfile
import time
from pathlib import Path

import click
import numpy as np
import torch

from benchmarks.engine_rig import echo_table, load
from benchmarks.engine_speed import PEER_BATCH_SIZE, PLAIN, load_peer
from jethro_engine.search.compiled_batch import CompiledBatch
from jethro_engine.search.query import Query
from tests.engine.marian import write_marian_model

TOKENS = 25  # in each source and each translation


@click.command(help=__doc__)
@click.option("--rounds", type=click.IntRange(1), default=4, show_default=True)
def main(rounds: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        written = write_marian_model(Path(folder))
        written.final_logits_bias[0, [written.config.eos_token_id, written.config.pad_token_id]] = -100  # never ends
        written.model.shared.weight.data[written.config.pad_token_id] = 0  # as published, which the peer relies on
        torch.save(written.state_dict(), Path(folder, "pytorch_model.bin"))
        model, peer = load(folder, screening=False, cache_dir=Path(folder, "cache")), load_peer(folder)
    pieces = {token: piece for piece, token in model.vocabulary.source.ids.items()}

    def ours(sources: list[list[int]]) -> None:
        batch = CompiledBatch[int](model.network)
        for key, source in enumerate(sources):
            batch.add(key, Query(source, PLAIN, length_limit=TOKENS))
        while batch.keys:
            batch.step()

    def theirs(sources: list[list[int]]) -> None:
        lengths = {"min_decoding_length": TOKENS, "max_decoding_length": TOKENS}
        peer.translate_batch([[pieces[token] for token in source] for source in sources], beam_size=4, **lengths)

    def row(size: int, repeats: int) -> list[object]:
        random, seconds = np.random.default_rng(0), {theirs: 0.0, ours: 0.0}
        for turn in range(1 + repeats):
            sources = [[*each, 0] for each in random.integers(2, len(pieces) - 1, (size, TOKENS - 1)).tolist()]
            for run in reversed(seconds) if turn % 2 else seconds:
                start = time.process_time()
                run(sources)
                seconds[run] += time.process_time() - start if turn else 0  # the first warms up
        times = (f"{1000 * each / size / repeats:.0f}" for each in seconds.values())
        return [size, *times, f"{seconds[theirs] / seconds[ours]:.2f}x"]

    head = ["Sentences at once", "CTranslate2, CPU ms a sentence", "Jethro", "Speed"]
    echo_table(head, [row(PEER_BATCH_SIZE, rounds), row(1, 4 * rounds)])


if __name__ == "__main__":
    main()
