"""Once all has drained, each client shows what the log says that its user may see."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ...sync.client.events import Event, Reply
from ..model import Board, Entity, seen_by
from ..model import values as stored
from ..nodes.connection import Message
from ..nodes.device import Device
from .base import Checker


class Convergence(Checker):
    name = "convergence"

    def __init__(self, board: Board) -> None:
        super().__init__(board)
        self._syncs: dict[tuple[str, object], tuple[int, int]] = {}

    def sending(self, device: Device, messages: Sequence[Message]) -> None:
        for message in messages:
            if "id" in message:
                length = len(self.board.log) if message["type"] == "sync" else 0
                self._syncs[device.name, message["id"]] = length, self.board.restores

    def told(self, device: Device, news: Event | Reply) -> None:
        """`synced` means that the client has all that any server had when it asked."""
        if isinstance(news, Reply) and (device.name, news.key) in self._syncs:
            length, restores = self._syncs.pop((device.name, news.key))
            reached = (device.client.metadata.resume or (0,))[0]
            if reached < length and restores == self.board.restores:
                self.fail(f"{device.name} was told that it is in sync at {reached} of {length}")

    def drained(self, devices: Sequence[Device]) -> None:
        board = self.board
        for device in devices:
            client, user = device.client, device.user
            view, metadata = client.view(), client.metadata
            seen = seen_by(board, self.asker(device))
            visible = {id: _due(seen, e) for id, e in seen.entities.items() if seen.is_whole(e)}
            votes = seen.votes
            for id, count in Counter(votes.values()).items():
                if facts := visible.get(id):
                    facts["votes"] += count
                    if facts["holder"] and not facts["deleted"]:
                        visible[facts["holder"]]["votes"] += count
            self._compare(device, client.schema.data, board.schema.data)
            self._compare(device, dict(_shown(view)), visible)
            hidden = board.hidden.keys() & seen.entities.keys()
            if client.private() != hidden:
                id = min(client.private() ^ hidden)
                self.fail(f"{device.name} is wrong about whether others can see {id}")
            self._compare(device, dict(view.votes), votes)
            self._compare(device, metadata.settings.model_dump(), board.settings)
            self._compare(
                device,
                {"phase": metadata.phase, "role": metadata.role, "archived": metadata.archived},
                {"phase": board.phase, "role": board.role(user), "archived": board.archived},
            )
            cast = [vote for vote, id in board.votes.items() if id in seen.entities]
            ballot = len(cast), len({board.voters[vote] for vote in cast})
            self._compare(
                device,
                {"the ballot": (client.ballots, client.voters)},
                {"the ballot": ballot if board.seals_votes or board.sealed else (None, None)},
            )
            makers = {id.split(":")[0] for id in seen.entities.keys() - board.hidden.keys()}
            named = filter(board.may_name, makers if board.schema.has_read_rules else board.writers)
            if board.migrations:  # Nobody needs the name of a dropped entity's author.
                named = filter({*makers, *metadata.authors}.__contains__, named)
            self._compare(device, metadata.authors, {actor: board.names[actor] for actor in named})
            self._check_presence(device, devices)
            self._check_order(device, view, visible)
            self._check_ownership(device, [*visible, *votes])
            if tuple(client.confirmed.state) != tuple(client.doc.state):
                self.fail(f"{device.name} has nothing pending, and shows more than is confirmed")

    def _check_presence(self, device: Device, devices: Sequence[Device]) -> None:
        """A process tells only of those who are connected to it."""
        server = device.connection and device.connection.server
        beside = [
            other for other in devices if other.connection and other.connection.server == server
        ]
        shown = {person.user: person.role for person in device.client.people}
        self._compare(device, shown, {other.user: self.board.role(other.user) for other in beside})
        for person in device.client.people:
            shared = [o.shared for o in beside if o.user == person.user and o.shared is not None]
            if person.data not in (shared or [None]):
                self.fail(f"{device.name} has {person.data!r:.100} as what {person.user} shares")

    def _check_order(self, device: Device, view: Any, due: dict[str, dict[str, Any]]) -> None:
        lists = {**view.columns, **{id: view.children(id) for id in view.entities}}
        shown = [(name, item.id) for name in sorted(lists) for item in lists[name] if item.place]
        standing = sorted(
            (facts["parent"] or facts["column"], facts["place"][1], id)
            for id, facts in due.items()
            if facts["place"] and not facts["deleted"]
        )
        if shown != [(parent, id) for parent, _, id in standing]:
            self.fail(f"{device.name} has the items of a column or an entity in the wrong order")

    def _check_ownership(self, device: Device, ids: list[str]) -> None:
        mine = device.client.mine()
        for id in ids:
            own = self.board.owners[id.split(":")[0]] == device.user
            # A thief who takes an actor that a restore has freed can pass for its old user.
            if own != (id in mine) and (own or not self.board.restores):
                self.fail(f"{device.name} is wrong about whether {id} is its user's")

    def _compare(self, device: Device, shown: Mapping[str, Any], due: Mapping[str, Any]) -> None:
        if shown != due:
            key = min(key for key in {*shown, *due} if shown.get(key) != due.get(key))
            self.fail(f"{device.name} has {key} as {shown.get(key)}, not {due.get(key)}")


def _due(board: Board, entity: Entity) -> dict[str, Any]:
    fields = board.schema.kinds[entity.kind]["fields"]
    values = board.values(entity)
    column, holder = board.standing(entity, {})
    return {
        "kind": entity.kind,
        "values": repr(sorted(values.items())),  # as text, which tells True from 1
        "variants": {
            name: tuple(
                stored.shown(field["shape"], value)
                for value in dict.fromkeys(w.value for w in entity.fields.get(name, ()))
            )
            or (values[name],)
            for name, field in fields.items()
            if field.get("merge") == "variants"
        },
        "deleted": board.in_trash(entity, {}),
        "parent": holder or next(iter(board.ancestors(entity, {})), None),
        "votes": 0,
        "place": board.place(entity),
        "column": column,
        "holder": holder,
    }


def _shown(view: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    names = ("kind", "variants", "votes", "place", "column", "parent", "holder")
    for table in (view.entities, view.deleted):
        for entity in table.values():
            facts = {name: getattr(entity, name) for name in names}
            facts["values"] = repr(sorted(entity.values.items()))
            facts["deleted"] = table is view.deleted
            yield entity.id, facts
