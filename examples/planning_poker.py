"""Planning poker: each person's estimates stay hidden until the facilitator leaves `estimate`."""

from dotboard.schema import Allow, AtMost, Choice, Field, Kind, Place, Ref, Schema, Text

POINTS = Choice(["1", "2", "3", "5", "8", "13", "?"])

POKER = Schema(
    "planning-poker",
    kinds={
        "story": Kind(
            {
                "title": Field(Text(300), merge="variants"),
                "place": Field(Place()),
                "agreed": Field(POINTS, default=None),
            }
        ),
        "estimate": Kind(
            {"story": Field(Ref("story"), fixed=True), "points": Field(POINTS)},
            private=True,
        ),
    },
    phases=["estimate", "discuss"],
    allow=[
        Allow("create", "story", phases=["estimate"]),
        # These are strict, so that not even a facilitator changes an estimate after the reveal.
        Allow("create", "estimate", phases=["estimate"], strict=True),
        Allow("write", "estimate", phases=["estimate"], own=True, strict=True),
    ],
    limits=[AtMost(1, "estimate", per=["user", "story"], message="You have estimated this story")],
)
