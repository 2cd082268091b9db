"""A live board: a state that deltas join into in place, its lamport, and its view.

`merge` copies, which is right for a value and too slow for a live board. A `Doc` does the same
joins and compacts what it touches, so its state always equals `compact` of the merge of every delta
that came in. A replica, a client and a server each hold a `Doc`.

Only the doc writes to its tables. A result that is called "borrowed" is not a copy: it changes
with the next join, and the caller must not write to it.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, Self

from ..pacing import paced
from .contributions import CONTRIBUTION_PREFIX, contributions_of, has_contributions
from .dots import Clock, Id, Place
from .fields import Field, Flag
from .fields.additive import additive
from .fugue.live import LiveText, live_text
from .fugue.value import TEXT_PREFIX, is_text
from .lattice import UndoLog
from .layout import Layout, Reader
from .limit_counts import ColumnLimits, LimitCounts, Limits
from .placing import Placer
from .register import EMPTY, Entry, absorb, compact
from .schema.model import Schema
from .schema.parts import Kind
from .state import (
    Birth,
    State,
    Tombstones,
    Votes,
    contributions_in,
    copied,
    is_deleted,
    join_unvotes,
    only,
    register_of,
    standing,
)
from .tree import Tree
from .values import MAX_INT
from .view import Entity, PlainView

MANY_PIECES = 100
"""A text with more runs and ranges than this keeps its order once `entity` has read it."""
VERY_MANY_PIECES = 2_000

UNTYPED = Schema("untyped", {"untyped": Kind({"untyped": Field(Flag())})})
"""Joins need no schema. A doc that is given none has this one, in which nothing shows."""


class Doc:
    def __init__(self, state: State | None = None, schema: Schema = UNTYPED) -> None:
        self._entities: dict[Id, Birth] = {}
        self._fields: dict[str, dict[Id, Any]] = {}
        self._votes: dict[Id, Id] = {}
        self._tombstones: dict[Id, tuple[Id, ...]] = {}
        self.state = State(self._entities, self._fields, self._votes, self._tombstones)
        """Borrowed, to pass to a pure function."""
        self.lamport = 0
        """The greatest lamport that has come in."""
        self._undo_log: list[tuple[dict[Id, Any], Id, Any]] | None = None
        """Since the checkpoint: each table that was written to, the key, and what it held."""
        self._text_undo_logs: list[tuple[Id, LiveText, UndoLog]] = []
        """Since the checkpoint: what undoes each join into a text, since texts change in place."""
        self._lamport_before = 0
        self.adopt(schema)
        if state is not None:
            self._load(state)

    def adopt(self, schema: Schema) -> None:
        """Read the state by this schema from now on."""
        self.schema = schema
        self._layout: Layout | None = None
        self._limits: Limits | None = None
        self._limit_counts: LimitCounts | None = None
        self._placer: Placer | None = None
        self._tree: Tree | None = None

    def _load(self, state: State) -> None:
        self._entities.update(state.entities)
        self._votes.update(standing(state.votes, state.tombstones))
        self._tombstones.update(state.tombstones)
        lamport = max([birth[1] for birth in state.entities.values()], default=0)
        for name, registers in state.fields.items():
            if has_contributions(name):
                loaded = {id: contributions_of(held) for id, held in paced(registers.items())}
                self._fields[name] = loaded
                lamport = max(
                    [lamport, *(contributions.lamport for contributions in loaded.values())]
                )
                continue
            own = self._fields[name] = copied(name, registers)
            for id, held in () if is_text(name) else paced(registers.items()):
                entries, covered = held
                if covered or len(entries) > 1:
                    own[id] = compact(held)
                if entries and entries[0][0] > lamport:
                    lamport = entries[0][0]
        self.lamport = lamport

    def copy(self) -> Self:
        copy = type(self)(schema=self.schema)
        copy._entities.update(self._entities)
        for name, held in self._fields.items():
            copy._fields[name] = dict(held) if has_contributions(name) else copied(name, held)
        copy._votes.update(self._votes)
        copy._tombstones.update(self._tombstones)
        copy.lamport = self.lamport
        return copy

    # Reading

    def value(self) -> State:
        """The state as it is now, which later joins leave alone."""
        fields = {name: copied(name, held) for name, held in self._fields.items()}
        return State(dict(self._entities), fields, dict(self._votes), dict(self._tombstones))

    def part(self, ids: Iterable[Id]) -> State:
        """A copy of the part of the state that is about these entities and votes."""
        return only(self.state, ids)

    def view(self) -> PlainView:
        if not self._layout:
            self._layout = Layout(self.tree)
        return self._layout.view()

    @property
    def tree(self) -> Tree:
        """What the entities depend on. The layout, the placer and the limit counts follow it."""
        self._tree = self._tree or Tree(self.state, self.schema)
        return self._tree

    def place(
        self,
        parent: str,
        after: Id | None,
        before: Id | None,
        clock: Clock,
        continues: Callable[[Id], bool] | None = None,
    ) -> Place:
        """A place at the end of a column or an entity, or beside an item. No view is laid out."""
        self._placer = self._placer or Placer(self.tree)
        return self._placer.place(parent, after, before, clock, continues)

    def limits(self, by_column: ColumnLimits = ()) -> Limits:
        if self._limits is None or self._limits.by_column != by_column:
            self._limits = Limits(self.schema, by_column)
        return self._limits

    def limit_counts(
        self, author_of: Callable[[Id], object], by_column: ColumnLimits = ()
    ) -> LimitCounts:
        """The counts for the board's limits, which are kept up to date from the first call on."""
        self._limit_counts = self._limit_counts or LimitCounts(self.tree, author_of)
        self._limit_counts.adopt(self.limits(by_column))
        return self._limit_counts

    @property
    def entities(self) -> Mapping[Id, Birth]:
        """Borrowed: every entity, including those in the trash."""
        return self._entities

    @property
    def votes(self) -> Votes:
        """Borrowed: each standing vote's target."""
        return self._votes

    def kind_of(self, id: Id) -> str | None:
        return self._entities[id][0] if id in self._entities else None

    def has_had_vote(self, vote: Id) -> bool:
        return vote in self._votes or vote in self._tombstones

    def unvotes(self, vote: Id) -> tuple[Id, ...]:
        return self._tombstones.get(vote, ())

    def is_deleted(self, id: Id) -> bool:
        """Whether the entity itself is deleted. See also `tree.in_trash`."""
        return is_deleted(self.state, id)

    def entries(self, id: Id, field: str) -> tuple[Entry, ...]:
        """The writes to a field that nothing has replaced, the winner first."""
        return register_of(self.state, id, field)[0]  # A compact register has only live entries.

    def stored(self, id: Id, field: str) -> list[Any]:
        """The stored values that stand in a field: each concurrent value, or the one total."""
        if shared := additive(self.schema.field_at(self.kind_of(id), field)):
            return [shared.total(contributions_in(self.state, id, field))]
        return [entry[3] for entry in self.entries(id, field)]

    def text(self, id: Id, field: str) -> LiveText:
        """Borrowed. A text stays the value that it was loaded as, until it is first needed."""
        texts = self._fields.get(TEXT_PREFIX + field, {})
        text = live_text(texts.get(id))
        if id in texts:
            texts[id] = text
        return text

    def entity(self, id: Id) -> Entity | None:
        """One entity, without its votes and members, and without laying out a view."""
        kind = self.schema.kinds.get(self.kind_of(id) or "")
        for name in kind.texts if kind else ():
            held = self._fields.get(TEXT_PREFIX + name, {}).get(id)
            if type(held) is tuple and len(held[0]) + len(held[1]) > MANY_PIECES:
                self.text(id, name)
        return Reader(self.state, self.schema, {}, self.tree.positions()).entity(id)

    def order_long_texts(self, among: State) -> None:
        """Put the texts of very many pieces in order now. Each later join keeps that order up.

        A server does this as a text grows or is loaded, so that no later read is a long step.
        """
        for key in filter(is_text, among.fields):
            for id in list(among.fields[key]):
                text = self._fields[key][id]
                pieces = text.pieces if type(text) is LiveText else len(text[0]) + len(text[1])
                if pieces > VERY_MANY_PIECES:
                    _ = self.text(id, key.removeprefix(TEXT_PREFIX)).tree

    def clock(self, actor: str, counter: int) -> Clock:
        """The clock for an operation that follows every delta so far. `actor` is not checked."""
        # At its ceiling the lamport stays put: a write still replaces what it saw.
        lamport = self.lamport + 1 if self.lamport < MAX_INT else MAX_INT
        return tuple.__new__(Clock, (actor, counter, lamport, self.schema))

    # Changing

    def join(self, delta: State) -> set[Id]:
        """Take in a delta. Returns the entities whose data or votes it changed."""
        entities, fields, votes, tombstones = delta
        changed: set[Id] = set()
        for name, registers in fields.items():
            own = self._fields.get(name) or self._fields.setdefault(name, {})
            if name[0] == TEXT_PREFIX:
                self._join_texts(own, registers, changed)
                continue
            if name[0] == CONTRIBUTION_PREFIX:
                self._join_contributions(own, registers, changed)
                continue
            for id, written in registers.items():
                if written[0] and written[0][0][0] > self.lamport:
                    self.lamport = written[0][0][0]
                held = own.get(id, EMPTY)
                joined = absorb(held, written)
                if joined is not held:
                    if self._undo_log is not None:
                        self._undo_log.append((own, id, own.get(id)))
                    own[id] = joined
                    changed.add(id)
        if entities:
            self._join_entities(entities, changed)
        if tombstones:
            self._join_tombstones(tombstones, changed)
        if votes:
            self._join_votes(votes, changed)
        if self._tree:
            self._tree.stale |= changed
        if self._layout and (votes or tombstones):
            self._layout.stale_votes.update(votes, tombstones)
        return changed

    def _join_texts(self, own: dict[Id, Any], texts: Mapping[Id, Any], changed: set[Id]) -> None:
        for id, delta in texts.items():
            text = own.get(id)
            if text is None:
                self._set(own, id, tuple(delta))
                changed.add(id)
                continue
            if type(text) is not LiveText:
                text = own[id] = LiveText(text)
            if self._undo_log is not None:
                text.undo_log = []
                self._text_undo_logs.append((id, text, text.undo_log))
            if text.join(delta):
                changed.add(id)
            text.undo_log = None

    def _join_contributions(
        self, own: dict[Id, Any], news: Mapping[Id, Any], changed: set[Id]
    ) -> None:
        for id, (entries, _) in news.items():
            joined = contributions_of(own.get(id)).absorb(entries)
            self.lamport = max(self.lamport, joined.lamport)
            if joined is not own.get(id):
                self._set(own, id, joined)
                changed.add(id)

    def _join_entities(self, entities: Mapping[Id, Birth], changed: set[Id]) -> None:
        for id, birth in entities.items():
            if birth[1] > self.lamport:
                self.lamport = birth[1]
            if id not in self._entities or birth > self._entities[id]:
                self._set(self._entities, id, birth)
                changed.add(id)

    def _join_tombstones(self, tombstones: Tombstones, changed: set[Id]) -> None:
        for vote, unvotes in tombstones.items():
            self._set(self._tombstones, vote, join_unvotes(self._tombstones.get(vote, ()), unvotes))
            if vote in self._votes:
                changed.add(self._votes[vote])
                self._set(self._votes, vote, None)

    def _join_votes(self, votes: Votes, changed: set[Id]) -> None:
        for vote, target in votes.items():
            held = self._votes.get(vote)
            if vote not in self._tombstones and (held is None or target > held):
                self._set(self._votes, vote, target)
                changed.update((target, held or target))

    def _set(self, table: dict[Id, Any], id: Id, value: Any) -> None:
        """A value of None removes the key."""
        if self._undo_log is not None:
            self._undo_log.append((table, id, table.get(id)))
        if value is None:
            table.pop(id, None)
        else:
            table[id] = value

    # Taking changes back

    def checkpoint(self) -> None:
        """What is joined from now on can be taken back, until `keep` or `roll_back` is called."""
        self._undo_log, self._text_undo_logs, self._lamport_before = [], [], self.lamport

    def keep(self) -> None:
        self._undo_log, self._text_undo_logs = None, []

    def roll_back(self) -> set[Id]:
        """Return to the checkpoint. Returns the entities and votes that had changed."""
        undo_log, self._undo_log = self._undo_log or [], None
        ids = {id for _, id, _ in undo_log}
        while self._text_undo_logs:
            id, text, text_undo_log = self._text_undo_logs.pop()
            if text_undo_log:
                text.take_back(text_undo_log)
                ids.add(id)
        for table, id, held in reversed(undo_log):
            self._set(table, id, held)
        self._mark_removed(ids)
        self.lamport = self._lamport_before
        return ids

    def revert(self, ids: Iterable[Id], base: "Doc") -> None:
        """Replace what is known of these entities and votes by what `base` knows of them.

        The lamport goes back to that of `base` too.
        """
        self.discard(ids := list(ids))
        self.join(base.part(ids))
        self.lamport = base.lamport

    def discard(self, ids: Collection[Id]) -> None:
        """Know nothing of these entities and votes any more. The lamport stays."""
        tables: list[dict[Id, Any]] = [self._entities, self._votes, self._tombstones]
        for table in (*tables, *self._fields.values()):
            for id in ids:
                table.pop(id, None)
        self._mark_removed(ids)

    def _mark_removed(self, ids: Collection[Id]) -> None:
        for name in [name for name, registers in self._fields.items() if not registers]:
            del self._fields[name]
        if self._tree:
            self._tree.stale.update(ids)
        if self._layout:
            self._layout.stale_votes.update(ids)  # Any of the ids may be a vote's.
