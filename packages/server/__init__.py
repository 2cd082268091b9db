"""The server: an ASGI app to mount in a backend, or to run with `dotboard serve`."""

from ..store.catalog import BoardInfo
from ..sync.policy.hooks import Context, Deny, TryLater
from ..sync.policy.identity import Identity
from ..sync.room.restoring import RestoreReport
from .app import BoardServer
from .blocking.boards import BlockingBoard, BlockingBoards
from .feed import Gap, LoggedChange
from .limits import Limits
from .upgrading import UpgradeReport

__all__ = [
    "BlockingBoard",
    "BlockingBoards",
    "BoardInfo",
    "BoardServer",
    "Context",
    "Deny",
    "Gap",
    "Identity",
    "Limits",
    "LoggedChange",
    "RestoreReport",
    "TryLater",
    "UpgradeReport",
]
