"""`python -m benchmarks.neighbours [latency|costs]`. It exits with 1 if a promise of docs/limits.md is broken."""

import argparse
import sys

from benchmarks.neighbours import costs, latency

parser = argparse.ArgumentParser(prog="python -m benchmarks.neighbours", description=__doc__)
parser.add_argument("part", nargs="?", choices=["latency", "costs"], default="latency")
parser.add_argument("--seconds", type=float, default=15, help="of each row of latency")
parser.add_argument("--only", default="", metavar="REGEX", help="the rows to run")
arguments = parser.parse_args()

problems = costs.run(arguments.only) if arguments.part == "costs" else latency.run(arguments.seconds, arguments.only)
sys.exit("\n".join(problems) or 0)
