"""What the ledger reports of an entry that it has taken in."""

from collections.abc import Set
from typing import NamedTuple

from ..crdt.dots import Id
from .log import Entry


class Applied(NamedTuple):
    """An entry, and those effects of it that cannot be read from the entry alone."""

    entry: Entry
    new_actor: bool = False
    """This is the first entry of its actor, or the first in which the actor makes something."""
    only_for: str | None = None
    """The entry wrote to something hidden, which only this user can see."""
    disclosed: Set[Id] = frozenset()
    """These entities or votes were hidden, and no longer are."""
    new_authors: Set[str] = frozenset()
    was_reveal: bool = False
    restated: bool = False
    """The entry changed something that the `status` message tells, such as the phase."""
