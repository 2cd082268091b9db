"""A type that shares nothing with the retro and has every shape, with a small board of it."""

from dotboard.crdt import Replica, ops
from dotboard.schema import (
    Choice,
    Color,
    Field,
    Flag,
    Integer,
    Kind,
    Place,
    Point,
    Ref,
    Schema,
    Text,
)

PLANNER = Schema(
    "planner",
    kinds={
        "task": Kind(
            {
                "name": Field(Text(40), merge="variants"),
                "spot": Field(Place(), default=None),
                "size": Field(Choice(["S", "M", "L"]), merge="variants", default="M"),
                "epic": Field(Ref("epic"), default=None),
                "after": Field(Ref("task"), default=None),
            },
            votable=True,
            inside="epic",
        ),
        "epic": Kind(
            {
                "name": Field(Integer(0, 9), default=0),
                "lane": Field(Place(), default=None),
                "tint": Field(Color(), default="red"),
            },
            votable=True,
        ),
        "pin": Kind(
            {
                "on": Field(Ref("task", "epic"), fixed=True),
                "at": Field(Point(), default=(0, 0)),
                "open": Field(Flag(), default=True),
            }
        ),
    },
)

TASK, EPIC, PIN, NEXT, VOTE = "ann:1", "ann:2", "ann:3", "ann:4", "ann:5"

OPENING = [
    ops.Create("task", {"name": "Design", "spot": ("todo", "V")}),
    ops.Create("epic", {"lane": ("doing", "V")}),
    ops.Create("pin", {"on": TASK}),
    ops.Create("task", {"name": "Build", "spot": ("todo", "W"), "epic": EPIC, "after": TASK}),
    ops.Vote(NEXT),
]

SAMPLES = [
    ops.Create("task", {"name": "Unplaced", "epic": EPIC}),
    ops.Create("epic", {"name": 7}),
    ops.Write(TASK, {"name": "Sketch", "size": "S"}),
    ops.Write(TASK, {"size": "L", "epic": EPIC}),
    ops.Write(NEXT, {"epic": None, "x.cost": 3}),
    ops.Write(PIN, {"at": (3, -4), "open": False}),
    ops.Move(EPIC, None),
    ops.Move(EPIC, ("done", "a")),
    ops.Move(NEXT, None),
    ops.Delete(EPIC),
    ops.Restore(EPIC),
    ops.Delete(NEXT),
    ops.Together([ops.Create("epic", {"lane": ("done", "V")}), ops.Write(TASK, {"epic": ops.NEW})]),
    ops.Together([ops.Create("task", {"name": "Loop"}), ops.Write(ops.NEW, {"after": ops.NEW})]),
    ops.Together([ops.Write(TASK, {"name": "a"}), ops.Write(NEXT, {"name": "b"})]),
    ops.Together([ops.Write(TASK, {"name": "c"}), ops.Write(TASK, {"name": "d"})]),
    ops.Vote(EPIC),
    ops.Unvote(VOTE),
]


def opened():
    ann = Replica("ann", schema=PLANNER)
    for params in OPENING:
        ann.do(params)
    return ann
