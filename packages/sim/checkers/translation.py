"""An edit that was made under an earlier type lands in its own field, or goes back to its user."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from ...crdt.replica import Change
from ...sync.client.events import Event, Reply
from ..model import Board, Entry, Operation, read_delta
from ..model.markers import TAG
from ..model.schema import Data
from ..model.upgrading import Route
from ..model.values import changes_in, is_additive, item_shape, shown
from ..nodes.device import Device
from ..observations import OldCopy
from .base import Checker


class _Made(NamedTuple):
    device: Device
    operation: Operation
    kinds: dict[str, str]
    steps: Sequence[Data]
    """Those of the upgrades that its client had heard of."""
    taken_back: int
    """How many upgrades restored backups had taken back by then."""


class Translation(Checker):
    name = "translation"

    def __init__(self, board: Board, count: Counter[str]) -> None:
        super().__init__(board)
        self._count = count
        self._made: dict[str, _Made] = {}
        self._owed: list[tuple[str, str, str, Any]] = []
        """The user, the dot, the field and the value of each write that did not reach the log."""
        self._given_back: defaultdict[str, list[str]] = defaultdict(list)

    def made(self, device: Device, change: Change, params: object) -> None:
        operation, client = read_delta(change.delta), device.client
        kinds = {id: client.doc.entities[id][0] for id in operation.subjects}
        steps, taken_back = client.metadata.steps, len(self.board.taken_back)
        self._made[change.id] = _Made(device, operation, kinds, steps, taken_back)

    def recovered(self, device: Device, old: OldCopy, again: Sequence[Change]) -> None:
        """What is rebuilt from a copy is for `Recovery` to judge."""
        for change in again:
            self._made.pop(change.id, None)

    def _went_back(self, made: _Made) -> bool:
        """Whether its client may have translated it for an upgrade that the log no longer has."""
        board = self.board
        return made.taken_back < len(board.taken_back) or bool(board.route_from(made.steps).back)

    def _is_late(self, made: _Made) -> bool:
        return self._went_back(made) or len(made.steps) < len(self.board.migrations)

    def told(self, device: Device, news: Event | Reply) -> None:
        if isinstance(news, Event) and news.kind == "rejection":
            self._count["late_work_given_back"] += news.value.reason == "dropped"
            self._given_back[device.user].append(repr(news.value.params))

    def released(self, device: Device, dot: str) -> None:
        made = self._made.get(dot)
        if made and self._is_late(made) and dot in device.client.rejections:
            puts = made.operation.puts
            self._owed += ((device.user, dot, put.field, put.write.value) for put in puts)

    def committing(self, entry: Entry) -> None:
        made, logged = self._made.get(entry.dot), entry.operation
        if not (made and logged and self._is_late(made)):
            return
        self._count["late_work_translated"] += 1
        route = self.board.route_from(made.steps)
        if splice := made.operation.splice:
            _, name = route.names(made.kinds[splice.id], splice.field) or ("", None)
            if not (logged.splice and logged.splice.field == name):
                self.fail(f"{entry.dot} typed in {splice.field}, and is not logged under {name}")
            return
        found = {(put.id, put.field): put.write.value for put in logged.puts}
        if self._went_back(made):
            self._check_names(entry, made, route, set(found))
            return
        for put in made.operation.puts:
            kind, name, value = self._today(made, put.id, put.field, put.write.value)
            if name is None or not self._fits(kind, name, value):
                self._count["late_write_left_out"] += 1
                self._owed.append((entry.user, entry.dot, put.field, put.write.value))
            elif (put.id, name) not in found:
                self._check_given_back_earlier(entry, made, put.id, put.field, put.write.value)
            elif self._shown(kind, name, found.pop((put.id, name))) != self._shown(
                kind, name, value
            ):
                self.fail(f"{entry.dot} wrote {value!r} to {put.field}, and {name} gets another")
        for id, name in found:
            if id != logged.new or not self._had_another_default(made, name):
                self.fail(f"{entry.dot} is logged with a write to {name} that it never made")

    def _check_names(
        self, entry: Entry, made: _Made, route: Route, found: set[tuple[str, str]]
    ) -> None:
        """A value may not come back from a conversion as it was, so only its field is checked."""
        for put in made.operation.puts:
            _, name = route.names(made.kinds[put.id], put.field) or ("", "")
            if (put.id, name) not in found:
                self._owed.append((entry.user, entry.dot, put.field, put.write.value))
            found.discard((put.id, name))
        for id, name in found:
            if id != made.operation.new:
                self.fail(f"{entry.dot} is logged with a write to {name} that it never made")

    def _today(
        self, made: _Made, id: str, field: str, value: Any, until: int | None = None
    ) -> tuple[str, str | None, Any]:
        kind, name = made.kinds[id], field
        for migration in self.board.migrations[len(made.steps) : until]:
            if (later := migration.name(kind, name)) is None:
                return kind, None, value
            is_text = migration.old.merges_characters(kind, name)
            value = value if is_text else migration.value(kind, name, value)
            kind, name = migration.kinds[kind], later
        return kind, name, value

    def _check_given_back_earlier(
        self, entry: Entry, made: _Made, id: str, field: str, value: Any
    ) -> None:
        """A value that a later type takes again may have been given back under one that did not."""
        for until in range(len(made.steps) + 1, len(self.board.migrations)):
            kind, name, then = self._today(made, id, field, value, until)
            schema = self.board.migrations[until].old
            if not schema.fits(schema.field(kind, name or "") or {}, then):
                return
        self.fail(f"{entry.dot} wrote to {field}, and the log lacks that write")

    def _fits(self, kind: str, name: str, value: Any) -> bool:
        schema = self.board.schema
        if not (field := schema.field(kind, name)):  # A restored backup has taken it away.
            return False
        if field["shape"]["type"] != "set":
            return schema.fits(field, value)
        items = (item for _, item, _ in value if item is not None)
        return all(schema.fits({"shape": item_shape(field["shape"])}, item) for item in items)

    def _shown(self, kind: str, name: str, value: Any) -> str:
        shape = self.board.schema.shape(kind, name)
        if is_additive(shape):
            return repr([(op, shown(item_shape(shape), i)) for op, i in changes_in(shape, value)])
        return repr(shown(shape, value))

    def _had_another_default(self, made: _Made, name: str) -> bool:
        kind, names = made.operation.kind, set[str | None]()
        for migration in self.board.migrations[len(made.steps) :]:
            names = {migration.name(kind, one) for one in names if one}
            names.update(migration.kept_defaults(kind))
            kind = migration.kinds[kind]
        return name in names

    def drained(self, devices: Sequence[Device]) -> None:
        """A rejection has the names and values of some type between, so only texts are compared."""
        for device in devices:
            rejections = device.client.rejections.values()
            self._given_back[device.user] += (repr(one.params) for one in rejections)
        for user, dot, field, value in self._owed:
            is_text = isinstance(value, str) and value.startswith(TAG) and value != dot
            words = value if is_text else ""  # A rejection calls its own new entity `NEW`.
            if not any(repr(words)[1:-1] in params for params in self._given_back[user]):
                self.fail(f"what {dot} wrote to {field} is neither in the log nor given back")
