"""Conformance vectors: what Python makes of seeded histories, for the browser client to match.

Scripted histories hold every operation and every text of `SCRIPTS`, whatever Hypothesis draws.
The histories of the five laws come on top.
"""

from collections.abc import Mapping
from dataclasses import asdict
from functools import cache
from random import Random

from hypothesis import Phase, given, seed, settings
from hypothesis import strategies as st

from dotboard.crdt import Clock, InvalidOperation, State, compact, materialize, ops
from dotboard.crdt.dots import MAX_INT, actor_of
from dotboard.crdt.ops._recognize import recognize
from dotboard.crdt.order import MAX_KEY_LEN, key_between
from dotboard.crdt.performing import OPERATIONS, perform
from dotboard.crdt.placing import find_place
from dotboard.protocol.settings import PHASES, ROLES, Settings
from dotboard.sync.permissions import Seat, judge
from dotboard.sync.undo import reverse, step_of
from dotboard.testing.history import ACTORS, Actor, History, histories, merged
from dotboard.testing.strategies import ids
from tests.crdt.samples import GROUP, OPENING, SAMPLES, STICKER

SCRIPTS = [
    "👩‍👩‍👧 𝒳",
    "\uffff",
    "\U00010000",
    "שלום עולם",
    "مرحبا \u202eabc",
    "e\u0301",
    "\x7f\u2028",
]
SETTINGS = [
    Settings(fields=["x.a"]),
    Settings(columns=["__proto__", "start"], vote_limit=1),
]


def vectors():
    return {
        "histories": list(map(history_vector, scripted_histories() + drawn_histories())),
        "keys": key_vectors(),
        "values": value_vectors(),
        "clashes": clash_vectors(),
        "crowd": crowd_vector(),
    }


def operations_used():
    return {type(step.params) for history in scripted_histories() for step in history.steps}


@cache
def scripted_histories():
    texts = [ops.EditText(STICKER, text) for text in SCRIPTS]
    titles = [ops.RenameGroup(GROUP, text) for text in SCRIPTS]
    return [scripted_history([*SAMPLES, *texts, *titles], seed) for seed in range(4)]


def scripted_history(script, seed):
    """Each of the params is done once, by an actor that has heard only some of the news."""
    random, steps, actors = Random(seed), [], [Actor(name) for name in ACTORS]
    for params in OPENING:
        actors[0].act(steps, OPERATIONS[type(params)], params)
    for params in random.sample(script, len(script)):
        actor = random.choice(actors)
        news = [at for at in range(len(steps)) if at < len(OPENING) or random.random() < 0.15]
        actor.receive(steps, news)
        actor.act(steps, OPERATIONS[type(params)], params)
    assert len(steps) == len(OPENING) + len(script), "some params are not valid on the sample board"
    return History(tuple(steps), seed)


def drawn_histories():
    found = []
    edits = st.builds(ops.EditText, ids("sticker", "action"), st.sampled_from(SCRIPTS))
    moves = st.builds(ops.Move, ids("sticker", "group"), st.just(("__proto__", "V")))

    @seed(6)
    @settings(max_examples=80, phases=[Phase.generate], derandomize=False)
    @given(histories() | histories({ops.edit_text: edits, ops.move: moves}))
    def collect(history):
        found.append(history)

    collect()
    return found


def history_vector(history):
    random, end = Random(history.seed), merged(history.deltas)
    return {
        "steps": [step_vector(step, end, random) for step in history.steps],
        "merges": [
            merge_vector([history.steps.index(step) for step in order], history, random)
            for order in [*history.deliveries(), part_of(history.steps, random)]
        ],
    }


def part_of(steps, random):
    return random.sample(steps, len(steps) * 2 // 3)


def step_vector(step, end, random):
    def owns(id):
        return actor_of(id) == step.clock.actor

    before = compact(step.before)
    seats = [
        (random.randrange(len(SETTINGS)), random.choice([None, *PHASES]), random.choice(roles))
        for roles in (ROLES, ["participant"], ["participant"])
    ]
    cast, operation = sum(map(owns, before.votes)), recognize(step.delta)
    verdicts = []
    for at, phase, role in seats:
        refusal = judge(operation, step.delta, Seat(SETTINGS[at], phase, before, role, owns, cast))
        seat = {"settings": SETTINGS[at].model_dump(), "phase": phase, "role": role}
        verdicts.append([seat, refusal and refusal._asdict()])
    taken = step_of(step.clock.dot, step.delta, before, owns)
    undo = taken and reverse(taken, compact(end), owns)
    return {
        "seen": sorted(step.seen),
        "params": params_data(step.params),
        "clock": step.clock._asdict(),
        "delta": step.delta,
        "verdicts": verdicts,
        "undo": undo and list(map(params_data, undo)),
    }


def merge_vector(order, history, random):
    state = merged(history.deltas[at] for at in order)
    view, clock = materialize(state), Clock("dee", random.randint(1, 99), 1)
    places = [["start", {}, find_place(view, "start", None, None, clock)]]
    for id, item in [*view.stickers.items(), *view.groups.items()]:
        places += [
            [item.column, {"after": id}, find_place(view, item.column, id, None, clock)],
            [item.column, {"before": id}, find_place(view, item.column, None, id, clock)],
        ]
    return {
        "order": order,
        "state": compact(state),
        "view": plain(view) | {"ranked": [item.id for item in view.ranked()]},
        "dot": clock.dot,
        "places": places,
    }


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


def value_vectors():
    """Params at the edge of what an operation takes, each with whether it does."""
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
    ]
    return {"state": state, "cases": [[params_data(p), is_taken(state, p)] for p in tried]}


def is_taken(state, params):
    try:
        perform(state, params, Clock("bob", 1, 9))
    except InvalidOperation:
        return False
    return True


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


def crowd_vector():
    """A write that has seen more variants than it may supersede."""
    made = ops.create_action(State(), ops.CreateAction(""), Clock("ann", 1, 1))
    edit = ops.EditText("ann:1", "mine")
    edits = [ops.edit_text(made, edit, Clock(f"a{n}", 1, 2 + n % 7)) for n in range(70)]
    state, clock = merged([made, *edits]), Clock("a3", 2, 9)
    delta = ops.edit_text(state, edit, clock)
    return {"state": state, "params": params_data(edit), "clock": clock._asdict(), "delta": delta}


def params_data(params):
    return {"op": type(params).__name__, **asdict(params)}


def plain(value):
    """A view as JSON. A mapping becomes its pairs, since their order counts."""
    if hasattr(value, "_asdict"):
        kind = {"kind": type(value).__name__.lower()} if hasattr(value, "id") else {}
        return kind | {name: plain(part) for name, part in value._asdict().items()}
    if isinstance(value, Mapping):
        return [[key, plain(value[key])] for key in value]
    return value if isinstance(value, str | int | None) else [plain(part) for part in value]
