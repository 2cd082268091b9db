"""The user's own invariant holds of all that the server has confirmed to a client."""

from ...crdt.retro.view import view_of
from ..model import Board
from ..nodes.device import Device
from ..nodes.host import Invariant
from .base import Checker


class OwnInvariant(Checker):
    """Pending operations are left out, since the server may yet refuse them."""

    name = "invariant"

    def __init__(self, board: Board, invariant: Invariant) -> None:
        super().__init__(board)
        self._invariant = invariant
        self._checked: dict[Device, object] = {}

    def received(self, device: Device) -> None:
        metadata = device.client.metadata
        if self._checked.get(device) == metadata.resume:
            return
        self._checked[device] = metadata.resume
        view = view_of(device.client.confirmed, dict(metadata.settings.columns))
        try:
            verdict = self._invariant(view)
        except Exception as error:
            self.fail(f"on the board of {device.name}: {type(error).__name__}: {error}")
        if verdict is False:
            self.fail(f"on the board of {device.name}: it returned False")
