"""A reference to another entity."""

from dataclasses import dataclass
from typing import Any, Self

from ..values import id_fault
from .base import REQUIRED, Choices, Field, FieldType, NameOf, need


@dataclass(frozen=True, init=False)
class Ref(FieldType):
    """The id of an entity of one of these kinds."""

    tag = "ref"

    kinds: tuple[str, ...]

    def __init__(self, *kinds: str) -> None:
        object.__setattr__(self, "kinds", kinds)

    @classmethod
    def from_arguments(cls, **arguments: Any) -> Self:
        kinds = arguments["kinds"]
        return cls(*kinds) if isinstance(kinds, tuple) else cls(kinds)

    @property
    def target_kinds(self) -> tuple[str, ...]:
        return self.kinds

    def check_field(self, field: Field) -> None:
        need(self.kinds, "it must list at least one kind")
        need(field.default in (REQUIRED, None), "the default of a reference can only be None")
        super().check_field(field)

    def fault(self, value: object) -> str | None:
        return id_fault(value)

    def example(self, choices: Choices) -> str:
        return choices.id(self.kinds)

    def targets(self, value: str) -> tuple[str, ...]:
        return (value,)

    def retargeted(self, value: Any, old: str, new: str) -> Any:
        return new if value == old else value

    def describe(self, value: str, name_of: NameOf) -> str | None:
        return name_of(value)
