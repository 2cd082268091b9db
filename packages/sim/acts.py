"""What a user did to a text, and how it looked on their own board before and after."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple

from ..crdt.fugue.shown import Shown
from ..sync.client.client import Client
from .menu import TAG, Menu

Way = Literal["do", "undo", "redo"]
Spot = tuple[str, str]
"""An entity, and one of its fields."""
Values = Mapping[Spot, Any]
"""The winning value of each field that has been written."""


class Look(NamedTuple):
    """One text field of one entity, on one client's board."""

    writes: Mapping[str, str] = {}
    """Each marked wording that stands, by the dot that wrote it. The winner comes first.

    In a text that merges by character, each character counts as a wording, and is its own key.
    """
    deleted: bool = False
    private: bool = False
    """The user is told that nobody else can see it."""
    keeps_variants: bool = False

    @property
    def texts(self) -> frozenset[str]:
        return frozenset(self.writes.values())

    @property
    def showing(self) -> frozenset[str]:
        return frozenset() if self.deleted else self.texts


class Act(NamedTuple):
    """What one do, undo or redo did to one text field."""

    way: Way
    subject: str
    field: str
    dots: tuple[str, ...]
    """The operations made. An undo makes one for each wording that it brings back."""
    before: Look
    after: Look
    opened_on: Look | None
    """If it is an editor's save: the text as it was when the editor was opened."""
    typed: str
    """The characters that it inserts."""

    @property
    def written(self) -> frozenset[str]:
        dots = (*self.dots, *self.typed)
        return frozenset(text for dot, text in self.after.writes.items() if dot in dots)


def look_at(core: Client, menu: Menu, ids: Iterable[str]) -> dict[Spot, Look]:
    """Each text field of these entities."""
    entities, fields, _, _ = core.local.doc.state
    looks = {}
    for id in ids:
        if id in entities and (kind := entities[id][0]) in menu.texts:
            deleted = any(entry[3] for entry in entries_in(fields, id, "deleted")[:1])
            private = menu.schema.private_phase is not None and core.is_private(id)
            for name in menu.schema.kinds[kind].texts:
                if id in fields.get(f"~{name}", ()):
                    characters = {c: c for c in typed_in(core, (id, name))}
                    looks[id, name] = Look(characters, deleted, private)
            for name in menu.texts[kind]:
                writes = {
                    f"{actor}:{n}": text
                    for _, actor, n, text in entries_in(fields, id, name)
                    if text and text.startswith(TAG)
                }
                keeps_variants = menu.schema.kinds[kind].fields[name].merge == "variants"
                looks[id, name] = Look(writes, deleted, private, keeps_variants)
    return looks


def typed_in(core: Client, spot: Spot) -> str:
    """A text that merges by character, as this client shows it."""
    text = core.local.doc.state.fields.get(f"~{spot[1]}", {}).get(spot[0])
    return "" if text is None else str(Shown(text))


def entries_in(fields: Any, id: str, name: str) -> Any:
    """The writes that stand in the `fields` of a live state, the winner first."""
    registers = fields.get(name)
    return registers[id][0] if registers and id in registers else ()
