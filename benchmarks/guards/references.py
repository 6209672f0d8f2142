"""How often the checks object to a person's translation, on NTREX in both directions of twelve languages.

People convert units and leave numbers out, so these shares are more than the false alarms.

    python -m benchmarks.guards.references
"""

from benchmarks.round_trip import LANGUAGES, read_lines
from jethro.pair import Pair
from jethro_parser.sentence.checks import find_faults
from jethro_parser.sentence.checks.copies import is_copy


def shares(pair: str) -> str:
    languages = Pair.parse(pair)
    lines = [(line, reference) for _, line, reference in read_lines(pair)]
    faults = [find_faults(*both, languages) for both in lines]
    retried = sum(bool(each.damaged) for each in faults)
    reworded = sum(any(any(map(str.isalnum, text)) for _, _, text in each.mends) for each in faults)
    copied = sum(is_copy(*both, languages) for both in lines)
    return " | ".join(f"{count / len(lines):.2%}" for count in (retried, reworded, copied))


if __name__ == "__main__":
    print("| Direction | Would be tried again | Amount mended | Taken for a copy |\n|---|---|---|---|")
    for language in LANGUAGES:
        for direction in f"en-{language}", f"{language}-en":
            print(f"| {direction} | {shares(direction)} |", flush=True)
