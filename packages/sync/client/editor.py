"""What a client does to its board, online or not: operations, undo, and the outbox's contents."""

from collections import deque
from collections.abc import Callable, Sequence

from ...crdt import ops
from ...crdt.dots import Id, actor_of
from ...crdt.fugue.value import Hook, Range, coalesced
from ...crdt.operation import Operation, TextEdit, check_limits, read_operation
from ...crdt.parts import params_of
from ...crdt.performing import Doable, perform
from ...crdt.replacing import Replacing, replacing_only
from ...crdt.replica import Change
from ...crdt.state import State, holds_text
from ...protocol.limits import MAX_OUTBOX
from ..refusal import Refusal
from .actor_ids import Voices, voice_of
from .drafts import self_sufficient
from .events import Event, OutboxFull, Rejection, Reply
from .outbox import Journal, Saved, Standing, Unanswered
from .sender import Sender
from .splices import Dependents, as_one, delta_of, grown, in_operations, together
from .standpoint import Standpoint
from .text_undo import Typed, plan, retyped, typed_by
from .undo import NOTHING, REVEALED, Reversal, Step, Steps, reverse, step_of


class Editor(Standpoint):
    """The part of the client core that changes the board, and needs no connection."""

    def __init__(self, new_actor: Callable[[], str], saved: Saved | None = None) -> None:
        """`saved` is what the outbox holds, which may be nothing. None means there is no outbox."""
        standing = saved.standing.model_copy(deep=True) if saved and saved.standing else Standing()
        super().__init__(standing, Voices(new_actor))
        self.rejections: dict[Id, Rejection] = {}
        self._new_actor = new_actor
        self._sender = Sender()
        self._steps = Steps()
        self._journal = Journal(enabled=saved is not None)
        self._news: list[Event | Reply] = []
        self._refused_kinds: dict[Id, str] = {}  # of the entities whose creation was refused
        self._dependents: Dependents | None = None
        """Built at a refusal, and kept until another operation is queued."""
        if saved:
            self._load(saved)

    def _load(self, saved: Saved) -> None:
        self.local.replace(saved.confirmed)
        for dot, held in saved.operations.items():
            if held and held.refusal:
                self._reject(held.delta, held.refusal)
            elif held:
                self._queue(dot, held)
        self.local.doubt_pending()
        self._recall_actors()

    # Doing

    def do(
        self, params: Doable, argument: object = None, *, replacing: Replacing | None = None
    ) -> Change:
        if type(params) is ops.Splice:
            return self._splice(params, self._trial(params, argument))
        self._check_room(1)
        doc = self.local.doc
        delta = perform(doc.state, params, self._clock(params), argument)
        if replacing is not None:
            delta = replacing_only(replacing, delta, doc.state, self.schema)
        operation = read_operation(delta)
        draft = self._is_draft(operation)
        delta = self._sendable(delta, draft)
        if step := step_of(operation, doc, self.owns):
            private = draft or self._is_before_reveal
            self._steps.push(step._replace(private=private), self._steps.done)
        self._steps.undone.clear()
        self._voices.advance(voice_of(params))
        return self._submit(operation.dot, delta, draft)

    def dismiss(self, id: Id) -> None:
        if self.rejections.pop(id, None):
            self._journal.operation(id, None)

    def _check_room(self, operations: int) -> None:
        pending, refused = len(self.local.pending), len(self.rejections)
        if pending + refused + operations > MAX_OUTBOX:
            raise OutboxFull(
                f"the outbox holds {MAX_OUTBOX:,} operations at most: {pending:,} await the "
                f"server's answer, and {refused:,} were refused and await `dismiss`"
            )

    def _sendable(self, delta: State, draft: bool) -> State:
        return check_limits(self_sufficient(delta, self.local.doc.state) if draft else delta)

    def _submit(self, dot: Id, delta: State, draft: bool) -> Change:
        held = Unanswered(delta, draft=draft)
        self._journal.operation(dot, held)
        self._changed(self._queue(dot, held))
        return Change(dot, delta)

    def _queue(self, dot: Id, held: Unanswered) -> set[Id]:
        self._dependents = None
        if held.draft:
            self._drafts.add(dot, held.delta)
        self._sender.add(dot, {"type": "op", "dot": dot, "delta": held.delta})
        return self.local.propose(dot, held.delta)

    # Typing

    def _splice(self, params: ops.Splice, operation: Operation) -> Change:
        edit, draft = operation.splice, self._is_draft(operation)
        assert edit
        text = self.local.doc.text(edit.id, edit.field)
        typed = typed_by(params, text, (edit.run[:3],) if edit.run else ())
        if not (change := self._grow(edit, operation.delta, draft)):
            insertions = [edit.run[3:]] if edit.run else []
            change, firsts = self._type(typed, edit.removed, insertions, draft)
            inserted = tuple((actor_of(change.id), at, len(edit.inserted)) for at in firsts)
            typed = typed._replace(inserted=inserted)
        if typed.inserted or typed.removed:
            private = draft or self._is_before_reveal
            step = Step(change.id, f"the typing in {edit.field}", private=private, typed=typed)
            self._steps.push_typing(step, params)
            self._steps.undone.clear()
        return change

    def _grow(self, edit: TextEdit, delta: State, draft: bool) -> Change | None:
        """Add keystrokes to the last operation, if that has been neither sent nor saved."""
        dot = self._sender.never_sent
        if not (isinstance(dot, str) and dot in self.local.pending):
            return None
        may_grow = self._journal.is_unwritten(dot) and draft == (dot in self._drafts)
        if not (may_grow and (whole := grown(self.local.pending[dot], edit))):
            return None
        self._voices.advance(self._voice_in(edit.id, edit.field), len(edit.inserted))
        self._journal.operation(dot, Unanswered(whole, draft=draft))
        self._sender.unanswered[dot] = {"type": "op", "dot": dot, "delta": whole}
        self._changed(self.local.grow(dot, whole, delta))
        return Change(dot, whole)

    def _type(
        self,
        where: Typed,
        removed: Sequence[Range],
        insertions: Sequence[tuple[Hook, str]],
        draft: bool,
    ) -> tuple[Change, list[int]]:
        """Submit as many operations as it takes. Also gives each insertion's first counter."""
        voice = self._voice_in(where.id, where.field)
        actor, counter = self._voices.peek(voice)
        operations, firsts, end = in_operations(actor, counter, removed, insertions)
        self._check_room(len(operations))
        self._voices.advance(voice, end - counter)
        self._own.add(actor)
        deltas = {dot: delta_of(where.id, where.field, text) for dot, text in operations.items()}
        changes = [self._submit(dot, delta, draft) for dot, delta in deltas.items()]
        whole = together(list(deltas.values())) if len(deltas) > 1 else changes[0].delta
        return Change(changes[0].id, whole), firsts

    def _untype(self, step: Step, typed: Typed, steps: deque[Step], onto: deque[Step]) -> Change:
        others = [other for other in self._steps.typing if other is not typed]
        back = plan(typed, others, self.local.doc.text(typed.id, typed.field))
        removed = coalesced((actor, at, len(text)) for actor, at, text in back.removed)
        insertions = [(hook, "".join(s[2] for s in again)) for hook, again in back.insertions]
        draft = self._is_draft(self._trial(ops.Splice(typed.id, typed.field, 0)))
        change, firsts = self._type(typed, removed, insertions, draft)

        while steps.pop() is not step:
            pass
        pairs = retyped(back, actor_of(change.id), firsts)
        self._steps.follow(pairs)
        taken = Typed(typed.id, typed.field, coalesced(new for _, new in pairs), back.removed)
        onto.append(step._replace(dot=change.id, typed=taken))
        return change

    # Undoing

    def undo(self) -> Change | None:
        return self._take_back(self._steps.done, self._steps.undone)

    def redo(self) -> Change | None:
        return self._take_back(self._steps.undone, self._steps.done)

    def next_undo(self) -> Reversal:
        return self._preview(self._steps.done)

    def next_redo(self) -> Reversal:
        return self._preview(self._steps.undone)

    def _next_back(self, steps: deque[Step]) -> tuple[Step, list[ops.Params]] | Reversal:
        """The last step that can be taken back, and how; or why there is none."""
        for step in reversed(steps):
            back = reverse(step, self.local.doc, self.owns)
            if step.private and not (
                self._is_before_reveal or (back and self._stays_private(back))
            ):
                return REVEALED  # going on could publish a text that was withdrawn
            if back:
                return step, back
        return NOTHING

    def _stays_private(self, back: list[ops.Params]) -> bool:
        return self._is_draft(self._trial(_doable(back[0])))

    def _preview(self, steps: deque[Step]) -> Reversal:
        found = self._next_back(steps)
        if isinstance(found, Reversal):
            return found
        step, [params, *_] = found
        return Reversal(params, *self._objection(_doable(params)) or (None, step.what))

    def _take_back(self, steps: deque[Step], onto: deque[Step]) -> Change | None:
        found = self._next_back(steps)
        if isinstance(found, Reversal):
            return None
        step, back = found
        if step.typed:
            return self._untype(step, step.typed, steps, onto)
        self._check_room(len(back))
        # A register holds one live value for each actor, so each further variant needs an actor of
        # its own. All are written on the same state, and the first gets the greatest stamp.
        doc, first = self.local.doc, self._clock(back[0])
        clocks = [first, *(doc.clock(self._new_actor(), 1) for _ in back[1:])]
        clocks = [c._replace(lamport=c.lamport + len(back) - n) for n, c in enumerate(clocks, 1)]
        deltas = [perform(doc.state, *pair) for pair in zip(back, clocks, strict=True)]
        operation = read_operation(deltas[0])
        draft = self._is_draft(operation)
        deltas = [self._sendable(delta, draft) for delta in deltas]

        while steps.pop() is not step:
            pass
        if taken := step_of(operation, doc, self.owns):
            self._steps.push(taken.reversing(step), onto)
        self._voices.advance(voice_of(back[0]))
        self._own.update(clock.actor for clock in clocks)
        changes = [self._submit(c.dot, d, draft) for c, d in zip(clocks, deltas, strict=True)]
        return changes[0]

    # The server's answers

    def _answered(self, dot: Id, refusal: Refusal | None) -> None:
        """An accepted operation's delta has come already, as everybody's does."""
        self._drafts.remove(dot)
        if refusal is None:
            self._changed(self.local.accept(dot))
            self._journal.operation(dot, None)
            return
        delta = self.local.pending[dot]
        if holds_text(delta):
            delta = as_one(dot, [delta, *self._give_up_dependents(dot)], self.local.confirmed)
        self._reject(delta, refusal)
        self._journal.operation(dot, Unanswered(delta, refusal))
        self._steps.forget(dot)
        self._changed(self.local.withdraw(dot))
        self._news.append(Event("rejection", self.rejections[dot]))

    def _give_up_dependents(self, dot: Id) -> list[State]:
        """The splices that need a refused one will be refused too, so they share its rejection."""
        self._dependents = self._dependents or Dependents(self.local.pending)
        deltas = []
        for other in filter(self.local.pending.__contains__, self._dependents.of(dot)):
            deltas.append(self.local.pending[other])
            self._sender.settle(other)
            self._drafts.remove(other)
            self._journal.operation(other, None)
            self._steps.forget(other)
            self.local.withdraw(other)
        return deltas

    def _reject(self, delta: State, refusal: Refusal) -> None:
        def kind_of(id: Id) -> str | None:
            return self.local.confirmed.kind_of(id) or self._refused_kinds.get(id)

        operation = read_operation(delta)
        if operation.made:
            self._refused_kinds[operation.dot] = operation.made
        params = params_of(operation, self.schema, kind_of)
        self.rejections[operation.dot] = Rejection(operation.dot, params, *refusal)

    def _changed(self, ids: set[Id]) -> None:
        if ids:
            self._news.append(Event("change", frozenset(ids)))

    # For the driver

    def drain(self) -> list[Event | Reply]:
        news, self._news = self._news, []
        return news

    def unsaved(self) -> Saved | None:
        """The next change to write to the outbox. Keep trying it until it is written."""
        return self._journal.take(self.standing, self.local.confirmed)

    def saved(self, change: Saved) -> None:
        self._journal.held_back.difference_update(change.operations)
        if self._journal.failing:
            self._journal.failing = False
            self._news.append(Event("outbox", None))

    def saving_failed(self, error: Exception) -> None:
        """Until a write succeeds, operations leave unsaved: the server is their only chance."""
        if not self._journal.failing:
            self._journal.failing = True
            self._journal.held_back.clear()
            self._news.append(Event("outbox", error))

    def save_whole(self) -> None:
        """Make the next change hold the whole confirmed state."""
        self._journal.confirmed([], whole=True)


def _doable(params: ops.Params) -> ops.Params:
    """An undo's splice has no single start. The rules judge it like any splice of that text."""
    return ops.Splice(params.id, params.field, 0) if isinstance(params, ops.Splice) else params
