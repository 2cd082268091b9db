"""One actor's copy of a board: a state, a clock, and a view that keeps up with them."""

from collections.abc import Iterable
from typing import NamedTuple

from .dots import MAX_INT, Clock, Id
from .errors import InvalidOperation
from .fields import Place
from .horizon import horizon
from .ops import Params
from .ops._registry import perform
from .owned import OwnedState
from .placing import find_place
from .replacing import replacing_only
from .state import State
from .view import View
from .viewer import Viewer


class Change(NamedTuple):
    id: Id
    """The operation's dot, which is also the id of what it made."""
    delta: State


class Replica:
    """Take a fresh actor each time that a program starts: see `dotboard.client.new_actor`.

    With a `state`, the replica goes on past that state's dots. If its actor has done more than the
    state holds, it would use those dots again, and other replicas would lose one of the two.
    """

    def __init__(self, actor: str, state: State | None = None) -> None:
        self._actor = Clock(actor, 1, 1).actor
        if not isinstance(state, State | None):
            raise InvalidOperation(f"what is resumed must be a State, not {type(state).__name__}")
        self._owned = OwnedState(state)
        self._counter, self._lamport = horizon(state or State(), actor, 0, 0)
        self._viewer: Viewer | None = None

    @property
    def actor(self) -> str:
        return self._actor

    @property
    def state(self) -> State:
        """A compacted copy of all that this replica knows."""
        return self._owned.value()

    def do(self, params: Params, *, replacing: Iterable[str] | None = None) -> Change:
        """Perform an operation here. Send its delta to the other replicas.

        An editor passes the variants that it was opened on as `replacing`. A text that has arrived
        since then stays beside the new one.
        """
        clock = self._next_clock()
        delta = perform(self._owned.current, params, clock)
        if replacing is not None:
            delta = replacing_only(replacing, delta, self._owned.current)
        changed = self._owned.join(delta)
        actor, self._counter, lamport = clock
        if delta.fields:  # a vote or an unvote has no stamp
            self._lamport = lamport
        if self._viewer:
            self._viewer.touch(changed, delta)
        return tuple.__new__(Change, (f"{actor}:{self._counter}", delta))

    def apply(self, delta: State) -> set[Id]:
        """Take in a delta or a whole state, in any order and any number of times.

        Returns the entities whose data or votes changed: none, if nothing in it was new.
        """
        if not isinstance(delta, State):
            raise InvalidOperation(f"a delta must be a State, not {type(delta).__name__}")
        changed = self._owned.join(delta)
        self._counter, self._lamport = horizon(delta, self._actor, self._counter, self._lamport)
        if self._viewer:
            self._viewer.touch(changed, delta)
        return changed

    def view(self) -> View:
        if not self._viewer:
            self._viewer = Viewer(self._owned.current)
        return self._viewer.view()

    def place(self, column: str, *, after: Id | None = None, before: Id | None = None) -> Place:
        """A place at the end of `column`, or right after or before one of its items."""
        return find_place(self.view(), column, after, before, self._next_clock())

    def _next_clock(self) -> Clock:
        if self._counter == MAX_INT:
            raise InvalidOperation(f"actor {self._actor!r} has used its last counter: take another")
        # At its ceiling the lamport stays put: a write still replaces what it saw.
        lamport = self._lamport + 1 if self._lamport < MAX_INT else MAX_INT
        return tuple.__new__(Clock, (self._actor, self._counter + 1, lamport))  # valid as it is
