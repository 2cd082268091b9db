"""A board that is opened from a snapshot and the log's tail equals a replay of the whole log."""

from typing import Any

from ...store.base import Store
from ...store.reading import records
from ...sync.log.board_state import BoardState
from ...sync.log.snapshot import replay
from ..model import Board
from ..nodes.device import BOARD
from .base import Checker


class Replay(Checker):
    """It compares every attribute, so a new one that snapshots forget is caught too."""

    name = "replay"

    def __init__(self, board: Board, store: Store) -> None:
        super().__init__(board)
        self._store = store
        self._replayed, self._era = BoardState(), (0, 0)

    def loaded(self, board_state: BoardState) -> None:
        if self._era != (era := (self.board.restores, self.board.rewritten_seq)):
            self._replayed, self._era = BoardState(), era
        log = records(self._store, BOARD, self._replayed.head.seq)
        self._replayed = replay(log, self._replayed)
        held, replayed = _parts(board_state), _parts(self._replayed)
        for name in replayed:
            if held[name] != replayed[name]:
                self.fail(f"a server's {name!r} is not what a replay of the log gives")


def _parts(board_state: BoardState) -> dict[str, Any]:
    doc = board_state.doc
    parts = vars(board_state) | vars(board_state.actors) | vars(board_state.access)
    return {name: part for name, part in parts.items() if not name.startswith("_")} | {
        "access": None,
        "actors": None,
        "audiences": (board_state.audiences.now, board_state.audiences.dump()),
        "doc": (tuple(doc.state), doc.lamport, doc.schema),
        "votes_by_user": +board_state.votes_by_user,
    }
