"""What a balancer costs while nothing is being translated."""

import statistics
import time
import urllib.request
from collections.abc import Sequence
from contextlib import ExitStack

from prometheus_client.parser import text_string_to_metric_families

from benchmarks import report
from benchmarks.service_cost.checkout import Checkout, cpu_seconds, wait_for_port
from benchmarks.service_cost.stand_ins import stand_ins
from tests.support.services import free_port, wait_until

BALANCERS, ENGINES, IDLE_SECONDS = 8, 200, 30


def idle(checkouts: Sequence[Checkout], _rounds: int) -> None:
    """The checkouts run one after the other, since the release keeps a core busy. Metrics are read every 15 s."""
    rows = []
    with stand_ins(ENGINES) as urls:
        for each in checkouts:
            shares = _idle_shares(each, urls)
            rows.append([each.name, f"{statistics.fmean(shares):.2%}", f"{max(shares):.2%}"])
    title = f"{BALANCERS} idle balancers of {ENGINES} stand-ins for Moses: the share of a core that each uses"
    report.table(title, ["Code", "Mean", "Most"], rows)


def _idle_shares(checkout: Checkout, urls: Sequence[str]) -> list[float]:
    ports = {free_port(): free_port() for _ in range(BALANCERS)}
    common = [*(f"--engine=es-en={url}" for url in urls), *(f"--peer=127.0.0.1:{port}" for port in ports)]
    with ExitStack() as stack:
        own = ((f"--listen=127.0.0.1:{port}", f"--metrics=127.0.0.1:{metrics}") for port, metrics in ports.items())
        balancers = [stack.enter_context(checkout.run("jethro_balancer", *flags, *common)) for flags in own]
        for balancer, port in zip(balancers, ports, strict=True):
            wait_for_port(balancer, port)
        wait_until(lambda: all(map(_sees_all, ports.values())), 120, 1)
        started, before = time.monotonic(), [cpu_seconds(each.pid) for each in balancers]
        for _ in range(IDLE_SECONDS // 15):
            time.sleep(15)
            assert all(map(_sees_all, ports.values()))
        seconds = time.monotonic() - started
        return [(cpu_seconds(each.pid) - start) / seconds for each, start in zip(balancers, before, strict=True)]


def _sees_all(port: int) -> bool:
    """Whether a balancer's metrics show all its peers and engines."""
    with urllib.request.urlopen(f"http://127.0.0.1:{port}/metrics") as response:
        families = text_string_to_metric_families(response.read().decode())
    values = {sample.name: sample.value for family in families for sample in family.samples}
    return (values["jethro_peers"], values["jethro_ready_engines"]) == (BALANCERS - 1, ENGINES)
