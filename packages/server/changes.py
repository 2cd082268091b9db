"""A board's log as typed changes, for the host's own code. It is trusted, and holds secrets."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass

from ..crdt import ops
from ..crdt.dots import Id
from ..crdt.operation import read_operation
from ..crdt.parts import parts_by_name
from ..protocol.commands import Command
from ..protocol.settings import Model
from ..store.base import StoreError, UnknownBoard
from ..store.reading import run_job
from ..sync.effects import Fetch, Fetched
from ..sync.log import Accepted, Record, to_entry
from .rooms import Rooms


@dataclass(frozen=True, slots=True)
class LoggedChange:
    seq: int
    params: ops.Params | Command
    id: Id | None
    """The entity that was made or changed, or the vote. None for a command."""
    user: str | None
    """None for a vote or its taking back, and for what was imported."""
    hidden: bool
    """Only its author could see it then. Keep it from everybody else."""
    at_ms: int


async def follow(
    started: Callable[[], Awaitable[Rooms]], board: str, after: int, commands: bool
) -> AsyncIterator[LoggedChange]:
    rooms = await started()
    store, run = rooms.backend.store, rooms.backend.commits.run
    start = await run(store.read, board, max(after, 1) - 1, 1)
    if not start and not await run(store.heads, [board]):
        raise UnknownBoard(board)
    if not start:
        raise StoreError(f"the log of board {board!r} has no entry {after}: was a backup restored?")
    head = start[0].head
    while not rooms.closing:
        try:
            fetched = await run(run_job, store, board, Fetch(head, (), ()))
        except StoreError as error:
            rooms.backend.failed("store", board, error)
            await asyncio.sleep(1)
            continue
        assert isinstance(fetched, Fetched)
        if fetched.tail is None:
            if await run(store.heads, [board]):
                raise StoreError(f"the log of board {board!r} was replaced: was a backup restored?")
            return
        for change in _changes(fetched.tail, after, commands):
            yield change
        head = fetched.tail[-1].head if fetched.tail else head
        if not fetched.more:
            await asyncio.sleep(rooms.backend.limits.poll_s)


def _changes(records: Sequence[Record], after: int, commands: bool) -> Iterator[LoggedChange]:
    for record in records:
        at_ms, user, _, _, event = to_entry(record)
        if isinstance(event, Accepted):
            parts = parts_by_name(read_operation(event.delta), event.classes)
            for seq, (verb, id, _, params) in enumerate(parts, record.seq - len(parts) + 1):
                if seq > after:
                    named = None if verb == "vote" else user or None
                    yield LoggedChange(seq, params, id, named, event.hidden, at_ms)
        elif commands and isinstance(event, Model):
            yield LoggedChange(record.seq, event, None, user, False, at_ms)
