"""A board with counters, sets and the values that a state holds as text, in the simulator."""

import pytest

from dotboard.schema import (
    Counter,
    Date,
    Field,
    File,
    Json,
    Kind,
    Number,
    Place,
    Ref,
    Schema,
    SetOf,
    Text,
    Time,
    User,
)
from dotboard.sim import simulate
from dotboard.sim.profiles import PROFILES

CARD = {
    "title": Field(Text(200), merge="variants"),
    "place": Field(Place()),
    "likes": Field(Counter()),
    "members": Field(SetOf(User(), max_items=2)),
    "papers": Field(SetOf(File(9), max_items=2)),
    "tags": Field(SetOf(Text(200), max_items=4)),
    "after": Field(SetOf(Ref("card"))),
    "owner": Field(User()),
    "points": Field(Number(0, 100), merge="variants", default=0.5),
    "due": Field(Date(), default=None),
    "at": Field(Time(), default=None),
    "cover": Field(File(9, types=["image/*"]), merge="variants"),
    "style": Field(Json(100), default=[1]),
}
PLANNER = Schema(
    "planner", {"card": Kind(CARD, votable=True, private=True)}, phases=["draft", "work"]
)


@pytest.mark.parametrize(("seed", "profile"), list(enumerate(PROFILES)))
def test_every_promise_holds(seed, profile):
    report = simulate(seed, ops=150, profile=profile, schema=PLANNER, shrink=False)

    assert report.ok, report.violation
