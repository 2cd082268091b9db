"""A restored backup loses nothing that its author's client still holds."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from ...crdt.fields.shared_text import Shown
from ...crdt.replica import Change
from ...crdt.state import State
from ...sync.client.outbox import OutboxEntry
from ..model import Board, CharId, Entry, read_delta
from ..model.upgrading import Route
from ..nodes.device import Device
from ..observations import OldCopy, entries_in
from .base import Checker


class Recovery(Checker):
    """When a client gives up its old copy, its user's work in that is in the log or in the outbox.

    From the outbox, `Durability` and `Characters` follow it into the log or into a rejection.
    """

    name = "recovery"

    def __init__(self, board: Board) -> None:
        super().__init__(board)
        self._makers: dict[str, tuple[str, object]] = {}
        """The user of each actor, and the run of a client that had it."""
        self._typed: dict[str, CharId] = {}
        self._logged: set[CharId] = set()
        self._removed: defaultdict[Device, set[CharId]] = defaultdict(set)
        self._handed_back: dict[str, OutboxEntry] = {}

    def made(self, device: Device, change: Change, params: object) -> None:
        self._makers[change.id.split(":")[0]] = device.user, device.client
        self._typed |= {letter: id for id, letter in _inserted(change.delta).items()}
        if splice := read_delta(change.delta).splice:
            self._removed[device].update(splice.removed)

    def committing(self, entry: Entry) -> None:
        if entry.operation and entry.operation.splice:
            self._logged.update(entry.operation.splice.inserted)

    def received(self, device: Device) -> None:
        if self.board.restores and self.board.schema.has_read_rules:
            entries = device.client.outbox.entries.items()
            self._handed_back |= {dot: entry for dot, entry in entries if entry.refusal}

    def restored(self) -> None:
        self._logged = set()
        for entry in self.board.log:
            self.committing(entry)

    def recovered(self, device: Device, old: OldCopy, again: Sequence[Change]) -> None:
        if not (device.connection and device.connection.restores == self.board.restores):
            return  # The snapshot is of a log that has been replaced since.
        route = self.board.route_from(old.steps, len(device.client.metadata.steps))
        for actor, what in self._missing(device, old.state, route):
            user, client = self._makers.get(actor, (None, None))
            is_known = client is device.client or actor in old.actors
            is_stolen = self.board.owners.get(actor, user) != user
            if user == device.user and is_known and not is_stolen:
                self.fail(f"{device.name} has dropped its user's {what}, which the server has lost")

    def _missing(self, device: Device, old: State, route: Route) -> Iterator[tuple[str, str]]:
        """Each actor whose work the old copy shows, and neither the log nor the outbox has."""
        answered, counters = self.board.answered, self.board.counters
        # Work that came back as a rejection once, and whose counter has been passed since, looks to
        # an older copy like work that is only unreadable. It need not come back a second time.
        outbox = {
            dot: entry
            for dot, entry in self._handed_back.items()
            if int(dot.split(":")[1]) <= counters[dot.split(":")[0]]
        } | dict(device.client.outbox.entries)

        def today(id: str, key: str) -> str | None:
            """None if an upgrade has dropped the field. "" if the backup is from before it."""
            kind, name = old.entities[id][0], key.lstrip("~+")
            if not route._replace(forward=()).names(kind, name):
                return ""
            names = route.names(kind, name)
            return names and key.removesuffix(name) + names[1]

        for dot in (*old.entities, *old.votes):
            is_dropped = today(old.votes.get(dot, dot), "deleted") is None
            if not (dot in answered or dot in outbox or is_dropped):
                yield dot.split(":")[0], f"entity or vote {dot}"
        unsent = {c for entry in outbox.values() for c in "".join(_inserted(entry.delta).values())}
        # A rejection has the text as its user left it, without what their later splices removed.
        refused = {dot.split(":")[0] for dot, entry in outbox.items() if entry.refusal}
        kept_ids = self._logged | {id for id in self._removed[device] if id[0] in refused}
        cells = ((id, key) for key, ids in old.fields.items() if key[0] == "~" for id in ids)
        texts = (cell for cell in cells if today(*cell) is not None)
        for letter in "".join(str(Shown(old.fields[k][id])) for id, k in texts):
            if (id := self._typed.get(letter)) and not (id in kept_ids or letter in unsent):
                yield id[0], f"character {id[0]}:{id[1]}"
        for name, registers in old.fields.items():
            for entity in registers if name[0] != "~" else ():
                key = today(entity, name)
                for _, actor, counter, value in entries_in(old.fields, entity, name):
                    kept = outbox.get(dot := f"{actor}:{counter}")
                    is_kept = kept and (not key or entity in kept.delta.fields.get(key, ()))
                    if dot in answered or is_kept or key is None:
                        continue
                    if not (
                        _is_spent(value)
                        if name[0] == "+"
                        else _gives_way(device, old, entity, name, key)
                    ):
                        yield actor, f"{name} {value!r:.60} of {entity}"


def _gives_way(device: Device, old: State, id: str, name: str, key: str) -> bool:
    """A field that has one value keeps what was written to it since the restore."""
    client, (entries, covered) = device.client, old.fields[name][id]
    kind = client.schema.data["kinds"].get(client.confirmed.kind_of(id), {"fields": {}})
    known = dict([*covered, *(entry[1:3] for entry in entries)])
    now = entries_in(client.confirmed.state.fields, id, key)
    has_news = any(counter > known.get(actor, 0) for _, actor, counter, _ in now)
    return has_news and kind["fields"].get(key, {}).get("merge") != "variants"


def _is_spent(contribution: Any) -> bool:
    """Whether a change to a set only added items that are out of it again."""
    return type(contribution) is tuple and not any(adds or ids for adds, _, ids in contribution)


def _inserted(delta: Any) -> dict[CharId, str]:
    splice = read_delta(delta).splice
    return splice.inserted if splice else {}
