"""`If-Match`: whether the fields that a request touches have changed since a sequence number."""

from collections.abc import Container, Iterable
from typing import TypeAlias

from ...crdt.dots import Id, actor_of
from ...crdt.state import State, name_in
from ...pacing import paced
from ...store.reading import reader
from ...sync.log.board_state import BoardState
from ...sync.log.entries import Accepted, to_entry
from ...sync.log.history_index import whole, writes_in
from ...sync.policy.identity import Credentials
from ..driver import RoomDriver

Field: TypeAlias = tuple[Id, str]
"""An entity, and the name of one of its fields."""


def fields_of(delta: State) -> set[Field]:
    return {(id, name_in(key)) for key, ids in delta.fields.items() for id in ids}


def valid_since(board: BoardState) -> int:
    """What a caller read before this entry was of a log since rewritten, or had other names."""
    return max(board.rewritten_seq, board.former_types.last_seq)


class Precondition:
    def __init__(
        self, seq: int, who: Credentials, touched: set[Field], own: Container[str]
    ) -> None:
        """`own` has the request's actors. What an earlier try of it wrote is no change."""
        self.changed: set[Field] = set()
        self._checked_seq, self._who, self._touched, self._own = seq, who, touched, own
        self._ids = {id for id, _ in touched}

    async def catch_up(self, driver: RoomDriver) -> None:
        """Bring `changed` up to the end of the log."""
        head_seq, seqs = await driver.read(self._unchecked)
        if seqs:
            read = reader(driver.log, driver.id)

            def written(_: None) -> set[Field]:
                found: set[Field] = set()
                for seq in paced(seqs):
                    entry = to_entry(read(seq))
                    if isinstance(entry.event, Accepted) and actor_of(entry.dot) not in self._own:
                        found |= fields_of(entry.event.delta) & self._touched
                return found

            self.changed |= await driver.compute(self._who.user, "read", lambda _: None, written)
        self._checked_seq = head_seq

    def _unchecked(self, board: BoardState) -> tuple[int, list[int]]:
        """The end of the log, and the unchecked entries that wrote to the touched entities."""
        seq = self._checked_seq
        if not valid_since(board) <= seq <= board.head.seq:
            self.changed |= self._touched
        # What has come to light since is new as a whole. When it was written must stay secret.
        caller = board.reader(self._who)
        new = {id for id in self._ids if not board.has_seen(caller, id, seq + 1)}
        self.changed |= {field for field in self._touched if field[0] in new}
        ids = {id for id, _ in self._touched - self.changed}
        return board.head.seq, sorted(_writes_after(board, ids, seq))

    def is_behind(self, board: BoardState) -> bool:
        """Whether a touched entity has been written to since `catch_up`."""
        return bool(_writes_after(board, self._ids, self._checked_seq))


def _writes_after(board: BoardState, ids: Iterable[Id], seq: int) -> set[int]:
    positions = (whole(board.history_index.get(id, b"")) for id in ids)
    return {written for held in positions for written in writes_in(held, seq)}
