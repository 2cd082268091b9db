"""Undo and redo. Each is a new operation, and never overwrites what another has done since.

What one undo takes back is a `Group` of steps. Most groups have one step. A larger one is taken
back last step first, in a transaction, so the board passes through states that it has had before.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol

from ...crdt import ops
from ...crdt.contributions import adder_of, removed_by
from ...crdt.doc import Doc
from ...crdt.dots import Id
from ...crdt.fields.additive import Additive, additive
from ...crdt.operation import FieldWrite, Operation, TextEdit, change_params, joined
from ...crdt.replica import Change, join_all
from ...crdt.retro.parts import writing
from ...crdt.schema.parts import DELETED
from ...crdt.state import contributions_in, lattice_of, register_of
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


@dataclass(eq=False, slots=True)
class Group:
    steps: list[Step]
    made_by: Literal["operation", "transaction", "undo_step"]

    def to_take_back(self, doc: Doc) -> list[Step]:
        """The steps, last first. Of a drag's many writes to one field, only one is taken back."""
        if self.made_by != "undo_step":
            return self.steps[::-1]
        steps: list[Step] = []
        last_at: dict[tuple[Id, str], int] = {}
        for step in self.steps:
            cells = [rewrite[:2] for rewrite in step.rewrites]
            places = {last_at.get(cell) for cell in cells}
            at = places.pop() if len(places) == 1 else None
            if at is not None and _can_absorb(steps[at], step, doc):
                pairs = zip(steps[at].rewrites, step.rewrites, strict=True)
                rewrites = tuple(first._replace(after=last.after) for first, last in pairs)
                steps[at] = steps[at]._replace(rewrites=rewrites)
            else:
                last_at.update(dict.fromkeys(cells, len(steps)))
                steps.append(step)
        return steps[::-1]


def _can_absorb(earlier: Step, later: Step, doc: Doc) -> bool:
    """Whether both only replace the values of the same fields, and nobody wrote in between."""
    return (
        not (earlier.made or later.made)
        and (earlier.private, earlier.signed) == (later.private, later.signed)
        and [r[:2] for r in earlier.rewrites] == [r[:2] for r in later.rewrites]
        and not any(
            r.over_another or additive(doc.schema.field_at(doc.kind_of(r.id), r.field))
            for r in later.rewrites
        )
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
        contributions = contributions_in(doc.state, id, name)
        changes = shared.changes(shared.completed(contributions, value))
        is_own = _owns_all(shared.overrides(contributions, changes), owns)
        return Rewrite(id, name, tuple(shared.inverses(contributions, changes)), (), not is_own)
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
    if step.made and not _can_be_trashed(step, doc, owns):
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


def _is_built_on(steps: Sequence[Step], doc: Doc, owns: Owns) -> bool:
    """Whether any part of these steps, which come last first, is no longer this client's."""
    cells: set[tuple[Id, str]] = set()
    shared: set[Id] = set()
    for step in steps:
        for rewrite in step.rewrites:
            if rewrite[:2] not in cells and not _can_be_rewritten(rewrite, doc, owns):
                return True
            cells.add(rewrite[:2])
            if rewrite.over_another:
                shared.add(rewrite.id)
        if step.made and (step.dot in shared or not _is_untouched(step.dot, doc, owns)):
            return True
    return _takes_others_along(steps, doc, owns)


def _takes_others_along(steps: Sequence[Step], doc: Doc, owns: Owns) -> bool:
    """Whether trashing what these steps have made would take another user's work with it."""
    if not (made := {step.dot for step in steps if step.made}):
        return False
    moved_back = {
        id
        for step in steps
        for id, name, *_ in step.rewrites
        if doc.schema.field_at(doc.kind_of(id), name).type.cascades
    }
    taken = doc.tree.taken_along(made, moved_back)
    return not all(owns(id) and _is_untouched(id, doc, owns) for id in taken)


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
    contributions = contributions_in(doc.state, id, name)
    value = shared.contribution(contributions, changes, False)
    return (
        len(shared.inverses(contributions, changes)) == len(changes)
        and _owns_all(shared.overrides(contributions, changes), owns)
        and all(map(doc.kind_of, shared.targets(value)))
        and not shared.contribution_fault(contributions, (MAX_INT, "", 1, value))
    )


def _owns_all(actors: Iterable[str], owns: Owns) -> bool:
    return all(owns(f"{actor}:1") for actor in actors)


def _can_be_trashed(step: Step, doc: Doc, owns: Owns) -> bool:
    """Undoing a creation trashes the entity, so no other user may have written to it or in it."""
    id = step.dot
    is_own = _is_untouched(id, doc, owns) and id in doc.entities and not doc.is_deleted(id)
    return is_own and not _takes_others_along([step], doc, owns)


def _is_untouched(id: Id, doc: Doc, owns: Owns) -> bool:
    return all(_all_own(doc, id, key, owns) for key in doc.state.fields)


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
    def transaction(self) -> AbstractContextManager[None]: ...
    def submit_concurrent(self, variants: Sequence[ops.Params], may_sign: bool) -> Change: ...
    def submit_edit(
        self, edit: TextEdit, purpose: Writing, draft: bool, *, undo: bool
    ) -> tuple[Change, int]: ...


class UndoManager:
    def __init__(self, client: Author) -> None:
        self._client = client
        self._done: deque[Group] = deque(maxlen=MAX_STEPS)
        self._undone: deque[Group] = deque(maxlen=MAX_STEPS)
        self._open: list[Step] | None = None
        """The steps of the open transaction. They are recorded if it commits."""
        self._blocks = 0
        """How many blocks of `step` are open."""
        self._growing: Group | None = None
        """The group that those blocks have begun."""
        self._refused: set[Id] = set()
        """Their steps are removed at the next use, since a transaction has many at once."""

    # Recording what the user does

    def record(self, operation: Operation, draft: bool, signed: bool) -> None:
        """Call this before the operation is joined to the client's document."""
        client = self._client
        if step := step_of(operation, client.doc, client.owns):
            signed = signed and _owns_all(_replaced_by(operation, client.doc), client.is_signed)
            private = draft or client.is_before_reveal
            self._record(step._replace(private=private, signed=signed))
        elif self._open is None:
            self._undone.clear()

    def record_typing(self, dot: Id, typed: Typed, params: ops.Splice, draft: bool) -> None:
        """The keystrokes of one word are one step."""
        if not (typed.inserted or typed.removed):
            return
        self._remove_refused()
        private = draft or self._client.is_before_reveal
        steps = self._done[-1].steps if self._may_join_last() else []
        last = steps[-1].typed if steps and steps[-1].private == private else None
        if last and (word := continued(last, typed, params)):
            steps[-1] = steps[-1]._replace(typed=word)
            self._undone.clear()
        else:
            self._record(Step(dot, f"the typing in {typed.field}", private=private, typed=typed))

    def _may_join_last(self) -> bool:
        if self._open is not None or not self._done:
            return False
        last = self._done[-1]
        return last is self._growing if self._blocks else last.made_by == "operation"

    def _record(self, step: Step) -> None:
        if self._open is None:
            self._add(Group([step], "operation"))
        else:
            self._open.append(step)

    def _add(self, group: Group) -> None:
        self._remove_refused()
        self._undone.clear()
        self._remove_overwritten(group)
        if self._blocks and self._may_join_last():
            self._done[-1].steps += group.steps
            self._done[-1].made_by = "undo_step"
            return
        self._done.append(group)
        if self._blocks:
            self._growing = group
            group.made_by = "undo_step" if group.made_by == "operation" else group.made_by

    @contextmanager
    def step(self) -> Iterator[None]:
        """All that is recorded while any such block is open is one group."""
        self._blocks += 1
        try:
            yield
        finally:
            self._blocks -= 1
            self._growing = self._growing if self._blocks else None

    def begin_transaction(self) -> None:
        self._open = []

    def drop_open(self, dot: Id) -> None:
        """An operation of the open transaction is taken back. The last one comes first."""
        if self._open and self._open[-1].dot == dot:
            self._open.pop()

    def end_transaction(self) -> None:
        steps, self._open = self._open, None
        if steps:
            self._add(Group(steps, "transaction"))

    def forget(self, dot: Id) -> None:
        """A refused operation has nothing to take back."""
        self._refused.add(dot)

    def forget_typing(self) -> None:
        """The actors that typed are no longer in use, and no other can take their work back."""
        self._remove(lambda group: any(step.typed for step in group.steps))

    def forget_unvotes(self) -> None:
        """The votes were reset, so those that had been taken back must not be cast again."""
        self._remove(lambda group: any(step.unvoted_for for step in group.steps))

    def forget_entities(self, ids: Set[Id]) -> None:
        """The user may no longer read these, and a step holds their earlier values."""

        def is_about_them(step: Step) -> bool:
            typed_in = step.typed and step.typed.purpose.id
            about = step.made and step.dot, step.voted_for, step.unvoted_for, typed_in
            return not ids.isdisjoint([*about, *(rewrite.id for rewrite in step.rewrites)])

        self._remove(lambda group: any(map(is_about_them, group.steps)))

    def clear(self) -> None:
        self._done.clear()
        self._undone.clear()

    def _remove_refused(self) -> None:
        if refused := self._refused:
            for group in (*self._done, *self._undone):
                group.steps = [step for step in group.steps if step.dot not in refused]
            self._refused = set()
            self._remove(lambda group: not group.steps)

    def _remove_overwritten(self, new: Group) -> None:
        # Undoing this group puts others' values back under our name. Older ones must not see those
        # as ours to take.
        rewrites = (rewrite for step in new.steps for rewrite in step.rewrites)
        if not (theirs := {rewrite[:2] for rewrite in rewrites if rewrite.over_another}):
            return
        entities = {id for id, _ in theirs}

        def is_obsolete(old: Step) -> bool:
            return (old.made and old.dot in entities) or any(r[:2] in theirs for r in old.rewrites)

        self._remove(lambda old: old is not self._growing and any(map(is_obsolete, old.steps)))

    def _remove(self, is_obsolete: Callable[[Group], bool]) -> None:
        for groups in (self._done, self._undone):
            for group in list(filter(is_obsolete, groups)):
                groups.remove(group)

    # Taking it back

    def undo(self) -> Change | None:
        return self._take_back(self._done, self._undone)

    def redo(self) -> Change | None:
        return self._take_back(self._undone, self._done)

    def next_undo(self) -> Reversal:
        return self._preview(self._done)

    def next_redo(self) -> Reversal:
        return self._preview(self._undone)

    def _find(self, groups: deque[Group]) -> tuple[Group, list[Step], ops.Params] | Reversal:
        """The last group that can be taken back, its steps and the first operation; or why not."""
        self._remove_refused()
        client = self._client
        for group in reversed(groups):
            steps = group.to_take_back(client.doc)
            for step in () if client.is_before_reveal else steps:
                if step.private and not self._stays_private(step):
                    return REVEALED  # going on could publish a text that was withdrawn
            if len(steps) == 1 or not _is_built_on(steps, client.doc, client.owns):
                for step in steps:
                    if back := reverse(step, client.doc, client.owns):
                        return group, steps, back[0]
        return NOTHING

    def _stays_private(self, step: Step) -> bool:
        back = reverse(step, self._client.doc, self._client.owns)
        return bool(back) and self._would_be_draft(back[0])

    def _would_be_draft(self, params: ops.Params) -> bool:
        return self._client.is_draft(self._client.dry_run(_doable(params)))

    def _preview(self, groups: deque[Group]) -> Reversal:
        found = self._find(groups)
        if isinstance(found, Reversal):
            return found
        _, steps, params = found
        what = steps[0].what if len(steps) == 1 else f"the {len(steps)} changes"
        return Reversal(params, *self._client.check(_doable(params)) or (None, what))

    def _take_back(self, groups: deque[Group], onto: deque[Group]) -> Change | None:
        found = self._find(groups)
        if isinstance(found, Reversal):
            return None
        group, steps, _ = found
        with self._client.transaction() if len(steps) > 1 else nullcontext():
            done = list(filter(None, map(self._take_step_back, steps)))
        while groups.pop() is not group:  # The groups that were skipped go too.
            pass
        self._growing = None
        if opposites := [opposite for _, opposite in done if opposite]:
            back = Group(opposites, "operation" if group.made_by == "operation" else "transaction")
            self._remove_overwritten(back)
            onto.append(back)
        first, *more = (change for change, _ in done)
        return Change(first.id, join_all(c.delta for c in (first, *more))) if more else first

    def _take_step_back(self, step: Step) -> tuple[Change, Step | None] | None:
        """The change, and the step that it is. None if nothing is left of the step."""
        client = self._client
        if not (back := reverse(step, client.doc, client.owns)):
            return None
        if typed := step.typed:
            edit, typed = undoing(typed, client.doc.text(typed.purpose.id, typed.field))
            draft = self._would_be_draft(back[0])
            change, _ = client.submit_edit(edit, typed.purpose, draft, undo=True)
            return change, step._replace(dot=change.id, typed=typed)
        opposite = step_of(client.dry_run(back[0], may_sign=step.signed), client.doc, client.owns)
        return client.submit_concurrent(back, step.signed), opposite and opposite.reversing(step)


def _doable(params: ops.Params) -> ops.Params:
    """An undo's splice has no single start. The rules treat it like any splice of that text."""
    return ops.Splice(params.id, params.field, 0) if isinstance(params, ops.Splice) else params
