"""From a draft to the operations that make it. Each is checked like any other operation."""

from collections import Counter
from itertools import count
from typing import Any

from ..crdt import Clock, InvalidOperation, State, ops
from ..crdt.dots import Id, Place, actor_of, split_dot
from ..crdt.entities import Birth
from ..crdt.fugue.value import START
from ..crdt.order import key_between
from ..crdt.performing import perform
from ..schema import Kind, Ref
from ..schema.parts import REQUIRED
from ..schema.shapes import id_fault
from ..sync.client.splices import delta_of, in_operations
from ..sync.log.actors import SERVER_ACTOR
from .draft import Card, Draft, require
from .errors import ExchangeError
from .kinds import text_fields
from .limits import MAX_OPERATIONS, MAX_VARIANTS, MAX_VOTES

_FIRST = {"sticker": ("text", "color"), "group": ("title",), "action": ("text", "assignee")}
"""A client of release 0.1 reads a creation only if it has these fields, and a place."""
_OWNERS = {"color": "only a sticker has a colour", "assignee": "only an action has an assignee"}


def build(draft: Draft) -> list[State]:
    cards = draft.cards
    unnamed_votes = _unnamed_votes(draft)
    if len(draft.votes) + unnamed_votes.total() > MAX_VOTES:
        raise ExchangeError(f"a file may hold {MAX_VOTES:,} votes at most")
    values = sum(len(c.texts) + len(c.fields) + sum(map(len, c.concurrent.values())) for c in cards)
    if values > MAX_OPERATIONS:
        raise ExchangeError(f"a file may hold {MAX_OPERATIONS:,} texts and field values at most")

    log = _Log(draft)
    last_keys = dict(sorted((card.column, card.key) for card in cards if card.key))
    later = [log.create(card, last_keys) for card in cards]
    for card, writes in zip(cards, later, strict=True):
        for writer, name, value in writes:
            if name in draft.schema.kinds[card.kind].texts:
                log.splice(card, name, value)
            else:
                log.do(ops.Write(log.ids[card], {name: value}), log.clock(writer=writer), card)
    for vote, card in [*draft.votes.items(), *((None, c) for c in unnamed_votes.elements())]:
        log.do(ops.Vote(log.ids[card]), log.clock(vote), card)
    return log.deltas


class _Log:
    def __init__(self, draft: Draft) -> None:
        self.deltas: list[State] = []
        self._schema, self._absent, taken = draft.schema, draft.absent, _actors_named(draft)
        names = (f"import{number}" for number in count(1))
        self._free_actors = (name for name in names if name not in taken)
        self._first = {name: _first_fields(name, kind) for name, kind in draft.schema.kinds.items()}
        self._writers = [next(self._free_actors)]
        self.ids = {c: c.id or f"{self._writers[0]}:{n}" for n, c in enumerate(draft.cards, 1)}
        # All entities are known from the start, so a reference may name a later entity.
        self._entities: dict[Id, Birth] = {id: (card.kind, 1) for card, id in self.ids.items()}
        # With no registers in it, no write supersedes another.
        self._state = State(self._entities)

    def clock(self, dot: Id | None = None, writer: int = 0) -> Clock:
        step = len(self.deltas) + 1
        while len(self._writers) <= writer:
            self._writers.append(next(self._free_actors))
        actor, counter = split_dot(dot) if dot else (self._writers[writer], step)
        return Clock(actor, counter, step, schema=self._schema)

    def create(self, card: Card, last_keys: dict[str, str]) -> list[tuple[int, str, Any]]:
        """Create the entity.

        Returns the writes still to be made, each with the number of its writer.
        """
        kind, clock = self._schema.kinds[card.kind], self.clock(card.id)
        first, later = {}, []
        if kind.place and card.column:
            first[kind.place] = _place(card, clock, last_keys)
        for name, values in self._values(card, kind).items():
            field, value = kind.field(name), values[-1]
            if field is None and name in _OWNERS and card.texts:
                raise ExchangeError(f"{card.where}: {_OWNERS[name]}")
            if len(values) > 1:
                if not (field and field.merge == "variants") or len(values) > MAX_VARIANTS:
                    most = f"{MAX_VARIANTS} variants at most, if the field keeps variants"
                    raise ExchangeError(f"{card.where}: {name!r:.40} may have {most}")
                # Variants are concurrent writes: each has an actor of its own. The winner is last.
                first[name] = value
                later += [(writer, name, v) for writer, v in enumerate(reversed(values[:-1]), 1)]
            elif field is None or name in self._first[card.kind]:
                first[name] = value
            elif value != field.default or field.fault(value):
                later.append((0, name, value))
        self.do(ops.Create(card.kind, first), clock, card)
        return later

    def splice(self, card: Card, name: str, text: str) -> None:
        """Insert a text, in parts that each fit a frame.

        Each character takes a counter, so the text gets an actor of its own.
        """
        field = self._schema.kinds[card.kind].fields[name]
        require(card.where, f"{card.kind} {name}", field.fault(text))
        parts, _, _ = in_operations(next(self._free_actors), 1, (), [(START, text)])
        self.deltas += [delta_of(self.ids[card], name, part) for part in parts.values()]

    def _values(self, card: Card, kind: Kind) -> dict[str, list[Any]]:
        """Each field's value, and then its variants."""
        first = self._first[card.kind]
        given = {
            n: default for n, default in first.items() if default is not REQUIRED
        } | card.fields
        if card.group and kind.inside:
            given[kind.inside] = card.group
        if card.deleted:
            given["deleted"] = True
        found = {
            name: [self.ids[v] if type(v) is Card else v, *card.concurrent.get(name, ())]
            for name, v in given.items()
        }
        if card.texts and (name := text_fields(self._schema)[card.kind]):
            found[name] = card.texts
        return found

    def do(self, params: ops.Params, clock: Clock, card: Card) -> None:
        if self._absent and isinstance(params, ops.Create | ops.Write):
            self._assume_absent(params, self._schema.kinds[card.kind])
        try:
            self.deltas.append(perform(self._state, params, clock))
        except InvalidOperation as error:
            raise ExchangeError(f"{card.where}: {error}") from None

    def _assume_absent(self, params: ops.Create | ops.Write, kind: Kind) -> None:
        """Treat an absent target as an entity of a kind that the reference accepts."""
        for name, field in kind.fields.items():
            id = params.values.get(name)
            if isinstance(field.shape, Ref) and isinstance(id, str) and id in self._absent:
                self._entities[id] = field.shape.kinds[0], 1


def _first_fields(kind_name: str, kind: Kind) -> dict[str, Any]:
    """The fields that a creation has to write, each with its default."""
    usual = set(_FIRST.get(kind_name, ())) - set(kind.texts)
    return {
        name: field.default
        for name, field in kind.fields.items()
        if name in usual or field.fixed or field.default is REQUIRED
    }


def _actors_named(draft: Draft) -> set[str]:
    named = [(card.id, card.where) for card in draft.cards if card.id is not None]
    seen: set[Id] = set()
    named += [(vote, "votes") for vote in draft.votes] + [(id, "absent") for id in draft.absent]
    for id, where in named:
        require(where, "an id", id_fault(id))
        if id in seen or actor_of(id) == SERVER_ACTOR:
            raise ExchangeError(f"{where}: the id {id!r} is taken")
        seen.add(id)
    return set(map(actor_of, seen))


def _unnamed_votes(draft: Draft) -> Counter[Card]:
    """How many votes each card lacks, to show the count that the file gives it."""
    named, of_members, lacking = Counter(draft.votes.values()), Counter[Card](), Counter[Card]()
    holders = {card.group for card in draft.cards}
    for card in sorted(draft.cards, key=lambda card: card in holders):
        known = named[card] + of_members[card]
        if card.votes is not None and card.votes < known:
            message = f"its count of votes is {card.votes}, but the file gives it {known}"
            raise ExchangeError(f"{card.where}: {message}")
        if more := card.votes - known if card.votes else card.own_votes:
            lacking[card] = more
        if card.group and not card.deleted:
            of_members[card.group] += known + more
    return lacking


def _place(card: Card, clock: Clock, last_keys: dict[str, str]) -> Place:
    if card.key is not None:
        return card.column, card.key
    key = key_between(last_keys.get(card.column), None, clock)
    if key is None:
        raise ExchangeError(f"{card.where}: there is no place left at the end of its column")
    last_keys[card.column] = key
    return card.column, key
