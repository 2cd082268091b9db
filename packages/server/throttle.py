"""A token bucket for each user, and one for the board, as one invite can make many users."""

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

    async def wait(self, user: str) -> None:
        """Wait until the user may go on. Another of their connections may go first."""
        wait_s = self.wait_s(user)
        while wait_s:
            await asyncio.sleep(wait_s)
            wait_s = self.own_wait_s(user)

    def own_wait_s(self, user: str) -> float:
        """The wait without the board's part, for a user who has waited once already."""
        return _wait_s(self._users.get(user, 0))

    def charge(self, user: str, cost: float) -> None:
        now, seconds = time.monotonic(), cost / self._per_s
        self._users[user] = max(self._users.get(user, 0), now) + seconds
        self._board = max(self._board, now) + seconds / _BOARD_FACTOR

    def by_time(self, user: str, unit_s: float) -> Callable[[float], None]:
        """A function that charges this user for CPU time: a cost of 1 for each `unit_s`."""
        return lambda cpu_s: self.charge(user, cpu_s / unit_s)

    def forget_the_idle(self) -> None:
        now = time.monotonic()
        self._users = {user: paid for user, paid in self._users.items() if paid > now}


class ConnectionRate:
    """Holds one connection to its user's rate. `wake` is called when a wait is over."""

    def __init__(self, throttle: Throttle, user: str, wake: Callable[[], None]) -> None:
        self._throttle, self._user, self._wake = throttle, user, wake
        self._is_waiting = self._has_waited = False

    def is_due(self) -> bool:
        if self._is_waiting:
            return False
        throttle, has_waited, self._has_waited = self._throttle, self._has_waited, False
        if wait_s := (throttle.own_wait_s if has_waited else throttle.wait_s)(self._user):
            self._is_waiting = True
            asyncio.get_running_loop().call_later(wait_s, self._end_wait)
        return not wait_s

    def _end_wait(self) -> None:
        self._is_waiting, self._has_waited = False, True
        self._wake()

    def charge(self, cost: float) -> None:
        self._throttle.charge(self._user, cost)


def _wait_s(paid_at: float) -> float:
    return max(paid_at - time.monotonic() - _BURST_S, 0)
