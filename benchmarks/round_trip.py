"""Whether the parser lets a right translation through, in every script.

Each line of NTREX goes through the parser to a stand-in engine that answers with the reference translation, and should
come back equal to that reference. The rules that set lines apart use nothing of Jethro's: docs/scripts.md states them.

    python -m benchmarks.round_trip [--languages ja,th] [--lines even] [--show]
"""

import re
import unicodedata
from collections import Counter
from enum import Enum

import click

from tests.parser.engine import translate
from tests.support.shared import shared

LANGUAGES = "ar cs de es fr hu ja ko pt ru th zh".split()
GOAL = 0.97

_PLACEHOLDER = re.compile(r" ?X\d+ ?")
_END = re.compile(
    r"""(?: (?<![\w.]) (?! [A-ZА-Я]\w{1,3}\. | [IVX]+\. ) [\w'’-]*?[^\W\d]{3} | \d{4} | [)%”"»] )
        \. ["”»“’']* \s+ ["“„«¿¡‘']* (?P<next>\w)
      | [가-힣] \. ["”’']* \s+ (?! 라[고며] | 하고 ) \S
      | (?: [?!؟] | \.\.\. | … ) \s+ ["“„«¿¡‘']* (?P<after_mark>\w)
      | [。？！] [”」』"]*+ (?![とっ]) \W* \w""",
    re.VERBOSE,
)
_NUMBER = re.compile(r"\d+(?:[.,\s٫٬]\d{3}(?!\d))*(?:[.,٫]\d+)?")
_SPAN = re.compile(r"[A-Za-z]+\d+|[A-Za-z]*[a-z][A-Z][A-Za-z]*|[@#][A-Za-z_]\w*|[A-Za-z]+\.(?:com|org|net)", re.ASCII)


class Outcome(Enum):
    EQUAL = "equal"
    DIFFERENT = "different"
    TWO_SENTENCES = "two sentences"
    REWRITTEN = "rewritten"


def holds_two_sentences(line):
    return any(not (end["next"] or end["after_mark"] or "").islower() for end in _END.finditer(line))


def is_rewritten(line, reference):
    """Whether the reference converts or drops a number, or respells a name that has digits or inner capitals."""
    if any(span not in unicodedata.normalize("NFKC", reference) for span in _SPAN.findall(line)):
        return True
    ours, theirs = _numbers(line), _numbers(reference)
    lost, new = _missing(ours, theirs), _missing(theirs, ours)
    # A small number that is only lost may be a month or a word, and one that moves by twelve is an hour.
    is_hour = {number for number in lost if number.isdigit() and {str(int(number) + step) for step in (-12, 12)} & new}
    return any(new or not number.isdigit() or int(number) > 24 for number in lost - is_hour)


def _numbers(text):
    return [re.sub(r"\d", lambda digit: str(int(digit[0])), number) for number in _NUMBER.findall(text)]


def _missing(numbers, others):
    """Those whose significant digits are nowhere among the others', so that 25万 is found in 250,000."""
    digits = re.sub(r"\D", "", "".join(others))
    return {number for number in numbers if re.sub(r"\D", "", number).strip("0") not in digits}


def reference_engine(line, reference):
    """It knows one line. Asked for that, it answers with the reference, with placeholders where the parser put them."""

    def engine(text):
        match = re.fullmatch("(.+?)".join(map(re.escape, _PLACEHOLDER.split(text))), line)
        if not match:
            return "?"
        answer = reference
        for name, hidden in zip(_PLACEHOLDER.findall(text), match.groups(), strict=True):
            answer = re.sub(rf"(?<![\dX]){re.escape(hidden.strip())}(?!\d)", name.strip(), answer, count=1)
        return answer

    return engine


def round_trip(line, reference, pair):
    """The outcome, and whether the line came back equal even if it is set apart."""
    run = translate(line, reference_engine(line, reference), pair=pair, line_breaks="keep")
    is_equal = run.text == reference
    if holds_two_sentences(line):
        return Outcome.TWO_SENTENCES, is_equal, run
    if is_rewritten(line, reference):
        return Outcome.REWRITTEN, is_equal, run
    return Outcome.EQUAL if is_equal else Outcome.DIFFERENT, is_equal, run


def read_lines(pair):
    """Each line's number, from 1, with the line and its reference. Runs of spaces are made one."""
    texts = (shared(f"data/wmt/ntrex.{language}").read_text().split("\n")[:-1] for language in pair.split("-"))
    for number, both in enumerate(zip(*texts, strict=True), 1):
        yield number, *(re.sub(r"\s{2,}|\t", " ", text.replace("\ufeff", "")).strip() for text in both)


def share_equal(counts):
    return counts[Outcome.EQUAL] / max(counts[Outcome.EQUAL] + counts[Outcome.DIFFERENT], 1)


@click.command()
@click.option("--languages", default=",".join(LANGUAGES))
@click.option("--lines", type=click.Choice(["all", "even"]), default="all", help="Rules are developed on the even.")
@click.option("--show", is_flag=True, help="Print the even lines that differ.")
def main(languages, lines, show):
    print("| Direction | Equal | Odd lines only | Two sentences | Rewritten | Equal, none set apart |")
    print("|---|---|---|---|---|---|")
    lowest = 1.0
    for pair in (each for language in languages.split(",") for each in (f"{language}-en", f"en-{language}")):
        whole, odd, equal = Counter(), Counter(), 0
        for number, line, reference in read_lines(pair):
            if lines == "even" and number % 2:
                continue
            outcome, is_equal, run = round_trip(line, reference, pair)
            whole[outcome] += 1
            odd[outcome] += number % 2
            equal += is_equal
            if show and outcome is Outcome.DIFFERENT and number % 2 == 0:
                print(f"{number}: {run.sent} -> {reference}")
        lowest = min(lowest, share_equal(whole))
        shares = f"{share_equal(whole):.1%} | {share_equal(odd):.1%}"
        apart = f"{whole[Outcome.TWO_SENTENCES]} | {whole[Outcome.REWRITTEN]}"
        print(f"| {pair} | {shares} | {apart} | {equal / whole.total():.1%} |", flush=True)
    if lowest < GOAL:
        raise click.ClickException(f"a direction is under {GOAL:.0%}")


if __name__ == "__main__":
    main()
