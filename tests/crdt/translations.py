"""Histories under one type, with the steps that lead to another, for Python and JavaScript."""

from itertools import pairwise
from random import Random
from typing import Any, NamedTuple

from dotboard.crdt import Replica, State, ops
from dotboard.crdt.replica import join_all
from dotboard.crdt.translation import Translation, version_of
from dotboard.crdt.upgrading import check_upgrade
from dotboard.schema import (
    Allow,
    Date,
    Field,
    Flag,
    Integer,
    Kind,
    Number,
    Schema,
    SetOf,
    Text,
    Time,
)
from tests.sync.versions import DROP, V1, V2, V3, V4, changed

TEXTS = (
    *(
        "",
        " \n",
        "soon",
        "7",
        " +07\t",
        "-0",
        "1.50",
        ".5e1",
        "5.",
        "1e999",
        "1_0",
        "0x1",
        "\u0663",
    ),
    *(
        "9007199254740992",
        "2027-03-01",
        "2027-02-30",
        "20270301",
        "2027-03-01 09:30+01:00",
        "\xa01",
    ),
)


class Vector(NamedTuple):
    version: str
    known: list[Any]
    today: list[Any]
    schema: Schema
    deltas: list[State]
    state: State

    @property
    def translation(self):
        return Translation.between(self.version, self.known, self.today)


def steps_through(*schemas):
    steps = []
    for old, new in pairwise(schemas):
        steps += filter(None, [check_upgrade(old, new, DROP, version_of(steps))])
    return steps


def history(schema, seed):
    """Three replicas write to every field, and often miss each other's writes."""
    random, deltas = Random(seed), []
    replicas = [Replica(actor, schema=schema) for actor in ("ann", "bob", "cy")]
    choices = _Choices(random)
    for _ in range(40):
        replica = random.choice(replicas)
        for delta in deltas if random.random() < 0.4 else ():
            replica.apply(delta)
        choices.entities = list(replica.view().entities.values())
        if params := _params(random, schema, choices):
            deltas.append(replica.do(params).delta)
    return deltas


class _Choices:
    def __init__(self, random):
        self.pick, self.entities = random.choice, []

    def text(self):
        return self.pick(["bug", "ui", "2027-03-01", "", "soon"])

    def column(self):
        return "stop"

    def id(self, kinds):
        return self.pick([one.id for one in self.entities if one.kind in kinds])


def _params(random, schema, choices):
    if not choices.entities or random.random() < 0.15:
        kind = random.choice(list(schema.kinds)[: 1 + len(choices.entities)])
        fields = schema.kinds[kind].fields.items()
        given = [(n, f) for n, f in fields if f.takes_writes and f.stored_default != ()]
        required = [(n, f) for n, f in given if f.fault(f.stored_default) or random.random() < 0.3]
        return ops.Create(kind, {name: field.example(choices) for name, field in required})
    entity = random.choice(choices.entities)
    name, field = random.choice(list(schema.kinds[entity.kind].fields.items()))
    if random.random() < 0.1:
        return ops.Vote(entity.id)
    if not field.takes_writes:
        return ops.Splice(entity.id, name, 0, 0, "ab")
    if isinstance(field.shape, SetOf):
        return random.choice([ops.Add, ops.Add, ops.Remove])(entity.id, name, choices.text())
    if field.shape.tag == "counter":
        return ops.Increment(entity.id, name, 1)
    return ops.Write(entity.id, {name: field.example(choices)})


def forward():
    first, last = (
        changed(schema, "card", constructor=Field(Text(20), merge="variants", default=default))
        for schema, default in ((V1, "bug"), (V1, "ui"))
    )
    for seed in range(12):
        schemas = [first, last] if seed % 3 == 0 else [V1, V2, V3, V4][: 2 + seed % 4]
        deltas = history(schemas[0], seed)
        yield Vector("", [], steps_through(*schemas), schemas[-1], deltas, join_all(deltas))


def spelt(shape):
    old, new = (
        Schema("cells", {"cell": Kind({"value": Field(one, default=None)})})
        for one in (Text(40), shape)
    )
    replica = Replica("ann", schema=old)
    deltas = [replica.do(ops.Create("cell", {"value": text})).delta for text in TEXTS]
    return Vector("", [], steps_through(old, new), new, deltas, replica.state)


def secret_by_default():
    """Both defaults change, and one of them decides who reads."""
    rules = [Allow("read", "note", when={"secret": False})]
    old, new = (
        Schema("notes", {"note": Kind({"secret": flag, "done": flag})}, allow=rules)
        for flag in (Field(Flag(), default=True), Field(Flag(), default=False))
    )
    delta = Replica("ann", schema=old).do(ops.Create("note", {})).delta
    return Vector("", [], steps_through(old, new), new, [delta], delta)


def vectors():
    yield from forward()
    yield secret_by_default()
    yield from map(spelt, (Date(), Time(), Number(), Integer(-9, 9)))
    steps = steps_through(V1, V2, V3, V4)
    for kept, schema in enumerate((V1, V2, V3)):  # A restored backup has only these steps.
        deltas = history(V4, kept)
        yield Vector(version_of(steps), steps, steps[:kept], schema, deltas, join_all(deltas))
