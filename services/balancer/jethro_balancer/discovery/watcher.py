"""Keeps a balancer in step with the objects that a label selector names."""

import asyncio
import json
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import structlog
from kubernetes import client

from jethro.serving.kubernetes import Cluster, describe_failure, raise_for_status
from jethro_balancer.balancer import Balancer
from jethro_balancer.discovery.mirror import Mirror
from jethro_balancer.discovery.objects import POOL, Object, nodes_to_look_up, read_config_maps, read_slices
from jethro_balancer.engines.members import PoolLevels

NODE_SECONDS = 10.0
NODE_RETRY_SECONDS = 30.0

log = structlog.get_logger()


class Watcher:
    """`node_type_label` is empty where the balancer has no right to read nodes."""

    def __init__(self, cluster: Cluster, selector: str, node_type_label: str, balancer: Balancer) -> None:
        self._balancer = balancer
        self._node_type_label = node_type_label
        self._core = client.CoreV1Api(cluster.api)
        self._slices: list[Object] = []
        self._levels: dict[str, list[PoolLevels]] = {}
        self._node_types: dict[str, str] = {}
        self._slices_changed = asyncio.Event()
        self.has_listed = asyncio.Event()
        slices = client.DiscoveryV1Api(cluster.api).list_namespaced_endpoint_slice
        config_maps = partial(self._core.list_namespaced_config_map, label_selector=f"{selector},{POOL}")
        self._mirrors = [
            Mirror(
                "EndpointSlices", partial(slices, cluster.namespace, label_selector=selector), _here(self._on_slices)
            ),
            Mirror("ConfigMaps", partial(config_maps, cluster.namespace), _here(self._on_config_maps)),
        ]

    async def run(self) -> None:
        """Run the watches, and look up nodes beside them, so that a new pod need not wait for its node's type."""
        for mirror in self._mirrors:
            mirror.start()
        try:
            while True:
                with suppress(TimeoutError):
                    async with asyncio.timeout(NODE_RETRY_SECONDS):
                        await self._slices_changed.wait()
                self._slices_changed.clear()
                if self._node_type_label:
                    await self._look_up_nodes()
        finally:
            for mirror in self._mirrors:
                mirror.stop()

    def _on_slices(self, slices: list[Object]) -> None:
        self._slices = slices
        self._apply_slices()
        self._slices_changed.set()
        self.has_listed.set()

    def _apply_slices(self) -> None:
        topology = read_slices(self._slices, self._node_types)
        self._balancer.set_members(topology.members, topology.peers)

    def _on_config_maps(self, config_maps: list[Object]) -> None:
        before, self._levels = self._levels, read_config_maps(config_maps, self._levels)
        if self._levels != before:
            self._balancer.apply_levels([each for levels in self._levels.values() for each in levels])
            log.info("levels applied", config_maps=sorted(self._levels))

    async def _look_up_nodes(self) -> None:
        nodes = nodes_to_look_up(self._slices)
        self._node_types = {node: kind for node, kind in self._node_types.items() if node in nodes}
        for node in nodes - self._node_types.keys():
            try:
                self._node_types[node] = await asyncio.to_thread(self._node_type, node)
            except Exception as error:  # the pod serves with its pool's most cautious levels
                log.warning("node type unknown", node=node, problem=describe_failure(error))
            else:
                self._apply_slices()

    def _node_type(self, node: str) -> str:
        response = self._core.read_node(node, _preload_content=False, _request_timeout=NODE_SECONDS)
        labels = json.loads(raise_for_status(response).data)["metadata"].get("labels") or {}
        return str(labels.get(self._node_type_label, ""))


def _here(handle: Callable[[list[Object]], None]) -> Callable[[list[Object]], None]:
    """A function for any thread, which runs `handle` on this event loop."""
    loop = asyncio.get_running_loop()

    def hand_over(objects: list[Object]) -> None:
        loop.call_soon_threadsafe(handle, objects)

    return hand_over
