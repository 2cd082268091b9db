"""Token buckets for a board's users, and one for the board, since a link holder can be many."""

import asyncio
import time
from collections.abc import Callable

_BURST_S = 5
_BOARD_FACTOR = 5


class Throttle:
    """A bucket is kept as the time at which all that was taken from it will be paid off."""

    def __init__(self, per_s: float) -> None:
        self._per_s = per_s
        self._users: dict[str, float] = {}
        self._board = 0.0

    def wait_s(self, user: str) -> float:
        """How long until this user may go on."""
        return _wait_s(max(self._users.get(user, 0), self._board))

    async def turn(self, user: str) -> None:
        """Wait that long, and again if another of the user's connections has taken the turn."""
        wait_s = self.wait_s(user)
        while wait_s:
            await asyncio.sleep(wait_s)
            wait_s = _wait_s(self._users.get(user, 0))

    def charge(self, user: str, cost: float) -> None:
        now, seconds = time.monotonic(), cost / self._per_s
        self._users[user] = max(self._users.get(user, 0), now) + seconds
        self._board = max(self._board, now) + seconds / _BOARD_FACTOR

    def by_time(self, user: str, unit_s: float) -> Callable[[float], None]:
        """Charges this user for the CPU time that it is called with, at one for each `unit_s`."""
        return lambda cpu_s: self.charge(user, cpu_s / unit_s)

    def forget_the_idle(self) -> None:
        now = time.monotonic()
        self._users = {user: paid for user, paid in self._users.items() if paid > now}


def _wait_s(paid_at: float) -> float:
    return max(paid_at - time.monotonic() - _BURST_S, 0)
