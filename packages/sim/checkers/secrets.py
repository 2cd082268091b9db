"""No byte gives away another user's hidden entity, or who has voted."""

import re
from collections import defaultdict
from collections.abc import Sequence

from ...crdt.replica import Change
from ..device import Device
from ..link import Link
from ..model import Board, marks_in
from .base import Checker, Message

_ACTOR = re.compile(r"a-[0-9a-f]+\b")


class HiddenEntities(Checker):
    """A dot or a text is the secret of those who sent it, until the log makes it public."""

    name = "hidden-stickers"

    def __init__(self, board: Board) -> None:
        super().__init__(board)
        self._uttered: set[bytes] = set()
        self._knows: defaultdict[str, set[bytes]] = defaultdict(set)

    def made(self, device: Device, change: Change, params: object) -> None:
        """A refusal may spell out as a dot what the write says that it supersedes."""
        for registers in change.delta.fields.values():
            for _, covered in registers.values():
                for actor, counter in covered:
                    self._knows[device.user].add(f"{actor}:{counter}".encode())

    def arrived(self, link: Link, data: bytes, messages: Sequence[Message]) -> None:
        marks = marks_in(data)
        self._uttered.update(marks)
        self._knows[link.user].update(marks)

    def sent(self, link: Link, data: bytes, messages: Sequence[Message]) -> None:
        private = set(marks_in(data)) - self.board.public - self._knows[link.user]
        if leaked := private & self._uttered:
            self.fail(f"{link.user} was sent {min(leaked).decode()}, which is another's secret")


class SecretBallot(Checker):
    """An actor that votes does nothing else, and nothing but its votes mentions it to others.

    Other actors are kept out of messages about people too, until the board shows its authors.
    """

    name = "secret-ballot"

    def __init__(self, board: Board) -> None:
        super().__init__(board)
        self._votes: dict[str, bool] = {}
        self._own: defaultdict[str, set[str]] = defaultdict(set)

    def made(self, device: Device, change: Change, params: object) -> None:
        actor, votes = change.id.split(":")[0], bool(change.delta.votes or change.delta.tombstones)
        if self._votes.setdefault(actor, votes) != votes:
            self.fail(f"{actor} both votes and writes, which ties its votes to its writes")

    def arrived(self, link: Link, data: bytes, messages: Sequence[Message]) -> None:
        self._own[link.user].update(m["dot"].split(":")[0] for m in messages if "dot" in m)

    def sent(self, link: Link, data: bytes, messages: Sequence[Message]) -> None:
        for message in messages:
            if message["type"] in ("item", "cursor", "ack", "refused"):
                continue  # the board's contents, and echoes of the user's own words
            said = {**message, "current": None}  # an entity's id, so it is content too
            actors = set(_ACTOR.findall(repr(said))) - self._own[link.user]
            if message["type"] in ("authors", "presence"):
                actors -= self.board.named
            if actors:
                self.fail(f"a message {message['type']!r} to {link.user} names {min(actors)}")
