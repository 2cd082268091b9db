"""Marks the places where long work may pause, so that a server can do it in slices.

A pause changes no result. Outside a server's worker threads, nothing pauses and nothing is slower.
"""

from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")

pause_hook: ContextVar[Callable[[], None] | None] = ContextVar("pause_hook", default=None)
"""Called before each item of `paced`. It blocks while it is another board's turn."""


def pause() -> None:
    """Mark a place between two long steps. The same rule about locks applies as for `paced`."""
    if hook := pause_hook.get():
        hook()


def paced(items: Iterable[Item]) -> Iterable[Item]:
    """The same items. Do not loop over them while holding a lock that another board needs."""
    hook = pause_hook.get()
    return _pausing(items, hook) if hook else items


def _pausing(items: Iterable[Item], hook: Callable[[], None]) -> Iterator[Item]:
    for item in items:
        hook()
        yield item
