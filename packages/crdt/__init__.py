"""The board as a CRDT. Pure: no I/O, no clock and no randomness."""

from . import ops
from .anchors import Anchor
from .dots import Clock
from .entity import Entity
from .errors import InvalidOperation
from .layout import materialize
from .replica import Change, Replica
from .retro.view import Action, Group, Sticker
from .state import State, compact, merge
from .view import View

__all__ = [
    "Action",
    "Anchor",
    "Change",
    "Clock",
    "Entity",
    "Group",
    "InvalidOperation",
    "Replica",
    "State",
    "Sticker",
    "View",
    "compact",
    "materialize",
    "merge",
    "ops",
]
