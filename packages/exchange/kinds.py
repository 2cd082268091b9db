"""What the formats need to know of a board's type."""

from functools import lru_cache

from ..crdt import Entity, View
from ..crdt.retro.schema import RETRO_FIELDS, is_retro
from ..crdt.values import Value
from ..schema import OPEN, Schema

_EXCERPT_LEN = 60


@lru_cache(maxsize=64)
def text_fields(schema: Schema) -> dict[str, str | None]:
    """Each kind's first field that is a text. A line or a row shows an entity by it.

    For a retro's kinds the field is chosen by name, since a tool that sorts a file's keys changes
    which field is first.
    """
    first = {name: next(iter(kind.text_fields), None) for name, kind in schema.kinds.items()}
    by_name = {kind: fields[0] for kind, fields in RETRO_FIELDS.items()}
    return first | by_name if is_retro(schema) else first


def has_retro_fields(schema: Schema) -> bool:
    """Whether its kinds are those of an open board, which is what Markdown and CSV are read as.

    A copy of the type may lack the sticker's image.
    """
    own, usual = [{name: kind.fields for name, kind in s.kinds.items()} for s in (schema, OPEN)]
    image = {"image": usual["sticker"]["image"]}
    return own | {"sticker": image | dict(own.get("sticker", {}))} == usual


def every_entity(view: View) -> dict[str, Entity]:
    """All entities by id, including those in the trash."""
    return {e.id: e for table in (view.entities, view.deleted) for e in table.values()}


def variants_of(entity: Entity) -> dict[str, tuple[Value, ...]]:
    """Each field's value, and then its concurrent ones."""
    return {name: (value,) for name, value in entity.values.items()} | entity.variants


def excerpt(text: str) -> str:
    """How Markdown and CSV, which have no ids, name the target of a reference."""
    line = " ".join(text[: 10 * _EXCERPT_LEN].split())
    return line if len(line) <= _EXCERPT_LEN else f"{line[: _EXCERPT_LEN - 1]}…"
