"""Undo and redo. Each is a new operation, and never overwrites what another has done since."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, Protocol

from ...crdt import ops
from ...crdt.doc import Doc
from ...crdt.dots import Id
from ...crdt.fields.additive import Additive, additive
from ...crdt.operation import FieldWrite, Operation, TextEdit, change_params, joined
from ...crdt.records import adder_of, removed_by
from ...crdt.replica import Change
from ...crdt.retro.parts import writing
from ...crdt.schema.parts import DELETED
from ...crdt.state import lattice_of, records_in, register_of
from ...crdt.values import MAX_INT, fingerprint
from ..refusal import Refusal
from .actor_ids import Writing
from .text_undo import Typed, continued, reversal, undoing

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
    """The value that showed, and then the other variants of a conflict.

    For a counter or a set, it has the changes that take the step's changes back.
    """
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
    signed: bool = False
    """The step and all values that it replaced were signed. Otherwise its undo is not signed."""

    def reversing(self, step: "Step") -> "Step":
        """This step as the undo of `step`. It brought back all variants that `step` replaced."""
        restored = {(old.id, old.field): old.before for old in step.rewrites}
        rewrites = tuple(r._replace(after=restored.get(r[:2], r.after)) for r in self.rewrites)
        return self._replace(
            what=step.what, rewrites=rewrites, private=step.private, signed=step.signed
        )


def step_of(operation: Operation, doc: Doc, owns: Owns) -> Step | None:
    """The step of an operation that is about to be joined to `doc`."""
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
    if shared := additive(field):
        records = records_in(doc.state, id, name)
        changes = shared.changes(shared.completed(records, value))
        is_own = _owns_all(shared.overrides(records, changes), owns)
        return Rewrite(id, name, tuple(shared.inverses(records, changes)), (), not is_own)
    before = field.values(register_of(doc.state, id, name)) if field else ()
    return Rewrite(id, name, before, (value,), not _all_own(doc, id, name, owns))


def _replaced_by(operation: Operation, doc: Doc) -> set[str]:
    """The actors of the values that an operation writes over, and of the items that it removes."""
    actors = {entry[1] for id, name, _, _ in operation.writes for entry in doc.entries(id, name)}
    removed = (add for write in operation.writes for add in removed_by(write.value))
    return actors.union(map(adder_of, removed))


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
        is_there = typed.purpose.id in doc.entities  # its creation may have been refused since
        return reversal(typed, doc.text(typed.purpose.id, typed.field)) if is_there else []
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
        if shared := additive(doc.schema.field_at(doc.kind_of(id), field)):
            rounds[0] += [change_params(shared, id, field, change) for change in before]
            continue
        rounds += [[] for _ in before[len(rounds) :]]
        for parts, value in zip(rounds, before, strict=False):
            parts.append(writing(doc.schema, doc.kind_of(id), id, field, value))
    return list(map(joined, filter(None, rounds)))


def _can_be_rewritten(rewrite: Rewrite, doc: Doc, owns: Owns) -> bool:
    id, name, before, after, _ = rewrite
    kind = doc.schema.kinds.get(doc.kind_of(id) or "")
    field = kind.field(name) if kind else None
    if shared := additive(field):
        return _can_be_changed_back(rewrite, shared, doc, owns)
    if not (field and before and _all_own(doc, id, name, owns)):
        return False
    if not all(doc.kind_of(target) for value in before for target in field.targets(value)):
        return False  # The creation of a target has been refused since.
    now = [fingerprint(entry[3]) for entry in doc.entries(id, name)]
    return now == list(map(fingerprint, after))


def _can_be_changed_back(rewrite: Rewrite, shared: Additive, doc: Doc, owns: Owns) -> bool:
    """Others' increments, and their changes to other items, do not stand in the way."""
    id, name, changes, _, _ = rewrite
    records = records_in(doc.state, id, name)
    value = shared.record(records, changes, False)
    return (
        len(shared.inverses(records, changes)) == len(changes)
        and _owns_all(shared.overrides(records, changes), owns)
        and all(map(doc.kind_of, shared.targets(value)))
        and not shared.record_fault(records, (MAX_INT, "", 1, value))
    )


def _owns_all(actors: Iterable[str], owns: Owns) -> bool:
    return all(owns(f"{actor}:1") for actor in actors)


def _can_be_trashed(id: Id, doc: Doc, owns: Owns) -> bool:
    """Undoing a creation trashes the entity, so no other user may have written to any field."""
    untouched = all(_all_own(doc, id, key, owns) for key in doc.state.fields)
    return untouched and id in doc.entities and not doc.is_deleted(id)


def _all_own(doc: Doc, id: Id, key: str, owns: Owns) -> bool:
    """Whether all that shows in one of an entity's `State.fields` is this user's work."""
    held = doc.state.fields.get(key, {}).get(id)
    return held is None or _owns_all(lattice_of(key).writers(held), owns)


class Author(Protocol):
    """What the undo manager needs of its client."""

    @property
    def doc(self) -> Doc: ...
    @property
    def is_before_reveal(self) -> bool: ...
    def owns(self, id: Id) -> bool: ...
    def is_signed(self, id: Id) -> bool: ...
    def dry_run(self, params: ops.Params, *, may_sign: bool = True) -> Operation: ...
    def is_draft(self, operation: Operation) -> bool: ...
    def check(self, params: ops.Params) -> Refusal | None: ...
    def submit_concurrent(self, variants: Sequence[ops.Params], may_sign: bool) -> Change: ...
    def submit_edit(
        self, edit: TextEdit, purpose: Writing, draft: bool, *, undo: bool
    ) -> tuple[Change, int]: ...


class UndoManager:
    def __init__(self, client: Author) -> None:
        self._client = client
        self._done: deque[Step] = deque(maxlen=MAX_STEPS)
        self._undone: deque[Step] = deque(maxlen=MAX_STEPS)

    # Recording what the user does

    def record(self, operation: Operation, draft: bool, signed: bool) -> None:
        """Call this before the operation is joined to the client's document."""
        client = self._client
        if step := step_of(operation, client.doc, client.owns):
            signed = signed and _owns_all(_replaced_by(operation, client.doc), client.is_signed)
            private = draft or client.is_before_reveal
            self._push(step._replace(private=private, signed=signed), self._done)
        self._undone.clear()

    def record_typing(self, dot: Id, typed: Typed, params: ops.Splice, draft: bool) -> None:
        """The keystrokes of one word are one step."""
        if not (typed.inserted or typed.removed):
            return
        done, private = self._done, draft or self._client.is_before_reveal
        last = done[-1].typed if done and done[-1].private == private else None
        if last and (word := continued(last, typed, params)):
            done[-1] = done[-1]._replace(typed=word)
        else:
            done.append(Step(dot, f"the typing in {typed.field}", private=private, typed=typed))
        self._undone.clear()

    def forget(self, dot: Id) -> None:
        """A refused operation has nothing to take back."""
        self._remove(lambda step: step.dot == dot)

    def forget_typing(self) -> None:
        """The actors that typed are no longer in use, and no other can take their work back."""
        self._remove(lambda step: step.typed is not None)

    def clear(self) -> None:
        self._done.clear()
        self._undone.clear()

    def _push(self, step: Step, onto: deque[Step]) -> None:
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

    def _remove(self, is_obsolete: Callable[[Step], bool]) -> None:
        for steps in (self._done, self._undone):
            for step in list(filter(is_obsolete, steps)):
                steps.remove(step)

    # Taking it back

    def undo(self) -> Change | None:
        return self._take_back(self._done, self._undone)

    def redo(self) -> Change | None:
        return self._take_back(self._undone, self._done)

    def next_undo(self) -> Reversal:
        return self._preview(self._done)

    def next_redo(self) -> Reversal:
        return self._preview(self._undone)

    def _find(self, steps: deque[Step]) -> tuple[Step, list[ops.Params]] | Reversal:
        """The last step that can be taken back, and how; or why there is none."""
        client = self._client
        for step in reversed(steps):
            back = reverse(step, client.doc, client.owns)
            is_revealed = step.private and not client.is_before_reveal
            if is_revealed and not (back and self._would_be_draft(back[0])):
                return REVEALED  # going on could publish a text that was withdrawn
            if back:
                return step, back
        return NOTHING

    def _would_be_draft(self, params: ops.Params) -> bool:
        return self._client.is_draft(self._client.dry_run(_doable(params)))

    def _preview(self, steps: deque[Step]) -> Reversal:
        found = self._find(steps)
        if isinstance(found, Reversal):
            return found
        step, [params, *_] = found
        return Reversal(params, *self._client.check(_doable(params)) or (None, step.what))

    def _take_back(self, steps: deque[Step], onto: deque[Step]) -> Change | None:
        found = self._find(steps)
        if isinstance(found, Reversal):
            return None
        client, (step, back) = self._client, found
        if typed := step.typed:
            edit, typed = undoing(typed, client.doc.text(typed.purpose.id, typed.field))
            draft = self._would_be_draft(back[0])
            change, _ = client.submit_edit(edit, typed.purpose, draft, undo=True)
            opposite: Step | None = step._replace(dot=change.id, typed=typed)
        else:
            opposite = step_of(
                client.dry_run(back[0], may_sign=step.signed), client.doc, client.owns
            )
            opposite = opposite and opposite.reversing(step)
            change = client.submit_concurrent(back, step.signed)
        while steps.pop() is not step:  # The steps that were skipped go too.
            pass
        if opposite:
            self._push(opposite, onto)
        return change


def _doable(params: ops.Params) -> ops.Params:
    """An undo's splice has no single start. The rules treat it like any splice of that text."""
    return ops.Splice(params.id, params.field, 0) if isinstance(params, ops.Splice) else params
