"""What a schema is made of. A `Schema` checks its parts, so that an error can say where it is."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from dataclasses import field as dataclass_field
from functools import cached_property
from typing import Any, Literal, TypeAlias

from ..fields import Field, Flag, Place, Plain, Text
from ..fields.additive import additive
from ..fields.base import keep_as_tuples
from ..values import custom_name_fault

Verb: TypeAlias = Literal["create", "write", "delete", "vote", "read"]

LEADERS = ("owner", "facilitator")
ROLES = (*LEADERS, "participant", "viewer")
"""The roles that every board has."""

DELETED = "deleted"
CUSTOM_PREFIX = "x."

_DELETED_FIELD = Field(Flag(), default=False)
CUSTOM_FIELD = Field(Plain(Text(1_000)), default=None)


@dataclass(frozen=True)
class Kind:
    """Beside its `fields`, every kind has `deleted` and the board's custom fields.

    A `private` kind reaches its author alone during the first phase. `inside` names a reference
    whose target holds the entity, gives it its column, and sums its votes. In an upgrade, `was`
    gives the kind's former name, or several with the latest first.
    """

    fields: Mapping[str, Field]
    _: KW_ONLY
    votable: bool = False
    private: bool = False
    inside: str | None = None
    was: str | Sequence[str] = ()

    def __post_init__(self) -> None:
        keep_as_tuples(self, "was")
        if isinstance(self.fields, Mapping):
            object.__setattr__(self, "fields", dict(self.fields))

    # The members below are internal: only dotboard's own packages may rely on them.

    def field(self, name: str) -> Field | None:
        """One of the kind's own fields, or `deleted`, or a custom field."""
        if name in self.fields:
            return self.fields[name]
        if name == DELETED:
            return _DELETED_FIELD
        return None if custom_name_fault(name) else CUSTOM_FIELD

    def _names(self, where: Callable[[Field], object]) -> tuple[str, ...]:
        return tuple(name for name, field in self.fields.items() if where(field))

    @cached_property
    def place(self) -> str | None:
        """The name of the field that gives an entity its place, if the kind has one."""
        return next(iter(self._names(lambda field: field.type.is_place)), None)

    @cached_property
    def text_fields(self) -> tuple[str, ...]:
        """The names of its fields whose value is one text."""
        return self._names(lambda field: field.type.text_len)

    @cached_property
    def texts(self) -> tuple[str, ...]:
        """The names of its fields that merge by characters."""
        return self._names(lambda field: not field.takes_writes)

    @cached_property
    def references(self) -> tuple[str, ...]:
        return self._names(lambda field: field.type.target_kinds)

    @cached_property
    def additive(self) -> tuple[str, ...]:
        """The names of its counters and sets."""
        return self._names(additive)

    @cached_property
    def holder_kinds(self) -> tuple[str, ...]:
        """The kinds that an entity of this kind can be inside of."""
        return self.fields[self.inside].type.target_kinds if self.inside else ()

    @cached_property
    def parent_kinds(self) -> tuple[str, ...]:
        """The kinds that its place can be in."""
        return self.fields[self.place].type.target_kinds if self.place else ()

    @cached_property
    def in_columns(self) -> bool:
        """Whether its place can be in a column."""
        shapes = (field.type for field in self.fields.values())
        return any(isinstance(shape, Place) and shape.in_columns for shape in shapes)

    @cached_property
    def cascading(self) -> tuple[str, ...]:
        """The names of its fields whose targets take it along into the trash."""
        return self._names(lambda field: field.type.cascades)

    @cached_property
    def dependencies(self) -> tuple[str, ...]:
        """The names of its fields whose targets decide where it shows, or whether it does."""
        return (*self.cascading, self.inside) if self.inside else self.cascading

    @cached_property
    def dependency_kinds(self) -> frozenset[str]:
        """The kinds that its `dependencies` can name."""
        types = (self.fields[name].type for name in self.dependencies)
        return frozenset(kind for type in types for kind in type.target_kinds)

    @cached_property
    def plain_checks(self) -> dict[str, Callable[[object], str | None]]:
        """The check of each field in which any valid value replaces what is there, at any time."""
        return {
            name: field.type.fault
            for name, field in self.fields.items()
            if field.is_stored_as_shown
            if not (field.fixed or name in (*self.texts, *self.references, *self.additive))
        }


@dataclass(frozen=True, slots=True)
class Allow:
    """These `roles` may do `verb` to these kinds, if all of the rule's conditions hold.

    Without `roles`, a rule to read is for every role, and any other rule is for participants.
    `when` maps fields to the values that they must have. `listed_in` names a field that must hold
    the user. Both can go through one reference, as in "story.revealed".

    `fields` narrows a rule to write. In a rule to create, it lists fields that a new entity may be
    given although the user may not write them.

    `delete` includes restoring, and `vote` taking the vote back. With `own`, the rule is only for
    what the user has made. A `strict` rule binds facilitators and the owner too.
    """

    verb: Verb
    kinds: Sequence[str]
    _: KW_ONLY
    fields: Sequence[str] | None = None
    phases: Sequence[str] | None = None
    own: bool = False
    strict: bool = False
    roles: Sequence[str] | None = None
    when: Mapping[str, Any] | None = dataclass_field(default=None, hash=False)
    listed_in: str | None = None

    def __post_init__(self) -> None:
        keep_as_tuples(self, "kinds", "fields", "phases", "roles")
        if isinstance(self.when, Mapping):
            when = {path: tuple(v) if isinstance(v, list) else v for path, v in self.when.items()}
            object.__setattr__(self, "when", when)

    # The members below are internal: only dotboard's own packages may rely on them.

    def is_for(self, role: str) -> bool:
        """Where the rules bind leaders, a rule for participants is for leaders too."""
        if self.roles is not None:
            return role in self.roles
        return self.verb == "read" or role == "participant" or role in LEADERS

    @property
    def paths(self) -> tuple[str, ...]:
        """The fields that `when` and `listed_in` test: see `split_path`."""
        return (*(self.when or ()), *([self.listed_in] if self.listed_in else ()))

    def covers(self, field: str | None) -> bool:
        if field is None or self.fields is None or field in self.fields:
            return True
        return field.startswith(CUSTOM_PREFIX) and ALL_CUSTOM in self.fields


def split_path(path: str) -> tuple[str, str]:
    """The reference that a condition goes through, which may be "", and the field that it tests."""
    reference, _, name = path.rpartition(".")
    return reference, name


def fields_at(kinds: Mapping[str, Kind], kind: str, path: str) -> list[Field]:
    """The field that a sound condition on this kind tests, in each kind that it can lead to."""
    reference, name = split_path(path)
    ends = kinds[kind].fields[reference].type.target_kinds if reference else (kind,)
    return [kinds[end].fields.get(name, _DELETED_FIELD) for end in ends]


ALL_CUSTOM = f"{CUSTOM_PREFIX}*"
PER_USER = "user"


@dataclass(frozen=True, slots=True)
class AtMost:
    """There may be `n` live entities of a kind: on the board, or in one `column`.

    With `per`, they are counted apart for each `"user"` and for each value of the fields named. An
    entity in which one of those fields is None is not counted.
    """

    n: int
    kind: str
    _: KW_ONLY
    column: str | None = None
    per: Sequence[str] = ()
    message: str | None = None

    def __post_init__(self) -> None:
        keep_as_tuples(self, "per")
