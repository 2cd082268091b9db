"""An open board: the retro's kinds, with no phases and nothing hidden."""

from dataclasses import replace

from ..model import Schema
from ..parts import Allow
from .discussion import DISCUSSION_RULES, ONE_REACTION, discussion_of
from .retro import RETRO

_SHARED = [name for name in RETRO.kinds if name not in discussion_of()]

OPEN = Schema(
    "open",
    kinds={name: replace(kind, private=False) for name, kind in RETRO.kinds.items()},
    allow=[
        Allow("create", _SHARED),
        Allow("write", _SHARED),
        Allow("delete", _SHARED),
        Allow("vote", [name for name in _SHARED if RETRO.kinds[name].votable]),
        *DISCUSSION_RULES,
    ],
    limits=[ONE_REACTION],
)
