"""What the checkers are told of an edit: how a text looked to its user before and after."""

from collections.abc import Iterable, Mapping, Set
from typing import Any, Literal, NamedTuple

from ..crdt.fields.shared_text import Shown
from ..crdt.state import State
from ..sync.client.client import Client
from .model.markers import TAG

Direction = Literal["do", "undo", "redo"]
FieldRef = tuple[str, str]
"""An entity, and one of its fields."""
Values = Mapping[FieldRef, Any]
"""The winning value of each field that has been written."""


class TextState(NamedTuple):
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


class TextEdit(NamedTuple):
    """What one do, undo or redo did to one text field."""

    direction: Direction
    subject: str
    field: str
    dots: tuple[str, ...]
    """The operations made. An undo makes one for each wording that it brings back."""
    before: TextState
    after: TextState
    opened_on: TextState | None
    """If it is an editor's save: the text as it was when the editor was opened."""
    typed: str
    """The characters that it inserts."""

    @property
    def written(self) -> frozenset[str]:
        dots = (*self.dots, *self.typed)
        return frozenset(text for dot, text in self.after.writes.items() if dot in dots)


class Mark(NamedTuple):
    """How long the log was at some moment, and how one shared text read in it."""

    seq: int
    text: str


class OldCopy(NamedTuple):
    """What a client held of the board, until a snapshot replaced it."""

    state: State
    actors: Set[str]
    """The actors that the client knew to be its user's."""
    steps: tuple[Any, ...]
    """Those of the upgrades that it had heard of."""


def text_states(
    client: Client, marked: Mapping[str, Iterable[str]], ids: Iterable[str]
) -> dict[FieldRef, TextState]:
    """Each text field of these entities. `marked` has each kind's fields that get markers."""
    entities, fields, _, _ = client.doc.state
    states = {}
    for id in ids:
        if id in entities and (kind := entities[id][0]) in marked:
            deleted = any(entry[3] for entry in entries_in(fields, id, "deleted")[:1])
            private = client.schema.private_phase is not None and client.is_hidden(id)
            for name in client.schema.kinds[kind].texts:
                if id in fields.get(f"~{name}", ()):
                    characters = {c: c for c in typed_in(client, (id, name))}
                    states[id, name] = TextState(characters, deleted, private)
            for name in marked[kind]:
                writes = {
                    f"{actor}:{n}": text
                    for _, actor, n, text in entries_in(fields, id, name)
                    if text and text.startswith(TAG)
                }
                keeps_variants = client.schema.kinds[kind].fields[name].keeps_variants
                states[id, name] = TextState(writes, deleted, private, keeps_variants)
    return states


def typed_in(client: Client, ref: FieldRef) -> str:
    """A text that merges by character, as this client shows it."""
    text = client.doc.state.fields.get(f"~{ref[1]}", {}).get(ref[0])
    return "" if text is None else str(Shown(text))


def entries_in(fields: Any, id: str, name: str) -> Any:
    """The writes that stand in the `fields` of a live state, the winner first."""
    registers = fields.get(name)
    return registers[id][0] if registers and id in registers else ()
