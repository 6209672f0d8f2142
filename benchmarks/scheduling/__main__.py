"""Runs the scheduling benchmarks: prints Markdown tables, and draws docs/figures."""

import os
import shutil
import sys

import click

from benchmarks.scheduling import in_simulation, on_moses, on_stand_ins, overhead
from tests.support import real_moses

PARTS = {
    "case-a": on_stand_ins.case_a,
    "case-b": on_stand_ins.case_b,
    "connections": on_stand_ins.connections,
    "overhead": overhead.overhead,
    "simulated-pods": in_simulation.thousand_pods,
    "simulated-settings": in_simulation.settings,
    "moses-quality": on_moses.quality,
    "moses-case-a": on_moses.case_a,
    "moses-case-a-rounds": on_moses.against_haproxy,
    "moses-case-b": on_moses.case_b,
    "moses-connections": on_moses.connections,
}


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
def main(parts: tuple[str, ...]) -> None:
    """Run the named parts, or all. Those on real Moses need JETHRO_MOSES to name its binary."""
    parts = parts or tuple(PARTS)
    if any("case" in part for part in parts) and not shutil.which("haproxy"):
        raise click.ClickException("Cases A and B compare with HAProxy; put haproxy on the PATH")
    if real_moses.BINARY and not real_moses.is_isolated():
        command = real_moses.isolated([sys.executable, "-m", "benchmarks.scheduling", *parts])
        os.execvp(command[0], command)
    for part in parts:
        if part.startswith("moses") and not real_moses.BINARY:
            print(f"\nSkipped {part}: JETHRO_MOSES does not name a Moses binary")
        else:
            PARTS[part]()


if __name__ == "__main__":
    main()
