"""Conformance vectors for what no history reaches: the edges of values, keys and registers."""

import math
import struct
from dataclasses import fields, is_dataclass, replace
from datetime import date
from random import Random

from dotboard.client import FileInfo
from dotboard.crdt import Clock, InvalidOperation, State, compact, ops
from dotboard.crdt.fields.color import COLOR_NAMES
from dotboard.crdt.operation import read_operation
from dotboard.crdt.order import key_between
from dotboard.crdt.performing import perform
from dotboard.crdt.register import MAX_SUPERSEDES
from dotboard.crdt.retro.parts import params_of
from dotboard.crdt.tree import MAX_TREE_DEPTH
from dotboard.crdt.validity import MAX_DELTA_BYTES, MAX_WRITES
from dotboard.crdt.values import MAX_CHANGES, MAX_INT, MAX_ITEMS, MAX_KEY_LEN, MAX_NAME_LEN
from dotboard.protocol import limits
from dotboard.schema import RETRO, Date, Field, File, Json, Number, Ref, Schema, Time, User
from dotboard.sync.client.outbox import WINDOW_BYTES, WINDOW_MESSAGES
from dotboard.sync.client.splices import MAX_GROWN, MAX_GROWN_RANGES, MAX_INSERTED, MAX_RANGES
from dotboard.sync.client.undo import MAX_STEPS
from dotboard.sync.refusal import refusal_for
from dotboard.testing.history import merged
from tests.browser.every_shape import EVERY_SHAPE

SCRIPTS = [
    "👩‍👩‍👧 𝒳",
    "\uffff",
    "\U00010000",
    "שלום עולם",
    "مرحبا \u202eabc",
    "e\u0301",
    "\x7f\u2028",
]


def edge_vectors():
    return {
        "limits": {name: value for name, value in vars(limits).items() if name.isupper()}
        | {
            "MAX_DELTA_BYTES": MAX_DELTA_BYTES,
            "MAX_GROWN": MAX_GROWN,
            "MAX_GROWN_RANGES": MAX_GROWN_RANGES,
            "MAX_INSERTED": MAX_INSERTED,
            "MAX_RANGES": MAX_RANGES,
            "MAX_ITEMS": MAX_ITEMS,
            "MAX_NAME_LEN": MAX_NAME_LEN,
            "MAX_CHANGES": MAX_CHANGES,
            "MAX_KEY_LEN": MAX_KEY_LEN,
            "MAX_TREE_DEPTH": MAX_TREE_DEPTH,
            "MAX_STEPS": MAX_STEPS,
            "MAX_SUPERSEDES": MAX_SUPERSEDES,
            "MAX_WRITES": MAX_WRITES,
            "WINDOW_BYTES": WINDOW_BYTES,
            "WINDOW_MESSAGES": WINDOW_MESSAGES,
        },
        "colors": sorted(COLOR_NAMES),
        "keys": key_vectors(),
        "values": [retro_values(), shaped_values()],
        "stored": stored_vectors(),
        "clashes": clash_vectors(),
        "crowd": crowd_vector(),
        "needsCreate": creation_vector(),
    }


def params_data(params):
    """Params as JavaScript's `ops` make them."""
    assert is_dataclass(params)
    data = {field.name: getattr(params, field.name) for field in fields(params)}
    if isinstance(params, ops.Together):
        data["parts"] = list(map(params_data, params.parts))
    return {"op": type(params).__name__, **data}


def as_javascript_has_it(value):
    """For `json.dumps`. JavaScript has a date or a time as its text."""
    if isinstance(value, FileInfo):
        return File(1).to_json(value)
    assert isinstance(value, date)
    return (Date() if type(value) is date else Time()).to_json(value)


def stored_vectors():
    """Each as `[shape, value, stored]`, with None for a value that the shape does not take."""
    random = Random(6)
    doubles = [struct.unpack("d", random.randbytes(8))[0] for _ in range(2_000)]
    doubles += [digits * 10.0**power for digits in (1, -1.25, 1 / 3) for power in range(-9, 24)]
    numbers = [*filter(math.isfinite, doubles), 5e-324, -0.0, MAX_INT, 2**60, "1", True, [1]]
    days = [
        "2028-02-29",
        "2027-02-29",
        "0000-01-01",
        "0001-01-01",
        "9999-12-31",
        "2027-3-1",
        "٢٠٢٧-03-01",
    ]
    times = [
        "00:00Z",
        "23:59:59.9999-00:30",
        "00:00:00.1+23:59",
        "10:00-0930",
        "10:00:00+01",
        "10:00+01:",
        "24:00Z",
        "10:00:60Z",
        "10:00",
        "10:00Z\n",
    ]
    deep = [[]]
    for _ in range(32):
        deep.append([deep[-1]])
    objects = [dict.fromkeys(SCRIPTS, 1e21), {"b": 1, "10": 2, "9": 3}, '\0\x1f"', {"\ud83d": 1}]
    photo = {"name": "a.png", "type": "image/png", "size": 9, "digest": "ab" * 32, "id": "0" * 32}
    changes = {
        "name": ["", "😀" * 255, "😀" * 256, '"\\\x80\u2028', "a\n", "\x7f", "\ud83d", 1],
        "type": ["text/plain", "text/html", "IMAGE/PNG", "image/png\n", "image/"],
        "size": [0, 10, -1, 1.5, True, "1"],
        "digest": ["AB" * 32, ""],
        "id": [None, "", "../" + "0" * 29],
        "more": [1],
    }
    files = [photo, *({**photo, key: one} for key, some in changes.items() for one in some)]
    types = ["image/*", "text/plain"]
    tried = [
        (File(9, types), {"max_bytes": 9, "types": types}, [*files, "a.png", [*photo.values()]]),
        (Number(), {}, numbers),
        (Number(-0.5, 1), {"min": -0.5, "max": 1}, [-0.5000001, -0.5, 1, 1.0000001]),
        (Date(), {}, [*days, 1]),
        (Time(), {}, [f"{day}T{time}" for day in days for time in times]),
        (Time(), {}, ["2027-03-01 10:00:00+01", "2027-03-01 10:00", "2027-03-01_10:00Z"]),
        (User(), {}, ["", "😀" * 200, "😀" * 201, "\0", 1]),
        (Json(300), {"max_bytes": 300}, [*objects, *deep[-3:], "é" * 149, "é" * 150, None]),
    ]
    return [
        [{"type": shape.tag, **arguments}, value, None if shape.fault(stored) else stored]
        for shape, arguments, values in tried
        for value, stored in zip(values, map(shape.encode, values), strict=True)
    ]


def clock_data(clock):
    return {"actor": clock.actor, "counter": clock.counter, "lamport": clock.lamport}


def key_vectors():
    """Each as `[low, high, dot, key]`: a column filled at random, then gaps that are tight."""
    random, keys, found = Random(6), [], []

    def between(low, high):
        clock = Clock(random.choice(["ann", "B_-9"]), random.randint(1, MAX_INT), 1)
        found.append([low, high, clock.dot, key_between(low, high, clock)])
        return found[-1][3]

    for _ in range(600):
        at = random.choice([0, 1, len(keys), random.randint(0, len(keys))]) if keys else 0
        keys.insert(at, between(*[None, *keys, None][at : at + 2]))
    long = MAX_KEY_LEN - 1
    edges = ["0" * long + "1", "0" * long + "3", "01", "V", "V" + "0" * (long - 1) + "1", "z"]
    edges += ["z" * (long - 3), "z" * long + "x", "z" * MAX_KEY_LEN]
    for at, low in enumerate([None, *edges]):
        for high in [*edges[max(at - 1, 0) :], None]:
            between(low, high)
    return found


def retro_values():
    state = State({"ann:1": ("sticker", 1), "ann:2": ("group", 2), "ann:3": ("action", 3)})
    texts = ["", "😀" * 200, "😀" * 201, "a\0", "\ud83d", "\ude00\ud83d", None, 1]
    colors = ["red", "Red", "#00ffAA", "#0fa", "red\n", "redblue", None]
    places = [("a", "V"), ("a", "V0"), ("a b", "V"), ("a" * 33, "V"), ("a",), "aV", None]
    values = [MAX_INT, MAX_INT + 1, 0.5, (1, None, "a"), ((1,),), (1,) * 17, "x" * 1001, {}]
    targets = ["ann:1", "ann:2", "ann:3", "ann:4", "constructor", None]
    tried = [
        *(ops.RenameGroup("ann:2", text) for text in texts),
        *(ops.CreateAction("to do", text) for text in texts),
        *(ops.SetColor("ann:1", color) for color in colors),
        *(ops.Move("ann:1", place) for place in places),
        *(ops.SetField("ann:1", "x.a", value) for value in values),
        *(ops.SetField("ann:1", name, "") for name in ["x.", "text", "__proto__"]),
        *(ops.SetDone("ann:3", done) for done in [True, 1, None]),
        *(ops.SetGroup("ann:1", id) for id in targets),
        *(make(id) for id in targets for make in (ops.Vote, ops.Unvote, ops.Delete)),
        *(ops.EditText(id, "") for id in targets),
        ops.Together([]),
        ops.Together([ops.Vote("ann:1")]),
        ops.Together([ops.CreateAction("a"), ops.CreateAction("b")]),
        ops.Together([ops.SetDone(ops.NEW, True), ops.CreateAction("a")]),
        ops.Together([ops.CreateAction("a"), ops.Together([ops.SetDone(ops.NEW, True)])]),
        *(ops.Write("ann:1", {f"x.{n}": 1 for n in range(count)}) for count in (0, 500, 501)),
        *(ops.Write("ann:1", {f"x.{n}": "é" * 1000 for n in range(count)}) for count in (120, 130)),
    ]
    return value_vector(RETRO, state, tried)


def shaped_values():
    state = State({"ann:1": ("task", 1), "ann:2": ("constructor", 2), "ann:3": ("note", 3)})
    values = [None, True, -3, -2, 5, 6, 0.5, "S", "s", "red", "abcd", "ann:1", "ann:2", "ann:9"]
    values += [(1, -MAX_INT), (1, MAX_INT + 1), (1, True), (1,), ("a", "V"), f"a:{MAX_INT + 1}"]
    names = {name for kind in EVERY_SHAPE.kinds.values() for name in kind.fields}
    names = [*sorted(names), "deleted", "x.a", "valueOf", "__proto__"]
    kinds = [*EVERY_SHAPE.kinds, "toString", None]
    tried = [
        *(ops.Write(id, {name: v}) for id in state.entities for name in names for v in values),
        *(ops.Create(kind, {name: "S"}) for kind in kinds for name in names),
        *(ops.Create(kind, given) for kind in kinds for given in ({}, None, ())),
        *(ops.Move(id, ("a", "V")) for id in state.entities),
        *(
            change(id, name, value)
            for change in (ops.Add, ops.Remove, ops.Increment)
            for id in ("ann:1", "ann:2")
            for name in ("likes", "near", "people", "marks", "size", "tags", "spots")
            for value in values
        ),
        *(ops.Create("constructor", {"spot": ("a", "V"), "marks": v}) for v in values),
        ops.Together([ops.Add("ann:2", "marks", number) for number in range(4)]),
        ops.Together([ops.Increment("ann:1", "likes", MAX_INT)] * 2),
        ops.Together([ops.Increment("ann:1", "likes")] * 501),
        *map(ops.Vote, state.entities),
        ops.CreateSticker("", ("a", "V")),
    ]
    return value_vector(EVERY_SHAPE, state, tried)


def value_vector(schema, state, tried):
    """Params at the edge of what an operation takes, each with the reason of its refusal."""

    def reason(params):
        try:
            perform(state, params, Clock("bob", 1, 9, schema=schema))
        except InvalidOperation as error:
            return refusal_for(error).reason
        return None

    cases = [[params_data(params), reason(params)] for params in tried]
    return {"schema": schema.data, "state": state, "cases": cases}


def clash_vectors():
    """Two payloads under one dot, and which stays."""
    random, clashes = Random(6), []
    for _ in range(100):
        deltas = [
            State(
                {"ann:1": (random.choice(["sticker", "action"]), random.choice([9, 10]))},
                {"x.a": {"ann:1": (((random.randint(1, 2), "ann", 1, value),), ())}},
                {"bob:1": random.choice(["ann:9", "ann:10"])},
            )
            for value in random.sample([*SCRIPTS, "~", 1, True, None, (1, "a")], 2)
        ]
        clashes.append({"deltas": deltas, "state": compact(merged(deltas))})
    return clashes


def creation_vector():
    """A sticker with a fixed field, by which it refers to itself."""
    sticker = RETRO.kinds["sticker"]
    origin = Field(Ref("sticker"), fixed=True)
    kinds = {**RETRO.kinds, "sticker": replace(sticker, fields={**sticker.fields, "of": origin})}
    schema = Schema("origins", kinds=kinds, phases=RETRO.phases)
    params = ops.Create("sticker", {"place": ("a", "V"), "of": ops.NEW})
    delta = perform(State(), params, Clock("ann", 1, 1, schema=schema))
    again = params_of(read_operation(delta), schema, {}.get)
    return {"schema": schema.data, "delta": delta, "again": params_data(again)}


def crowd_vector():
    """A write that has seen more variants than it may supersede."""
    made = ops.create_action(State(), ops.CreateAction(""), Clock("ann", 1, 1))
    edit = ops.EditText("ann:1", "mine")
    edits = [ops.edit_text(made, edit, Clock(f"a{n}", 1, 2 + n % 7)) for n in range(70)]
    state, clock = merged([made, *edits]), Clock("a3", 2, 9)
    delta = ops.edit_text(state, edit, clock)
    return {"state": state, "params": params_data(edit), "clock": clock_data(clock), "delta": delta}
