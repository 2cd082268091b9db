"""Board types of a user's own: one with every part of a schema, one of holders, random ones."""

from contextlib import suppress
from random import Random

from dotboard.schema import (
    Allow,
    AtMost,
    Choice,
    Color,
    Counter,
    Field,
    Flag,
    Integer,
    Kind,
    Place,
    Point,
    Ref,
    Schema,
    SchemaError,
    SetOf,
    Text,
    User,
)
from dotboard.sim.generators.rules import with_access_rules

PLANS = Schema(
    "plans",
    kinds={
        "task": Kind(
            {
                "title": Field(Text(500), merge="variants"),
                "size": Field(Choice(["S", "M", "L"]), default="M"),
                "spot": Field(Place()),
                "lane": Field(Ref("lane"), default=None),
                "notes": Field(Text(12), merge="characters", default=""),
                "after": Field(Ref("task"), default=None),
            },
            votable=True,
            private=True,
            inside="lane",
        ),
        "lane": Kind({"spot": Field(Place()), "lead": Field(Ref("task"), default=None)}),
        "remark": Kind({"on": Field(Ref("task"), fixed=True), "text": Field(Text(2_000))}),
    },
    phases=["draft", "work"],
    allow=[
        Allow("create", ["task", "lane", "remark"]),
        Allow("write", "task", own=True),
        Allow("write", "task", fields=["spot", "lane"], phases=["work"]),
        Allow("write", "lane"),
        Allow("write", "remark", own=True, strict=True),
        Allow("delete", ["task", "remark"], own=True),
        Allow("delete", "lane"),
        Allow("vote", "task", phases=["work"]),
    ],
    limits=[AtMost(2, "task", column="review"), AtMost(1, "remark", per=["user", "on"])],
)

SHELVES = Schema(
    "shelves",
    kinds={
        "shelf": Kind({"place": Field(Place())}),
        "book": Kind({"place": Field(Place()), "on": Field(Ref("shelf"))}, inside="on"),
    },
    limits=[AtMost(1, "book", column=column) for column in ("todo", "doing")],
)


def random_schema(seed):
    random = Random(seed)
    while True:
        with suppress(SchemaError):  # the parts that were drawn don't fit together
            return _schema(random)


def restricted_schema(seed):
    """A random type with roles of its own, conditions on every verb, and rules to read."""
    return with_access_rules(random_schema(seed), Random(seed))


def _some(random, items):
    return random.sample(list(items), random.randint(1, len(items)))


def _schema(random):
    names = ["a", "b", "c", "d"][: random.randint(1, 4)]
    phases = ["one", "two", "three"][: random.choice([0, 1, 2, 3, 3])]
    kinds = {name: _kind(random, names, at, phases) for at, name in enumerate(names)}
    allow = [
        _rule(random, verb, name, kind, phases)
        for name, kind in kinds.items()
        for verb in ["create", "write", "write", "delete", *["vote"] * kind.votable]
        if random.random() < 0.9
    ]
    limits = [_limit(random, name, kind) for name, kind in kinds.items() if random.random() < 0.5]
    allow = allow if random.random() < 0.8 else None
    return Schema("random", kinds, phases=phases, allow=allow, limits=limits)


def _kind(random, names, at, phases):
    """The kinds share the names of their fields, each with shapes of its own."""
    fields = {n: _field(random, names, at) for n in _some(random, ["f", "g", "text", "place"])}
    if random.random() < 0.4:
        items = random.choice([User(), Text(40), Ref(*_some(random, names))])
        fields["many"] = Field(random.choice([SetOf(items, max_items=3)] * 3 + [Counter()]))
    if random.random() < 0.6:
        fields["words"] = Field(Text(300), merge="variants", default="")
    references = [name for name, field in fields.items() if isinstance(field.shape, Ref)]
    return Kind(
        fields,
        votable=random.random() < 0.5,
        private=len(phases) > 1 and random.random() < 0.5,
        inside=references[0] if references and random.random() < 0.6 else None,
    )


def _field(random, names, at):
    shape, usual = random.choice(
        [
            *[(Text(random.choice([3, 32, 200, 20_000])), "")] * 2,
            (Ref(*_some(random, names)), None),
            *[(Ref(*_some(random, names), on_delete="cascade"), None)] * 2,
            (Place(), ("later", "V")),
            *[(Place(*_some(random, names), columns=True), ("later", "V"))] * 2,
            (Integer(-1, 5), 0),
            (Flag(), False),
            (Choice(["yes", "no"]), "no"),
            (Color(), "blue"),
            (Point(), (0, 0)),
        ]
    )
    default = random.choice([{}, {"default": None}, {"default": usual}])
    if isinstance(shape, Ref) and set(shape.kinds).isdisjoint(names[:at]):
        default = {"default": None}  # or there might never be a first entity to refer to
    if isinstance(shape, Text) and random.random() < 0.3:
        return Field(shape, merge="characters", default="")
    merge = "latest" if isinstance(shape, Place) else random.choice(["latest", "variants"])
    return Field(shape, merge=merge, fixed=random.random() < 0.15, **default)


def _rule(random, verb, name, kind, phases):
    narrow = verb == "write" and random.random() < 0.5
    return Allow(
        verb,
        name,
        fields=_some(random, [*kind.fields, "x.*", "x.owner"]) if narrow else None,
        phases=_some(random, phases) if phases and random.random() < 0.4 else None,
        own=random.random() < 0.3,
        strict=random.random() < 0.3,
    )


def _limit(random, name, kind):
    per = random.sample(["user", *kind.fields], random.randint(0, 2))
    column = random.choice(["todo", "later", None]) if kind.place else None
    return AtMost(random.randint(1, 6), name, column=column, per=per)
