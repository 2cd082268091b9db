"""A reference to another entity."""

from dataclasses import dataclass
from typing import Any, Literal, Self

from ..values import id_fault
from .base import REQUIRED, Annotation, Choices, Field, FieldType, NameOf, need


@dataclass(frozen=True, init=False)
class Ref(FieldType):
    """The id of an entity of one of these kinds.

    With `on_delete="cascade"`, the entity that refers is in the trash while its target is.
    """

    tag = "ref"
    annotation = Annotation("str", "dotboard.Id")
    is_convertible = False

    kinds: tuple[str, ...]
    on_delete: Literal["keep", "cascade"] = "keep"

    def __init__(self, *kinds: str, on_delete: Literal["keep", "cascade"] = "keep") -> None:
        object.__setattr__(self, "kinds", kinds)
        object.__setattr__(self, "on_delete", on_delete)

    @classmethod
    def from_arguments(cls, **arguments: Any) -> Self:
        kinds = arguments.pop("kinds")
        return cls(*kinds if isinstance(kinds, tuple) else [kinds], **arguments)

    @property
    def cascades(self) -> bool:
        return self.on_delete == "cascade"

    @property
    def target_kinds(self) -> tuple[str, ...]:
        return self.kinds

    def check_field(self, field: Field) -> None:
        need(self.kinds, "it must list at least one kind")
        need(field.default in (REQUIRED, None), "the default of a reference can only be None")
        need(self.on_delete in ("keep", "cascade"), 'on_delete must be "keep" or "cascade"')
        super().check_field(field)

    def fits_in(self, new: "Ref") -> bool:
        """The kinds are compared elsewhere, and `on_delete` is a rule of the view."""
        return True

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
