"""A board that is opened from a snapshot and the log's tail equals a replay of the whole log."""

from typing import Any

from ...store.base import Store
from ...store.reading import records
from ...sync.ledger import Ledger
from ...sync.snapshot import replay
from ..device import BOARD
from ..model import Board
from .base import Checker


class Replay(Checker):
    """It compares every attribute, so a new one that snapshots forget is caught too."""

    name = "replay"

    def __init__(self, board: Board, store: Store) -> None:
        super().__init__(board)
        self._store = store
        self._replayed, self._era = Ledger(), (0, 0)

    def loaded(self, ledger: Ledger) -> None:
        if self._era != (era := (self.board.restores, self.board.rewritten_seq)):
            self._replayed, self._era = Ledger(), era
        log = records(self._store, BOARD, self._replayed.head.seq)
        self._replayed = replay(log, self._replayed)
        held, replayed = _parts(ledger), _parts(self._replayed)
        for name in replayed:
            if held[name] != replayed[name]:
                self.fail(f"a server's {name!r} is not what a replay of the log gives")


def _parts(ledger: Ledger) -> dict[str, Any]:
    engine = ledger.engine
    parts = vars(ledger) | vars(ledger.actors)
    return {name: part for name, part in parts.items() if not name.startswith("_")} | {
        "actors": None,
        "engine": (tuple(engine.state), engine.lamport, engine.schema),
        "votes_cast": {user: count for user, count in ledger.votes_cast.items() if count},
    }
