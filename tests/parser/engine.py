"""Drives the parser's job with a function in place of an engine."""

import random
import re
from typing import NamedTuple

from jethro.client.request import make_request
from jethro.client.results import Piece, Result
from jethro.pair import Pair
from jethro.settings.parser import Limits
from jethro.v1 import balancer_pb2, common_pb2
from jethro_parser.dialects import choose_dialect
from jethro_parser.jobs.appraisal import appraise
from jethro_parser.jobs.intake import survey, take_in
from jethro_parser.jobs.job import Job
from jethro_parser.jobs.responses import Responder
from jethro_parser.jobs.router import Plan
from jethro_parser.jobs.window import step_of
from jethro_parser.sentence.pivot import Step
from jethro_parser.sentence.terms import Glossary
from jethro_parser.sharing.turns import finish

MOSES, NEURAL = common_pb2.ENGINE_KIND_MOSES, common_pb2.ENGINE_KIND_NEURAL


class Run(NamedTuple):
    responses: list
    requests: list
    expects_copies: bool = False

    @property
    def result(self):
        return Result.from_pieces([Piece.from_response(each) for each in self.responses])

    @property
    def text(self):
        return self.result.text

    @property
    def warnings(self):
        """An engine that only copies is rightly warned of, which is beside the point of the tests that use one."""
        return [each for each in self.result.warnings if not (self.expects_copies and each.reason == "copied")]

    @property
    def sent(self):
        return [request.text for request in self.requests]


class ByCharacters(list):
    """An alignment in which each character of a script without spaces counts as a word."""


def copy(text):
    return text


def rewrite(word):
    """Adds an o to each run of letters, but not to a placeholder, a name with digits, °F or one of Moses's escapes."""
    return re.sub(r"(?<![\w&°])[^\W\d_]+(?![\w;])", r"\g<0>o", word)


def reorder(order):
    """An engine that rewrites the words, puts them in `order(count)`, and says where they went."""

    def engine(text):
        words = text.split()
        places = order(len(words))
        return " ".join(rewrite(words[place]) for place in places), [(old, new) for new, old in enumerate(places)]

    return engine


shift = reorder(lambda count: range(count))
reverse = reorder(lambda count: range(count)[::-1])
shuffle = reorder(lambda count: random.Random(count).sample(range(count), count))


def make_job(source, kind=NEURAL, pair="en-de", cased=False, limits=Limits(), resume_from=0, **options):  # noqa: B008
    """A tuple of two kinds makes a route through English."""
    pair = Pair.parse(pair)
    request = make_request(source, *pair, {"format": "text"} | options)
    request.resume_from = resume_from
    appraisal = finish(appraise(request, request.ByteSize(), limits))
    glossary = Glossary(request.glossary)
    document, _ = finish(survey(take_in(request, pair.source, limits), pair))
    route = [Pair(pair.source, "en"), Pair("en", pair.target)] if isinstance(kind, tuple) else [pair]
    kinds = kind if isinstance(kind, tuple) else [kind]
    steps = [Step(step, choose_dialect(each, step, cased)) for step, each in zip(route, kinds, strict=True)]
    responder = Responder(request, document, Plan(pair.source, route), appraisal.fingerprint)
    request.resume_from = responder.resumed_at
    return Job(request, document, glossary, pair, steps), responder


def translate(source, engine=copy, window=16, obeys=True, **options):
    """`engine` returns a text, a text and its alignment, or a list of candidates. A tuple has an engine for each step.

    Forced translations are put in for it if it `obeys`. Answers are accepted in a shuffled order.
    """
    (job, responder), rng = make_job(source, **options), random.Random(0)
    run, pending = Run([], [], engine is copy), []
    while not job.is_done:
        while batch := job.take(window):
            pending += batch
            run.requests.extend(batch)
        assert len(pending) <= window
        if job.has_doubts:
            assert not job.settle()
            continue
        if pending:
            sentence = pending.pop(rng.randrange(len(pending)))
            job.accept(answer(sentence, engine[step_of(sentence.id)] if isinstance(engine, tuple) else engine, obeys))
        run.responses.extend(responder.respond(job.release(), job.done_characters, job.is_done))
    return run


def force(result, placeholder, translation):
    """As Moses does it: the forced words are in the text, and not in the alignment."""
    text, links = result if isinstance(result, tuple) else (result, [])
    place = next((index for index, word in enumerate(text.split()) if re.search(placeholder, word)), len(text))
    links = [(old, new + translation.count(" ") * (new > place)) for old, new in links if new != place]
    return re.sub(placeholder, lambda _: translation, text), links


def answer(sentence, engine, obeys):
    def fields(result):
        text, links = result if isinstance(result, tuple) else (result, [])
        by_characters = isinstance(links, ByCharacters)
        assert sentence.by_characters or not by_characters
        return {"text": text, "alignment": [index for link in links for index in link], "by_characters": by_characters}

    result = engine(sentence.text)
    if isinstance(result, int):  # the reason for which the engine rejects its own translation
        return balancer_pb2.Answer(id=sentence.id, error="rejected", reason=result)
    for span in sentence.forced if obeys else ():
        placeholder = rf"\b{sentence.text[span.start : span.end]}\b"
        result = force(result, placeholder, span.translation)
    if not isinstance(result, list):
        return balancer_pb2.Answer(id=sentence.id, **fields(result))
    candidates = [fields(each) | {"score": -rank} for rank, each in enumerate(result)]
    return balancer_pb2.Answer(id=sentence.id, candidates=candidates, **fields(result[0]))
