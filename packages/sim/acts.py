"""What a user did to one entity, and how its text looked on their own board before and after."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from ..sync.client_core import ClientCore
from .model import TEXTS, is_private_at_first

Way = Literal["do", "undo", "redo"]


class Look(NamedTuple):
    """One entity on one client's board."""

    writes: Mapping[str, str] = {}
    """Each wording that stands, by the dot that wrote it. The one that shows comes first."""
    deleted: bool = False
    private: bool = False
    """The user is told that nobody else can see it."""

    @property
    def texts(self) -> frozenset[str]:
        return frozenset(self.writes.values())

    @property
    def showing(self) -> frozenset[str]:
        return frozenset() if self.deleted else self.texts


class Act(NamedTuple):
    way: Way
    subject: str
    dots: tuple[str, ...]
    """Its operations. An undo makes one for each wording that it brings back."""
    before: Look
    after: Look
    opened_on: Look | None
    """If it is an editor's save: the entity as it was when the editor was opened."""

    @property
    def written(self) -> frozenset[str]:
        return frozenset(text for dot, text in self.after.writes.items() if dot in self.dots)


def look_at(core: ClientCore, id: str) -> Look:
    state, standing = core.local.engine.state, core.standing
    if id not in state.entities:
        return Look()

    def entries(name: str) -> Any:
        return state.fields.get(name, {}).get(id, ((), ()))[0]

    writes = {f"{actor}:{n}": text for name in TEXTS for _, actor, n, text in entries(name)}
    # `private` reads the whole board, so it is asked only where the phase does not tell.
    private = is_private_at_first(state.entities[id][0], standing.phase) or (
        id in standing.withheld and id in core.private()
    )
    return Look(writes, any(entry[3] for entry in entries("deleted")[:1]), private)
