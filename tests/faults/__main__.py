import argparse
import json
import sys

from tests.faults import overload, turmoil

parser = argparse.ArgumentParser(prog="python -m tests.faults", description="Exits with 1 if a promise was broken.")
parser.add_argument("--seconds", type=float, default=600)
parser.add_argument("--seed", type=int, default=1)
arguments = parser.parse_args()

stormy, crowded = turmoil.run(arguments.seconds, arguments.seed), overload.run(arguments.seconds / 20, arguments.seed)
print(json.dumps({"turmoil": vars(stormy), "overload": vars(crowded)}, indent=2))
problems = stormy.problems + crowded.problems
if stormy.recovered_speed < 0.8:
    problems.append("throughput did not recover")
if crowded.share_of_capacity < 0.8:
    problems.append("overload cost throughput")
sys.exit("\n".join(problems) or 0)
