"""A large state on its way to clients. Each page is encoded once, however many clients get it."""

from collections.abc import Callable, Iterator
from itertools import count

from ...crdt.state import State
from ...protocol.frames import Parcel, pages
from ...protocol.server_messages import ServerMessage


class Edition:
    def __init__(self, state: State, seq: int) -> None:
        """`state` is a copy, taken when the log was `seq` entries long."""
        self.seq = seq
        self._unpaged = pages(state)
        self._pages: list[State] = []
        self._parcels: dict[tuple[int, bool], Parcel] = {}

    def parcels(
        self, is_old: bool, wrap: Callable[[list[ServerMessage]], Parcel]
    ) -> Iterator[Parcel]:
        """A page is made when the first client asks for it. `wrap` adapts it for an old client."""
        for number in count():
            if number == len(self._pages):
                if (page := next(self._unpaged, None)) is None:
                    return
                self._pages.append(page)
            if (number, is_old) not in self._parcels:
                delta: ServerMessage = {"type": "delta", "delta": self._pages[number]}
                self._parcels[number, is_old] = wrap([delta])
            if (parcel := self._parcels[number, is_old]).messages:
                yield parcel
