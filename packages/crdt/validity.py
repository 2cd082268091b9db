"""What a schema lets an operation create and write. A client and the server ask the same functions.

`find` looks an entity up. A server passes a `find` that finds only what the user may see.
"""

from collections.abc import Callable, Collection
from typing import Any, TypeAlias

from ..errors import shown_id
from .dots import Id
from .errors import InvalidOperation, Oversized, UnknownTarget, WrongKind
from .fields import REQUIRED, Field, FieldType
from .fields.additive import Additive, additive
from .register import Entry
from .schema.model import Schema
from .schema.parts import Kind
from .state import Birth, State, contributions_in
from .values import TooLarge, characters_fault, json_size

MAX_WRITES = 500
MAX_DELTA_BYTES = 255 * 1024
"""Measured as JSON, the longer of the two codecs. The delta and its envelope then fit a frame."""

Find: TypeAlias = Callable[[Id], Birth | None]


def require(find: Find, id: Id, kinds: Collection[str], what: str | None = None) -> str:
    """The kind of `id`, which must be one of these. An entity in the trash will do."""
    return kind_in(find(id) if isinstance(id, str) else None, id, kinds, what)


def kind_in(birth: Birth | None, id: Id, kinds: Collection[str], what: str | None) -> str:
    """`require`, for an entity that has been looked up already."""
    if birth is None:
        raise UnknownTarget(f"this board has no {what or _either(kinds)} {shown_id(id)}")
    if birth[0] not in kinds:
        raise WrongKind(f"{id!r} is of kind {birth[0]}, not {_either(kinds)}")
    return birth[0]


def _either(kinds: Collection[str]) -> str:
    return " or ".join(kinds) or "such kind"


def kind_named(schema: Schema, name: object) -> Kind:
    kind = schema.kinds.get(name) if isinstance(name, str) else None
    if kind is None:
        known = ", ".join(schema.kinds)
        raise InvalidOperation(f"this board has no kind {name!r:.40}: take one of {known}")
    return kind


def field_named(schema: Schema, kind_name: str, name: object, is_new: bool = False) -> Field:
    kind = schema.kinds[kind_name]
    field = kind.field(name) if isinstance(name, str) else None
    if field is None:
        message = f"kind {kind_name} has no field {name!r:.70}: it has {', '.join(kind.fields)}"
        raise (WrongKind if not is_new and has_field(schema, name) else InvalidOperation)(message)
    return field


def check_required(kind_name: str, kind: Kind, given: Collection[str]) -> None:
    for name, field in kind.fields.items():
        if field.default is REQUIRED and name not in given:
            raise InvalidOperation(f"{kind_name} {name} must be given, since it has no default")


def check_value(
    find: Find, schema: Schema, kind: str, name: str, value: Any, is_new: bool = False
) -> None:
    field = field_named(schema, kind, name, is_new)
    if field.fixed and not is_new:
        raise InvalidOperation(f"{kind} {name} is fixed, and cannot be written again")
    if not field.takes_writes:
        raise InvalidOperation(f"{kind} {name} merges by characters: change it with a Splice")
    refuse_for(field.fault(value), kind, name)
    for target in field.targets(value):
        try:
            require(find, target, field.type.target_kinds)
        except (UnknownTarget, WrongKind) as cause:
            located = type(cause)(f"{kind} {name}: {cause}")
            located.where = f"{kind} {name}: "  # type: ignore[union-attr]
            raise located from None


def refuse_for(fault: str | None, kind: str, name: str) -> None:
    if fault:
        error = Oversized if isinstance(fault, TooLarge) else InvalidOperation
        raise error(f"{kind} {name} {fault}")


def check_contribution(
    state: State, kind: str, id: Id, name: str, shared: Additive, entry: Entry
) -> None:
    """Raise unless a well-formed contribution does what it says, and leaves its field in bounds."""
    refuse_for(shared.contribution_fault(contributions_in(state, id, name), entry), kind, name)


def text_field(find: Find, schema: Schema, id: Id, name: str) -> FieldType:
    """The type of an entity's field, which must be one that merges by characters."""
    kind = require(find, id, schema.kinds, "entity")
    field = field_named(schema, kind, name)
    if field.takes_writes:
        way = f"change it with {shared.ways}" if (shared := additive(field)) else "write it whole"
        raise InvalidOperation(f"{kind} {name} does not merge by characters: {way}")
    return field.type


def check_position(what: str, position: object, most: int) -> None:
    if not (type(position) is int and 0 <= position <= most):
        raise InvalidOperation(f"{what} must be an integer from 0 to {most:,} in this text")


def check_growth(name: str, text: FieldType, size: int, removed: int, insert: str) -> None:
    """Concurrent splices can leave a text too long, so a splice that adds no length passes."""
    if fault := characters_fault(insert):
        raise InvalidOperation(f"what is inserted in {name} {fault}")
    if len(insert) > removed and (length := size - removed + len(insert)) > text.text_len:
        raise Oversized(f"{name} must be at most {text.text_len:,} characters, not {length:,}")


def has_field(schema: Schema, name: object) -> bool:
    """Whether any kind has a field of this name."""
    return isinstance(name, str) and any(kind.field(name) for kind in schema.kinds.values())


def votable_kinds(schema: Schema) -> list[str]:
    return [name for name, kind in schema.kinds.items() if kind.votable]


def check_limits(delta: State) -> State:
    """The delta, unless it is too large to be sent as one operation."""
    check_write_count(sum(map(len, delta.fields.values())))
    if (size := json_size(delta)) > MAX_DELTA_BYTES:
        raise Oversized(f"an operation may be {MAX_DELTA_BYTES:,} bytes at most, not {size:,}")
    return delta


def check_write_count(writes: int) -> None:
    if writes > MAX_WRITES:
        raise Oversized(f"an operation may hold {MAX_WRITES} writes at most, not {writes:,}")
