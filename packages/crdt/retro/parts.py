"""The parts of an operation as hooks and feeds give them: on a retro, in the named classes."""

from typing import Any

from ..dots import Id
from ..fields import REQUIRED
from ..operation import KindOf, Operation, Part, joined, write_params
from ..operations.create import Create
from ..operations.write import Write
from ..schema.model import Schema
from .operations.assign import Assign
from .operations.create_action import CreateAction
from .operations.create_group import CreateGroup
from .operations.create_sticker import CreateSticker
from .operations.edit_text import EditText
from .operations.rename_group import RenameGroup
from .operations.set_color import SetColor
from .operations.set_done import SetDone
from .operations.set_group import SetGroup
from .schema import RETRO, is_retro

CREATORS: dict[str, Any] = {"sticker": CreateSticker, "group": CreateGroup, "action": CreateAction}
"""The class that creates each kind. Its params are named as the fields that it gives."""

WRITERS: dict[tuple[str | None, str | None], Any] = {
    ("sticker", "text"): EditText,
    ("sticker", "color"): SetColor,
    ("sticker", "group"): SetGroup,
    ("group", "title"): RenameGroup,
    ("action", "text"): EditText,
    ("action", "assignee"): Assign,
    ("action", "done"): SetDone,
}
"""The class that writes each field of each kind."""


def parts_of(operation: Operation, schema: Schema, kind_of: KindOf) -> list[Part]:
    """`operation.parts`, in the retro's classes if the board is a retro."""
    return _parts(operation, schema, kind_of, CREATORS.get(operation.made or ""))


def params_of(operation: Operation, schema: Schema, kind_of: KindOf) -> Any:
    """Params that would do the operation again, under another dot."""

    def likely_kind(id: Id) -> str | None:
        """If an entity is gone, as when its creation was refused, its fields tell its kind."""
        written = [write.field for write in operation.writes if write.id == id]
        fitting = (name for name, kind in schema.kinds.items() if all(map(kind.field, written)))
        return kind_of(id) or next(fitting, None)

    creator = _sufficient_creator(schema, operation.made or "")
    parts = _parts(operation.with_new(schema, likely_kind), schema, likely_kind, creator)
    return joined([part.params for part in parts])


def writing(schema: Schema, kind: str | None, id: Id, field: str, value: Any) -> Any:
    """The operation that gives one field this value."""
    writer = WRITERS.get((kind, field)) if is_retro(schema) else None
    return writer(id, value) if writer else write_params(schema, kind, id, field, value)


def _parts(operation: Operation, schema: Schema, kind_of: KindOf, creator: Any) -> list[Part]:
    if not is_retro(schema):
        return operation.parts(schema, kind_of)
    parts = []
    for verb, id, field, params in operation.parts(
        schema, kind_of, creator and creator.__match_args__
    ):
        if creator and isinstance(params, Create):
            fields = RETRO.kinds[params.kind].fields
            params = creator(
                *[params.values.get(n, fields[n].default) for n in creator.__match_args__]
            )
        elif isinstance(params, Write) and (
            writer := WRITERS.get((operation.kind_of(id, kind_of), field))
        ):
            params = writer(id, *params.values.values())
        parts.append(Part(verb, id, field, params))
    return parts


def _sufficient_creator(schema: Schema, kind: str) -> Any:
    """The kind's named creation, unless that cannot give one of the fixed or required fields."""
    if not (kind in CREATORS and is_retro(schema)):
        return None
    named = CREATORS[kind].__match_args__
    others = [field for name, field in schema.kinds[kind].fields.items() if name not in named]
    return None if any(f.fixed or f.default is REQUIRED for f in others) else CREATORS[kind]
