"""The XML-RPC port beside a real Moses server. The module runs itself again inside a network namespace."""

import itertools
import subprocess
import sys
import xmlrpc.client

import pytest

from tests.support import real_moses
from tests.support.replicas import Replicas
from tests.support.services import free_port
from tests.support.shared import shared
from tests.support.skips import NO_MOSES

pytestmark = pytest.mark.skipif(not real_moses.BINARY, reason=NO_MOSES)

FLAGS = ("align", "word-align", "nbest-distinct", "no-ReportSegmentation")


def test_every_option_gives_what_the_server_itself_gives(request):
    shared("moses/model-es-en")
    if not real_moses.is_isolated():
        subprocess.run(real_moses.isolated([sys.executable, "-m", "pytest", request.node.nodeid]), check=True)
        return
    port = free_port()
    with real_moses.moses_servers(1) as (server,), Replicas() as replicas:
        replicas.parsers(1, replicas.balancers(1, [server.url]), f"--xmlrpc=:{port}")
        direct, ours = map(xmlrpc.client.ServerProxy, (server.url, f"http://127.0.0.1:{port}/RPC2"))
        for text, nbest, *flags in itertools.product(["", "sea [ la ] luz xyzzy ."], [0, 3], *[["true", "false"]] * 4):
            struct = {"text": text, "nbest": nbest, **dict(zip(FLAGS, flags, strict=True))}
            assert ours.translate(struct) == direct.translate(struct), struct
