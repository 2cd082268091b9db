"""Undo and redo. Each is a new operation, and never overwrites what another has done since."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ...crdt import ops
from ...crdt.doc import Doc
from ...crdt.dots import Id
from ...crdt.fugue.value import Range, is_text
from ...crdt.operation import FieldWrite, Operation
from ...crdt.parts import joined, writing
from ...crdt.reader import shown_values
from ...crdt.schema.parts import DELETED
from ...crdt.values import fingerprint
from .text_undo import Typed, continued, following, reversal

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


class Rewrite(NamedTuple):
    """One field of an entity that was there before the step."""

    id: Id
    field: str
    before: tuple[Any, ...]
    """The value that showed, and then the other variants of a conflict."""
    after: tuple[Any, ...]
    over_another: bool
    """The step replaced another user's value."""


class Step(NamedTuple):
    """One of this client's operations, as what it changed from and to."""

    dot: Id
    what: str
    """The step's name for people.

    The step of an undo keeps the name of the step that it takes back.
    """
    made: bool = False
    rewrites: tuple[Rewrite, ...] = ()
    voted_for: Id | None = None
    unvoted_for: Id | None = None
    private: bool = False
    """The step came before the reveal, or changed something that nobody else could see."""
    typed: Typed | None = None

    def reversing(self, step: "Step") -> "Step":
        """This step as the undo of `step`. It brought back all variants that `step` replaced."""
        restored = {(old.id, old.field): old.before for old in step.rewrites}
        rewrites = tuple(r._replace(after=restored.get(r[:2], r.after)) for r in self.rewrites)
        return self._replace(what=step.what, rewrites=rewrites, private=step.private)


def step_of(operation: Operation, doc: Doc, owns: Owns) -> Step | None:
    """The step of an operation that is about to be joined to `engine`."""
    dot = operation.dot
    if operation.vote_for:
        return Step(dot, "the vote", voted_for=operation.vote_for)
    if operation.unvote:
        target = doc.votes.get(operation.unvote)
        return Step(dot, "taking the vote back", unvoted_for=target) if target else None
    rewrites = tuple(_rewrite(w, doc, owns) for w in operation.writes if w.id != dot)
    return Step(dot, _name(operation), bool(operation.made), rewrites)


def _rewrite(write: FieldWrite, doc: Doc, owns: Owns) -> Rewrite:
    id, name, value, _ = write
    field = doc.schema.kinds[doc.entities[id][0]].field(name)
    before = shown_values((doc.entries(id, name), ()), field) if field else ()
    return Rewrite(id, name, before, (value,), not _all_own(doc, id, name, owns))


def _name(operation: Operation) -> str:
    fields = list(dict.fromkeys(write.field for write in operation.writes))
    if operation.made:
        return f"the new {operation.made}"
    if fields == [DELETED]:
        return "the move to the trash" if operation.writes[0].value else "the return from the trash"
    return f"the change of {' and '.join(fields)}"


def reverse(step: Step, doc: Doc, owns: Owns) -> list[ops.Params]:
    """The operations that take a step back: one, and one more for each further variant.

    There are none if any part of the step is no longer this client's to take back.
    """
    if typed := step.typed:
        is_there = typed.id in doc.entities  # its creation may have been refused since
        return reversal(typed, doc.text(typed.id, typed.field)) if is_there else []
    if step.unvoted_for:
        return [ops.Vote(step.unvoted_for)] if doc.kind_of(step.unvoted_for) else []
    if step.voted_for:
        votes = [id for id, target in doc.votes.items() if target == step.voted_for and owns(id)]
        return [ops.Unvote(step.dot if step.dot in votes else max(votes))] if votes else []
    if not all(_can_be_rewritten(rewrite, doc, owns) for rewrite in step.rewrites):
        return []
    if step.made and not _can_be_trashed(step.dot, doc, owns):
        return []

    rounds: list[list[ops.Params]] = [[ops.Delete(step.dot)] if step.made else []]
    for id, field, before, _, _ in step.rewrites:
        rounds += [[] for _ in before[len(rounds) :]]
        for parts, value in zip(rounds, before, strict=False):
            parts.append(writing(doc.schema, doc.kind_of(id), id, field, value))
    return list(map(joined, rounds))


def _can_be_rewritten(rewrite: Rewrite, doc: Doc, owns: Owns) -> bool:
    id, field, before, after, _ = rewrite
    if not ((kind := doc.kind_of(id)) and before and _all_own(doc, id, field, owns)):
        return False
    if field in doc.schema.kinds[kind].references:  # its target may have been refused since
        before = tuple(target for target in before if target is None or doc.kind_of(target))
    now = [fingerprint(entry[3]) for entry in doc.entries(id, field)]
    return before == rewrite.before and now == list(map(fingerprint, after))


def _can_be_trashed(id: Id, doc: Doc, owns: Owns) -> bool:
    """Undoing a creation trashes the entity, so no other user may have written to any field."""
    fields = [field for field, held in doc.state.fields.items() if id in held]
    untouched = all(_all_own(doc, id, field, owns) for field in fields)
    return untouched and id in doc.entities and not doc.is_deleted(id)


def _all_own(doc: Doc, id: Id, field: str, owns: Owns) -> bool:
    if is_text(field):
        return all(owns(f"{actor}:1") for actor in doc.text(id, field[1:]).writers)
    return all(owns(f"{entry[1]}:{entry[2]}") for entry in doc.entries(id, field))


class Steps:
    def __init__(self) -> None:
        self.done: deque[Step] = deque(maxlen=MAX_STEPS)
        self.undone: deque[Step] = deque(maxlen=MAX_STEPS)

    def push(self, step: Step, onto: deque[Step]) -> None:
        # Undoing this step puts others' values back under our name. Older steps must not see those
        # as ours to take.
        if theirs := {rewrite[:2] for rewrite in step.rewrites if rewrite.over_another}:
            entities = {id for id, _ in theirs}
            self._remove(
                lambda old: (
                    (old.made and old.dot in entities)
                    or any(rewrite[:2] in theirs for rewrite in old.rewrites)
                )
            )
        onto.append(step)

    def push_typing(self, step: Step, params: ops.Splice) -> None:
        """The keystrokes of one word are one step."""
        last = self.done[-1].typed if self.done and self.done[-1].private == step.private else None
        if last and step.typed and (typed := continued(last, step.typed, params)):
            self.done[-1] = self.done[-1]._replace(typed=typed)
        else:
            self.done.append(step)

    @property
    def typing(self) -> list[Typed]:
        return [step.typed for step in (*self.done, *self.undone) if step.typed]

    def follow(self, pairs: Sequence[tuple[Range, Range]]) -> None:
        """An undo or a redo has typed these characters again. It also ends the word being typed."""
        for steps in (self.done, self.undone):
            for at, step in enumerate(list(steps)):
                if step.typed:
                    typed = following(step.typed, pairs)._replace(caret=None)
                    steps[at] = step._replace(typed=typed)

    def clear(self) -> None:
        self.done.clear()
        self.undone.clear()

    def forget(self, dot: Id) -> None:
        """A refused operation has nothing to take back."""
        self._remove(lambda step: step.dot == dot)

    def _remove(self, doomed: Callable[[Step], bool]) -> None:
        for steps in (self.done, self.undone):
            for step in list(filter(doomed, steps)):
                steps.remove(step)
