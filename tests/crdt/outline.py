"""A board type of trees, with private items and with limits on what stands in others."""

from functools import cache
from random import Random

from dotboard.crdt import ops
from dotboard.crdt.operations.base import OPERATIONS
from dotboard.schema import AtMost, Field, Kind, Place, Ref, Schema, Text
from dotboard.testing.history import ACTORS, Actor, History

_TEXT = Field(Text(200), merge="variants", default="")

OUTLINE = Schema(
    "outline",
    kinds={
        "list": Kind({"text": _TEXT, "place": Field(Place())}),
        "item": Kind(
            {"text": _TEXT, "place": Field(Place("list", "item", "idea", columns=True))},
            votable=True,
        ),
        "idea": Kind(
            {
                "text": _TEXT,
                "place": Field(Place("list", "item", "idea"), default=None),
                "like": Field(Ref("item", "idea"), default=None),
            },
            private=True,
        ),
        "remark": Kind(
            {"text": _TEXT, "on": Field(Ref("item", "idea", "remark", on_delete="cascade"))}
        ),
    },
    phases=["draft", "work"],
    limits=[AtMost(3, "item", column="stop"), AtMost(2, "remark", per=["user"])],
)


@cache
def tangled_history(seed=1):
    """People who seldom hear of each other move a few items into one another."""
    random, steps = Random(seed), []
    actors = [Actor(name, OUTLINE) for name in ACTORS]
    for column in ["start", "stop"] * 3:
        actors[0].act(steps, ops.create, ops.Create("item", {"place": (column, "V")}))
    items = [f"{ACTORS[0]}:{n}" for n in range(1, 7)]
    for _ in range(30):
        actor, id, other = random.choice(actors), random.choice(items), random.choice(items)
        nesting, remark = ops.Move(id, (other, "V")), ops.Create("remark", {"on": id})
        others = [ops.Move(id, ("stop", "W")), ops.Delete(id), ops.Restore(id), remark]
        params = random.choice([nesting, random.choice(others)])
        actor.receive(steps, [at for at in range(len(steps)) if at < 6 or random.random() < 0.1])
        actor.act(steps, OPERATIONS[type(params)], params)
    return History(tuple(steps), seed, OUTLINE)
