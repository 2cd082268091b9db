"""Undo and redo. Each is a new operation, and never overwrites what another has done since."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from ..crdt import ops
from ..crdt.dots import Id
from ..crdt.fields import CUSTOM, DELETED, FIELDS
from ..crdt.ops._recognize import writing
from ..crdt.reader import variants, winner
from ..crdt.register import live
from ..crdt.state import State, register_of
from ..crdt.values import fingerprint

MAX_STEPS = 100

Owns = Callable[[Id], bool]


class Reversal(NamedTuple):
    """What the next undo or redo would do, or why there is none."""

    params: ops.Params | None
    """The operation that it would perform."""
    reason: str | None
    """None if it can be done. Otherwise "nothing", "revealed", or why the rules refuse it now."""
    message: str
    """For people: what it takes back, such as "the change of text", or why it cannot."""


NOTHING = Reversal(None, "nothing", "there is no step left that is still yours to take back")
REVEALED = Reversal(None, "revealed", "that was done in private, and cannot be changed back now")


class Step(NamedTuple):
    """One of this client's operations, as what it changed from and to."""

    dot: Id
    subject: Id
    field: str | None
    """None for a vote, whose subject is its target, and whose values say if it stands."""
    before: tuple[Any, ...]
    """The value that showed, and then the other variants of a text that was in conflict."""
    after: tuple[Any, ...]
    what: str
    """Its name for people. The step of an undo keeps the name of the step that it takes back."""
    made: bool = False
    over_another: bool = False
    """It replaced another user's value."""
    private: bool = False
    """It came before the reveal, or changed something that nobody else could see."""


def step_of(dot: Id, delta: State, state: State, owns: Owns) -> Step | None:
    """The step of one operation's delta, which is about to be joined to `state`."""
    for kind, _ in delta.entities.values():
        return Step(dot, dot, DELETED.name, (True,), (False,), f"the new {kind}", made=True)
    if delta.votes:
        return Step(dot, delta.votes[dot], None, (False,), (True,), "the vote")
    if delta.tombstones:
        [vote] = delta.tombstones
        if vote not in state.votes:
            return None
        return Step(dot, state.votes[vote], None, (True,), (False,), "taking the vote back")
    [(name, registers)] = delta.fields.items()
    [(id, ([written], _))] = registers.items()
    field, value = replace(FIELDS.get(name, CUSTOM), name=name), written[3]
    keeps_all = field.policy == "all variants"
    before = variants(state, id, field) if keeps_all else (winner(state, id, field),)
    what = f"the change of {name}"
    if field == DELETED:
        what = "the move to the trash" if value else "the return from the trash"
    over_another = not _all_own(state, id, name, owns)
    return Step(dot, id, name, before, (value,), what, over_another=over_another)


def reverse(step: Step, state: State, owns: Owns) -> list[ops.Params]:
    """The operations that take a step back: one, or one for each variant that comes back.

    There are none if the step is no longer this client's to take back.
    """
    if step.subject not in state.entities:
        return []
    if step.field is None:
        if step.before[0]:
            return [ops.Vote(step.subject)]
        votes = [id for id, target in state.votes.items() if target == step.subject and owns(id)]
        return [ops.Unvote(step.dot if step.dot in votes else max(votes))] if votes else []

    # Taking back a making trashes the whole entity, so every field of it must be untouched.
    names = state.fields if step.made else [step.field]
    if not all(_all_own(state, step.subject, name, owns) for name in names):
        return []
    if step.made:
        return [] if winner(state, step.subject, DELETED) else [ops.Delete(step.subject)]
    entries = live(register_of(state, step.subject, step.field))
    if [fingerprint(entry[3]) for entry in entries] != list(map(fingerprint, step.after)):
        return []
    return [writing(step.subject, step.field, value) for value in step.before]


def _all_own(state: State, id: Id, field: str, owns: Owns) -> bool:
    return all(owns(f"{entry[1]}:{entry[2]}") for entry in live(register_of(state, id, field)))


class Steps:
    def __init__(self) -> None:
        self.done: deque[Step] = deque(maxlen=MAX_STEPS)
        self.undone: deque[Step] = deque(maxlen=MAX_STEPS)

    def push(self, step: Step, onto: deque[Step]) -> None:
        if step.over_another:
            # Undoing this step puts their value back under our name. Older steps must not see it
            # as ours to take.
            self._remove(
                lambda old: old.subject == step.subject and (old.made or old.field == step.field)
            )
        onto.append(step)

    def forget(self, dot: Id) -> None:
        """A refused operation has nothing to take back."""
        self._remove(lambda step: step.dot == dot)

    def _remove(self, doomed: Callable[[Step], bool]) -> None:
        for steps in (self.done, self.undone):
            for step in list(filter(doomed, steps)):
                steps.remove(step)
