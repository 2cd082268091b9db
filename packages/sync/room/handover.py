"""Gives readers whole entities as they stand, and tells them to drop those that they have lost."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, count
from typing import Any, NamedTuple

from ...crdt.dots import Id, actor_of
from ...crdt.state import State, only
from ...protocol.frames import Parcel, pages
from ...protocol.packing import pack
from ...protocol.server_messages import ServerMessage
from ..log.board_state import BoardState
from ..log.removed_text import without_removed_text
from ..policy.audience import NO_ONE, Audience, Group, Reader, outside
from ..policy.visibility import audience_of
from .updates import Update, names_of

_FEW_IDS, _FEW_BYTES = 100, 64 * 1024
_AT_ONCE = 500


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
                self._parcels.append(_parcel(page))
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
        whole = dict.fromkeys(set[Id]().union(*(update.disclosed for update in updates)), NO_ONE)
        for update in reversed(updates):  # Of several shifts, the first tells how it all began.
            since = board.as_of(update.seq)
            for id, before in update.shifts.items():
                if id in whole:
                    whole[id] = before
                else:
                    shifts[id] = _Shift(before, audience_of(since, id), audience_of(board, id))
        # Its author is sent it too, so that all readers can share the pages.
        shifts |= {id: _Shift(was, NO_ONE, audience_of(board, id)) for id, was in whole.items()}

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
        self._paged: dict[_Shift, PagedState] = {}
        self._weights: dict[_Shift, tuple[list[Mapping[str, Any]], int]] = {}

    def _pages_of(self, shift: _Shift) -> PagedState:
        if shift not in self._paged:
            is_all = len(self._gained) == 1
            state = self._state if is_all else only(self._state, self._by_shift[shift])
            self._paged[shift] = PagedState(state, self._seq)
        return self._paged[shift]

    def may_concern(self, reader: Reader) -> bool:
        return not self._groups.isdisjoint(reader.groups)

    def few_for(self, reader: Reader) -> list[Mapping[str, Any]] | None:
        """The messages, if they are so few that they can go with the deltas and need no stream.

        The size of what this reader may not see has no part in that.
        """
        if len(self.ids) > _FEW_IDS:
            return None
        gained = [self._weighed(shift) for shift in self._gained_by(reader)]
        if sum(size for _, size in gained) > _FEW_BYTES:
            return None
        return self._lost_by(reader) + [message for messages, _ in gained for message in messages]

    def _weighed(self, shift: _Shift) -> tuple[list[Mapping[str, Any]], int]:
        """The messages that hold a shift's entities, and about their size in bytes."""
        if shift not in self._weights:
            messages, size = list[Mapping[str, Any]](), 0
            for page in self._pages_of(shift):
                messages += page.messages
                if (size := size + len(pack(page.messages))) > _FEW_BYTES:
                    break
            self._weights[shift] = messages, size
        return self._weights[shift]

    def parcels(self, reader: Reader) -> Iterator[Parcel]:
        """It reads no board, so the work waits until the connection is ready.

        The pages of many entities are shared with other readers. Small pages are put together.
        """
        messages = self._lost_by(reader)
        for shift in self._gained_by(reader):
            if len(self._by_shift[shift]) > _FEW_IDS:
                yield from self._pages_of(shift)
            else:
                messages += (one for page in self._pages_of(shift) for one in page.messages)
            if len(messages) > _FEW_IDS:
                yield Parcel(messages)
                messages = []
        if messages:
            yield Parcel(messages)

    def _lost_by(self, reader: Reader) -> list[Mapping[str, Any]]:
        is_out = frozenset(reader.groups).isdisjoint
        shifts = self._by_shift.items()
        lost = (ids for (before, _, now), ids in shifts if is_out(now) and not is_out(before))
        return _dropping([id for ids in lost for id in ids])

    def _gained_by(self, reader: Reader) -> list[_Shift]:
        is_out = frozenset(reader.groups).isdisjoint
        return [shift for shift in self._gained if is_out(shift.kept) and not is_out(shift.now)]


def for_new_role(
    board: BoardState, old: Reader, new: Reader, last: Sequence[ServerMessage]
) -> Iterator[Parcel]:
    """What turns the copy that was sent to one reader into that of the other, and then `last`."""
    gained, lost, olds, news = list[Id](), list[Id](), old.groups, new.groups
    for id in board.audiences.now:
        audience = audience_of(board, id)
        if (is_out := audience.isdisjoint(news)) != audience.isdisjoint(olds):
            (lost if is_out else gained).append(id)
    public = (id for id in gained if id in board.doc.entities and not board.is_hidden(id))
    names = names_of(board, set(map(actor_of, public)) if board.shows_authors else ())
    # Copying the whole board is far quicker than picking entities out, so that is done by the page.
    whole = board.doc.copy().state if gained else State()
    parts = (only(whole, gained[at : at + _AT_ONCE]) for at in range(0, len(gained), _AT_ONCE))
    paged = (_parcel(page) for part in parts for page in pages(without_removed_text(part)))
    return chain(paged, [Parcel([*_dropping(lost), names, *last])])


def _parcel(page: State) -> Parcel:
    return Parcel([{"type": "delta", "delta": page}])


def _dropping(ids: list[Id]) -> list[Mapping[str, Any]]:
    return [{"type": "drop", "ids": sorted(ids)}] if ids else []
