"""The built-in whiteboard: pages with nested frames, notes at free positions, and arrows.

A shape's `place` says which page or frame it is in, and its order there is the order of drawing.
`at` is relative to that parent, so one write moves a frame with all that it holds. Deleting a frame
takes its content and their arrows into the trash, and restoring it brings them all back.
"""

from ..crdt.fields import Color, Field, Place, Point, Ref, Text
from ..crdt.schema.discussion import DISCUSSION_RULES, ONE_REACTION, discussion_of
from ..crdt.schema.model import Schema
from ..crdt.schema.parts import Allow, AtMost, Kind

_PLACE = Field(Place("page", "frame"))
_AT = Field(Point(), default=(0, 0))
_END = Field(Ref("note", "frame", on_delete="cascade"), fixed=True)

WHITEBOARD = Schema(
    "whiteboard",
    kinds={
        "page": Kind({"name": Field(Text(100), default="")}),
        "note": Kind(
            {
                "text": Field(Text(2_000), merge="variants", default=""),
                "place": _PLACE,
                "at": _AT,
                "size": Field(Point(), default=(180, 120)),
                "color": Field(Color(), default="yellow"),
            }
        ),
        "frame": Kind(
            {
                "title": Field(Text(200), merge="variants", default=""),
                "place": _PLACE,
                "at": _AT,
                "size": Field(Point(), default=(480, 360)),
            }
        ),
        "arrow": Kind(
            {
                "source": _END,
                "target": _END,
                "label": Field(Text(200), merge="variants", default=""),
            }
        ),
        **discussion_of("note"),
    },
    allow=[
        Allow("create", ["page", "note", "frame", "arrow"]),
        Allow("write", ["page", "note", "frame", "arrow"]),
        Allow("delete", ["note", "frame", "arrow"]),
        Allow("delete", "page", own=True),
        *DISCUSSION_RULES,
    ],
    limits=[
        AtMost(1, "arrow", per=["source", "target"], message="these two have that arrow already"),
        ONE_REACTION,
    ],
)
"""Notes, frames and arrows that anybody arranges on pages."""
