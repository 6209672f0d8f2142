"""Callers of every temper, who check what they get."""

import itertools
import re
import time

import grpc

import jethro
from tests.faults.cable import Cable
from tests.support.services import ES_EN

LINE_BY_FORMAT = {"text": "{}\n", "html": "<p>{}</p>\n", "markdown": "- {}\n"}
CLEAR_FAILURES = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.RESOURCE_EXHAUSTED)
JOB_SECONDS = 180  # a job that reaches this has hung

_numbers = itertools.count()


class BrokenPromiseError(Exception):
    pass


class Document:
    def __init__(self, sentences, format_name="text"):
        line, numbers = LINE_BY_FORMAT[format_name], list(itertools.islice(_numbers, sentences))
        self.options = {"format": format_name, "line_breaks": "keep", "timeout": JOB_SECONDS, **ES_EN}
        self.lines = [line.format(f"La casa {number} es grande.") for number in numbers]
        self.translations = [line.format(f"Lao casao {number} eso grandeo.") for number in numbers]
        self.text = "".join(self.lines)

    def check(self, pieces, is_whole):
        """Return how many sentences kept their source. Each of them must have its warning."""
        lines = "".join(piece.text for piece in pieces).splitlines(keepends=True)
        if not is_whole:
            lines = [line for line in lines if line.endswith("\n")]
        elif len(lines) != len(self.lines):
            raise BrokenPromiseError(f"{len(lines)} lines came back for {len(self.lines)}")
        warned = {warning.line for piece in pieces for warning in piece.warnings}
        for number, line in enumerate(lines, 1):
            if line != (self.lines if number in warned else self.translations)[number - 1]:
                raise BrokenPromiseError(f"line {number} came back as {line!r}")
        return len(warned)


def call(client, rng, tally):
    """One job, which its caller may cancel, or stop reading for a while."""
    document = Document(rng.choice([1, 1, 1, 8, 8, 40, 400]), rng.choice(list(LINE_BY_FORMAT)))
    temper = rng.choices(["patient", "cancels", "stalls"], [8, 1, 1])[0]
    options = {"caller": rng.choice("abc"), "priority": rng.choice(["interactive", "normal", "bulk"])}
    stream, pieces, outcome = client.stream(document.text, **document.options, **options), [], "whole"
    try:
        for piece in stream:
            pieces.append(piece)
            if temper == "cancels":
                stream.close()
                outcome = "cancelled"
            elif temper == "stalls" and len(pieces) == 1:
                time.sleep(3)
    except jethro.JethroError as error:
        if error.code not in CLEAR_FAILURES or not error.message:
            raise BrokenPromiseError(f"a job failed with {error}") from None
        outcome = f"failed with {error.code.name}: {re.split('[(:;]| at ', error.message)[0].strip()}"
        time.sleep(0.2)
    tally["sentences that kept their source"] += document.check(pieces, outcome == "whole")
    tally[f"jobs {outcome}"] += 1
    tally["sentences in whole jobs"] += len(document.lines) * (outcome == "whole")


def vanish(parser, stack):
    """A caller whose connection falls silent in mid-job, and is never closed."""
    cable, document = Cable(parser.port), Document(400)
    stack.callback(cable.close)
    with jethro.Client(cable.address, retry_seconds=0) as client:
        stream = client.stream(document.text, **document.options)
        try:
            next(stream)
        except jethro.JethroError:
            return
        cable.is_silent = True
        stream.close()
