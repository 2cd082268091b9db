"""Lets the people on a board see those who are on it through other processes.

A process signals which boards it has opened. Processes signal who is on a board only if two have
that board open. So with one process, or with routing by board, no name reaches the store. Processes
that share a board signal at least once a second. When a process falls silent, its people are
removed from the list.
"""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeAlias

from ...protocol.server_messages import Attendee
from ...store.base import StoreError
from ...sync.policy.identity import digest_of
from ..backend import Backend
from .watcher import Watcher

People: TypeAlias = Sequence[Attendee]

HEARTBEAT_S = 1.0
FADE_S = 4.0
_GRACE_S = 0.25  # How long another process may take to store a signal that it has begun.


@dataclass
class _OpenBoard:
    """One board that is open here."""

    show: Callable[[People], None]
    own: People = ()
    others: dict[bytes, People] = field(default_factory=dict)

    def show_others(self) -> None:
        self.show([person for people in self.others.values() for person in people])


class ClusterPresence:
    def __init__(self, backend: Backend, watcher: Watcher) -> None:
        self._backend, self._watcher = backend, watcher
        self._boards: dict[str, _OpenBoard] = {}
        self._shared: set[str] = set()
        self._opened: set[str] = set()
        """Boards about which the other processes are to be asked."""
        self._changed: set[str] = set()
        self._heard_at: dict[bytes, float] = {}
        self._erased: set[str] = set()
        """Digests of the users who must not be written to the store again."""
        self._sending: asyncio.Task[None] | None = None
        self._sent_at = self._retry_at = self._erased_at = 0.0
        self._late_at = 0.0
        """When a signal that named people last took longer than `_GRACE_S` to be stored."""

    def is_shared(self, board: str) -> bool:
        return board in self._shared

    def open(self, board: str, show: Callable[[People], None]) -> None:
        """`show` gets the people of the other processes, whenever they change."""
        self._boards[board] = _OpenBoard(show)
        self._opened.add(board)

    def tell(self, board: str, own: People) -> None:
        if (opened_board := self._boards.get(board)) and opened_board.own != own:
            opened_board.own = own
            if opened_board.others:
                self._changed.add(board)

    def close(self, board: str, show: Callable[[People], None]) -> None:
        # If a later room has opened the same board since, its entry must stay.
        if board in self._boards and self._boards[board].show == show:
            del self._boards[board]
            self._opened.discard(board)
            self._changed |= self._shared & {board}
            self._shared.discard(board)
        show(())

    def hear(self, origin: bytes, opened: Sequence[str], people: dict[str, People | None]) -> None:
        """`people` has None for a board that the process has closed."""
        self._heard_at[origin] = time.monotonic()
        for board in filter(self._boards.__contains__, {*opened, *people}):
            opened_board = self._boards[board]
            if (theirs := people.get(board, opened_board.others.get(origin, ()))) is None:
                self._part(board, origin)
                continue
            if board in opened or origin not in opened_board.others:
                self._changed.add(board)
            opened_board.others[origin] = theirs
            self._shared.add(board)
            opened_board.show_others()

    def start_over(self) -> None:
        """Signals may have been missed, so the others are asked again, and told again."""
        for board in self._shared:  # a process that has closed the board will not answer
            opened_board = self._boards[board]
            opened_board.others = dict.fromkeys(opened_board.others, ())
            opened_board.show_others()
        self._opened.update(self._boards)
        self._changed |= self._shared

    def _part(self, board: str, origin: bytes) -> None:
        opened_board = self._boards[board]
        if opened_board.others.pop(origin, None):
            opened_board.show_others()
        if not opened_board.others:
            self._shared.discard(board)

    # Signalling

    def publish(self, polled_at: float) -> None:
        """Signal what has changed. Call it right after a poll, which brings news of erasures."""
        now = time.monotonic()
        for origin in [origin for origin, at in self._heard_at.items() if polled_at - at > FADE_S]:
            del self._heard_at[origin]
            for board in [b for b in self._shared if origin in self._boards[b].others]:
                self._part(board, origin)
                self._opened.add(board)  # if the process was only held up, it will answer
        if now < self._retry_at or (self._sending and not self._sending.done()):
            return
        if self._erased_at and self._late_at > self._erased_at - FADE_S:
            self._sending = asyncio.create_task(self._clear_again())
        elif self._opened or self._changed or (self._shared and now > self._sent_at + HEARTBEAT_S):
            self._sending = asyncio.create_task(self._send(polled_at))
        self._erased_at = 0

    async def _send(self, polled_at: float) -> None:
        opened, changed, self._opened, self._changed = self._opened, self._changed, set(), set()
        people = {board: self._publishable(board) for board in changed}
        try:
            await self._watcher.signal("presence", list(opened), people)
        except StoreError:  # Boards work without this signal, and the poll reports the outage.
            self._opened |= opened & self._boards.keys()
            self._changed |= changed
            self._retry_at = time.monotonic() + HEARTBEAT_S
        self._sent_at = time.monotonic()
        if people and self._sent_at - polled_at > _GRACE_S:
            self._late_at = self._sent_at

    def _publishable(self, board: str) -> People | None:
        if (opened_board := self._boards.get(board)) is None:
            return None
        erased = self._erased
        return [p for p in opened_board.own if not (erased and digest_of(p["user"]) in erased)]

    async def leave(self) -> None:
        """Tell the other processes that this one is stopping, so that its people go at once."""
        if self._sending:
            await asyncio.wait([self._sending], timeout=HEARTBEAT_S)
        if boards := self._shared | self._changed:
            with suppress(StoreError, TimeoutError):
                farewell = self._watcher.signal("presence", [], dict.fromkeys(boards))
                await asyncio.wait_for(farewell, HEARTBEAT_S)

    # Erasing

    async def erase(self, user: str) -> None:
        """Stop every process from signalling this user, and then clear what they have signalled."""
        self.hear_of_erasure(digest_of(user))
        await self._watcher.signal("erased", digest_of(user))
        await asyncio.sleep(_GRACE_S)
        await self._clear()
        # The clearing may have removed the first signal before every process had read it.
        await self._watcher.signal("erased", digest_of(user))

    def hear_of_erasure(self, digest: str) -> None:
        self._erased.add(digest)
        self._erased_at = time.monotonic()
        self._changed |= self._shared

    async def _clear(self) -> None:
        await self._backend.run(self._backend.store.clear_signals)
        await self._watcher.signal("cleared")
        self.start_over()

    async def _clear_again(self) -> None:
        """A signal of this process was so slow that it may have landed after the clearing."""
        try:
            await self._clear()
            self._late_at = 0
        except StoreError as error:
            self._backend.failed("store", "*", error)
            self._erased_at, self._retry_at = self._late_at, time.monotonic() + HEARTBEAT_S
