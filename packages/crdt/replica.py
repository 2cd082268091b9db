"""The public face of a `Doc`: one actor's copy of a board, whose type is the retro by default."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, Self

from . import dots
from .anchors import Anchor, anchor_at, locate
from .doc import Doc
from .dots import Id, Place, actor_of, checked_dot, checked_schema
from .errors import InvalidOperation
from .layout import Layout
from .operations.splice import Splice
from .performing import Doable, Replacing, perform, replacing_only
from .retro.schema import RETRO
from .retro.view import View
from .schema.model import Schema
from .state import State, last_counter
from .summary import lacking, summarize
from .tree import Tree
from .values import MAX_INT


class Clock(dots.Clock):
    """An operation's dot and stamp, for calling its function yourself. They are checked."""

    __slots__ = ()

    def __new__(cls, actor: str, counter: int, lamport: int, schema: Schema = RETRO) -> Self:
        checked_dot(actor, counter, lamport)
        return tuple.__new__(cls, (actor, counter, lamport, checked_schema(schema)))


def materialize(state: State, *, schema: Schema = RETRO) -> View:
    """What a board of this type looks like in this state."""
    return View(Layout(Tree(state, checked_schema(schema))).view())


class Change(NamedTuple):
    id: Id
    """The operation's dot, which is also the id of what it made."""
    delta: State


def join_all(deltas: Iterable[State]) -> State:
    doc = Doc()
    for delta in deltas:
        doc.join(delta)
    return doc.value()


class Transaction:
    """What `Replica.transaction` gives."""

    def __init__(self) -> None:
        self.delta = State()
        """All that the block has done, once it has ended. Send this, and no operation's own."""


class Replica:
    """Take a fresh actor each time that a program starts: see `dotboard.client.new_actor`.

    With a `state`, the replica goes on past that state's dots. If its actor has done more than the
    state holds, the replica would use those dots again. Of two operations under one dot, other
    replicas would keep only one.
    """

    def __init__(self, actor: str, state: State | None = None, *, schema: Schema = RETRO) -> None:
        self._actor = Clock(actor, 1, 1).actor
        if not isinstance(state, State | None):
            raise InvalidOperation(f"what is resumed must be a State, not {type(state).__name__}")
        self._doc = Doc(state, checked_schema(schema))
        self._counter = 0
        self._has_counted = state is None
        """The state is searched for this actor's dots only when the first new dot is needed."""
        self._open: list[State] | None = None
        """The deltas of the open transaction."""

    @property
    def actor(self) -> str:
        return self._actor

    @property
    def state(self) -> State:
        """A compacted copy of all that this replica knows."""
        return self._doc.value()

    def do(
        self, params: Doable, argument: Any = None, *, replacing: Replacing | None = None
    ) -> Change:
        """Perform an operation here. Send its delta to the other replicas.

        `params` is one of `ops`, or a pure function of your own, which is given `argument`. An
        editor passes the variants that it was opened on as `replacing`. A text that has arrived
        since then stays beside the new one.
        """
        doc, clock = self._doc, self._next_clock()
        delta = perform(doc.state, params, clock, argument)
        if replacing is not None:
            delta = replacing_only(replacing, delta, doc.state, doc.schema)
        doc.join(delta)
        if self._open is not None:
            self._open.append(delta)
        dot = f"{self._actor}:{self._counter + 1}"
        self._counter += (len(params.insert) or 1) if type(params) is Splice else 1
        return tuple.__new__(Change, (dot, delta))

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        """Join the block's operations into one delta. An exception takes them all back."""
        transaction, outer = Transaction(), self._open
        deltas = self._open = [] if outer is None else outer
        kept = len(deltas)
        if outer is None:
            self._doc.checkpoint()
        try:
            yield transaction
            transaction.delta = join_all(deltas[kept:])
        except BaseException:
            del deltas[kept:]
            self._doc.roll_back()
            self._doc.checkpoint()
            for delta in deltas:
                self._doc.join(delta)
            raise
        finally:
            if outer is None:
                self._open = None
                self._doc.keep()

    def apply(self, delta: State) -> set[Id]:
        """Take in a delta or a whole state, in any order and any number of times.

        Returns the entities whose data or votes changed: none, if nothing in it was new.
        """
        if not isinstance(delta, State):
            raise InvalidOperation(f"a delta must be a State, not {type(delta).__name__}")
        if self._open is not None:
            raise InvalidOperation("a delta cannot be applied inside a transaction: do it after")
        self._counter = last_counter(delta, self._actor, self._counter)
        return self._doc.join(delta)

    def summary(self) -> bytes:
        """A few kilobytes from which another replica's `diff` can tell what this one lacks."""
        return summarize(self.state)

    def diff(self, summary: bytes) -> State:
        """What the summary's replica lacks, perhaps with a little more. Pass it to its `apply`."""
        return lacking(self.state, summary)

    def view(self) -> View:
        return View(self._doc.view())

    def place(self, parent: str, *, after: Id | None = None, before: Id | None = None) -> Place:
        """A place at the end of a column or an entity, or right beside one of its items."""
        clock = self._next_clock()
        return self._doc.place(parent, after, before, clock, lambda by: actor_of(by) == self._actor)

    def anchor(self, id: Id, field: str, position: int) -> Anchor:
        """A position in a text that merges by characters. It stays after the same character."""
        return anchor_at(self._doc, id, field, position)

    def locate(self, anchor: Anchor) -> int | None:
        """Where an anchor is now. None if the character that it follows has not arrived."""
        return locate(self._doc, anchor)

    def _next_clock(self) -> dots.Clock:
        if not self._has_counted:
            self._counter = last_counter(self._doc.state, self._actor, self._counter)
            self._has_counted = True
        if self._counter == MAX_INT:
            raise InvalidOperation(f"actor {self._actor!r} has used its last counter: take another")
        return self._doc.clock(self._actor, self._counter + 1)
