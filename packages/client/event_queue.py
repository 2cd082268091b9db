"""A reader's queue of events. It is bounded: a reader who falls behind gets a summary."""

import asyncio
from collections import deque
from collections.abc import Container
from typing import Self

from ..sync.client.events import Event

_MAX_EVENTS = 20_000  # above the outbox's limit, so that a summary always makes room


class EventQueue:
    def __init__(self) -> None:
        self._events: deque[Event] = deque()
        self._ready = asyncio.Event()
        self._end: Exception | None = None

    def put(self, event: Event, undismissed: Container[str]) -> None:
        if len(self._events) >= _MAX_EVENTS:
            self._summarize(undismissed)
        self._events.append(event)
        self._ready.set()

    def _summarize(self, undismissed: Container[str]) -> None:
        """Keep one merged change, each undismissed rejection, and the last of each other kind."""
        changed: set[str] = set()
        kept: dict[str, Event] = {}
        for event in self._events:
            if event.kind == "change":
                changed |= event.value
            elif event.kind != "rejection":
                kept[event.kind] = event
            elif event.value.id in undismissed:
                kept[event.value.id] = event
        self._events = deque([Event("change", frozenset(changed)), *kept.values()])

    def end(self, error: Exception | None) -> None:
        self._end = self._end or error or StopAsyncIteration()
        self._ready.set()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Event:
        while not self._events:
            if self._end:
                raise self._end
            self._ready.clear()
            await self._ready.wait()
        return self._events.popleft()
