"""What a client does to its board, online or not: operations, undo, and the outbox's contents."""

from collections import deque
from collections.abc import Callable, Iterable
from functools import partial

from ..crdt import ops
from ..crdt.dots import Clock, Id, actor_of
from ..crdt.errors import InvalidOperation
from ..crdt.fields import DELETED, Place
from ..crdt.ops._recognize import recognize
from ..crdt.ops._registry import perform
from ..crdt.placing import find_place
from ..crdt.reader import winner
from ..crdt.replacing import replacing_only
from ..crdt.replica import Change
from ..crdt.state import State, ids_in
from ..crdt.view import View
from ..protocol.limits import MAX_OUTBOX
from .drafts import Drafts, self_sufficient
from .events import Event, OutboxFull, Rejection, Reply
from .local import LocalBoard
from .permissions import Refusal, Seat, judge
from .saved import Journal, Saved, Standing, Unanswered
from .sender import Sender
from .undo import NOTHING, REVEALED, Reversal, Step, Steps, reverse, step_of
from .voices import Voices, voice_of


class Editor:
    """The half of the client core that needs no connection."""

    def __init__(self, new_actor: Callable[[], str], saved: Saved | None = None) -> None:
        """`saved` is all that the outbox holds, if only nothing; None if there is no outbox."""
        self.standing = Standing()
        self.local = LocalBoard()
        self.rejections: dict[Id, Rejection] = {}
        self._new_actor = new_actor
        self._voices = Voices(new_actor)
        self._sender = Sender()
        self._steps = Steps()
        self._drafts = Drafts()
        self._journal = Journal(enabled=saved is not None)
        self._news: list[Event | Reply] = []
        if saved:
            self._load(saved)
        self._recall_actors()

    def _load(self, saved: Saved) -> None:
        if saved.standing:
            self.standing = saved.standing.model_copy(deep=True)
        self.local.replace(saved.confirmed)
        for dot, held in saved.operations.items():
            if held and held.refusal:
                self.rejections[dot] = Rejection(dot, recognize(held.delta).params, *held.refusal)
            elif held:
                self._queue(dot, held)

    def _recall_actors(self) -> None:
        self._own = {
            *self.standing.actors,
            *self._voices.actors,
            *map(actor_of, self.local.pending),
        }

    # Reading

    def view(self) -> View:
        view = self.local.view()
        empty = dict.fromkeys((id for id, _ in self.standing.settings.columns), ())
        return view._replace(columns={**empty, **view.columns})

    def owns(self, id: Id) -> bool:
        return actor_of(id) in self._own

    def mine(self) -> frozenset[Id]:
        state = self.local.state
        return frozenset(filter(self.owns, [*state.entities, *state.votes]))

    def votes_cast(self) -> int:
        return sum(map(self.owns, self.local.state.votes))

    def place(self, column: str, after: Id | None = None, before: Id | None = None) -> Place:
        return find_place(self.local.view(), column, after, before, self._voices.peek("write"))

    def private(self) -> frozenset[Id]:
        """This user's entities that nobody else can see."""
        return frozenset(filter(self._is_private, self.local.state.entities))

    def _is_private(self, id: Id) -> bool:
        if self.standing.phase == "collect":
            return self.owns(id) and self.local.state.entities[id][0] == "sticker"
        if not (id in self._drafts or id in self.standing.withheld):
            return False
        pending = self.local.pending.items()
        return all(dot in self._drafts or id not in ids_in(delta) for dot, delta in pending)

    def _is_draft(self, params: ops.Params) -> bool:
        """Whether nobody else will see this operation, as far as this client knows."""
        before_reveal = self.standing.phase == "collect"
        id = getattr(params, "id", None)
        if id is None or not self._is_private(id):
            return before_reveal and isinstance(params, ops.CreateSticker)
        if before_reveal or isinstance(params, ops.Delete):
            return True
        return winner(self.local.state, id, DELETED) and not isinstance(params, ops.Restore)

    def can(self, params: ops.Params) -> bool:
        """Whether the rules, as this client knows them, allow it now."""
        return self._objection(params) is None

    def _objection(self, params: ops.Params) -> Refusal | None:
        standing, state = self.standing, self.local.state
        try:
            delta = perform(state, params, self._clock(params))
        except InvalidOperation as error:
            return Refusal("invalid_shape", str(error))
        cast = self.votes_cast() if delta.votes else 0
        seat = Seat(standing.settings, standing.phase, state, standing.role, self.owns, cast)
        return judge(recognize(delta), delta, seat)

    # Changing

    def do(self, params: ops.Params, replacing: Iterable[str] | None = None) -> Change:
        self._check_room(1)
        state, clock = self.local.state, self._clock(params)
        delta = perform(state, params, clock)
        if replacing is not None:
            delta = replacing_only(replacing, delta, state)
        draft = self._is_draft(params)
        if step := step_of(clock.dot, delta, state, self.owns):
            private = draft or self.standing.phase == "collect"
            self._steps.push(step._replace(private=private), self._steps.done)
        self._steps.undone.clear()
        self._voices.advance(voice_of(params))
        return self._submit(clock.dot, delta, draft)

    def undo(self) -> Change | None:
        return self._take_back(self._steps.done, self._steps.undone)

    def redo(self) -> Change | None:
        return self._take_back(self._steps.undone, self._steps.done)

    def next_undo(self) -> Reversal:
        return self._preview(self._steps.done)

    def next_redo(self) -> Reversal:
        return self._preview(self._steps.undone)

    def dismiss(self, id: Id) -> None:
        if self.rejections.pop(id, None):
            self._journal.operation(id, None)

    def _next_back(self, steps: deque[Step]) -> tuple[Step, list[ops.Params]] | Reversal:
        """The last step that can be taken back, and how; or why there is none."""
        for step in reversed(steps):
            back = reverse(step, self.local.state, self.owns)
            stays_private = self.standing.phase == "collect" or (back and self._is_draft(back[0]))
            if step.private and not stays_private:
                return REVEALED  # going on could publish a text that was withdrawn
            if back:
                return step, back
        return NOTHING

    def _preview(self, steps: deque[Step]) -> Reversal:
        found = self._next_back(steps)
        if isinstance(found, Reversal):
            return found
        step, [params, *_] = found
        return Reversal(params, *self._objection(params) or (None, step.what))

    def _take_back(self, steps: deque[Step], onto: deque[Step]) -> Change | None:
        found = self._next_back(steps)
        if isinstance(found, Reversal):
            return None
        step, back = found
        self._check_room(len(back))
        while steps.pop() is not step:
            pass
        # A register holds one live text for each actor, so each further variant needs an actor of
        # its own. All are written on the same state, and the first gets the greatest stamp.
        state, first, draft = self.local.state, self._clock(back[0]), self._is_draft(back[0])
        clocks = [first._replace(lamport=first.lamport + len(back) - 1)]
        clocks += [Clock(self._new_actor(), 1, clocks[0].lamport - n) for n in range(1, len(back))]
        deltas = list(map(partial(perform, state), back, clocks))
        if taken := step_of(first.dot, deltas[0], state, self.owns):
            taken = taken._replace(after=step.before, what=step.what, private=step.private)
            self._steps.push(taken, onto)
        self._voices.advance(voice_of(back[0]))
        self._own.update(clock.actor for clock in clocks)
        changes = [self._submit(c.dot, d, draft) for c, d in zip(clocks, deltas, strict=True)]
        return changes[0]

    def _submit(self, dot: Id, delta: State, draft: bool) -> Change:
        if draft:
            delta = self_sufficient(delta, self.local.state)
        held = Unanswered(delta, draft=draft)
        self._journal.operation(dot, held)
        self._changed(self._queue(dot, held))
        return Change(dot, delta)

    def _clock(self, params: ops.Params) -> Clock:
        return self._voices.peek(voice_of(params), self.local.lamport + 1)

    def _check_room(self, operations: int) -> None:
        pending, refused = len(self.local.pending), len(self.rejections)
        if pending + refused + operations > MAX_OUTBOX:
            raise OutboxFull(
                f"the outbox holds {MAX_OUTBOX:,} operations at most: {pending:,} await the "
                f"server's answer, and {refused:,} were refused and await `dismiss`"
            )

    def _queue(self, dot: Id, held: Unanswered) -> set[Id]:
        if held.draft:
            self._drafts.add(dot, held.delta)
        self._sender.add(dot, {"type": "op", "dot": dot, "delta": held.delta})
        return self.local.propose(dot, held.delta)

    def _answered(self, dot: Id, refusal: Refusal | None) -> None:
        """An accepted operation's delta has come already, as everybody's does."""
        self._drafts.remove(dot)
        if refusal is None:
            del self.local.pending[dot]
            self._journal.operation(dot, None)
            return
        delta = self.local.pending[dot]
        self.rejections[dot] = Rejection(dot, recognize(delta).params, *refusal)
        self._journal.operation(dot, Unanswered(delta, refusal))
        self._steps.forget(dot)
        self._changed(self.local.withdraw(dot))
        self._news.append(Event("rejection", self.rejections[dot]))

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
