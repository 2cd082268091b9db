"""What a store may do beyond `Store`. A store of your own needs none of these abilities."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from ..sync.log.entries import Head, Record
from ..sync.room.effects import Commit
from .base import Store, StoreError

NEWS_KEPT_S = 30.0
"""A reader that has not asked for news in this long must look at every board again."""

Ability = TypeVar("Ability")


def able(store: Store, ability: Callable[..., Ability], purpose: str) -> Ability:
    """The store as one with this ability. Raises `StoreError` if it lacks it."""
    assert isinstance(ability, type)
    if not isinstance(store, ability):
        raise StoreError(
            f"to {purpose}, {type(store).__name__} must derive from"
            f" dotboard.store.{ability.__name__}"
        )
    return store  # type: ignore[return-value]


class Grouping(ABC):
    """A store whose commits cost enough that boards should share them."""

    @abstractmethod
    def append_all(self, commits: Mapping[str, Commit]) -> set[str]:
        """`append` to each board, in one transaction. Returns the boards that were appended to."""

    def append(self, board: str, after: Head, records: Sequence[Record]) -> bool:
        return bool(self.append_all({board: Commit(after, records)}))


class Checkable(ABC):
    """A store that can tell whether it takes writes, without making one."""

    @abstractmethod
    def check_writable(self) -> None:
        """Raise `StoreError` if it does not."""


class Listed(NamedTuple):
    id: str
    summary: bytes
    first_ms: int
    """The time of its log's first record."""
    last_ms: int


class Listing(ABC):
    """A store that filters and pages its boards by itself."""

    @abstractmethod
    def listing(
        self, labels: Sequence[str], after: str | None, limit: int | None, newest_first: bool
    ) -> list[Listed]:
        """The boards that have all of `labels`: by id, or the last that was made first.

        It starts past the board `after`. With `newest_first`, it raises `UnknownBoard` if that
        board is gone. A board's labels never change: see `labels_of`.
        """


class Rewritable(ABC):
    """A store that can forget."""

    @abstractmethod
    def rewrite(self, board: str, records: Sequence[Record]) -> bool:
        """Replace the log up to the last of `records`, durably and in one step.

        The log must hold that record's head, or else nothing changes and the result is False. Later
        records stay. The snapshot goes. No byte of what was replaced remains in the store.
        A large SQLite file loses its last fragments a moment later, or at `clear_signals`.
        """


class Bookmarking(ABC):
    """A store that keeps how far each feed has come on each board."""

    @abstractmethod
    def unread(self, feed: str, boards: Sequence[str] | None) -> dict[str, int]:
        """The boards whose log goes past the feed's bookmark, among `boards` unless that is None.

        Each comes with the bookmark's sequence number, or with 0 if it has none.
        """

    @abstractmethod
    def bookmark(self, feed: str, heads: Mapping[str, Head]) -> None:
        """Move each bookmark forward, if the log holds that head. It is deleted with its board."""

    @abstractmethod
    def bookmarks(self, board: str) -> dict[str, int]:
        """Each feed that has a bookmark on this board, with its sequence number."""


class News(NamedTuple):
    cursor: object
    heads: dict[str, Head | None] | None
    """Where each log ends that has changed since the last cursor. A deleted board has None.

    It is None as a whole if the store cannot tell what has changed.
    """
    signals: list[bytes]


class Watchable(ABC):
    """A store that tells each process what the others have done. Idle boards cost nothing.

    News is kept for at least twice `NEWS_KEPT_S`, and is then removed by whoever writes next.
    """

    @abstractmethod
    def news(self, cursor: object) -> News:
        """What any process has committed or signalled since `cursor`, which is None at first."""

    @abstractmethod
    def signal(self, signals: Sequence[bytes]) -> None:
        """Pass these to every process, this one included."""

    @abstractmethod
    def clear_signals(self) -> None:
        """Leave no byte of any signal in the store."""


class Ringing(ABC):
    """A store that can wake other processes, so that they ask for news before their next poll."""

    @abstractmethod
    def ring(self) -> None:
        """Wake the processes that listen. A ring is only a hint, and may be lost."""

    @abstractmethod
    def listen(self, wake: Callable[[], None]) -> Callable[[], None]:
        """Call `wake`, on any thread, after a ring. Returns the function that stops this."""
