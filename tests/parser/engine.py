"""Drives the parser's job with a function in place of an engine."""

import random
from typing import NamedTuple

from jethro.pair import Pair
from jethro.v1 import balancer_pb2, common_pb2, parser_pb2
from jethro_parser.dialects import choose_dialect
from jethro_parser.formats import find_passages
from jethro_parser.job import Job

MOSES, NEURAL = common_pb2.ENGINE_KIND_MOSES, common_pb2.ENGINE_KIND_NEURAL


class Run(NamedTuple):
    text: str
    sent: list
    warnings: list


def make_job(source, kind=NEURAL, pair="en-de", line_breaks="UNSPECIFIED", cased=False):
    request, pair = parser_pb2.TranslateRequest(line_breaks=f"LINE_BREAKS_{line_breaks}"), Pair.parse(pair)
    return Job(source, find_passages(source, request), pair.source, choose_dialect(kind, pair, cased))


def translate(source, engine=lambda text: text, window=16, **options):
    """`engine` returns a text, or a text and its alignment. Its answers are accepted in a shuffled order."""
    job, rng = make_job(source, **options), random.Random(0)
    pieces, sent, warnings, pending = [], [], [], []
    while not job.is_done:
        while batch := job.take(window):
            pending += batch
            sent += [sentence.text for sentence in batch]
        assert len(pending) <= window
        if pending:
            sentence = pending.pop(rng.randrange(len(pending)))
            result = engine(sentence.text)
            text, links = result if isinstance(result, tuple) else (result, [])
            alignment = [index for link in links for index in link]
            job.accept(balancer_pb2.Answer(id=sentence.id, text=text, alignment=alignment))
        output = job.release()
        pieces.append(output.text)
        warnings += output.warnings
    return Run("".join(pieces), sent, warnings)
