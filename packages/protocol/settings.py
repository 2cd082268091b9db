"""A board's settings, and the words for its modes, phases and roles."""

from collections.abc import Mapping, Sequence
from operator import not_
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, TypeAlias, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from ..crdt.values import CUSTOM_PATTERN, MAX_NAME_LEN, characters_fault
from .errors import from_validation
from .limits import MAX_COLUMNS, MAX_CUSTOM_FIELDS, MAX_ENTITIES, MAX_VOTE_LIMIT
from .types import Actor, SchemaName, matching, text_up_to

Mode: TypeAlias = Literal["retro", "open", "kanban", "whiteboard", "custom"]
"""The built-in type that a board has or extends, or "custom" for any other."""
Phase: TypeAlias = str
"""One of the phases that the board's schema names."""
Role: TypeAlias = SchemaName
"""Either "owner", "facilitator", "participant", "viewer", or a role of the board's schema."""

BOARD_ID_PATTERN = "[A-Za-z0-9_-][A-Za-z0-9_.-]{0,63}"

ColumnsLike: TypeAlias = Mapping[str, str] | Sequence[str | tuple[str, str]]
"""A mapping of ids to titles, or a list of `(id, title)` pairs. A bare id is its own title."""


def _as_pairs(columns: object) -> object:
    if isinstance(columns, Mapping):
        return tuple(columns.items())
    if isinstance(columns, list | tuple):
        columns = columns[: MAX_COLUMNS + 1]  # enough to be refused as too many
        pairs = [(column, column) if isinstance(column, str) else column for column in columns]
        return tuple(map(_as_tuple, pairs))
    return columns


def _as_tuple(items: object) -> object:
    return tuple(items) if isinstance(items, list) else items


def _distinct(columns: tuple[tuple[str, Any], ...]) -> tuple[tuple[str, Any], ...]:
    if len(dict(columns)) < len(columns):
        raise ValueError("two columns have one id")
    return columns


Name: TypeAlias = Annotated[str, text_up_to(MAX_NAME_LEN)]
Columns: TypeAlias = Annotated[
    tuple[tuple[Actor, Name], ...],
    Field(min_length=1, max_length=MAX_COLUMNS, fail_fast=True),
    BeforeValidator(_as_pairs),
    AfterValidator(_distinct),
]
_T = TypeVar("_T")
ByColumn: TypeAlias = Annotated[
    tuple[tuple[Actor, _T], ...],
    Field(max_length=MAX_COLUMNS, fail_fast=True),
    BeforeValidator(_as_pairs),
    AfterValidator(_distinct),
]
"""Pairs of a column's id and a value, which may be given as a mapping."""
ColumnLimit: TypeAlias = Annotated[int, Field(ge=1, le=MAX_ENTITIES)]
VoteLimit: TypeAlias = Annotated[int, Field(ge=0, le=MAX_VOTE_LIMIT)]
CustomFields: TypeAlias = Annotated[
    tuple[Annotated[str, matching(CUSTOM_PATTERN)], ...],
    Field(max_length=MAX_CUSTOM_FIELDS, fail_fast=True),
    BeforeValidator(_as_tuple),
]


_WORK_COLUMNS = (("todo", "To do"), ("doing", "Doing"), ("done", "Done"))


def name_fault(value: object) -> str | None:
    """Why the value is no `Name`, or None if it is one."""
    if isinstance(value, str) and len(value) > MAX_NAME_LEN:
        return f"must be at most {MAX_NAME_LEN:,} characters, not {len(value):,}"
    return characters_fault(value)


class Model(BaseModel):
    """Frozen and strict. Making one from bad values raises `ProtocolError`."""

    model_config = ConfigDict(frozen=True, strict=True, extra="forbid", hide_input_in_errors=True)

    def __init__(self, /, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise from_validation(type(self).__name__, error) from None

    # Tells pydantic to validate decoded data itself, and not through the method above.
    __init__.__pydantic_base_init__ = True  # type: ignore[attr-defined]


class Settings(Model):
    title: Name = "Board"
    mode: Mode = "retro"
    columns: Columns = (("start", "Start"), ("stop", "Stop"), ("continue", "Continue"))
    """Each column's id and title, from left to right."""
    vote_limit: VoteLimit = 3
    show_authors: bool = False
    """Whether all may know who wrote what, from the reveal on. On by default, except in a retro."""
    fields: CustomFields = ()
    """The names of the board's custom fields."""
    anonymous: bool = False
    """Authors can never be shown. This is set when the board is made."""
    secret_ballot: bool = False
    """While the rules allow voting, each user is sent only their own votes."""
    column_limits: Annotated[ByColumn[ColumnLimit], Field(exclude_if=not_)] = ()
    """The id of each column that has a limit, and how many cards it may hold."""

    if TYPE_CHECKING:  # The constructor takes more forms than the fields keep.

        def __init__(
            self,
            *,
            title: str = ...,
            mode: Mode = ...,
            columns: ColumnsLike = ...,
            vote_limit: int = ...,
            show_authors: bool = ...,
            fields: Sequence[str] = ...,
            anonymous: bool = ...,
            secret_ballot: bool = ...,
            column_limits: Mapping[str, int] | Sequence[tuple[str, int]] = ...,
        ) -> None: ...

    @model_validator(mode="before")
    @classmethod
    def _defaults_by_mode(cls, values: object) -> object:
        if not isinstance(values, dict) or values.get("mode", "retro") == "retro":
            return values
        columns = {} if values["mode"] == "open" else {"columns": _WORK_COLUMNS}
        return {"show_authors": not values.get("anonymous"), **columns, **values}

    @model_validator(mode="after")
    def _keeps_its_promise(self) -> Self:
        if self.anonymous and self.show_authors:
            raise ValueError("an anonymous board cannot show authors")
        if unknown := dict(self.column_limits).keys() - dict(self.columns).keys():
            raise ValueError(f"there is no column {min(unknown)!r} to limit")
        return self
