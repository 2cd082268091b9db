"""What a schema lets an operation create and write. A client and the server ask the same functions.

`find` looks an entity up. A server passes a `find` that finds only what the user may see.
"""

from collections.abc import Callable, Collection, Mapping
from typing import Any, NoReturn, TypeAlias

from ..errors import shown_id
from .dots import Id
from .entities import Birth
from .errors import InvalidOperation, Oversized, UnknownTarget, WrongKind
from .fields import Ref, Text
from .fields.base import REQUIRED
from .schema.model import Schema
from .values import MAX_INT, TooLarge

Find: TypeAlias = Callable[[Id], Birth | None]


def require(find: Find, id: Id, kinds: Collection[str], what: str | None = None) -> str:
    """The kind of `id`, which must be one of these. An entity in the trash will do."""
    birth = find(id) if isinstance(id, str) else None
    if birth is None:
        raise UnknownTarget(f"this board has no {what or _either(kinds)} {shown_id(id)}")
    if birth[0] not in kinds:
        raise WrongKind(f"{id!r} is of kind {birth[0]}, not {_either(kinds)}")
    return birth[0]


def _either(kinds: Collection[str]) -> str:
    return " or ".join(kinds) or "such kind"


def check_creation(find: Find, schema: Schema, kind_name: str, values: Mapping[str, Any]) -> None:
    kind = schema.kinds.get(kind_name) if isinstance(kind_name, str) else None
    if kind is None:
        known = ", ".join(schema.kinds)
        raise InvalidOperation(f"this board has no kind {kind_name!r:.40}: take one of {known}")
    for name, value in values.items():
        fault = kind.plain_checks.get(name)
        if fault is None or fault(value):
            check_value(find, schema, kind_name, name, value, is_new=True)
    for name, field in kind.fields.items():
        if field.default is REQUIRED and name not in values:
            raise InvalidOperation(f"{kind_name} {name} must be given, since it has no default")


def check_value(
    find: Find, schema: Schema, kind_name: str, name: str, value: Any, is_new: bool = False
) -> None:
    kind = schema.kinds[kind_name]
    field = (kind.fields.get(name) or kind.field(name)) if isinstance(name, str) else None
    if field is None:
        _no_such_field(schema, kind_name, name, is_new)
    if field.fixed and not is_new:
        raise InvalidOperation(f"{kind_name} {name} is fixed, and cannot be written again")
    if field.merge == "characters":
        raise InvalidOperation(f"{kind_name} {name} merges by characters: change it with a Splice")
    if value is None and field.default is None:
        return
    shape = field.shape
    if fault := shape.fault(value):
        error = Oversized if isinstance(fault, TooLarge) else InvalidOperation
        raise error(f"{kind_name} {name} {fault}")
    if type(shape) is Ref:
        try:
            require(find, value, shape.kinds)
        except (UnknownTarget, WrongKind) as cause:
            located = type(cause)(f"{kind_name} {name}: {cause}")
            located.where = f"{kind_name} {name}: "  # type: ignore[union-attr]
            raise located from None


def text_field(find: Find, schema: Schema, id: Id, name: str) -> Text:
    """The shape of an entity's field, which must be one that merges by characters."""
    kind = require(find, id, schema.kinds, "entity")
    field = schema.kinds[kind].field(name) if isinstance(name, str) else None
    if field is None:
        _no_such_field(schema, kind, name, False)
    if field.merge != "characters":
        raise InvalidOperation(f"{kind} {name} does not merge by characters: write it whole")
    return field.shape  # type: ignore[return-value]


def check_position(what: str, position: object, most: int) -> None:
    if not (type(position) is int and 0 <= position <= most):
        raise InvalidOperation(f"{what} must be an integer from 0 to {most:,} in this text")


def check_growth(name: str, shape: Text, size: int, removed: int, insert: str) -> None:
    """Concurrent splices can leave a text too long, so a splice that adds no length passes."""
    if not (type(insert) is str and insert.isascii() and "\0" not in insert):
        fault = Text(MAX_INT).fault(insert)
        if fault:
            raise InvalidOperation(f"what is inserted in {name} {fault}")
    if len(insert) > removed and (length := size - removed + len(insert)) > shape.max_len:
        raise Oversized(f"{name} must be at most {shape.max_len:,} characters, not {length:,}")


def _no_such_field(schema: Schema, kind_name: str, name: object, is_new: bool) -> NoReturn:
    known = ", ".join(schema.kinds[kind_name].fields)
    message = f"kind {kind_name} has no field {name!r:.70}: it has {known}"
    raise (WrongKind if not is_new and has_field(schema, name) else InvalidOperation)(message)


def has_field(schema: Schema, name: object) -> bool:
    """Whether any kind has a field of this name."""
    return isinstance(name, str) and any(kind.field(name) for kind in schema.kinds.values())


def votable_kinds(schema: Schema) -> list[str]:
    return [name for name, kind in schema.kinds.items() if kind.votable]
