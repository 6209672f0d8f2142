"""`make fuzz`: runs the fuzzer on one target after another, and says what each got and found."""

import os
import re
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import click

from tests.fuzz.groups import GROUPS, targets_of
from tests.support.shared import ROOT


@click.command()
@click.argument("names", nargs=-1)
@click.option("--seconds", default=600, show_default=True, help="For each name, shared among its targets.")
@click.option("--runs", type=int, help="Stop each target after this many inputs.")
@click.option("--seed", default=0, help="For the mutations. Default: a new one.")
@click.option("--folder", type=Path, default=ROOT / "build/fuzz", help="For each target's corpus, log and findings.")
@click.option("--growth", is_flag=True, help="Look for more than linear growth instead: pump patterns, then inputs.")
@click.option("--replay", type=click.File("rb"), help="Only give this input to the target, without the fuzzer.")
def main(names, seconds, runs, seed, folder, growth, replay):
    """Fuzz each GROUP or GROUP/TARGET that is named, or else every group. Exits with 1 if anything was found."""
    findings = []
    if growth and not names and subprocess.call([sys.executable, "-m", "tests.fuzz.growth.patterns", "12"], cwd=ROOT):
        findings.append("the patterns above")
    for name in names or GROUPS:
        group, targets = _choose(name)
        for target in targets:
            if replay:
                return target.check(replay.read())
            share, own_folder = max(seconds // len(targets), 1), folder.resolve() / group / target.name
            if growth:
                findings += _run("growth.documents", group, target.name, own_folder / "growth", str(share), str(seed))
            else:
                flags = f"-max_total_time={share}", f"-runs={runs or -1}", f"-seed={seed}"
                findings += _run("worker", group, target.name, own_folder, *flags)
    if findings:
        sys.exit("\n".join(["Found:", *map(str, findings)]))
    return None


def _choose(name):
    group, _, target = name.partition("/")
    if group not in GROUPS:
        raise click.UsageError(f"the groups are {', '.join(GROUPS)}")
    targets = targets_of(group)
    if target and target not in targets:
        raise click.UsageError(f"the targets of {group} are {', '.join(targets)}")
    return group, [targets[target]] if target else list(targets.values())


def _run(module, group, target, folder, *flags):
    """Return the inputs that broke a promise, or the log if the fuzzer failed without one."""
    shutil.rmtree(folder / "findings", ignore_errors=True)
    folder.mkdir(parents=True, exist_ok=True)
    log, before = folder / "log.txt", _children_cpu_seconds()
    with log.open("w") as output, tempfile.TemporaryDirectory() as scratch:  # libFuzzer's exit cleans nothing up
        variables = {"PYTHONHASHSEED": "0", "TMPDIR": scratch, "JETHRO_CATALOG": "off", "OPENBLAS_NUM_THREADS": "1"}
        command = [sys.executable, "-m", f"tests.fuzz.{module}", group, target, folder, *flags]
        status = subprocess.call(command, stdout=output, stderr=output, env=os.environ | variables, cwd=ROOT)
    inputs, edges, memory = (
        [0, *re.findall(rf"{label}: +(\d+)", log.read_text(errors="replace"))][-1]
        for label in ("number_of_executed_units", "cov", "peak_rss_mb")
    )
    findings = sorted(path for path in folder.glob("findings/*") if not path.suffix and "slow-unit" not in path.name)
    findings += [log] if status else []
    cost = f"{_children_cpu_seconds() - before:4.0f} s of CPU {memory:>5} MB"
    click.echo(f"{group + '/' + target:24}{int(inputs):10,} inputs {cost} {edges:>6} edges {len(findings):3} found")
    return findings


def _children_cpu_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


if __name__ == "__main__":
    main()
