"""What the rules to read have let each user see, at each point of the log."""

from collections.abc import Iterator, Set
from typing import NamedTuple

from .board import Board
from .entity import Entity
from .entries import Entry, Operation
from .markers import markers_of
from .permissions import Asker, unseen_by
from .values import is_additive, standing_adds


class Moment(NamedTuple):
    role: str | None
    unseen: frozenset[str]
    """The entities that are kept from the reader. It is empty until there is a rule to read."""


class Reader:
    """A user who comes with one role, from the host or from an invite. A grant overrides it."""

    def __init__(self, user: str, given_role: str) -> None:
        self.user, self._given_role = user, given_role
        self.moments = [Moment(given_role, frozenset())]
        """One for each length that the log has had."""
        self.told: set[bytes] = set()
        """The markers that they may know. Neither a loss of access nor a restore takes one back."""
        self._transaction: list[Entry] = []

    @property
    def unseen(self) -> frozenset[str]:
        return self.moments[-1].unseen

    def follow(self, board: Board, entry: Entry) -> None:
        """`board` has just taken the entry. Access changes only where a transaction ends."""
        before, role = self.unseen, board.access.grants.get(self.user, self._given_role)
        self.moments.append(Moment(role, before))
        if entry.type == "part" or not (board.schema.has_read_rules or board.restricted):
            return
        self._transaction.append(entry)
        if entry.more:
            return
        entries, self._transaction = self._transaction, []
        if any(entry.type != "refused" or entry.released for entry in entries):
            self.moments[-1] = Moment(role, unseen_by(board, Asker(self.user, role)))
        after = self.unseen
        # An erasure may leave an earlier wording standing.
        gained = board.entities.keys() if entry.type == "forget" else before
        for id in (gained & board.entities.keys()) - after:
            self.told |= markers_of([id, *_as_it_stands(board, board.entities[id])])
        for one in entries:
            if one.operation:
                self.told |= markers_of([*_written(one.dot, one.operation, before | after)])


def _as_it_stands(board: Board, entity: Entity) -> Iterator[object]:
    for name, writes in entity.fields.items():
        if is_additive(board.schema.shape(entity.kind, name)):
            yield list(standing_adds(writes).values())
            yield [row[2] for write in writes if type(write.value) is tuple for row in write.value]
        else:
            yield writes
    yield from map(str, entity.texts.values())


def _written(dot: str, operation: Operation, unseen: Set[str]) -> Iterator[object]:
    """What an operation writes to the entities that are not among `unseen`."""
    if seen := set(operation.subjects) - unseen:
        yield dot, *seen
        yield [put.write for put in operation.puts if put.id in seen]
        if splice := operation.splice:
            yield *splice.inserted.values(), *splice.kept.values()


class Readers:
    def __init__(self, board: Board, invited_role: str) -> None:
        self._board, self._invited_role = board, invited_role
        self.all: dict[tuple[str, str | None], Reader] = {}
        self._log, self._lost_logs = board.log, list[list[Entry]]()

    def of(self, user: str, host_role: str | None) -> Reader:
        """No log says when the host changes a role, so a new role counts from the start."""
        if (user, host_role) not in self.all:
            reader = self.all[user, host_role] = Reader(user, host_role or self._invited_role)
            for log in [*self._lost_logs, self._board.log]:
                past = self._board.blank()
                del reader.moments[1:]
                for entry in log:
                    past.apply(entry)
                    reader.follow(past, entry)
        return self.all[user, host_role]

    def follow(self, entry: Entry) -> None:
        for reader in self.all.values():
            reader.follow(self._board, entry)

    def restored(self) -> None:
        self._lost_logs.append(self._log)
        self._log = self._board.log
        for reader in self.all.values():
            del reader.moments[len(self._log) + 1 :]

    def secrets_among(self, markers: Set[bytes], user: str, host_role: str | None) -> Set[bytes]:
        """The markers that are still private, or that the rules have never let this user read."""
        board = self._board
        restricted = (markers & board.restricted) - self.of(user, host_role).told
        return (markers - board.public) | restricted
