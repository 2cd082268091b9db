"""What CI gives each law: histories that Hypothesis draws and shrinks, and some fixed ones.

Hypothesis's cases change with its version, and most are close variants of one another. The fixed
ones are long, unrelated and always the same, so what they catch today they catch for good.
"""

from random import Random
from types import SimpleNamespace

from hypothesis import settings

from dotboard.crdt import ops
from dotboard.crdt.operations.base import OPERATIONS
from dotboard.schema import RETRO, Counter, Field, Kind, Schema, SetOf, Text
from dotboard.testing.history import ACTORS, Actor, History
from tests.crdt import planner, samples

FIXED_HISTORIES = 40
PLANNER_HISTORIES = 18


def budget(cases):
    """At least this many cases, and more under a longer profile."""
    return settings(max_examples=max(cases, settings.default.max_examples))


def fixed_histories():
    return (_history(RETRO, samples, seed, FIXED_HISTORIES) for seed in range(FIXED_HISTORIES))


def spliced_histories():
    board = SimpleNamespace(OPENING=samples.OPENING, SAMPLES=[*samples.SPLICES, samples.SAMPLES[3]])
    return (_history(RETRO, board, seed, 6) for seed in range(6))


def contributed_histories():
    idea = Kind({"likes": Field(Counter()), "tags": Field(SetOf(Text(10)))})
    id = samples.STICKER  # the id of the first creation
    board = SimpleNamespace(
        OPENING=[ops.Create("idea", {"tags": ["new"]})],
        SAMPLES=[
            ops.Increment(id, "likes"),
            ops.Add(id, "tags", "new"),
            ops.Remove(id, "tags", "new"),
        ],
    )
    return (_history(Schema("ideas", {"idea": idea}), board, seed, 3) for seed in range(3))


def planner_histories():
    seeds = range(PLANNER_HISTORIES)
    return (_history(planner.PLANNER, planner, seed, PLANNER_HISTORIES) for seed in seeds)


def _history(schema, board, seed, seeds):
    random, steps, actors = Random(seed), [], [Actor(name, schema) for name in ACTORS]
    for params in board.OPENING:
        actors[0].act(steps, OPERATIONS[type(params)], params)
    for actor in actors:
        actor.receive(steps, range(len(steps)))

    # Neighbours in the list write to the same field, and the seeds between them take it all.
    start = seed * len(board.SAMPLES) // seeds
    menu = (board.SAMPLES * 2)[start : start + 3] + random.sample(board.SAMPLES, 2)
    for _ in range(20):
        actor, params, odds = random.choice(actors), random.choice(menu), random.random() ** 2
        actor.receive(steps, [at for at in range(len(steps)) if random.random() < odds])
        actor.act(steps, OPERATIONS[type(params)], params)
    return History(tuple(steps), seed, schema)
