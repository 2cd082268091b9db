"""What the ledger reports of an entry that it has taken in."""

from collections.abc import Set
from typing import NamedTuple

from ..crdt.dots import Id
from .log import Entry


class Applied(NamedTuple):
    """An entry, and what it did beyond what it says."""

    entry: Entry
    new_actor: bool = False
    """It is the first entry of its actor, or the first in which the actor makes something."""
    only_for: str | None = None
    """It wrote to what this user alone could see."""
    disclosed: Set[Id] = frozenset()
    """These entities or votes were hidden, and no longer are."""
    new_authors: Set[str] = frozenset()
    was_reveal: bool = False
    restated: bool = False
    """It changed something that the `status` message tells, such as the phase."""
