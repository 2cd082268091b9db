"""Every store has all of these. The server no longer needs to ask."""

from typing import Any

from .base import NEWS_KEPT_S as NEWS_KEPT_S

Grouping: Any = object
Checkable = Rewritable = Bookmarking = Watchable = Grouping
Ringing: Any = type(None)


def able(store: Any, ability: Any, purpose: str) -> Any:
    return store
