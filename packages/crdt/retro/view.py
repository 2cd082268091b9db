"""The retro's three kinds as classes of their own, in which a view also shows them.

Any schema gets these classes for a kind that has the name and the fields of one of the retro's.
The named operations, such as `EditText`, work on the same kinds.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ..dots import Id, Place
from ..entity import Entity
from ..fields.base import REQUIRED
from ..retro.schema import RETRO
from ..schema.model import Schema
from ..values import Value

RETRO_FIELDS = {
    "sticker": ("text", "color", "place", "group"),
    "group": ("title", "place"),
    "action": ("text", "assignee", "done"),
}


class Sticker(NamedTuple):
    id: Id
    text: str
    variants: tuple[str, ...]
    """The text, then each concurrent text that nobody has replaced yet."""
    color: str
    column: str
    """Where it shows: its group's column, if it is in one."""
    group: Id | None
    votes: int
    place: Place
    fields: Mapping[str, Value]
    """Its custom fields."""


class Group(NamedTuple):
    id: Id
    title: str
    variants: tuple[str, ...]
    column: str
    stickers: tuple[Sticker, ...]
    votes: int
    """Its own votes plus those of its stickers."""
    place: Place
    fields: Mapping[str, Value]


class Action(NamedTuple):
    id: Id
    text: str
    variants: tuple[str, ...]
    assignee: str | None
    done: bool
    created: tuple[int, str]
    """The stamp of the operation that created it."""
    fields: Mapping[str, Value]


def is_retro_kind(schema: Schema, name: str) -> bool:
    if not (name in RETRO_FIELDS and name in schema.kinds):
        return False
    for field_name in RETRO_FIELDS[name]:
        field, usual = schema.kinds[name].field(field_name), RETRO.kinds[name].fields[field_name]
        if field is None or (type(field.shape), field.merge) != (type(usual.shape), usual.merge):
            return False
        if field.default not in (usual.default, REQUIRED):
            return False
    return True


def project(entity: Entity) -> Any:
    """A `Sticker`, a `Group` or an `Action`; or the entity itself, if it is none of those."""
    id, kind, votes, column, place, holder, members, _, row, custom, form = entity
    if (at := form.as_retro) is None:
        return entity
    texts = row[at[0]]
    if kind == "sticker":
        parts = id, texts[0], texts, row[at[1]], column, holder, votes, place, custom
        return tuple.__new__(Sticker, parts)  # half the cost of `Sticker(*parts)`
    if kind == "group":
        stickers = tuple([item for item in map(project, members) if type(item) is Sticker])
        return Group._make((id, texts[0], texts, column, stickers, votes, place, custom))
    return Action(id, texts[0], texts, row[at[1]], row[at[2]], entity.created, custom)
