"""Splits an operation into its parts: what rules, hooks and the change stream see.

There is one part for a creation and one for each other write. A part has the most specific class
that there is for it, however it was made. So a hook that refuses `Delete` also stops
`Write(id, {"deleted": True})`, alone or inside `Together`.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from . import ops
from .dots import Id
from .fields.base import REQUIRED
from .operation import FieldWrite, Operation
from .retro.schema import RETRO
from .retro.view import RETRO_FIELDS, is_retro_kind
from .schema.model import Schema
from .schema.parts import CUSTOM_PREFIX, DELETED, Verb

_CREATORS: dict[str, Any] = {
    "sticker": ops.CreateSticker,
    "group": ops.CreateGroup,
    "action": ops.CreateAction,
}
_WRITERS: dict[str, Any] = {
    "text": ops.EditText,
    "title": ops.RenameGroup,
    "color": ops.SetColor,
    "place": ops.Move,
    "group": ops.SetGroup,
    "assignee": ops.Assign,
    "done": ops.SetDone,
}

Classify: TypeAlias = Callable[[Id, str | None], Any]
"""The class for a write to this field of an entity, or for its creation if the field is None."""


class Part(NamedTuple):
    verb: Verb
    subject: Id
    """The entity that it creates or writes to, or the vote that it casts or takes back."""
    field: str | None
    params: ops.Params


def parts_of(
    operation: Operation, schema: Schema, kind_of: Callable[[Id], str | None], whole: bool = False
) -> list[Part]:
    """With `whole`, a creation is a `Create`, which holds all the fields of its kind."""

    def classify(id: Id, field: str | None) -> Any:
        if whole and field is None:
            return ops.Create
        kind = operation.made if operation.made and id == operation.dot else kind_of(id)
        return _class_for(schema, kind, field)

    return _split(operation, classify)


def class_names(operation: Operation, parts: Sequence[Part]) -> tuple[str, ...]:
    """The parts' class names, from which `parts_by_name` splits the operation without a board.

    The result is empty for one of the retro's named operations, which needs no names.
    """
    _, _, field, params = parts[0]
    if len(parts) == 1 and not isinstance(params, ops.Create | ops.Write | ops.Splice):
        is_whole = not operation.made or len(operation.writes) == len(params.__match_args__)
        if is_whole and (field == "place" or not isinstance(params, ops.Move)):
            return ()
    return tuple(type(part.params).__name__ for part in parts)


def parts_by_name(operation: Operation, names: Sequence[str]) -> list[Part]:
    if not names:
        return parts_of(operation, RETRO, lambda id: None)
    classes = (getattr(ops, name) for name in names)
    return _split(operation, lambda id, field: next(classes))


def _split(operation: Operation, classify: Classify) -> list[Part]:
    dot, parts = operation.dot, list[Part]()
    if operation.vote_for:
        return [Part("vote", dot, None, ops.Vote(operation.vote_for))]
    if operation.unvote:
        return [Part("vote", operation.unvote, None, ops.Unvote(operation.unvote))]
    if edit := operation.splice:
        removed = sum(length for _, _, length in edit.removed) - edit.blanked
        splice = ops.Splice(edit.id, edit.field, None, removed, edit.inserted)
        return [Part("write", edit.id, edit.field, splice)]
    taken: dict[str, Any] = {}
    if operation.made:
        params, taken = _creation(classify(dot, None), operation.made, operation.first_values)
        parts.append(Part("create", dot, None, params))
    for id, field, value, _ in operation.writes:
        if not (id == dot and field in taken):
            params = _write(classify(id, field), id, field, value)
            parts.append(Part("delete" if field == DELETED else "write", id, field, params))
    return parts


def _creation(cls: Any, kind: str, values: dict[str, Any]) -> tuple[ops.Params, dict[str, Any]]:
    """A creation's params, and the values that they hold. Other values are separate writes."""
    if cls is ops.Create:
        own = [name for name in values if name != DELETED and not name.startswith(CUSTOM_PREFIX)]
        taken = {name: values[name] for name in own}
        return ops.Create(kind, taken), taken
    usual = RETRO.kinds[kind].fields
    taken = {name: values.get(name, usual[name].default) for name in cls.__match_args__}
    return cls(**taken), taken


def _write(cls: Any, id: Id, field: str, value: Any) -> ops.Params:
    if field == DELETED:
        return ops.Delete(id) if value else ops.Restore(id)
    if cls is ops.Write:
        return ops.Write(id, {field: value})
    params: ops.Params = cls(id, field, value) if cls is ops.SetField else cls(id, value)
    return params


@lru_cache(maxsize=4096)
def _class_for(schema: Schema, kind: str | None, field: str | None) -> Any:
    if field and field.startswith(CUSTOM_PREFIX):
        return ops.SetField
    if kind not in schema.kinds:  # The creation was refused, or a restored backup lacks it.
        kind = next((name for name, k in schema.kinds.items() if field in k.fields), None)
    if kind and is_retro_kind(schema, kind) and field in (None, *RETRO_FIELDS[kind]):
        return _WRITERS[field] if field else _CREATORS[kind]
    if field is None:
        return ops.Create
    return ops.Move if kind and field == schema.kinds[kind].place else ops.Write


def writing(schema: Schema, kind: str | None, id: Id, field: str, value: Any) -> ops.Params:
    """The operation that gives one field this value."""
    return _write(_class_for(schema, kind, field), id, field, value)


def joined(params: list[ops.Params]) -> ops.Params:
    """One operation that does all of these."""
    writes = [part for part in params if isinstance(part, ops.Write)]
    if len(params) > 1 and len(writes) == len(params) and len({part.id for part in writes}) == 1:
        return ops.Write(writes[0].id, {k: v for part in writes for k, v in part.values.items()})
    return params[0] if len(params) == 1 else ops.Together(params)


def params_of(
    operation: Operation, schema: Schema, kind_of: Callable[[Id], str | None]
) -> ops.Params:
    """Params that would do the operation again, under another dot."""
    dot = operation.dot

    def with_new(write: FieldWrite) -> FieldWrite:
        kind = schema.kinds.get((operation.made if write.id == dot else kind_of(write.id)) or "")
        refers = write.value == dot and kind is not None and write.field in kind.references
        return write._replace(
            id=ops.NEW if write.id == dot else write.id, value=ops.NEW if refers else write.value
        )

    if operation.made:
        operation = operation._replace(dot=ops.NEW, writes=tuple(map(with_new, operation.writes)))
    whole = _needs_create(schema, operation.made or "")
    return joined([part.params for part in parts_of(operation, schema, kind_of, whole)])


def _needs_create(schema: Schema, kind: str) -> bool:
    """Whether the kind has a fixed or required field that its named creation cannot give."""
    named = _CREATORS[kind].__match_args__ if kind in _CREATORS else ()
    fields = schema.kinds[kind].fields.items() if kind in schema.kinds else ()
    return any(f.fixed or f.default is REQUIRED for name, f in fields if name not in named)
