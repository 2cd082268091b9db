"""Once all has drained, each client shows what the log says that its user may see."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ...sync.events import Event, Reply
from ..device import Device
from ..model import Board, Entity
from .base import Checker, Message

_DEFAULTS = {"color": "yellow", "place": None, "assignee": None, "done": False}
_SHOWN = {"sticker": ("color", "place"), "group": ("place",), "action": ("assignee", "done")}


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
            reached = (device.core.standing.resume or (0,))[0]
            if reached < length and restores == self.board.restores:
                self.fail(f"{device.name} was told that it is in sync at {reached} of {length}")

    def drained(self, devices: Sequence[Device]) -> None:
        board, tally = self.board, Counter(self.board.votes.values())
        due = {id: self._due(entity, tally[id]) for id, entity in board.entities.items()}
        for device in devices:
            core, user = device.core, device.user
            view, standing = core.view(), core.standing
            visible = {id: facts for id, facts in due.items() if board.visible(id, user)}
            self._compare(device, dict(_shown(view)), visible)
            self._compare(device, dict(view.votes), board.votes)
            self._compare(device, standing.settings.model_dump(), board.settings)
            self._compare(
                device,
                {"phase": standing.phase, "role": standing.role},
                {"phase": board.phase, "role": board.role(user)},
            )
            named = board.writers if board.shows_authors else ()
            self._compare(device, standing.authors, {actor: board.owners[actor] for actor in named})
            self._check_presence(device, devices)
            self._check_order(device, view, visible)
            self._check_ownership(device, [*visible, *board.votes])
            if tuple(core.local.confirmed.state) != tuple(core.local.engine.state):
                self.fail(f"{device.name} has nothing pending, and shows more than is confirmed")

    def _due(self, entity: Entity, votes: int) -> dict[str, Any]:
        texts = entity.fields.get("text") or entity.fields["title"]
        custom = {name: entity.value(name) for name in entity.fields if name.startswith("x.")}
        facts = {name: entity.value(name, _DEFAULTS[name]) for name in _SHOWN[entity.kind]}
        facts["variants"] = tuple(dict.fromkeys(write.value for write in texts))
        facts["fields"] = {name: repr(value) for name, value in custom.items() if value is not None}
        facts["deleted"] = entity.value("deleted", False)
        if entity.kind == "sticker":
            group = self.board.entities.get(entity.value("group"))
            facts["group"] = entity.value("group") if group and not group.value("deleted") else None
            facts["votes"] = votes
        return facts

    def _check_presence(self, device: Device, devices: Sequence[Device]) -> None:
        """A process tells only of those who are connected to it."""
        server = device.link and device.link.server
        beside = [other.user for other in devices if other.link and other.link.server == server]
        shown = {person.user: person.role for person in device.core.people}
        self._compare(device, shown, {user: self.board.role(user) for user in beside})

    def _check_order(self, device: Device, view: Any, due: dict[str, dict[str, Any]]) -> None:
        shown = [(name, item.id) for name in sorted(view.columns) for item in view.columns[name]]
        standing = sorted(
            (*facts["place"], id)
            for id, facts in due.items()
            if "place" in facts and not (facts["deleted"] or facts.get("group"))
        )
        if shown != [(column, id) for column, _, id in standing]:
            self.fail(f"{device.name} has its columns' items in the wrong order")

    def _check_ownership(self, device: Device, ids: list[str]) -> None:
        mine = device.core.mine()
        for id in ids:
            own = self.board.answered[id].user == device.user
            # A thief who takes an actor that a restore has freed can pass for its old user.
            if own != (id in mine) and (own or not self.board.restores):
                self.fail(f"{device.name} is wrong about whether {id} is its user's")

    def _compare(self, device: Device, shown: Mapping[str, Any], due: Mapping[str, Any]) -> None:
        if shown != due:
            key = min(key for key in {*shown, *due} if shown.get(key) != due.get(key))
            self.fail(f"{device.name} has {key} as {shown.get(key)}, not {due.get(key)}")


def _shown(view: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    for table in (view.stickers, view.groups, view.actions, view.trash):
        for item in table.values():
            kind = type(item).__name__.lower()
            names = (*_SHOWN[kind], "variants", *(("group", "votes") if kind == "sticker" else ()))
            facts = {name: getattr(item, name) for name in names}
            facts["fields"] = {name: repr(value) for name, value in item.fields.items()}
            facts["deleted"] = table is view.trash
            yield item.id, facts
