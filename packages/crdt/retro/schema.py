"""A retrospective: stickers are written in private, revealed, grouped, voted on and acted on."""

from ..fields import Place, Text
from ..fields.base import Field
from ..fields.color import Color
from ..fields.flag import Flag
from ..fields.ref import Ref
from ..schema.discussion import DISCUSSION_RULES, ONE_REACTION, discussion_of
from ..schema.model import Schema
from ..schema.parts import Allow, Kind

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
            fields=["text", "color", "place", "x.*"],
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
