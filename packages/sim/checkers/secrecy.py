"""No byte gives away an entity that its receiver may not see, or who has voted."""

import re
from collections import defaultdict
from collections.abc import Sequence, Set

from ...crdt import ops
from ...crdt.replica import Change
from ...crdt.state import State
from ..model import Board, Readers, markers_in
from ..model.permissions import unseen_by
from ..nodes.connection import Connection, Message
from ..nodes.device import Device
from .base import Checker

_ACTOR = re.compile(r"a-[0-9a-f]+\b")


class HiddenEntities(Checker):
    """A dot or a text is the secret of those who sent it, until the log lets others read it."""

    name = "hidden-stickers"

    def __init__(self, board: Board, readers: Readers) -> None:
        super().__init__(board)
        self._readers = readers
        self._uttered: set[bytes] = set()
        self._knows: defaultdict[str, set[bytes]] = defaultdict(set)

    def made(self, device: Device, change: Change, params: object) -> None:
        """The writer knows the dots that the write supersedes, and a refusal may quote them."""
        for registers in () if isinstance(params, ops.Splice) else change.delta.fields.values():
            for _, covered in registers.values():
                for actor, counter in covered:
                    self._knows[device.user].add(f"{actor}:{counter}".encode())

    def arrived(self, connection: Connection, data: bytes, messages: Sequence[Message]) -> None:
        markers = markers_in(data)
        self._uttered.update(markers)
        self._knows[connection.user].update(markers)
        for message in messages:  # a caret's entity may be a secret, and its characters' ids not
            if caret := message.get("caret"):
                self.board.public.update(id.encode() for id in caret[2:] if id)

    def sent(self, connection: Connection, data: bytes, messages: Sequence[Message]) -> None:
        secrets = self._readers.secrets_among(
            markers_in(data), connection.user, connection.who.role
        )
        if leaked := (secrets - self._knows[connection.user]) & self._uttered:
            self.fail(
                f"{connection.user} was sent {min(leaked).decode()}, which is another's secret"
            )


class ReadRules(Checker):
    """A client holds the entities that its user may read, and nothing of any other.

    `Convergence` checks their content.
    """

    name = "read-rules"

    def __init__(self, board: Board, readers: Readers) -> None:
        super().__init__(board)
        self._readers = readers

    def caught_up(self, device: Device, connection: Connection, seq: int) -> None:
        board, client = self.board, device.client
        reader = self._readers.of(connection.user, connection.who.role)
        if client.metadata.role != reader.moments[seq].role:
            return  # What a grant changes comes after its cursor, with a cursor of its own.
        unseen = reader.moments[seq].unseen
        self._judge(device, f"its board at entry {seq}", [client.confirmed.state], unseen)
        if seq == len(board.log) > board.rewritten_seq and (
            missing := board.entities.keys() - unseen - client.confirmed.entities.keys()
        ):
            self.fail(f"{device.name} may read {min(missing)} at entry {seq}, and lacks it")

    def drained(self, devices: Sequence[Device]) -> None:
        for device in devices:
            unseen = unseen_by(self.board, self.asker(device))
            self._judge(device, "its board", [device.client.doc.state], unseen)
            if not device.disk_fails:
                self._judge(device, "its outbox", device.outbox.confirmed, unseen)

    def _judge(self, device: Device, where: str, states: Sequence[State], unseen: Set[str]) -> None:
        for entities, fields, votes, _ in states if unseen else ():
            if held := unseen & {*entities, *votes.values()}.union(*fields.values()):
                self.fail(f"{device.name} may not read {min(held)}, and has some of it in {where}")


class SecretBallot(Checker):
    """Nothing but its vote mentions the actor of a vote.

    Other actors are kept out of messages about people too, until the board shows its authors.
    """

    name = "secret-ballot"

    def __init__(self, board: Board) -> None:
        super().__init__(board)
        self._own: defaultdict[str, set[str]] = defaultdict(set)

    def arrived(self, connection: Connection, data: bytes, messages: Sequence[Message]) -> None:
        self._own[connection.user].update(m["dot"].split(":")[0] for m in messages if "dot" in m)

    def sent(self, connection: Connection, data: bytes, messages: Sequence[Message]) -> None:
        for message in messages:
            if message["type"] in ("item", "drop", "cursor", "ack", "refused"):
                continue  # the board's contents, and echoes of the user's own words
            said = {**message, "current": None}  # an entity's id, so it is content too
            if message["type"] == "presence":  # `Carets` judges those
                said["people"] = [{**person, "carets": None} for person in message["people"]]
            actors = set(_ACTOR.findall(repr(said))) - self._own[connection.user]
            if message["type"] in ("authors", "presence"):
                actors -= self.board.named
            if actors:
                self.fail(f"a message {message['type']!r} to {connection.user} names {min(actors)}")
