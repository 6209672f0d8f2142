"""The stand-in behind Moses's own command line, so that it runs in the Moses pool's template."""

import argparse
import os
import signal
import time
from pathlib import Path

from standin import StandIn, shift

parser = argparse.ArgumentParser(allow_abbrev=False)
parser.add_argument("-f", type=Path, required=True)
parser.add_argument("--server", action="store_true", required=True)
for flag in "-v --threads --server-port --server-maxconn --server-maxconn-backlog".split():
    parser.add_argument(flag, type=int, required=True)
parser.add_argument("--server-keepalive-maxconn", type=int, required=True)
parser.add_argument("--server-keepalive-timeout", type=int, required=True)
flags = parser.parse_args()
has_worked = False


def translate(tokens):
    global has_worked
    if not has_worked:
        has_worked = True
        print(time.time(), flush=True)
    return shift(tokens)


StandIn(
    translate,
    threads=flags.threads,
    seconds_per_word=float(flags.f.read_text()),
    max_connections=flags.server_maxconn,
    keepalive_requests=flags.server_keepalive_maxconn,
    keepalive_seconds=flags.server_keepalive_timeout,
    address=("0.0.0.0", flags.server_port),
    record=False,
)
signal.signal(signal.SIGTERM, lambda *_: os._exit(1))  # like Moses, it does not drain
signal.pause()
