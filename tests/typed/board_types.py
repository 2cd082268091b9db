"""A planner, and a type whose names are as awkward in code as a schema allows."""

from dotboard.schema import (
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

PLANNER = Schema(
    "planner",
    kinds={
        "list": Kind({"name": Field(Text(100)), "place": Field(Place())}),
        "label": Kind({"name": Field(Text(40), fixed=True)}),
        "card": Kind(
            {
                "title": Field(Text(500), merge="variants"),
                "place": Field(Place("list")),
                "priority": Field(Choice(["low", "high"]), default="low"),
                "labels": Field(SetOf(Ref("label"))),
                "days": Field(SetOf(Date())),
                "owner": Field(User()),
                "due": Field(Date(), default=None),
                "seen": Field(Time(), default=None),
                "points": Field(Number(0, 100), default=None),
                "size": Field(Integer(1, 5), default=1),
                "at": Field(Point(), default=(0, 0)),
                "color": Field(Color(), default="yellow"),
                "style": Field(Json(100), default=None),
                "cover": Field(File(5_000), default=None),
                "secret": Field(Flag(), default=False),
                "likes": Field(Counter()),
                "notes": Field(Text(1_000), merge="characters"),
            }
        ),
    },
)

OPTIONS = ['say "hi"', "it's", "back\\slash", "{}", "*/", "two\nlines\u2028", "😀\U000e0001", "é"]
FIELDS = """
from class None id entity kind create get all add due-date self cls str int tuple datetime typing
typed ops staticmethod list type field constructor toString
""".split()  # noqa: SIM905

AWKWARD = Schema(
    "awkward",
    kinds={
        "none": Kind(
            {
                **{name: Field(Text(20), default=name) for name in FIELDS},
                "mood": Field(Choice(OPTIONS), default=OPTIONS[0]),
                "for": Field(SetOf(Choice(OPTIONS))),
                "date": Field(Date(), default=None),
                "up-votes": Field(Counter()),
            }
        ),
        "none-mood": Kind({"notes": Field(Text(10), merge="characters")}),
        "date": Kind({"day": Field(Date())}),
    },
)
