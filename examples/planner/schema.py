"""A planner: lists of cards, with labels, members, due dates, covers, checklists and remarks.

Members work on every card that is not secret. A secret card is for the people who are on it, and a
guest sees only the cards that they are on. Steps and remarks are read by those who read their card.
"""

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
                "secret": Field(Flag(), default=False),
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
    roles=["member", "guest"],
    allow=[
        Allow("read", "card", roles=["member"], when={"secret": False}),
        Allow("read", "card", listed_in="members"),
        Allow("create", ["list", "label", "card", "step"], roles=["member"]),
        Allow("write", ["list", "label", "card", "step"], roles=["member"]),
        Allow("delete", ["list", "label", "card", "step"], roles=["member"]),
        # Nobody changes what they cannot read, so these rules reach only a guest's own cards.
        Allow("write", "card", roles=["guest"], fields=["title", "place", "likes"]),
        Allow("write", "step", roles=["guest"], fields=["done"]),
        Allow("create", "remark", roles=["member", "guest"]),
        Allow("write", "remark", roles=["member", "guest"], own=True),
        Allow("delete", "remark", roles=["member", "guest"], own=True),
    ],
)
