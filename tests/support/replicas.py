"""Several parsers and balancers as real processes, each of which can be killed, frozen and started again."""

import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack

import grpc

import jethro
from jethro.v1 import balancer_pb2, balancer_pb2_grpc
from tests.support.child_coverage import save_coverage
from tests.support.services import free_port, is_listening, wait_until
from tests.support.shared import ROOT


class Replica:
    def __init__(self, service, port, *arguments, **variables):
        self.service, self.port, self.address = service, port, f"127.0.0.1:{port}"
        self._arguments = arguments
        self._variables = variables
        self.start()

    def start(self):
        command = [sys.executable, "-m", "tests.support.census", self.service, *map(str, self._arguments)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self.process = subprocess.Popen(command, cwd=ROOT, env=os.environ | self._variables, **pipes)

    def wait_until_ready(self):
        wait_until(lambda: self.process.poll() is not None or is_listening(self.port), 120)
        assert self.process.poll() is None, f"the {self.service} exited"
        return self

    def kill(self):
        with self.process:
            self.process.kill()

    def terminate(self):
        self.process.terminate()
        status = self.process.wait(60)
        self.kill()
        return status

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    def census(self):
        print(file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def status(self):
        with grpc.insecure_channel(self.address) as channel:
            stub = balancer_pb2_grpc.BalancerServiceStub(channel)
            return next(stub.WatchStatus(balancer_pb2.WatchStatusRequest(), timeout=30, wait_for_ready=True)).status


class Replicas(ExitStack):
    def start(self, service, *arguments, port=None, **variables):
        port = port or free_port()
        where = [f"--port={port}"] if service == "standin" else [f"--listen=127.0.0.1:{port}", "--log-level=error"]
        replica = Replica(service, port, *where, *arguments, **variables)
        self.callback(replica.kill)
        self.callback(lambda: save_coverage([replica.process]))
        return replica

    def balancers(self, count, urls, *arguments):
        ports = [free_port() for _ in range(count)]
        shared = [*(f"--engine=es-en={url}" for url in urls), *(f"--peer=127.0.0.1:{port}" for port in ports)]
        started = [self.start("balancer", *shared, "--cache-size=0", *arguments, port=port) for port in ports]
        wait_until(lambda: all(each.wait_until_ready().status().peers == count - 1 for each in started))
        return started

    def parsers(self, count, balancers, *arguments):
        started = [self.start("parser", f"--balancer={target(balancers)}", *arguments) for _ in range(count)]
        return [each.wait_until_ready() for each in started]

    def client(self, parsers, **options):
        return self.enter_context(jethro.Client(target(parsers), **options))


def target(servers):
    return "ipv4:" + ",".join(each.address for each in servers)
