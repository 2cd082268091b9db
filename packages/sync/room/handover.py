"""Gives readers whole entities as they stand, and tells them to drop those that they have lost."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, count
from typing import NamedTuple

from ...crdt.dots import Id, actor_of
from ...crdt.state import State, only
from ...protocol.frames import Parcel, pages
from ..log.board_state import BoardState
from ..policy.audience import NO_ONE, Audience, Group, Reader, outside
from ..policy.visibility import audience_of
from .updates import Update, names_of


class PagedState:
    """A large state on its way to clients. Each page is encoded once, however many get it."""

    def __init__(self, state: State, seq: int) -> None:
        """`state` is a copy, taken when the log was `seq` entries long."""
        self.seq = seq
        self._unpaged = pages(state)
        self._parcels: list[Parcel] = []

    def __iter__(self) -> Iterator[Parcel]:
        """A page is made when the first client asks for it."""
        for number in count():
            if number == len(self._parcels):
                if (page := next(self._unpaged, None)) is None:
                    return
                self._parcels.append(Parcel([{"type": "delta", "delta": page}]))
            yield self._parcels[number]


class _Shift(NamedTuple):
    before: Audience
    kept: Audience
    """These readers are sent the deltas, and so need nothing more."""
    now: Audience


class Handover:
    """What some updates have disclosed or given other readers, as the board stands after them."""

    def __init__(self, board: BoardState, updates: Sequence[Update]) -> None:
        shifts: dict[Id, _Shift] = {}
        for update in reversed(updates):  # Of several shifts, the first tells how it all began.
            since = board.as_of(update.seq)
            for id, before in update.shifts.items():
                shifts[id] = _Shift(before, audience_of(since, id), audience_of(board, id))
        for id in set[Id]().union(*(update.disclosed for update in updates)):
            # Its author is sent it too, so that all readers can share the pages.
            before = shifts[id].before if id in shifts else NO_ONE
            shifts[id] = _Shift(before, NO_ONE, audience_of(board, id))

        self.ids = shifts.keys()
        self._by_shift: defaultdict[_Shift, list[Id]] = defaultdict(list)
        for id, shift in shifts.items():
            self._by_shift[shift].append(id)
        self._groups: set[Group] = set()
        for before, kept, now in self._by_shift:
            self._groups.update(outside(before | now, kept))
        self._gained = [shift for shift in self._by_shift if shift.now != shift.kept]
        self._state = board.part(id for shift in self._gained for id in self._by_shift[shift])
        self._seq = board.head.seq
        self._pages: dict[tuple[_Shift, ...], PagedState] = {}

    def may_concern(self, reader: Reader) -> bool:
        return not self._groups.isdisjoint(reader.groups)

    def parcels(self, reader: Reader) -> Iterator[Parcel]:
        """The work for each reader is done as their connection takes it, and reads no board."""
        by_shift, is_in = self._by_shift, reader.is_in
        lost = (shift for shift in by_shift if is_in(shift.before) and not is_in(shift.now))
        yield from _dropping([id for shift in lost for id in by_shift[shift]])
        gained = tuple(s for s in self._gained if is_in(s.now) and not is_in(s.kept))
        if gained not in self._pages:
            state = self._state
            if len(gained) < len(self._gained):
                state = only(state, (id for shift in gained for id in by_shift[shift]))
            self._pages[gained] = PagedState(state, self._seq)
        yield from self._pages[gained]


def for_new_role(board: BoardState, old: Reader, new: Reader) -> Iterator[Parcel]:
    """What turns the copy that was sent to one reader into that of the other."""
    gained, lost = list[Id](), list[Id]()
    for id in board.audiences.now:
        audience = audience_of(board, id)
        if (sees := new.is_in(audience)) != old.is_in(audience):
            (gained if sees else lost).append(id)
    public = (id for id in gained if id in board.doc.entities and not board.is_hidden(id))
    names = Parcel([names_of(board, set(map(actor_of, public)) if board.shows_authors else ())])
    return chain(_dropping(lost), PagedState(board.part(gained), board.head.seq), [names])


def _dropping(ids: list[Id]) -> Iterator[Parcel]:
    if ids:
        yield Parcel([{"type": "drop", "ids": sorted(ids)}])
