"""Planning poker, with a round for each story. A facilitator ends a round by setting `revealed`."""

from dotboard.schema import Allow, AtMost, Choice, Field, Flag, Kind, Place, Ref, Schema, Text

POINTS = Choice(["1", "2", "3", "5", "8", "13", "?"])

POKER = Schema(
    "planning-poker",
    kinds={
        "story": Kind(
            {
                "title": Field(Text(300), merge="variants"),
                "place": Field(Place()),
                "revealed": Field(Flag(), default=False),
                "agreed": Field(POINTS, default=None),
            }
        ),
        "estimate": Kind(
            {"story": Field(Ref("story", on_delete="cascade"), fixed=True), "points": Field(POINTS)}
        ),
    },
    allow=[
        Allow("create", "story"),
        # The strict rules bind facilitators too. They cannot look at an estimate before the reveal,
        # change one after it, or take the reveal back.
        Allow("read", "estimate", own=True, strict=True),
        Allow("read", "estimate", when={"story.revealed": True}),
        Allow("create", "estimate", when={"story.revealed": False}, strict=True),
        Allow("write", "estimate", when={"story.revealed": False}, own=True, strict=True),
        Allow(
            "write",
            "story",
            roles=["owner", "facilitator"],
            fields=["revealed"],
            when={"revealed": False},
            strict=True,
        ),
    ],
    limits=[AtMost(1, "estimate", per=["user", "story"], message="You have estimated this story")],
)
