"""A whiteboard: pages with nested frames, notes at free positions, and connectors between them.

A shape's `place` says which page or frame it is in, and its order there is the order of drawing.
`at` is relative to that parent, so one write moves a frame with all that it holds. Deleting a frame
takes its content and their connectors into the trash, and restoring it brings them all back.
"""

from dotboard.schema import (
    Allow,
    AtMost,
    Choice,
    Color,
    Field,
    Kind,
    Place,
    Point,
    Ref,
    Schema,
    Text,
)

PLACE = Field(Place("page", "frame"))
END = Field(Ref("note", "frame", on_delete="cascade"), fixed=True)

WHITEBOARD = Schema(
    "whiteboard",
    kinds={
        "page": Kind({"name": Field(Text(100), default="")}),
        "frame": Kind(
            {
                "title": Field(Text(200), merge="variants", default=""),
                "place": PLACE,
                "at": Field(Point(), default=(0, 0)),
                "size": Field(Point(), default=(800, 600)),
            }
        ),
        "note": Kind(
            {
                "text": Field(Text(2_000), merge="variants", default=""),
                "place": PLACE,
                "at": Field(Point(), default=(0, 0)),
                "color": Field(Color(), default="yellow"),
            }
        ),
        "connector": Kind(
            {
                "source": END,
                "target": END,
                "line": Field(Choice(["solid", "dashed"]), default="solid"),
            }
        ),
    },
    allow=[
        Allow("create", ["page", "frame", "note", "connector"]),
        Allow("write", ["page", "frame", "connector"]),
        Allow("write", "note", own=True),
        Allow("write", "note", fields=["place", "at"]),
        Allow("delete", ["page", "frame", "note"], own=True),
        Allow("delete", "connector"),
    ],
    limits=[AtMost(1, "connector", per=["source", "target"], message="These two are connected")],
)
