"""A large state on its way to clients. Each page is encoded once, however many clients get it."""

from collections.abc import Iterator
from itertools import count

from ...crdt.state import State
from ...protocol.frames import Parcel, pages


class PagedState:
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
