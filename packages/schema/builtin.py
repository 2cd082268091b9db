"""The built-in board types. A board with no stored schema has the one that its mode names."""

from dataclasses import replace
from functools import cache

from ..crdt.errors import SchemaError
from ..crdt.fields import Color, Date, Field, File, Flag, Place, Ref, SetOf, Text
from ..crdt.retro.schema import RETRO
from ..crdt.schema.discussion import DISCUSSION_RULES, ONE_REACTION, discussion_of
from ..crdt.schema.model import Schema
from ..crdt.schema.parts import Allow, Kind
from ..crdt.upgrading import check_upgrade
from .whiteboard import WHITEBOARD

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
                "labels": Field(SetOf(Text(40))),
                "due": Field(Date(), default=None),
            },
            votable=True,
        ),
        "item": Kind(
            {
                "text": Field(Text(500), merge="variants"),
                "done": Field(Flag(), default=False),
                "place": Field(Place("card", "item")),
            }
        ),
        "attachment": Kind(
            {
                "on": Field(Ref("card", on_delete="cascade"), fixed=True),
                "file": Field(File(25_000_000)),
            }
        ),
        **discussion_of("card"),
    },
    allow=[
        Allow("create", ["card", "item", "attachment"]),
        Allow("write", ["card", "item"]),
        Allow("delete", ["card", "item", "attachment"]),
        Allow("vote", "card"),
        *DISCUSSION_RULES,
    ],
    limits=[ONE_REACTION],
)
"""Cards that anybody moves through the columns, each with a checklist and attachments."""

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
"""The retro's kinds, with no phases and nothing hidden."""

BUILT_IN = {schema.name: schema for schema in (RETRO, OPEN, KANBAN, WHITEBOARD)}


def read_schema(data: object) -> Schema:
    """`Schema.from_data`, which has nothing to check if the data is that of a built-in type."""
    return next((s for s in BUILT_IN.values() if s.data == data), None) or Schema.from_data(data)


_OPTIONAL = {"sticker.image", "card.labels", "card.due", "item", "attachment"}
"""A copy of a built-in type may lack these kinds and fields, or use their names in its own way."""


@cache
def _core_of(built_in: Schema) -> Schema:
    kinds = {
        name: replace(
            kind, fields={n: f for n, f in kind.fields.items() if f"{name}.{n}" not in _OPTIONAL}
        )
        for name, kind in built_in.kinds.items()
        if name not in _OPTIONAL
    }
    return Schema(built_in.name, kinds, phases=built_in.phases)


def mode_of(schema: Schema) -> str:
    """The name of the built-in type that `schema` is or extends, or else "custom"."""
    try:
        step = check_upgrade(_core_of(BUILT_IN[schema.name]), schema)
    except (KeyError, SchemaError):
        return "custom"
    return "custom" if step else schema.name
