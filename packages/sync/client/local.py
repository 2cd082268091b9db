"""A client's copy of a board: the confirmed state, the pending operations, and their join."""

from ...crdt.doc import Doc
from ...crdt.dots import Id
from ...crdt.state import State, ids_in, subjects_of
from ...schema import Schema


class LocalBoard:
    def __init__(self, schema: Schema) -> None:
        self.pending: dict[Id, State] = {}
        self.confirmed = Doc(schema=schema)
        self.replace([])

    def replace(self, pages: list[State]) -> None:
        """Start again from a snapshot. What is pending survives."""
        self.confirmed = Doc(schema=self.confirmed.schema)
        for page in pages:
            self.confirmed.join(page)
        self._joined = self.confirmed.copy()
        self._withdrawn: set[Id] = set()
        for delta in self.pending.values():
            self._joined.join(delta)
        self.doubt_pending()

    def doubt_pending(self) -> None:
        """Note that the board may have accepted the pending operations, and forgotten them since.

        A forgotten operation is missing from the snapshot, so its ack must take it out of the view.
        """
        self._doubted = set(self.pending)

    def adopt(self, schema: Schema) -> None:
        self.confirmed.adopt(schema)
        self._joined.adopt(schema)

    def confirm(self, delta: State) -> set[Id]:
        self.confirmed.join(delta)
        return self._joined.join(delta)

    def propose(self, dot: Id, delta: State) -> set[Id]:
        self.pending[dot] = delta
        return self._joined.join(delta)

    def grow(self, dot: Id, whole: State, by: State) -> set[Id]:
        self.pending[dot] = whole
        return self._joined.join(by)

    def accept(self, dot: Id) -> set[Id]:
        """Drop an accepted operation from `pending`. Returns the entities that this may change."""
        if dot in self._doubted:
            self._doubted.remove(dot)
            return self.withdraw(dot)
        del self.pending[dot]
        return set()

    def withdraw(self, dot: Id) -> set[Id]:
        """Drop a pending operation. Returns the entities that this may change."""
        delta = self.pending.pop(dot)
        self._withdrawn |= ids_in(delta)
        votes = self.confirmed.votes
        targets = {*delta.votes.values(), *(votes[id] for id in delta.tombstones if id in votes)}
        return targets | subjects_of(delta)

    @property
    def doc(self) -> Doc:
        """The confirmed state with all that is pending.

        A join can't be undone, so the entities that withdrawn operations touched are built again
        here. That is done once for all the withdrawals since the last call.
        """
        if self._withdrawn:
            self._joined.revert(self._withdrawn, self.confirmed)
            self._withdrawn = set()
            for delta in self.pending.values():
                self._joined.join(delta)
        return self._joined
