"""One run as a Kubernetes Job, which leaves its levels in a ConfigMap."""

import json
import socket
import time
from collections.abc import Sequence
from itertools import islice
from typing import Any
from urllib.parse import urlsplit

import click
import structlog
from google.protobuf.json_format import MessageToDict
from kubernetes import client

from jethro.levels import CONFIG_MAP_KEY, format_levels
from jethro.serving.kubernetes import connect, describe_failure, raise_for_status
from jethro.settings.engines import EngineSpec
from jethro.settings.parser import DialectSettings
from jethro.transport.backoff import backoff
from jethro.v1 import tuner_pb2
from jethro_tuner.tuning import Tuning

API_SECONDS, API_TRIES = 10.0, 6

log = structlog.get_logger()


def tune_once(
    name: str, request: tuner_pb2.TuneRequest, engines: Sequence[EngineSpec], dialects: DialectSettings
) -> None:
    """Tune, and write the levels into a ConfigMap. It must exist already, so the Job needs no right to others."""
    cluster = connect()
    core = client.CoreV1Api(cluster.api)
    if _ask(core.read_namespaced_config_map, name, cluster.namespace).get("data", {}).get(CONFIG_MAP_KEY):
        log.info("the levels are there already", config_map=name)
        return
    for engine in engines:
        _await_port(engine.where)
    levels = Tuning(request, engines, dialects, _log_progress).run()
    patch = {"data": {CONFIG_MAP_KEY: format_levels([levels]).decode()}}
    _ask(core.patch_namespaced_config_map, name, cluster.namespace, patch)
    log.info("levels written", config_map=name)


def _ask(method: Any, name: str, *arguments: Any) -> Any:
    """Call the Kubernetes API, with retries, so that a brief outage does not lose minutes of measurements."""
    for wait in (0, *islice(backoff(1, 30), API_TRIES - 1)):
        time.sleep(wait)
        try:
            response = method(name, *arguments, _preload_content=False, _request_timeout=API_SECONDS)
            return json.loads(raise_for_status(response).data)
        except Exception as error:
            problem = describe_failure(error)
            log.warning("request failed", config_map=name, problem=problem)
    raise click.ClickException(f"cannot use the ConfigMap {name}: {problem}")


def _await_port(url: str) -> None:
    """Wait until the engine opens its port, as it does once its model is loaded. The Job's deadline is the limit."""
    log.info("waiting for the engine", engine=url)
    parts = urlsplit(url)
    while True:
        try:
            socket.create_connection((parts.hostname, parts.port or parts.scheme), timeout=5).close()
            return
        except OSError:
            time.sleep(1)


def _log_progress(response: tuner_pb2.TuneResponse) -> None:
    if response.warning:
        log.warning(response.warning)
    else:
        log.info("measured", measurement=MessageToDict(response.measurement, preserving_proto_field_name=True))
