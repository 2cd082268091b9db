"""The tables that came after release 0.1: labels, bookmarks and news.

They have a version of their own, so that 0.1 still opens the store. Where they cannot be made, the
store does all that 0.1 did, and says what is missing when it is asked for more.
"""

import logging
import time
from collections.abc import Callable

from .base import StoreError

ADDITIONS_VERSION = 1
RETRY_S = 5.0
PRUNE_EVERY_S = 5.0

logger = logging.getLogger("dotboard.store")


class Additions:
    def __init__(self, make: Callable[[], str | None], obstacle: str | None) -> None:
        """`make` tries again to make the tables, and returns what stands in the way."""
        self._make, self._obstacle = make, obstacle
        self._tried_at, self._prune_at = time.monotonic(), 0.0
        if obstacle:
            logger.warning("%s", self._complaint())

    def present(self) -> bool:
        if self._obstacle and time.monotonic() - self._tried_at >= RETRY_S:
            self._tried_at = time.monotonic()
            self._obstacle = self._make()
        return not self._obstacle

    def require(self) -> None:
        if not self.present():
            raise StoreError(self._complaint())

    def is_time_to_prune(self) -> bool:
        """True now and then, so that few commits pay for the removal of old news."""
        if due := time.monotonic() >= self._prune_at:
            self._prune_at = time.monotonic() + PRUNE_EVERY_S
        return due

    def _complaint(self) -> str:
        return (
            "metadata, feeds and signals between processes need the tables for labels, bookmarks"
            f" and news, which this process cannot make or use ({self._obstacle}): open the store"
            " once as a user who may create tables, and give this user the same rights on them as"
            " on the others"
        )


def check_version(what: str, found: int, known: int) -> None:
    if found > known:
        raise StoreError(
            f"{what} has schema version {found}, and this dotboard reads {known}: upgrade it"
        )
