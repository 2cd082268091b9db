"""A board type of a user's own, for the tests of several packages."""

from dotboard.schema import Allow, AtMost, Choice, Field, Kind, Place, Ref, Schema, Text

COLUMNS = ["todo", "doing", "done"]

TICKETS = Schema(
    "tickets",
    kinds={
        "card": Kind(
            {
                "title": Field(Text(500), merge="variants"),
                "size": Field(Choice(["S", "M", "L"]), default="M"),
                "place": Field(Place()),
            },
            votable=True,
            private=True,
        ),
        "remark": Kind({"on": Field(Ref("card"), fixed=True), "text": Field(Text(2_000))}),
    },
    phases=["draft", "work"],
    allow=[
        Allow("create", "card"),
        Allow("write", "card", own=True),
        Allow("write", "card", fields=["place"], phases=["work"]),
        Allow("create", "remark"),
        Allow("delete", "remark", own=True),
        Allow("vote", "card", phases=["work"]),
    ],
    limits=[AtMost(2, "card", column="doing", message="Doing is full")],
)
