"""No byte gives away another user's hidden entity, or who has voted."""

import re
from collections import defaultdict
from collections.abc import Sequence

from ...crdt import ops
from ...crdt.replica import Change
from ..model import Board, markers_in
from ..nodes.connection import Connection, Message
from ..nodes.device import Device
from .base import Checker

_ACTOR = re.compile(r"a-[0-9a-f]+\b")


class HiddenEntities(Checker):
    """A dot or a text is the secret of those who sent it, until the log makes it public."""

    name = "hidden-stickers"

    def __init__(self, board: Board) -> None:
        super().__init__(board)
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
        private = markers_in(data) - self.board.public - self._knows[connection.user]
        if leaked := private & self._uttered:
            self.fail(
                f"{connection.user} was sent {min(leaked).decode()}, which is another's secret"
            )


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
            if message["type"] in ("item", "cursor", "ack", "refused"):
                continue  # the board's contents, and echoes of the user's own words
            said = {**message, "current": None}  # an entity's id, so it is content too
            if message["type"] == "presence":  # `Carets` judges those
                said["people"] = [{**person, "carets": None} for person in message["people"]]
            actors = set(_ACTOR.findall(repr(said))) - self._own[connection.user]
            if message["type"] in ("authors", "presence"):
                actors -= self.board.named
            if actors:
                self.fail(f"a message {message['type']!r} to {connection.user} names {min(actors)}")
