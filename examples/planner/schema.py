"""A planner: lists of cards, with labels, members, due dates, covers, checklists and remarks."""

from dotboard.schema import (
    Allow,
    Color,
    Counter,
    Date,
    Field,
    File,
    Flag,
    Kind,
    Number,
    Place,
    Ref,
    Schema,
    SetOf,
    Text,
    User,
)

PLANNER = Schema(
    "planner",
    kinds={
        "list": Kind({"name": Field(Text(100)), "place": Field(Place())}),
        "label": Kind({"name": Field(Text(40)), "color": Field(Color(), default="green")}),
        "card": Kind(
            {
                "title": Field(Text(500), merge="variants"),
                "place": Field(Place("list")),
                "labels": Field(SetOf(Ref("label"))),
                "members": Field(SetOf(User())),
                "due": Field(Date(), default=None),
                "points": Field(Number(0, 100), default=None),
                "likes": Field(Counter()),
                "cover": Field(File(5_000_000, types=["image/*"]), default=None),
            }
        ),
        "step": Kind(
            {
                "text": Field(Text(200)),
                "place": Field(Place("card", "step")),
                "done": Field(Flag(), default=False),
            }
        ),
        "remark": Kind(
            {"on": Field(Ref("card", on_delete="cascade"), fixed=True), "text": Field(Text(2_000))}
        ),
    },
    allow=[
        Allow("create", ["list", "label", "card", "step", "remark"]),
        Allow("write", ["list", "label", "card", "step"]),
        Allow("delete", ["list", "label", "card", "step"]),
        Allow("write", "remark", own=True),
        Allow("delete", "remark", own=True),
    ],
)
