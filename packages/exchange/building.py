"""From a draft to the operations that make it. They are real ones, so the model's checks hold."""

from collections import Counter
from collections.abc import Iterator
from itertools import count

from ..crdt import Clock, InvalidOperation, State, ops
from ..crdt.dots import Id, Place, actor_of, split_dot
from ..crdt.entities import Birth
from ..crdt.order import key_between
from ..crdt.performing import perform
from ..schema.shapes import id_fault
from ..sync.ledger import SERVER_ACTOR
from .draft import Card, Draft, require
from .errors import ExchangeError
from .limits import MAX_OPERATIONS, MAX_VARIANTS, MAX_VOTES


def build(draft: Draft) -> list[State]:
    cards = draft.cards
    unnamed_votes = _unnamed_votes(draft)
    if len(draft.ballots) + unnamed_votes.total() > MAX_VOTES:
        raise ExchangeError(f"a file may hold {MAX_VOTES:,} votes at most")
    if sum(len(card.texts) + len(card.fields) for card in cards) > MAX_OPERATIONS:
        raise ExchangeError(f"a file may hold {MAX_OPERATIONS:,} texts and field values at most")

    log = _Log(_actors_named(draft))
    last_keys = dict(sorted((card.column, card.key) for card in cards if card.key))
    ids = {}
    for card in cards:
        clock = log.clock(card.id)
        ids[card] = clock.dot
        log.do(_creation(card, clock, last_keys), clock, card)
    for card, id in ids.items():
        # Variants are concurrent writes: each has an actor of its own, and the winner comes last.
        for writer, text in enumerate(reversed(card.texts[:-1]), 1):
            edit = ops.RenameGroup(id, text) if card.kind == "group" else ops.EditText(id, text)
            log.do(edit, log.clock(writer=writer), card)
        for params in _writes(card, ids):
            log.do(params, log.clock(), card)
    for vote, card in [*draft.ballots.items(), *((None, c) for c in unnamed_votes.elements())]:
        log.do(ops.Vote(ids[card]), log.clock(vote), card)
    return log.deltas


class _Log:
    def __init__(self, taken: set[str]) -> None:
        self.deltas: list[State] = []
        self._entities: dict[Id, Birth] = {}
        # With no registers in it, no write supersedes another.
        self._state = State(self._entities)
        names = (f"import{number}" for number in count(1))
        self._free_actors = (name for name in names if name not in taken)
        self._writers: list[str] = []

    def clock(self, dot: Id | None = None, writer: int = 0) -> Clock:
        step = len(self.deltas) + 1
        if dot:
            return Clock(*split_dot(dot), step)
        while len(self._writers) <= writer:
            self._writers.append(next(self._free_actors))
        return Clock(self._writers[writer], step, step)

    def do(self, params: ops.Params, clock: Clock, card: Card) -> None:
        try:
            delta = perform(self._state, params, clock)
        except InvalidOperation as error:
            raise ExchangeError(f"{card.where}: {error}") from None
        self._entities.update(delta.entities)
        self.deltas.append(delta)


def _actors_named(draft: Draft) -> set[str]:
    named = [(card.id, card.where) for card in draft.cards if card.id is not None]
    seen: set[Id] = set()
    for id, where in named + [(vote, "votes") for vote in draft.ballots]:
        require(where, "an id", id_fault(id))
        if id in seen or actor_of(id) == SERVER_ACTOR:
            raise ExchangeError(f"{where}: the id {id!r} is taken")
        seen.add(id)
    return set(map(actor_of, seen))


def _unnamed_votes(draft: Draft) -> Counter[Card]:
    """How many votes each card lacks, to show the count that the file gives it."""
    named, of_members, lacking = Counter(draft.ballots.values()), Counter[Card](), Counter[Card]()
    for card in sorted(draft.cards, key=lambda card: card.kind == "group"):
        known = named[card] + of_members[card]
        if card.votes is not None and card.votes < known:
            message = f"its count of votes is {card.votes}, but the file gives it {known}"
            raise ExchangeError(f"{card.where}: {message}")
        if card.votes:
            lacking[card] = card.votes - known
        if card.group and not card.deleted:
            of_members[card.group] += card.votes or known
    return lacking


def _creation(card: Card, clock: Clock, last_keys: dict[str, str]) -> ops.Params:
    text = card.texts[-1]
    if len(card.texts) > MAX_VARIANTS:
        raise ExchangeError(f"{card.where}: a text may have {MAX_VARIANTS} variants at most")
    if card.kind != "sticker" and card.color is not None:
        raise ExchangeError(f"{card.where}: only a sticker has a colour")
    if card.kind == "action":
        return ops.CreateAction(text, card.assignee)
    if card.assignee is not None:
        raise ExchangeError(f"{card.where}: only an action has an assignee")
    place = _place(card, clock, last_keys)
    if card.kind == "group":
        return ops.CreateGroup(text, place)
    if card.color is None:
        return ops.CreateSticker(text, place)
    return ops.CreateSticker(text, place, card.color if "#" in card.color else card.color.lower())


def _place(card: Card, clock: Clock, last_keys: dict[str, str]) -> Place:
    if card.key is not None:
        return card.column, card.key
    key = key_between(last_keys.get(card.column), None, clock)
    if key is None:
        raise ExchangeError(f"{card.where}: there is no place left at the end of its column")
    last_keys[card.column] = key
    return card.column, key


def _writes(card: Card, ids: dict[Card, Id]) -> Iterator[ops.Params]:
    id = ids[card]
    if card.group:
        yield ops.SetGroup(id, ids[card.group])
    if card.done:
        yield ops.SetDone(id, True)
    for name, value in card.fields.items():
        yield ops.SetField(id, name, value)
    if card.deleted:
        yield ops.Delete(id)
