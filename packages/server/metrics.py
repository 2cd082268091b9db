"""Prometheus metrics. No label names a board or a user."""

import logging
import os
import traceback
from collections.abc import Iterator
from functools import cache
from typing import Literal, TypeAlias, get_args

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Metric, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from ..errors import DotboardError
from ..protocol.server_messages import Reason
from ..sync.refusal import Refusal
from .hook_runner import HookAborted, HookTimeout

Part: TypeAlias = Literal[
    "activity",
    "connection",
    "feed",
    "history",
    "hook",
    "index",
    "request",
    "room",
    "search",
    "snapshot",
    "state_at",
    "store",
    "suggest_groups",
    "members",
    "name_of",
    "closed_roles",
]
"""The work that can fail."""

KEY_NOTED = Refusal("key_noted", "this entry stands for an Idempotency-Key")
"""It is logged as a refusal is, but it is no operation, and is not counted."""

logger = logging.getLogger("dotboard.server")

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)


class Metrics:
    def __init__(self) -> None:
        # The registry is not the global one, so that a process may run two servers.
        self.registry = registry = CollectorRegistry()
        self.connections = Gauge(
            "dotboard_connections",
            "Open connections",
            registry=registry,
            multiprocess_mode="livesum",
        )
        self.rooms = Gauge(
            "dotboard_rooms", "Boards in memory", registry=registry, multiprocess_mode="livesum"
        )
        operations = Counter(
            "dotboard_operations",
            "Operations and commands decided: accepted, or the reason for refusing",
            ["result"],
            registry=registry,
        )
        self.commit_seconds = Histogram(
            "dotboard_commit_seconds", "Time to commit a batch", buckets=_SECONDS, registry=registry
        )
        self.failures = Counter(
            "dotboard_failures", "Failed work, by the part that failed", ["part"], registry=registry
        )
        self.dropped = Counter(
            "dotboard_dropped_clients", "Clients dropped for not reading", registry=registry
        )
        # A series that first appears with the value 1 has not increased, so no alert would fire.
        for part in get_args(Part):
            self.failures.labels(part)
        self.operations = cache(operations.labels)
        """Gives the counter of one result."""
        for result in ("accepted", *get_args(Reason)):
            self.operations(result)

    def failed(self, part: Part, board: str, error: BaseException) -> None:
        """Log the message only of dotboard's own errors. Others may quote a token or a sticker."""
        self.failures.labels(part).inc()
        if isinstance(error, DotboardError):
            logger.error("board %s: %s failed: %s", board, part, error)
        else:
            where = "".join(traceback.format_tb(error.__traceback__))
            logger.error("board %s: %s raised %s\n%s", board, part, type(error).__name__, where)

    def hook_failed(self, board: str, hook: str, error: Exception) -> None:
        self.failures.labels("hook").inc()
        where = "".join(traceback.format_tb(error.__traceback__))
        if isinstance(error, HookTimeout):
            logger.warning("board %s: %s", board, error)
        else:
            name = error.raised if isinstance(error, HookAborted) else type(error).__name__
            logger.warning("board %s: %s raised %s\n%s", board, hook, name, where)

    def render(self) -> bytes:
        """In prometheus-client's multiprocess mode, these are the sums over all workers."""
        shared = "PROMETHEUS_MULTIPROC_DIR" in os.environ
        return generate_latest(_AllWorkers() if shared else self.registry)


class _AllWorkers(Collector):
    def collect(self) -> Iterator[Metric]:
        """The host's own metrics are in the same folder, and are not ours to publish."""
        for metric in MultiProcessCollector(None).collect():  # type: ignore[no-untyped-call]
            if metric.name.startswith("dotboard_"):
                yield metric
