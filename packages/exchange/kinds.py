"""What the formats need to know of a board's type."""

from functools import lru_cache

from ..crdt import Entity, View
from ..crdt.retro.schema import RETRO_FIELDS, is_retro
from ..crdt.values import Value
from ..schema import KANBAN, OPEN, Schema
from ..schema.builtin import mode_of
from .values import shortened

AUTHOR = "written by"
"""The tag and the header for an author. With its space, it is the name of no field."""
_EXCERPT_LEN = 60


@lru_cache(maxsize=64)
def text_fields(schema: Schema) -> dict[str, str | None]:
    """Each kind's first field that is a text. A line or a row shows an entity by it.

    In a retro or a kanban the field is chosen by name, since a tool that sorts a file's keys
    changes which field is first.
    """
    first = {name: next(iter(kind.text_fields), None) for name, kind in schema.kinds.items()}
    if is_retro(schema):
        return first | {kind: fields[0] for kind, fields in RETRO_FIELDS.items()}
    is_kanban = mode_of(schema) == KANBAN.name
    return first | {"card": "title"} if is_kanban else first


def stated_type(schema: Schema) -> str | None:
    """What Markdown and CSV say of the type. They say nothing if an open board can hold it all.

    They are read back only as an open board or a kanban, so no other type may pass for one.
    """
    if _fits(schema, OPEN):
        return None
    if _fits(schema, KANBAN):
        return KANBAN.name
    return f"custom-{schema.name}" if schema.name == KANBAN.name else schema.name


def _fits(schema: Schema, built_in: Schema) -> bool:
    return all(
        name in built_in.kinds and built_in.kinds[name].fields.get(field_name) == field
        for name, kind in schema.kinds.items()
        for field_name, field in kind.fields.items()
    )


def usual_kind(schema: Schema) -> str:
    """The kind that needs no tag in Markdown."""
    return next(name for name in ("sticker", "card", *schema.kinds) if name in schema.kinds)


def every_entity(view: View) -> dict[str, Entity]:
    """All entities by id, including those in the trash."""
    return {e.id: e for table in (view.entities, view.deleted) for e in table.values()}


def variants_of(entity: Entity) -> dict[str, tuple[Value, ...]]:
    """Each field's value, and then its concurrent ones."""
    return {name: (value,) for name, value in entity.values.items()} | entity.variants


def excerpt(text: str) -> str:
    """How Markdown and CSV, which have no ids, name the target of a reference."""
    return shortened(" ".join(text[: 10 * _EXCERPT_LEN].split()), _EXCERPT_LEN)
