"""The interface of a field type, and `Field`, through which everything else asks one.

A type must say what a valid value is and draw examples. Each other method has a default that suits
one value in a register, so a type overrides only what sets it apart.

A state holds a value in its *stored* form: a string, a boolean, a safe integer or a tuple of these.
A program gives and sees another form, such as a `date`, in operations, views, hooks and history.
`encode` and `decode` convert between the two, and for most types they are one.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Mapping, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from enum import Enum
from functools import cached_property
from typing import Any, ClassVar, Literal, NamedTuple, Protocol, Self, TypeAlias, TypeVar

from ..errors import SchemaError
from ..lattice import Lattice
from ..register import REGISTERS, live

T = TypeVar("T")

Merge: TypeAlias = Literal["latest", "variants", "characters"]
NameOf: TypeAlias = Callable[[str], str | None]
"""Gives the words for an entity's id, or None if there is no such entity."""


class _Required(Enum):
    REQUIRED = "required"

    def __repr__(self) -> str:
        return self.name


REQUIRED = _Required.REQUIRED
"""The default of a field that has none."""

INVALID = object()
"""What `encode` gives for a wrong value that could pass for a stored one. No type takes it."""


class Choices(Protocol):
    """Where examples get their randomness: from Hypothesis in the laws, or from a seed."""

    def pick(self, options: Sequence[T]) -> T: ...

    def text(self) -> str: ...

    def column(self) -> str: ...

    def id(self, kinds: Sequence[str]) -> str:
        """The id of an entity of one of these kinds."""


class Annotation(NamedTuple):
    """The type of the value that a program sees, as `dotboard types` writes it.

    A name that is not built in begins with its module, as `datetime.date` and `dotboard.Id` do.
    """

    python: str
    typescript: str
    given: str | None = None
    """What a Python program may give, if that is more than it sees."""
    options: tuple[str, ...] = ()
    """In the three types above, `{}` stands for one of these strings."""


class FieldType(ABC):
    """A subclass is a frozen dataclass. Its fields are its arguments, also in a schema's JSON."""

    tag: ClassVar[str]
    """The type's name in a schema's JSON."""
    lattice: ClassVar[Lattice] = REGISTERS
    """How its values are stored and joined."""
    implied_default: ClassVar[Any] = REQUIRED
    """The default of a field that is given none."""
    holds_words: ClassVar[bool] = False
    """Whether people type into it. Such a value can be private, and is erased with its writer."""
    blank: ClassVar[Any] = ""
    """The stored value that stands for erased words, in a field that cannot be cleared."""
    holds_users: ClassVar[bool] = False
    """Whether a value names users, whom their erasure takes out of it."""
    is_place: ClassVar[bool] = False
    """Whether its value is a column and an order key, by which an entity stands on the board."""
    is_convertible: ClassVar[bool] = True
    """Whether an upgrade may convert its values from those of another type, or into them."""
    is_spelt: ClassVar[bool] = False
    """Whether an upgrade converts a text into it by itself, with `from_text`."""

    @property
    def annotation(self) -> Annotation:
        return Annotation("typing.Any", "dotboard.Value")

    @property
    def text_len(self) -> int:
        """The most characters in a value that is one text. Otherwise 0."""
        return 0

    @property
    def is_searched(self) -> bool:
        """Whether search indexes it."""
        return bool(self.text_len)

    @property
    def target_kinds(self) -> tuple[str, ...]:
        """The kinds that a value may refer to."""
        return ()

    @property
    def cascades(self) -> bool:
        """Whether an entity is in the trash while the entity that its value refers to is."""
        return False

    @property
    def item_shape(self) -> "FieldType | None":
        """The shape of its items, if it has any."""
        return None

    # In a schema

    @classmethod
    def from_arguments(cls, **arguments: Any) -> Self:
        """The type that a schema's JSON describes. Its arguments are checked later."""
        return cls(**arguments)

    def merging(self, merge: Merge) -> "FieldType":
        """The type that a field of this shape has with this `merge`."""
        return self

    def check_field(self, field: "Field") -> None:
        """Raise `SchemaError` if the arguments are wrong, or do not suit the field's options."""
        need(field.merge != "characters", "only a Text can merge by characters")

    def check_upgrade(self, new: "FieldType") -> None:
        """Raise `SchemaError` unless a field of this shape may be given the shape `new`."""
        is_wider = type(new) is type(self) and self.fits_in(new)
        need(is_wider, f"shape must stay {self!r:.80} or widen, unless `convert` maps its values")

    def fits_in(self, new: Any) -> bool:
        """Whether another shape of this type takes all values that this one takes."""
        return bool(new == self)

    def check_conversion(self, new: "FieldType") -> None:
        """Raise `SchemaError` unless values of this type may be converted into those of `new`."""
        need(
            self.is_convertible and new.is_convertible,
            f"{self!r:.80} cannot be converted into {new!r:.80}: add a new field",
        )

    @staticmethod
    def from_text(text: str) -> Any:
        """The stored value that a text spells, whatever the limits. It raises `ValueError`."""
        return text

    # Values

    @abstractmethod
    def fault(self, value: object) -> str | None:
        """What is wrong with a stored value, or None."""

    @abstractmethod
    def example(self, choices: Choices) -> Any:
        """A value to write. Draw from only a few, so that concurrent writes often collide."""

    def encode(self, value: Any) -> Any:
        """The stored form of a value, or of its JSON. A wrong value must give one with a fault."""
        return value

    def decode(self, stored: Any) -> Any:
        """The value that a program sees for a valid stored value."""
        return stored

    def to_json(self, value: Any) -> Any:
        """The JSON of a value that a program sees, which is also what JavaScript sees."""
        return value

    def sort_key(self, stored: Any) -> Any:
        """Where a valid stored value stands among the items of a set."""
        return stored

    def searched(self, value: Any) -> str:
        """The text that search indexes for a value that a program sees."""
        return str(value)

    def words(self, value: Any) -> list[str]:
        """The strings in a stored value that a person typed."""
        return []

    def users(self, stored: Any) -> tuple[str, ...]:
        """The ids of the users that a stored value names."""
        return ()

    def without_user(self, stored: Any, user: str) -> Any:
        return stored

    def targets(self, value: Any) -> tuple[str, ...]:
        """The ids that a value refers to."""
        return ()

    def retargeted(self, value: Any, old: str, new: str) -> Any:
        """The value with each reference to `old` changed to `new`. The value may be invalid."""
        return value

    def describe(self, value: Any, name_of: NameOf) -> str | None:
        """The value in words, for Markdown and tables. None if words would say nothing."""
        return str(value)

    # What a state holds

    def reader(self, field: "Field") -> Callable[[Any], Any]:
        """A function from what a state holds to what an entity keeps of it.

        The result is a value, a tuple of variants, or `REQUIRED` if the entity cannot be shown.
        """
        fault, keeps_variants = self.fault, field.keeps_variants
        is_stored_as_shown = field.is_stored_as_shown

        def read(held: Any) -> Any:
            entries = live(held) if held[1] else held[0]
            if len(entries) == 1 and is_stored_as_shown and not fault(value := entries[0][3]):
                return (value,) if keeps_variants else value  # the usual case
            values = tuple([field.decode(value) for value in field.values(held)])
            return REQUIRED if not values else values if keeps_variants else values[0]

        return read

    def redact(self, field: "Field", held: Any, actors: Container[str]) -> Any:
        """`held` without the words of these actors."""
        blank, entries = None if field.default is None else self.blank, []
        for lamport, actor, counter, value in held[0]:
            is_erased = actor in actors and field.words(value)
            entries.append((lamport, actor, counter, blank if is_erased else value))
        return tuple(entries), held[1]


@dataclass(frozen=True)
class Field:
    """A field with no default must be given at creation. `default=None` also lets it be cleared.

    Of concurrent values, `merge="latest"` shows the one with the later stamp, and `"variants"`
    shows all. A `Text` with `merge="characters"` starts empty, and takes `Splice` in place of
    writes. A `fixed` field is never written again.

    In an upgrade, `was` gives the field's former name, or several with the latest first. `convert`
    maps its old values to new ones.
    """

    __pydantic_config__ = {"arbitrary_types_allowed": True}

    shape: FieldType
    _: KW_ONLY
    merge: Merge = "latest"
    default: Any = REQUIRED
    fixed: bool = False
    was: str | Sequence[str] = ()
    convert: Mapping[Any, Any] | Sequence[tuple[Any, Any]] = ()

    def __post_init__(self) -> None:
        keep_as_tuples(self, "was")
        pairs = list(self.convert.items()) if isinstance(self.convert, Mapping) else self.convert
        if isinstance(pairs, list | tuple):
            pairs = tuple(tuple(pair) if isinstance(pair, list) else pair for pair in pairs)
            object.__setattr__(self, "convert", pairs)
        if isinstance(self.shape, FieldType):  # If it is not, the schema's check says so.
            given = self.type.implied_default if self.default is REQUIRED else self.default
            if not (given is REQUIRED or given is None or self.is_stored_as_shown):
                with suppress(TypeError, ValueError):  # The schema's check names what is wrong.
                    stored = self.type.encode(given)
                    given = given if self.type.fault(stored) else self.type.decode(stored)
            object.__setattr__(self, "default", given)

    # The members below are internal: only dotboard's own packages may rely on them. They pass a
    # question on to the field's type, and answer for None, which a cleared field holds.

    @cached_property
    def type(self) -> FieldType:
        return self.shape.merging(self.merge)

    @cached_property
    def item(self) -> "Field":
        """The field of one item, for a set. For any other type it is the field itself."""
        shape = self.type.item_shape
        return Field(shape) if shape else self

    @cached_property
    def conversions(self) -> tuple[tuple[Any, Any], ...]:
        """The pairs of `convert`, each with its new value as JSON."""
        item = self.item
        return tuple(
            (old, item.to_json(item.decode(item.encode(item.from_json(new)))))
            for old, new in self.convert
        )

    @property
    def keeps_variants(self) -> bool:
        return self.merge == "variants"

    @cached_property
    def takes_writes(self) -> bool:
        """Whether it changes by stamped writes. A shared text takes splices instead."""
        return self.merge != "characters"

    @cached_property
    def is_stored_as_shown(self) -> bool:
        return type(self.type).decode is FieldType.decode

    @cached_property
    def stored_default(self) -> Any:
        return REQUIRED if self.default is REQUIRED else self.encode(self.default)

    def fault(self, value: object) -> str | None:
        return None if value is None and self.default is None else self.type.fault(value)

    def example(self, choices: Choices) -> Any:
        is_cleared = self.default is None and choices.pick([False, False, True])
        return None if is_cleared else self.type.example(choices)

    def encode(self, value: Any) -> Any:
        return None if value is None and self.default is None else self.type.encode(value)

    def decode(self, stored: Any) -> Any:
        return None if stored is None else self.type.decode(stored)

    def shown(self, stored: Any) -> Any:
        """`decode`, for a value that may be invalid. Such a value is given as it is."""
        return stored if self.is_stored_as_shown or self.fault(stored) else self.decode(stored)

    def is_default(self, value: Any) -> bool:
        stored = self.encode(value)
        return stored == self.stored_default and not self.fault(stored)

    def to_json(self, value: Any) -> Any:
        return None if value is None else self.type.to_json(value)

    def from_json(self, data: Any) -> Any:
        """JSON as a value that a write takes. It is not checked."""
        return tuple(data) if isinstance(data, list) else data

    def words(self, value: Any) -> list[str]:
        return [] if value is None else self.type.words(value)

    def users(self, stored: Any) -> tuple[str, ...]:
        return () if stored is None else self.type.users(stored)

    def targets(self, value: Any) -> tuple[str, ...]:
        return () if value is None else self.type.targets(value)

    def describe(self, value: Any, name_of: NameOf) -> str | None:
        is_empty = value is None or value == self.default == ""
        return None if is_empty else self.type.describe(value, name_of)

    def values(self, held: Any) -> tuple[Any, ...]:
        """What a register shows: one stored value, or all variants. Empty if one is missing."""
        values = [entry[3] for entry in live(held) if self.fault(entry[3]) is None]
        if not values:
            return () if self.default is REQUIRED else (self.stored_default,)
        return tuple(dict.fromkeys(values)) if self.keeps_variants else (values[0],)

    def writers(self, held: Any) -> set[str]:
        return self.type.lattice.writers(held)

    def redact(self, held: Any, actors: Container[str]) -> Any:
        return self.type.redact(self, held, actors)


def keep_as_tuples(holder: object, *names: str) -> None:
    """Store lists as tuples. A single name, such as "card", stands for `["card"]`."""
    for name in names:
        value = getattr(holder, name)
        if isinstance(value, str | list):
            object.__setattr__(holder, name, (value,) if isinstance(value, str) else tuple(value))


def need(condition: object, otherwise: str) -> None:
    """For the checks of a schema."""
    if not condition:
        raise SchemaError(otherwise)


def need_valid(what: str, fault: str | None) -> None:
    need(fault is None, f"{what} {fault}")
