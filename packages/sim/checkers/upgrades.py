"""A schema loses nothing unasked, and the host is told truly whether its upgrade took effect."""

from collections.abc import Sequence

from ...sync.room.batch import HostRequest
from ..model import Board, Entry, SchemaModel
from ..model.schema import Data
from ..model.upgrading import Migration
from ..nodes.device import Device
from .base import Checker


class Upgrades(Checker):
    name = "upgrades"

    def __init__(self, board: Board) -> None:
        super().__init__(board)
        self._requests: list[tuple[HostRequest, Data]] = []

    def upgrading(self, request: HostRequest, schema: Data) -> None:
        self._requests.append((request, schema))

    def committing(self, entry: Entry) -> None:
        if entry.type not in ("schema", "upgrade"):
            return
        if all(data != entry.content for _, data in self._requests):
            self.fail(f"{entry.dot} logs a schema that the host never asked for")
        old, new = self.board.schema, SchemaModel(entry.content)
        is_kept = entry.type == "upgrade" or Migration(old, new).keeps_names
        if not (is_kept and old.keeps_phases_and_roles(entry.content)):
            self.fail(f"the upgrade {entry.dot} changes or removes what the board had")

    def drained(self, devices: Sequence[Device]) -> None:
        """A request that is not done was lost when its server stopped."""
        for request, data in self._requests:
            if (
                request.error
                and request.done
                and all(schema.may_become(data) for schema in self.board.schemas)
            ):
                self.fail(f"an upgrade that only adds was refused: {request.error}")
            logged = any(schema.data == data for schema in self.board.schemas)
            if request.done and not (request.error or logged):
                self.fail("the host was told of an upgrade that no commit holds")
