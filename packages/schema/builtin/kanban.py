"""A kanban board: cards that anybody moves through the columns."""

from ..model import Schema
from ..parts import Allow, Field, Kind
from ..shapes import Color, Flag, Place, Text
from .discussion import DISCUSSION_RULES, ONE_REACTION, discussion_of

KANBAN = Schema(
    "kanban",
    kinds={
        "card": Kind(
            {
                "title": Field(Text(500), merge="variants"),
                "place": Field(Place()),
                "assignee": Field(Text(100), default=None),
                "color": Field(Color(), default="yellow"),
                "blocked": Field(Flag(), default=False),
                "description": Field(Text(100_000), merge="characters", default=""),
            },
            votable=True,
        ),
        **discussion_of("card"),
    },
    allow=[
        Allow("create", "card"),
        Allow("write", "card"),
        Allow("delete", "card"),
        Allow("vote", "card"),
        *DISCUSSION_RULES,
    ],
    limits=[ONE_REACTION],
)
