"""Reads logs as typed changes for the host's own code, which is trusted and sees secrets too."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeAlias, TypeVar, TypeVarTuple

from ..backoff import Backoff
from ..crdt import ops
from ..crdt.dots import Id
from ..crdt.operation import Part, read_operation
from ..crdt.retro.parts import parts_of
from ..crdt.state import only, subjects_of
from ..migrations.log import CREATED_FIELDS
from ..pacing import paced
from ..protocol.commands import Command
from ..protocol.errors import ProtocolError
from ..protocol.settings import Model, name_fault
from ..schema import Schema
from ..store.base import Store, StoreError, UnknownBoard
from ..store.reading import PAGE_RECORDS, BoardLog, holds, load_board
from ..sync.log.board_state import BoardState
from ..sync.log.checkpoints import Log
from ..sync.log.entries import Accepted, Base, Head, Record, Spacer, to_entry
from ..sync.log.former_types import Fields
from ..sync.log.past_values import PastValues, fields_wanted, stored_values
from ..sync.log.reverting import operations_in
from .rooms import Rooms

Args = TypeVarTuple("Args")
Result = TypeVar("Result")
Start: TypeAlias = Callable[[], Awaitable[Rooms]]


@dataclass(frozen=True, slots=True)
class Gap:
    """Changes were missed, since the board's history was forgotten. Read the board afresh."""

    after: int
    """The sequence number that the consumer had reached."""


@dataclass(frozen=True, slots=True)
class LoggedChange:
    seq: int
    params: ops.Params | Command | Gap
    id: Id | None
    """The entity that was made or changed, or the vote. None for a command."""
    user: str | None
    """None for a vote or its taking back, for what was imported, and for an erased user."""
    hidden: bool
    """True if only its author could see the change then. Keep such a change from everybody else."""
    at_ms: int
    board: str = field(default="", compare=False)
    more: bool = field(default=False, compare=False)
    """The board's next change was made with this one, in one transaction or one operation."""
    kind: str | None = field(default=None, compare=False)
    """The entity's kind. None for a vote or a command."""
    before: Mapping[str, Any] = field(default_factory=dict, compare=False)
    """The field that was written, as it showed before the operation. Empty for a creation."""
    after: Mapping[str, Any] = field(default_factory=dict, compare=False)
    """The same field after the operation, or all of the fields for a creation."""


async def follow_board(
    start: Start, board: str, after: int, commands: bool
) -> AsyncGenerator[LoggedChange, None]:
    rooms = await start()
    store, known = rooms.backend.store, None
    with rooms.watcher.subscribe(board) as subscription:
        head = (await rooms.backend.run(store.heads, [board])).get(board)
        if head is None:
            raise UnknownBoard(board)
        if head.seq < after:
            raise StoreError(
                f"the log of board {board!r} has no entry {after}: was a backup restored?"
            )
        while not rooms.closing:
            subscription.take()
            page = await _patiently(rooms, _page_from, store, board, after, known)
            if page is None:
                return
            if isinstance(page, StoreError):
                raise page
            is_last = len(page) < PAGE_RECORDS
            for head, change in await _changes_in(rooms, board, page, after, commands):
                if not await _is_current(rooms, board, head):
                    break
                yield change
                known, after = page[change.seq - page[0].seq].head, change.seq
            else:
                known, after = page[-1].head, page[-1].seq
                if is_last:
                    await subscription.wait()


async def _is_current(rooms: Rooms, board: str, head: Head) -> bool:
    """Whether the log still has this record. Any process may have erased a user since it was read.

    An erasure gives each record that it alters another hash.
    """
    return not rooms.closing and await _patiently(rooms, holds, rooms.backend.store, board, head)


def _page_from(
    store: Store, board: str, seq: int, known: Head | None
) -> list[Record] | StoreError | None:
    """The records from `seq` on, or None if the board is gone.

    The record at `seq` is read again and compared with `known`, to notice a replaced log.
    """
    page = store.read(board, max(seq, 1) - 1, PAGE_RECORDS)
    if page and known in (None, page[0].head):
        return page
    try:
        if page and load_board(store, board)[0].rewritten_seq > seq:
            return page
    except UnknownBoard:
        return None
    if not store.heads([board]):
        return None
    return StoreError(f"the log of board {board!r} was replaced: was a backup restored?")


async def follow_all(
    start: Start, name: str, follow: bool, commands: bool
) -> AsyncGenerator[LoggedChange, None]:
    if fault := name_fault(name):
        raise ProtocolError(f"a feed's name {fault}")
    rooms = await start()
    store = rooms.backend.store
    with rooms.watcher.subscribe() as subscription:
        due: list[str] | None = None
        while not rooms.closing:
            unread = await _patiently(rooms, store.unread, name, due)
            # Each board gets one page in turn, so that a long log holds up no other board.
            due = []
            for board, after in unread.items():
                page = await _patiently(rooms, rooms.backend.store.read, board, after, PAGE_RECORDS)
                if after and await _patiently(rooms, store.unread, name, [board]) != {board: after}:
                    # The board was deleted meanwhile, and a new board may have its id.
                    due.append(board)
                    continue
                try:
                    due += [board] if len(page) == PAGE_RECORDS else []
                    changes = await _changes_in(rooms, board, page, after, commands)
                except ProtocolError as error:
                    # The other boards go on, and this board is tried again later.
                    rooms.backend.failed("feed", board, error)
                    due = [id for id in due if id != board]
                    continue
                for head, change in changes:
                    if not await _is_current(rooms, board, head):
                        due.append(board)
                        break
                    yield change
                    if rooms.closing:
                        return
                    if change.seq >= page[0].seq:
                        handled = page[change.seq - page[0].seq].head
                        await _patiently(rooms, store.bookmark, name, {board: handled})
                else:
                    if page and not (changes and changes[-1][1].seq == page[-1].seq):
                        await _patiently(rooms, store.bookmark, name, {board: page[-1].head})
            if not (due or follow):
                return
            changed = subscription.take() if due else await subscription.wait()
            due = None if changed is None else [*{*due, *changed}]


async def _patiently(rooms: Rooms, work: Callable[[*Args], Result], *args: *Args) -> Result:
    """Run `work` on the store, and keep trying while the store fails."""
    return await _retrying(rooms, lambda: rooms.backend.run(work, *args))


async def _retrying(rooms: Rooms, attempt: Callable[[], Awaitable[Result]]) -> Result:
    backoff = Backoff(0.25, 2)
    while True:
        try:
            return await attempt()
        except StoreError as error:
            rooms.backend.failed("store", "*", error)
            await asyncio.sleep(backoff.next_s())
            if rooms.closing:
                raise


async def _changes_in(
    rooms: Rooms, board: str, page: list[Record], after: int, commands: bool
) -> list[tuple[Head, LoggedChange]]:
    """Each change, with the record that holds it.

    If the page ends among the parts of an operation, those parts are taken off the page.
    """
    while page and isinstance(to_entry(page[-1]).event, Spacer):
        page.pop()
    if not page or page[-1].seq <= after:
        return []
    new = [record for record in page if record.seq > after]

    async def describe() -> list[tuple[Head, LoggedChange]]:
        # A room that had missed an erasure would still have the erased values at hand.
        async with rooms.borrow(board, fresh=True) as driver:
            now, log = await driver.read(BoardState.for_history), BoardLog(driver.log, board)
            found = partial(_described, board, now, log, driver.past_values, new, after, commands)
            return await driver.budget.run("read", found)

    try:
        return await _retrying(rooms, describe)
    except UnknownBoard:  # it has just been deleted
        return []


def _described(
    board: str,
    now: BoardState,
    log: Log,
    values: PastValues,
    records: list[Record],
    after: int,
    commands: bool,
) -> list[tuple[Head, LoggedChange]]:
    found = [
        (record.head, change, part)
        for record in paced(records)
        for change, part in _changes(board, now, record, after, commands)
    ]
    wanted = fields_wanted(
        (part.subject, seq, [part.field] if part.field else None)
        for head, _, part in found
        if part and part.verb != "vote"
        for seq in [head.seq, *([head.seq - 1] if part.field else [])]
    )
    held = values.read(now, log, wanted)

    def described(seq: int, change: LoggedChange, part: Part | None) -> LoggedChange:
        if not (part and (new := held.get((part.subject, seq)))):
            return change
        names = [part.field] if part.field else None
        old = held.get((part.subject, seq - 1)) if names else None
        before, after = (
            {name: now.schema.field_at(new.kind, name).shown(value) for name, value in stored}
            for stored in (stored_values(old, names).items(), stored_values(new, names).items())
        )
        return replace(change, kind=new.kind, before=before, after=after)

    return [(head, described(head.seq, change, part)) for head, change, part in paced(found)]


def _changes(
    board: str, now: BoardState, record: Record, after: int, commands: bool
) -> Iterator[tuple[LoggedChange, Part | None]]:
    at_ms, user, _, dot, event, _ = to_entry(record)
    if isinstance(event, Accepted):
        parts = _numbered_parts(dot, event, record.seq, now)
        if event.restoring:  # Whoever stops among its parts must get all of them again.
            seqs, after = [*[record.seq - 1] * (len(parts) - 1), record.seq], 0
            parts = list(zip(seqs, (part for _, part in parts), strict=False))
        for seq, part in parts:
            if seq > after:
                named = None if part.verb == "vote" else user or None
                more = event.more or seq < parts[-1][0]
                what = part.params, part.subject, named, event.hidden
                yield LoggedChange(seq, *what, at_ms, board, more), part
    elif commands and isinstance(event, Model):
        yield LoggedChange(record.seq, event, None, user or None, False, at_ms, board), None
    elif isinstance(event, Base):
        missed = max(event.last_operation_seq, event.last_command_seq if commands else 0)
        if missed > after:
            yield LoggedChange(record.seq, Gap(after), None, None, False, at_ms, board), None


def _numbered_parts(dot: Id, event: Accepted, seq: int, now: BoardState) -> list[tuple[int, Part]]:
    """The parts in today's names. Each keeps its sequence number, or is left out if dropped."""
    later = now.former_types.after(seq)
    parts = _parts(dot, event, later.types[0].schema if later.types else now.schema)
    numbered = list(enumerate(parts, seq - len(parts) + 1))
    if not later.types or not subjects_of(event.delta):
        return numbered
    delta, fields = now.in_todays_names(seq, event.delta), Fields(now.former_types, now.doc, seq)
    delta = only(delta, subjects_of(delta) & now.doc.entities.keys())
    kinds = {id: now.doc.entities[id][0] for id in subjects_of(delta)}
    today = defaultdict[tuple[Id, str | None], list[Part]](list)
    for part in _parts(dot, event._replace(delta=delta, kinds=kinds), now.schema) if kinds else ():
        today[part.subject, part.field].append(part)
    return [
        (number, same.pop(0))
        for number, (_, id, name, _) in numbered
        if (same := today[id, name and fields.lasting_key(id, name)])
    ]


def _parts(dot: Id, event: Accepted, schema: Schema) -> list[Part]:
    """As many parts as the entry has sequence numbers, whatever the board's type is by now.

    Only a creation splits in more than one way. It has too many parts if an upgrade has since made
    the type a retro, and too few if an earlier release took the type for one.
    """
    kind_of = event.kinds.get
    if event.restoring:
        return [
            p for one in operations_in(dot, event.delta) for p in parts_of(one, schema, kind_of)
        ]
    operation = read_operation(event.delta)
    parts = parts_of(operation, schema, kind_of)
    if not operation.made or len(parts) == event.parts:
        return parts
    created = CREATED_FIELDS.get(operation.made) if len(parts) < event.parts else None
    return operation.parts(schema, kind_of, created)
