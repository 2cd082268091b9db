"""Every history of a few operations by three actors on one sticker, under every order of delivery.

Before each operation its actor may have received any subset of the others', gaps included. Two
histories that differ only in how unrelated steps interleave are one history, and count once.

`python -m tests.gate.small_scope` covers up to four of all the operations that a sticker takes.
"""

from concurrent.futures import ProcessPoolExecutor
from copy import copy
from functools import partial
from itertools import combinations, cycle
from math import factorial
from typing import NamedTuple

from dotboard.crdt import compact, materialize, merge, ops
from dotboard.crdt.doc import Doc
from dotboard.crdt.operations.base import OPERATIONS
from dotboard.schema import RETRO
from dotboard.testing.history import ACTORS, Actor, History
from dotboard.testing.laws import Broken, no_loss

STICKER, GROUP = "ann:1", "ann:2"
SHARES = 32

# The params that an actor can choose from at a step. Each step writes a value of its own.
MOVES = {
    ops.EditText: lambda state, step: [ops.EditText(STICKER, f"text {step}")],
    ops.SetColor: lambda state, step: [ops.SetColor(STICKER, f"#00000{step}")],
    ops.Move: lambda state, step: [ops.Move(STICKER, (f"column{step}", "V"))],
    ops.SetGroup: lambda state, step: [ops.SetGroup(STICKER, None if step % 2 else GROUP)],
    ops.SetField: lambda state, step: [ops.SetField(STICKER, "x.step", step)],
    ops.Delete: lambda state, step: [ops.Delete(STICKER)],
    ops.Restore: lambda state, step: [ops.Restore(STICKER)],
    ops.Vote: lambda state, step: [ops.Vote(STICKER)],
    ops.Unvote: lambda state, step: [ops.Unvote(v) for v in {**state.votes, **state.tombstones}],
}

# These write to the same registers as the moves above, several at once.
COMPOUND_MOVES = {
    ops.Write: lambda state, step: [
        ops.Write(STICKER, {"text": f"{step}", "deleted": step % 2 > 0})
    ],
    ops.Together: lambda state, step: [
        ops.Together([ops.CreateGroup(f"{step}", ("stop", "V")), ops.SetGroup(STICKER, ops.NEW)])
    ],
}


def _splices(state, step):
    """Two characters typed at each position of the notes, and each character removed."""
    size = len(materialize(state).entities[STICKER].values["notes"])
    typed = [
        ops.Splice(STICKER, "notes", at, 0, f"{step}{chr(96 + step)}") for at in range(size + 1)
    ]
    return typed + [ops.Splice(STICKER, "notes", at, 1) for at in range(size)]


TEXT_MOVES = {ops.Splice: _splices}


class Covered(NamedTuple):
    histories: int
    deliveries: int

    def __str__(self):
        return f"{self.histories:,} histories, {self.deliveries:,} orders of delivery"


def explore(operations, length, share=0, shares=1):
    """Check every history of up to `length` of these operations, or one share of them.

    Histories are dealt out by their first two steps. Those of one step belong to share 0.
    """
    opening, actors = [], {name: Actor(name) for name in ACTORS}
    actors["ann"].act(opening, ops.create_sticker, ops.CreateSticker("first", ("start", "V")))
    if ops.SetGroup in operations:
        actors["ann"].act(opening, ops.create_group, ops.CreateGroup("theme", ("stop", "V")))
    for actor in actors.values():
        actor.receive(opening, range(len(opening)))

    histories, deliveries, dealer = 0, 0, cycle(range(shares))
    stack, every_order = [(opening, actors)], Deliveries(actors["ann"].state)
    while stack:
        steps, actors = stack.pop()
        count = len(steps) - len(opening) + 1
        for longer, actor in _next_steps(steps, actors, operations):
            if count == 2 and next(dealer) != share:
                continue
            try:
                every_order.check(step.delta for step in longer[len(opening) :])
                no_loss(History(tuple(longer)))
            except Broken as broken:
                raise Broken(f"{broken}\n{History(tuple(longer))}") from None
            if count > 1 or share == 0:
                histories, deliveries = histories + 1, deliveries + factorial(count)
            if count < length:
                stack.append((longer, {**actors, actor.name: actor}))
    return Covered(histories, deliveries)


def _next_steps(steps, actors, operations):
    for name, actor in actors.items():
        unseen = [at for at in range(len(steps)) if at not in actor.seen]
        for news in (c for size in range(len(unseen) + 1) for c in combinations(unseen, size)):
            informed = copy(actor)
            informed.receive(steps, news)
            # Of the interleavings, keep the one in which unrelated steps go by actor.
            if any(step.clock.actor > name for step in steps[max(informed.seen) + 1 :]):
                continue
            for operation in operations:
                for params in (MOVES | COMPOUND_MOVES | TEXT_MOVES)[operation](
                    informed.state, len(steps)
                ):
                    longer, after = list(steps), copy(informed)
                    after.act(longer, OPERATIONS[operation], params)
                    yield longer, after


class Deliveries:
    """Shows that a set of deltas gives one state whichever of them comes last, and that each of
    its subsets does. By induction every order then does, and histories share what is shown."""

    def __init__(self, opening):
        self._deltas = {}
        self._reached = {frozenset(): (opening, Doc(opening, RETRO))}

    def check(self, deltas):
        named = {repr(delta): delta for delta in deltas}
        self._deltas.update(named)
        self._reach(frozenset(named))

    def _recall(self, names):
        if names not in self._reached:
            self._reached[names] = self._reach(names)
        return self._reached[names]

    def _reach(self, names):
        results = []
        for last in sorted(names):
            state, doc = self._recall(names - {last})
            doc = doc.copy()
            doc.join(self._deltas[last])
            results.append((merge(state, self._deltas[last]), doc))
        state = results[0][0]
        expected = tuple(state), tuple(compact(state))
        if any((tuple(merges), tuple(doc.state)) != expected for merges, doc in results):
            raise Broken("two orders of delivery give different states")
        return results[0]


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        for moves in (MOVES, TEXT_MOVES):
            parts = pool.map(partial(explore, list(moves), 4, shares=SHARES), range(SHARES))
            print(Covered(*map(sum, zip(*parts, strict=True))))
