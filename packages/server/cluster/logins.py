"""Makes a user's connections go through `authenticate` again, in every process."""

import time
from collections import deque
from collections.abc import Callable

from ...store.base import NEWS_KEPT_S
from ...sync.policy.identity import digest_of
from .watcher import Watcher

_MAX_SIGNALLED = 1_000
_OUTDATED_KEPT_S = 600.0  # longer than it takes to authenticate and to load a board


class Logins:
    def __init__(self, watcher: Watcher, disconnect: Callable[[str | None], None]) -> None:
        """`disconnect` ends the connections of the user with a digest; for None, of every user."""
        self._watcher, self._disconnect = watcher, disconnect
        self._signalled: deque[tuple[float, str]] = deque(maxlen=_MAX_SIGNALLED)
        """When this process signalled each `reauthenticate`, and for which user's digest."""
        self._outdated_at: dict[str | None, float] = {}
        """When each user's login was last made outdated, by digest. None stands for every user."""

    async def reauthenticate(self, user: str) -> None:
        """Other processes are told a digest, which keeps the user's id out of the store."""
        self.outdate(digest_of(user))
        self._signalled.append((time.monotonic(), digest_of(user)))
        await self._watcher.signal("reauthenticate", digest_of(user))

    def repeat_signals(self) -> None:
        """Send recent signals again, since the store cleared them before all may have read them."""
        while self._signalled:
            at, digest = self._signalled.popleft()
            if time.monotonic() - at < NEWS_KEPT_S:
                self._watcher.post("reauthenticate", digest)

    def is_outdated(self, user: str, asked_at: float) -> bool:
        """Whether `authenticate` must be asked again, though it has only just answered."""
        return any(self._outdated_at.get(key, 0) >= asked_at for key in (None, digest_of(user)))

    def outdate(self, digest: str | None) -> None:
        """Make the user with this digest authenticate again; or every user, if it is None."""
        now = time.monotonic()
        recent = {key: at for key, at in self._outdated_at.items() if now - at < _OUTDATED_KEPT_S}
        self._outdated_at = {**recent, digest: now}
        self._disconnect(digest)
