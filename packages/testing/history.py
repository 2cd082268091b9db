"""Histories: three actors work on one board, and each has seen only some of the others' work."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from itertools import combinations
from random import Random
from typing import Any, NamedTuple

from hypothesis import strategies as st

from ..crdt import Clock, InvalidOperation, State, merge, ops
from ..crdt.dots import checked_schema
from ..crdt.operations.base import OPERATIONS
from ..crdt.state import without_texts
from ..schema import RETRO, Schema
from .generators import generators, opening
from .strategies import Operations, Perform, Stage, stages

ACTORS = ("ann", "bob", "cy")
MAX_ROUNDS = 12


class Step(NamedTuple):
    perform: Perform
    params: Any
    clock: Clock
    seen: frozenset[int]
    """The positions of the earlier steps that its actor had made or received."""
    before: State
    """The merge of those."""
    delta: State

    @property
    def is_built_in(self) -> bool:
        return OPERATIONS.get(type(self.params)) is self.perform


@dataclass(frozen=True, repr=False)
class History:
    steps: tuple[Step, ...]
    seed: int = 0
    """Decides the shuffles that the laws try."""
    schema: Schema = RETRO
    refusals: tuple[tuple[Perform, str], ...] = ()
    """Each operation that refused its params, and so made no step, with its reason."""

    @property
    def deltas(self) -> list[State]:
        return [step.delta for step in self.steps]

    def deliveries(self) -> list[list[Step]]:
        """Every step arrives: in order, backwards, and shuffled with some of them twice."""
        random, steps = Random(self.seed), list(self.steps)
        noisy = steps + random.choices(steps, k=len(steps) // 2)
        return [steps, steps[::-1], random.sample(noisy, len(noisy))]

    def parts(self) -> list[State]:
        """Three replicas that have each received any part of the history."""
        random = Random(self.seed)
        return [merged(d for d in self.deltas if random.random() < 0.6) for _ in range(3)]

    def __repr__(self) -> str:
        lines = []
        for step in self.steps:
            seen = ", ".join(self.steps[at].clock.dot for at in sorted(step.seen)) or "nothing"
            does = repr(step.params)
            if not step.is_built_in:
                does = f"{name_of(step.perform)} with {does}"
            lines.append(f"  {step.clock.dot} does {does}, having seen {seen}")
        return "\n".join(["History:", *lines])

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """Hypothesis would otherwise print every field, which runs to pages."""
        printer.text(repr(self))


def name_of(perform: Perform) -> str:
    return getattr(perform, "__name__", repr(perform))


def merged(deltas: Iterable[State]) -> State:
    return reduce(merge, deltas, State())


class Actor:
    """The simplest possible replica. `Replica` is not used, since the laws test it."""

    def __init__(self, name: str, schema: Schema = RETRO) -> None:
        self.name, self.schema = name, schema
        self.state = State()
        self.seen: frozenset[int] = frozenset()
        self.refusals: list[tuple[Perform, str]] = []
        self._counter = self._lamport = 0

    def receive(self, steps: list[Step], positions: Iterable[int]) -> None:
        for at in sorted(set(positions) - self.seen):
            delta = steps[at].delta
            self.state = merge(self.state, delta)
            self.seen |= {at}
            if delta.entities or without_texts(delta).fields:  # votes and splices have no stamp
                self._lamport = max(self._lamport, steps[at].clock.lamport)

    def act(self, steps: list[Step], perform: Perform, params: Any) -> None:
        """Add a step, unless the operation refuses these params."""
        clock = Clock(self.name, self._counter + 1, self._lamport + 1, schema=self.schema)
        try:
            delta = perform(self.state, params, clock)
        except InvalidOperation as error:
            self.refusals.append((perform, str(error)))
            return
        if not isinstance(delta, State):
            raise InvalidOperation(f"{name_of(perform)} must return a State, not {delta!r:.40}")
        self._counter += (len(params.insert) or 1) if isinstance(params, ops.Splice) else 1
        steps.append(Step(perform, params, clock, self.seen, self.state, delta))
        self.receive(steps, [len(steps) - 1])


_usually = st.sampled_from([False, True, True, True, True, True])
_nearly_always = st.sampled_from([False, *[True] * 31])
_teams = st.sampled_from([team for size in (1, 2, 3, 3) for team in combinations(ACTORS, size)])
_received = st.sampled_from(["none", "all", "some"])


class _Play:
    """A history in the making."""

    def __init__(self, own: Operations, schema: Schema, stage: Stage) -> None:
        built_in = [(OPERATIONS[cls], params) for cls, params in generators(schema).items()]
        weight = len(built_in) // len(own) + 1 if own else 0
        self.operations = [*own.items()] * weight + built_in
        self.choice = 0
        self.stage = stage
        self.actors = {name: Actor(name, schema) for name in ACTORS}
        self.steps: list[Step] = []


@st.composite
def _round(draw: st.DrawFn, play: _Play) -> bool:
    """Some actors receive some steps, and then race to do one operation, mostly on one target."""
    if not draw(_nearly_always):
        return False
    # Half of the rounds keep the last round's operation and target, so that a register gets many
    # writes.
    if (choice := draw(st.integers(0, 2 * len(play.operations) - 1))) < len(play.operations):
        play.choice, play.stage.focus = choice, draw(st.integers(0, 11))
    perform, params = play.operations[play.choice]
    received, past = draw(_received), range(len(play.steps))
    for name in draw(_teams):
        actor = play.actors[name]
        if received != "none":
            mask = -1 if received == "all" else draw(st.integers(0, 255))
            actor.receive(play.steps, [at for at in past if mask >> at % 8 & 1])
        play.stage.state = actor.state
        actor.act(play.steps, perform, draw(params))
    return True


def histories(
    operations: Operations | None = None, *, schema: Schema = RETRO
) -> st.SearchStrategy[History]:
    """Histories of every built-in operation that applies to `schema`, mixed with `operations`.

    The given `operations` get half of the steps.
    """
    return _histories(operations or {}, checked_schema(schema))


@st.composite
def _histories(draw: st.DrawFn, operations: Operations, schema: Schema) -> History:
    play = _Play(operations, schema, draw(stages))
    # Conflicts need something to be about, so most histories open on a board that all have seen.
    ann, play.stage.focus = play.actors["ann"], 0
    for strategy in opening(schema):
        if draw(_usually):
            play.stage.state = ann.state
            params = draw(strategy)
            ann.act(play.steps, OPERATIONS[type(params)], params)
    for actor in play.actors.values():
        actor.receive(play.steps, range(len(play.steps)))
    rounds = _round(play)  # each is one draw, so that shrinking can drop it whole
    for _ in range(MAX_ROUNDS):
        if not draw(rounds):
            break
    refusals = tuple(refusal for actor in play.actors.values() for refusal in actor.refusals)
    return History(tuple(play.steps), draw(st.integers(0, 2**16)), schema, refusals)


def states(
    operations: Operations | None = None, *, schema: Schema = RETRO
) -> st.SearchStrategy[State]:
    """States that a replica can be in, gaps and all."""
    return histories(operations, schema=schema).map(lambda history: history.parts()[0])
