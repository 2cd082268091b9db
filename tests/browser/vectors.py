"""Conformance vectors: what Python makes of seeded histories, for the browser client to match.

The retro's scripted histories hold every operation and every text of `SCRIPTS`, whatever Hypothesis
draws. The histories of the five laws come on top, for each type of board.
"""

from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from functools import cache
from random import Random
from types import SimpleNamespace

from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

from dotboard.client import FileInfo
from dotboard.crdt import Clock, InvalidOperation, compact, materialize, ops
from dotboard.crdt.doc import Doc
from dotboard.crdt.dots import actor_of
from dotboard.crdt.operation import read_operation
from dotboard.crdt.operations.base import OPERATIONS
from dotboard.crdt.performing import replacing_only
from dotboard.crdt.retro.parts import params_of, parts_of
from dotboard.crdt.summary import lacking, summarize
from dotboard.crdt.view import Entity
from dotboard.protocol.settings import Settings
from dotboard.schema import KANBAN, OPEN, RETRO
from dotboard.sync.client.undo import reverse, step_of
from dotboard.sync.policy.audience import EVERYBODY
from dotboard.sync.policy.policy import Policy
from dotboard.testing.history import ACTORS, Actor, History, histories, merged
from dotboard.testing.strategies import ids
from tests.browser.edge_vectors import SCRIPTS, clock_data, edge_vectors, params_data, value_vector
from tests.browser.every_shape import EVERY_SHAPE
from tests.browser.team import TEAM, command_vectors
from tests.browser.text_vectors import splice_values, text_vectors
from tests.crdt.outline import OUTLINE, tangled_history
from tests.crdt.samples import GROUP, OPENING, SAMPLES, SPLICES, STICKER

TABLES = ["entities", "deleted", "columns", "votes", "stickers", "groups", "actions", "trash"]
REACTION = ops.Create("reaction", {"on": STICKER, "emoji": "👍"})
SETTINGS = [
    Settings(fields=["x.a", "x.b", "x.size"]),
    Settings(fields=["x.a"]),
    Settings(columns=["__proto__", "start"], vote_limit=1),
]


def vectors():
    edits = st.builds(ops.EditText, ids("sticker", "action"), st.sampled_from(SCRIPTS))
    moves = st.builds(ops.Move, ids("sticker", "group"), st.just(("__proto__", "V")))
    played = [
        *scripted_histories(),
        changing_history(),
        *drawn(histories() | histories({ops.edit_text: edits, ops.move: moves}), 50),
        *drawn(histories(schema=OPEN), 10),
        *drawn(histories(schema=KANBAN), 25),
        *drawn(histories(schema=EVERY_SHAPE), 80),
        *drawn(histories(schema=OUTLINE), 30),
        *drawn(histories(schema=TEAM), 40),
        tangled_history(),
    ]
    edges = edge_vectors()
    return {
        "schemas": {s.name: s.data for s in (RETRO, OPEN, KANBAN, EVERY_SHAPE, OUTLINE, TEAM)},
        "commands": command_vectors(),
        "settings": [one.model_dump() for one in SETTINGS],
        "histories": list(map(history_vector, played)),
        "texts": text_vectors(),
        **edges,
        "values": [*edges["values"], value_vector(RETRO, *splice_values())],
    }


def operations_used():
    scripted = [*scripted_histories(), changing_history()]
    return {type(step.params) for history in scripted for step in history.steps}


@cache
def changing_history():
    """Changes to counters and sets, which a retro lacks."""
    random, steps = Random(6), []
    actors = [Actor(name, EVERY_SHAPE) for name in ACTORS]
    shape, task = f"{ACTORS[0]}:1", f"{ACTORS[0]}:2"
    actors[0].act(steps, ops.create, ops.Create("constructor", {"spot": ("start", "V")}))
    actors[0].act(steps, ops.create, ops.Create("task", {"constructor": "S", "near": [ops.NEW]}))
    items = {
        (task, "near"): [shape, task],
        (shape, "people"): SCRIPTS[:3],
        (shape, "marks"): [9, 10.5],
        (shape, "tags"): ["\uff5a", "\U0001f600", ""],
        (shape, "spots"): [(10, 0), (9, 1)],
    }
    changes = [ops.Increment(task, "likes", by) for by in (1, -3)] + [
        change(*field, item)
        for field, some in items.items()
        for item in some
        for change in (ops.Add, ops.Remove)
    ]
    for _ in range(120):
        actor, parts = random.choice(actors), random.choices(changes, k=random.choice([1, 1, 4]))
        params = ops.Together(parts) if parts[1:] else parts[0]
        actor.receive(steps, [at for at in range(len(steps)) if at < 2 or random.random() < 0.2])
        actor.act(steps, OPERATIONS[type(params)], params)
    return History(tuple(steps), 6, EVERY_SHAPE)


@cache
def scripted_histories():
    texts = [ops.EditText(STICKER, text) for text in SCRIPTS]
    titles = [ops.RenameGroup(GROUP, text) for text in SCRIPTS]
    return [scripted_history([*SAMPLES, *texts, *titles], seed) for seed in range(4)]


def scripted_history(script, seed):
    """Each of the params is done once, by an actor that has heard only some of the others' work."""
    random, steps, actors = Random(seed), [], [Actor(name) for name in ACTORS]
    for params in OPENING:
        actors[0].act(steps, OPERATIONS[type(params)], params)
    for params in random.sample(script, len(script)):
        actor = random.choice(actors)
        heard = [at for at in range(len(steps)) if at < len(OPENING) or random.random() < 0.15]
        actor.receive(steps, heard)
        actor.act(steps, OPERATIONS[type(params)], params)
    ending = [*SPLICES, REACTION, REACTION]  # the second is past a limit
    for params in ending:
        actor = actors[0] if params is REACTION else random.choice(actors)
        actor.receive(steps, range(len(steps)))
        actor.act(steps, OPERATIONS[type(params)], params)
    done = [*OPENING, *script, *ending]
    assert len(steps) == len(done), "some params are not valid on the sample board"
    return History(tuple(steps), seed)


def drawn(strategy, count):
    found = []

    @seed(6)
    @settings(
        max_examples=count,
        phases=[Phase.generate],
        derandomize=False,
        suppress_health_check=[HealthCheck.too_slow],
    )
    @given(strategy)
    def collect(history):
        found.append(history)

    collect()
    return found


def history_vector(history):
    random, steps = Random(history.seed), history.steps
    end = Doc(merged(history.deltas), history.schema)
    orders = [*history.deliveries(), random.sample(steps, len(steps) * 2 // 3)]
    # Any state can be read by any schema, which passes over what it does not take.
    foreign = RETRO if history.schema is EVERY_SHAPE else EVERY_SHAPE
    readings = [*((order, history.schema) for order in orders), (steps, foreign)]
    return {
        "schema": history.schema.name,
        "steps": [step_vector(step, end, random) for step in steps],
        "merges": [
            merge_vector(list(map(steps.index, order)), history, schema, random)
            for order, schema in readings
        ],
    }


def step_vector(step, end, random):
    def owns(id):
        return actor_of(id) == step.clock.actor

    before, operation = Doc(step.before, end.schema), read_operation(step.delta)
    taken = None if operation.splice else step_of(operation, before, owns)
    values = [
        end.schema.field_at(before.kind_of(id), name).shown(entry[3])
        for id, name, _, _ in operation.writes
        for entry in before.entries(id, name)
    ]
    opened_on = [value for value in [*values, *values, "gone"] if random.random() < 0.3]
    if random.random() < 0.5:
        opened_on = {write.field: opened_on for write in operation.writes[:1]}
    return {
        "seen": sorted(step.seen),
        "params": params_data(step.params),
        "clock": clock_data(step.clock),
        "delta": step.delta,
        "again": params_data(params_of(operation, end.schema, before.kind_of)),
        "replacing": [opened_on, replacing_only(opened_on, step.delta, before.state, end.schema)],
        "refusals": [
            refusal_vector(operation, before, random.choice(roles), random)
            for roles in (
                end.schema.all_roles,
                ["owner"],
                ["participant"],
                ["participant"],
                *zip(end.schema.roles),
            )
        ],
        "undo": taken and [taken.what, list(map(params_data, reverse(taken, end, owns)))],
    }


def refusal_vector(operation, doc, role, random):
    user, schema = actor_of(operation.dot), doc.schema
    at, phase = random.choice([0, 0, 1, 2]), random.choice(schema.phases or [None])
    own = [id for id in doc.entities if actor_of(id) == user]
    hidden = [id for id in own if schema.private_phase and random.random() < 0.15]
    board = SimpleNamespace(
        doc=doc,
        settings=SETTINGS[at],
        phase=phase,
        author_of=actor_of,
        allowed=lambda id: EVERYBODY,
        is_hidden=hidden.__contains__,
        votes_cast=lambda user: sum(actor_of(id) == user for id in doc.votes),
    )
    refusal = Policy(board, user, role).check(operation, parts_of(operation, schema, doc.kind_of))
    given = {"settings": at, "phase": phase, "role": role, "user": user, "hidden": hidden}
    return [given, refusal and refusal._asdict()]


def is_anns(dot):
    return actor_of(dot) == "ann"


def merge_vector(order, history, schema, random):
    state = merged(history.deltas[at] for at in order)
    view, clock = materialize(state, schema=schema), Clock("dee", random.randint(1, 99), 1)
    place = Doc(state, schema).place
    places = [["start", {}, place("start", None, None, clock, is_anns)]]
    for id, item in view.entities.items():
        if item.place and (parent := item.column if item.holder else item.parent or item.column):
            places += [
                [parent, {"after": id}, place(parent, id, None, clock, is_anns)],
                [parent, {"before": id}, place(parent, None, id, clock, is_anns)],
            ]
        with suppress(InvalidOperation):  # Most kinds have no children.
            places.append([id, {}, place(id, None, None, clock, is_anns)])
    parents = [None, "start", *state.entities]
    shown = {
        **{name: plain(getattr(view, name)) for name in TABLES},
        "ranked": [item.id for item in view.ranked()],
        "referring": {id: [one.id for one in view.referring(id)] for id in state.entities},
        "children": [[id, [one.id for one in view.children(id)]] for id in parents],
    }
    whole = compact(merged(history.deltas))
    summary = summarize(compact(state))
    return {
        "summary": summary.hex(),
        "lacking": [whole, lacking(whole, summary)],
        "schema": schema.name,
        "order": order,
        "state": compact(state),
        "view": shown,
        "dot": clock.dot,
        "places": places,
    }


def plain(value):
    """A view as JSON. A mapping becomes its pairs, since their order counts."""
    if isinstance(value, Entity):
        names = [
            "id",
            "kind",
            "values",
            "variants",
            "votes",
            "column",
            "place",
            "parent",
            "holder",
            "cascaded",
            "created",
        ]
        return {name: getattr(value, name) for name in names} | {"members": plain(value.members)}
    if hasattr(value, "_asdict"):
        kind = {"kind": type(value).__name__.lower()} if hasattr(value, "id") else {}
        return kind | {name: plain(part) for name, part in value._asdict().items()}
    if isinstance(value, Mapping):
        return [[key, plain(value[key])] for key in value]
    is_scalar = isinstance(value, str | int | float | date | FileInfo | None)
    return value if is_scalar else [plain(part) for part in value]
