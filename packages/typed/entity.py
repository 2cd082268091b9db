"""The base of the generated classes. They only declare types, and all that runs is here."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeAlias, TypeVar, dataclass_transform

from ..crdt import Entity, View, ops
from ..crdt.errors import SchemaError, UnknownTarget, WrongKind
from ..crdt.view import by_age
from ..errors import shown_id

T = TypeVar("T")

Items: TypeAlias = list[T] | tuple[T, ...] | set[T] | frozenset[T]
"""What a creation may give a set. A `Collection` would let one string pass for its letters."""


def named(name: str) -> Any:
    """Gives the name of a field whose attribute cannot have that name, such as "from"."""
    return field(metadata={"name": name})


@dataclass_transform(frozen_default=True, kw_only_default=True)
@dataclass(frozen=True, kw_only=True)
class TypedEntity:
    """An entity of one kind, with an attribute for each field. A subclass is a frozen dataclass."""

    _kind: ClassVar[str]
    _fields: ClassVar[dict[str, str]]
    """The name of the field behind each attribute."""

    id: str
    entity: Entity = field(repr=False)
    """For all that is not a field, such as `votes`, `parent` and `variants`."""

    def __init_subclass__(cls, kind: str | None = None) -> None:
        """A subclass of a generated class gives no kind, and may add methods."""
        if kind is not None:
            own = fields(dataclass(frozen=True, kw_only=True)(cls))[len(fields(TypedEntity)) :]
            cls._kind, cls._fields = kind, {f.name: f.metadata.get("name", f.name) for f in own}

    @classmethod
    def of(cls, entity: Entity) -> Self:
        """The typed form of any entity of this kind, such as one in the trash."""
        if entity.kind != cls._kind:
            raise WrongKind(f"{entity.id!r} is of kind {entity.kind}, not {cls._kind}")
        values = entity.values
        try:
            found = {attribute: values[name] for attribute, name in cls._fields.items()}
        except KeyError as missing:
            raise SchemaError(
                f"on this board, {cls._kind} has no field {missing}:"
                " upgrade the board, or run `dotboard types` on its type"
            ) from None
        return cls(id=entity.id, entity=entity, **found)

    @classmethod
    def get(cls, view: View, id: str) -> Self:
        """Raises `InvalidOperation` unless the view has a live entity of this kind and id."""
        entity = view.entities.get(id) if isinstance(id, str) else None
        if entity is None:
            raise UnknownTarget(f"this view has no live {cls._kind} {shown_id(id)}")
        return cls.of(entity)

    @classmethod
    def find(cls, view: View, id: str | None) -> Self | None:
        """Like `get`, with None in place of the error."""
        entity = view.entities.get(id) if isinstance(id, str) else None
        return cls.of(entity) if entity and entity.kind == cls._kind else None

    @classmethod
    def all(cls, view: View) -> list[Self]:
        """The live entities of this kind, oldest first."""
        table = view.entities.by_kind.get(cls._kind)
        return cls.among(sorted(table.walk(), key=by_age)) if table else []

    @classmethod
    def among(cls, entities: Iterable[Entity]) -> list[Self]:
        """Those that are of this kind, in their order, as in `Card.among(view.children(id))`."""
        return [cls.of(entity) for entity in entities if entity.kind == cls._kind]

    @classmethod
    def _values(cls, given: dict[str, Any]) -> dict[str, Any]:
        """An unknown name is passed on, and the operation then says which fields there are."""
        return {cls._fields.get(name, name): value for name, value in given.items()}

    if not TYPE_CHECKING:  # A checker sees only those that the generated class declares.

        @classmethod
        def create(cls, /, **values):
            return ops.Create(cls._kind, cls._values(values))

        @classmethod
        def write(cls, id, /, **values):
            return ops.Write(id, cls._values(values))

        add, remove, increment, splice = ops.Add, ops.Remove, ops.Increment, ops.Splice
