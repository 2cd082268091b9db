"""Who may enter a board, read without loading the board. So a wrong token costs next to nothing.

It comes from the snapshot and the log themselves, since a process of release 0.1 keeps no other
table up to date.
"""

from typing import NamedTuple

from ..pacing import paced
from ..protocol.commands import AddInvite, Grant, RevokeInvites
from ..protocol.settings import Role
from ..sync.identity import Credentials
from ..sync.log.board_state import BoardState
from ..sync.log.entries import START, Base, Created, Erased, Head, is_operation, to_entry
from ..sync.log.snapshot import access_in
from .base import Store, UnknownBoard
from .reading import holds, records


class Door(NamedTuple):
    head: Head
    invites: dict[str, Role]
    grants: dict[str, Role | None]

    def admits(self, who: Credentials) -> bool:
        return self.as_ledger().role_of(who) is not None

    def as_ledger(self) -> BoardState:
        """An empty board with these invites and grants. The rules for both are the ledger's."""
        board_state = BoardState()
        board_state.head, board_state.invites, board_state.grants = (
            self.head,
            self.invites,
            self.grants,
        )
        return board_state


def read_door(store: Store, board: str, known: Door | None = None) -> Door:
    """As the log now has it. Only what follows `known` is read, if the log still holds that."""
    start = known if known and holds(store, board, known.head) else _from_snapshot(store, board)
    board_state, head = start._replace(grants=dict(start.grants)).as_ledger(), start.head
    for record in paced(records(store, board, head.seq)):
        head = record.head
        if is_operation(record):
            continue
        entry = to_entry(record)
        if isinstance(entry.event, Created | Grant | AddInvite | RevokeInvites):
            board_state.apply(entry, head)
        elif isinstance(entry.event, Base):
            _, board_state.invites, board_state.grants = access_in(entry.event.snapshot)
        elif isinstance(entry.event, Erased) and known:  # the user's grant has gone from the log
            return read_door(store, board)
    if head == START:
        raise UnknownBoard(board)
    return Door(head, board_state.invites, board_state.grants)


def _from_snapshot(store: Store, board: str) -> Door:
    data = store.load_snapshot(board)
    door = Door(*access_in(data)) if data else None
    return door if door and holds(store, board, door.head) else Door(START, {}, {})
