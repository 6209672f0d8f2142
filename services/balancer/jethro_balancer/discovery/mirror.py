"""A copy of some Kubernetes objects, kept current by a blocking watch."""

import json
import threading
from collections.abc import Callable
from typing import Any

import structlog
from kubernetes import watch

from jethro.serving.kubernetes import describe_failure, raise_for_status
from jethro.transport.backoff import backoff
from jethro_balancer.discovery.objects import Object

# The server ends a watch after this long. One that outlasts it by the margin has hung, and is dropped.
WATCH_SECONDS, MARGIN_SECONDS = 20, 5.0
FIRST_BACKOFF_SECONDS, MAX_BACKOFF_SECONDS = 0.1, 3.0

log = structlog.get_logger()


class Mirror:
    """`on_change` gets all the objects, on the mirror's thread. It is not called while the API is down."""

    def __init__(self, kind: str, list_objects: Callable[..., Any], on_change: Callable[[list[Object]], None]) -> None:
        self._kind = kind
        self._list = list_objects
        self._on_change = on_change
        self._objects: dict[str, Object] = {}
        self._stopped = threading.Event()

    def start(self) -> None:
        threading.Thread(target=self._run, name=self._kind, daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    def _run(self) -> None:
        waits = backoff(FIRST_BACKOFF_SECONDS, MAX_BACKOFF_SECONDS)
        while not self._stopped.is_set():
            try:
                # After any fault, a 410 among them, only a new list can say what was missed.
                version = self._replace_all()
                while not self._stopped.is_set():
                    version = self._follow(version)
                    waits = backoff(FIRST_BACKOFF_SECONDS, MAX_BACKOFF_SECONDS)
                    self._stopped.wait(FIRST_BACKOFF_SECONDS)  # a proxy may end every watch at once
            except Exception as error:  # whatever goes wrong, watching must go on
                log.warning("watch failed; the last known stay", kind=self._kind, problem=describe_failure(error))
                self._stopped.wait(next(waits))

    def _replace_all(self) -> str:
        response = self._list(_preload_content=False, _request_timeout=WATCH_SECONDS + MARGIN_SECONDS)
        listing = json.loads(raise_for_status(response).data)
        self._objects = {each["metadata"]["name"]: each for each in listing["items"] or ()}
        self._on_change(list(self._objects.values()))
        return str(listing["metadata"]["resourceVersion"])

    def _follow(self, version: str) -> str:
        response = self._list(
            watch=True,
            resource_version=version,
            allow_watch_bookmarks=True,
            timeout_seconds=WATCH_SECONDS,
            _preload_content=False,
            _request_timeout=WATCH_SECONDS + MARGIN_SECONDS,
        )
        # The library's own loop retries a 410 with the same version, and builds models that are not needed.
        with raise_for_status(response):
            for event in map(json.loads, filter(None, watch.watch.iter_resp_lines(response))):
                changed = event["object"]
                if event["type"] == "ERROR":
                    raise ConnectionError(f"{changed.get('code')} {changed.get('message')}")
                version = changed["metadata"]["resourceVersion"]
                if event["type"] == "BOOKMARK":
                    continue
                if event["type"] == "DELETED":
                    self._objects.pop(changed["metadata"]["name"], None)
                else:
                    self._objects[changed["metadata"]["name"]] = changed
                self._on_change(list(self._objects.values()))
        return version
