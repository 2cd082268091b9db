"""The board as a CRDT. Pure: no I/O, no clock and no randomness."""

from . import ops
from .anchors import Anchor
from .errors import InvalidOperation
from .replica import Change, Clock, Replica, materialize
from .retro.view import Action, Group, Sticker, View
from .state import State, compact, merge
from .view import Entity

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
