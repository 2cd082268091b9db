"""A retrospective: stickers are written in private, revealed, grouped, voted on and acted on."""

from functools import lru_cache

from ..errors import InvalidOperation
from ..fields import REQUIRED, Color, Field, File, Flag, Place, Ref, Text
from ..schema.discussion import DISCUSSION_RULES, ONE_REACTION, discussion_of
from ..schema.model import Schema
from ..schema.parts import Allow, Kind

# A server takes the metadata out of these. An SVG could name its author.
_RASTER = ["image/jpeg", "image/png", "image/gif", "image/webp", "image/avif"]

RETRO = Schema(
    "retro",
    kinds={
        "sticker": Kind(
            {
                "text": Field(Text(20_000), merge="variants", default=""),
                "place": Field(Place()),
                "color": Field(Color(), default="yellow"),
                "group": Field(Ref("group"), default=None),
                "notes": Field(Text(100_000), merge="characters", default=""),
                "image": Field(File(10_000_000, types=_RASTER), default=None),
            },
            votable=True,
            private=True,
            inside="group",
        ),
        "group": Kind(
            {
                "title": Field(Text(200), merge="variants", default=""),
                "place": Field(Place()),
                "notes": Field(Text(100_000), merge="characters", default=""),
            },
            votable=True,
        ),
        "action": Kind(
            {
                "text": Field(Text(20_000), merge="variants", default=""),
                "assignee": Field(Text(100), default=None),
                "done": Field(Flag(), default=False),
                "about": Field(Ref("sticker", "group"), default=None),
            }
        ),
        **discussion_of("sticker", "group", "action"),
    },
    phases=["collect", "group", "vote", "discuss", "actions"],
    allow=[
        Allow("create", "sticker", phases=["collect", "group"]),
        Allow(
            "write",
            "sticker",
            fields=["text", "color", "image", "place", "x.*"],
            phases=["collect", "group"],
            own=True,
        ),
        Allow("write", "sticker", fields=["place", "group"], phases=["group"]),
        Allow("delete", "sticker", phases=["collect", "group"], own=True),
        Allow("create", "group", phases=["group"]),
        Allow("write", "group", fields=["title", "place", "x.*"], phases=["group"]),
        Allow("delete", "group", phases=["group"]),
        Allow("vote", ["sticker", "group"], phases=["vote"]),
        Allow("write", ["sticker", "group"], fields=["notes"], phases=["discuss", "actions"]),
        Allow("create", "action", phases=["discuss", "actions"]),
        Allow("write", "action", phases=["discuss", "actions"]),
        Allow("delete", "action", phases=["discuss", "actions"]),
        *DISCUSSION_RULES,
    ],
    limits=[ONE_REACTION],
)

RETRO_FIELDS = {
    "sticker": ("text", "color", "place", "group"),
    "group": ("title", "place"),
    "action": ("text", "assignee", "done"),
}
"""The fields that `Sticker`, `Group` and `Action` show."""


@lru_cache(maxsize=256)
def is_retro(schema: Schema) -> bool:
    """Whether the type has the retro's three kinds with their fields, as a copy of `RETRO` does."""
    return all(
        kind in schema.kinds
        and _is_like(schema.kinds[kind].field(name), RETRO.kinds[kind].fields[name])
        for kind, names in RETRO_FIELDS.items()
        for name in names
    )


def _is_like(field: Field | None, usual: Field) -> bool:
    return (
        field is not None
        and (type(field.shape), field.merge) == (type(usual.shape), usual.merge)
        and field.default in (usual.default, REQUIRED)
    )


def require_retro(schema: Schema, params: object) -> None:
    if not (schema is RETRO or is_retro(schema)):
        raise InvalidOperation(
            f"{type(params).__name__} needs a board with the retro's stickers, groups and actions:"
            " use Create or Write"
        )
