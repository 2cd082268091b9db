"""A type with one field of each kind that undo treats in its own way, for tests of transactions."""

from dotboard.crdt import ops
from dotboard.schema import (
    AtMost,
    Choice,
    Counter,
    Field,
    Kind,
    Place,
    Point,
    Ref,
    Schema,
    SetOf,
    Text,
)

CARDS = Schema(
    "cards",
    kinds={
        "card": Kind(
            {
                "title": Field(Text(20_000), merge="variants"),
                "place": Field(Place(), default=None),
                "after": Field(Ref("card"), default=None),
                "at": Field(Point(), default=(0, 0)),
                "notes": Field(Text(50_000), merge="characters"),
                "likes": Field(Counter()),
                "tags": Field(SetOf(Choice(["a", "b"]))),
            },
            votable=True,
        )
    },
    limits=[AtMost(1, "card", column="doing"), AtMost(1, "card", column="review")],
)
COLUMNS = ["todo", "doing", "review"]


def card(title, **values):
    return ops.Create("card", {"title": title, **values})


def titles(board):
    return sorted(entity.values["title"] for entity in board.view().entities.values())
