"""A board type with every shape and every sort of rule, and names that any JS object has."""

from dotboard.schema import (
    Allow,
    AtMost,
    Choice,
    Color,
    Counter,
    Date,
    Field,
    File,
    Flag,
    Integer,
    Json,
    Kind,
    Number,
    Place,
    Point,
    Ref,
    Schema,
    SetOf,
    Text,
    Time,
    User,
)

EVERY_SHAPE = Schema(
    "every-shape",
    kinds={
        "constructor": Kind(
            {
                "spot": Field(Place()),
                "toString": Field(Text(3), merge="variants", default=""),
                "scale": Field(Number(-0.5), merge="variants", default=1.5),
                "people": Field(SetOf(User())),
                "marks": Field(SetOf(Number(), max_items=3)),
                "papers": Field(SetOf(File(9))),
                "tags": Field(SetOf(Text(40))),
                "spots": Field(SetOf(Point())),
                "style": Field(Json(100), default={"width": [0.5]}),
            },
            votable=True,
        ),
        "task": Kind(
            {
                "place": Field(Place(), default=None),
                "in": Field(Ref("constructor"), default=None),
                "at": Field(Point(), merge="variants", default=(0, 0)),
                "size": Field(Integer(-2, 5), default=1),
                "constructor": Field(Choice(["S", "M"])),
                "likes": Field(Counter()),
                "near": Field(SetOf(Ref("task", "constructor"), max_items=2)),
            },
            votable=True,
            private=True,
            inside="in",
        ),
        "note": Kind(
            {
                "on": Field(Ref("constructor"), fixed=True),
                "op": Field(Color(), default="red"),
                "day": Field(Date(), default=None),
                "when": Field(Time(), merge="variants", default="2027-01-01T01:00+01:00"),
                "photo": Field(File(9, types=["image/*"]), merge="variants", default=None),
                "who": Field(User()),
            },
            inside="on",
        ),
        # It has the name of one of the retro's kinds, and other fields.
        "action": Kind(
            {"text": Field(Flag(), default=False), "for": Field(Ref("task"), default=None)}
        ),
    },
    phases=["draft", "work", "end"],
    allow=[
        Allow("create", ["constructor", "task", "note", "action"], phases=["draft", "work"]),
        Allow("write", "task", own=True),
        Allow("write", "task", fields=["place", "in", "x.*"], phases=["work"]),
        Allow("write", ["constructor", "action"]),
        Allow("write", "note", own=True, strict=True),
        Allow("delete", ["task", "constructor"], phases=["work", "end"]),
        Allow("vote", "task", phases=["work"]),
    ],
    limits=[
        AtMost(1, "task", column="stop", message="Stop is full"),
        AtMost(1, "constructor", column="start"),
        AtMost(1, "task", per=["user", "size"]),
        AtMost(1, "note"),
    ],
)
