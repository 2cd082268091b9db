"""A whiteboard: notes at free positions, and arrows between them."""

from dotboard.schema import (
    Allow,
    AtMost,
    Choice,
    Color,
    Field,
    Kind,
    Point,
    Ref,
    Schema,
    Text,
)

WHITEBOARD = Schema(
    "whiteboard",
    kinds={
        "note": Kind(
            {
                "text": Field(Text(2_000), merge="variants", default=""),
                "at": Field(Point()),
                "color": Field(Color(), default="yellow"),
            }
        ),
        "arrow": Kind(
            {
                "source": Field(Ref("note"), fixed=True),
                "target": Field(Ref("note"), fixed=True),
                "line": Field(Choice(["solid", "dashed"]), default="solid"),
            }
        ),
    },
    allow=[
        Allow("create", ["note", "arrow"]),
        Allow("write", "note", own=True),
        Allow("write", "note", fields=["at"]),
        Allow("delete", "note", own=True),
        Allow("write", "arrow"),
        Allow("delete", "arrow"),
    ],
    limits=[AtMost(1, "arrow", per=["source", "target"], message="These two have an arrow")],
)
