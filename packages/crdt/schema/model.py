"""A board's type."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any, Self

from ..contributions import CONTRIBUTION_PREFIX
from ..errors import SchemaError
from ..fields import REQUIRED, Field, Plain, Text
from ..fugue.value import TEXT_PREFIX, is_text
from ..values import MAX_TEXT_LEN
from .parts import DELETED, LEADERS, ROLES, Allow, AtMost, Kind, Verb
from .soundness import MAX_SCHEMA_BYTES, check_soundness

_UNKNOWN_FIELD = Field(Plain(Text(MAX_TEXT_LEN)), default="")
_UNKNOWN_TEXT = Field(Text(MAX_TEXT_LEN), merge="characters")


@dataclass(frozen=True)
class Schema:
    """A board starts in the first of its `phases`, if it has any.

    A change that no rule in `allow` lists is denied to all but the owner and facilitators. If
    `allow` is not given, participants may do everything too. `roles` names roles beside the four
    that every board has. Raises `SchemaError` if the parts do not fit together.
    """

    name: str
    kinds: Mapping[str, Kind]
    _: KW_ONLY
    phases: Sequence[str] = ()
    allow: Sequence[Allow] | None = None
    limits: Sequence[AtMost] = ()
    roles: Sequence[str] = ()

    def __post_init__(self) -> None:
        for part in ("phases", "allow", "limits", "roles"):
            if isinstance(value := getattr(self, part), list):
                object.__setattr__(self, part, tuple(value))
        if isinstance(self.kinds, Mapping):
            object.__setattr__(self, "kinds", dict(self.kinds))
        check_soundness(*self._parts)
        # JSON is under four times as long as Python's notation, so a small type need not write it.
        longest = 4 * len(ascii(self._parts))
        if longest > MAX_SCHEMA_BYTES and len(self._json) > MAX_SCHEMA_BYTES:
            raise SchemaError(f"a schema may be {MAX_SCHEMA_BYTES:,} bytes of JSON at most")

    def __eq__(self, other: object) -> bool:
        """Each board has its own copy of a type, and caches compare those at every operation."""
        if not isinstance(other, Schema):
            return NotImplemented
        return self._json == other._json or self.data == other.data

    def __hash__(self) -> int:
        return self.name.__hash__()

    def __repr__(self) -> str:
        return f"<Schema {self.name!r}: {', '.join(self.kinds)}>"

    def to_json(self) -> str:
        """The file that `from_json` and `dotboard new --type` read."""
        return json.dumps(self.data, indent=2, ensure_ascii=False) + "\n"

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        if not isinstance(text, str | bytes | bytearray):
            raise SchemaError(f"from_json takes the text of a file, not {type(text).__name__}")
        if len(text) > 16 * MAX_SCHEMA_BYTES:  # room for indentation, and for UTF-32
            raise SchemaError(f"a schema may be {MAX_SCHEMA_BYTES:,} bytes of JSON at most")
        try:
            data = json.loads(text, object_pairs_hook=_without_repeats, parse_float=json_number)
        except (ValueError, RecursionError) as error:
            raise SchemaError(f"the schema is not sound JSON: {error}") from None
        return cls.from_data(data)

    # The members below are internal: only dotboard's own packages may rely on them.

    @property
    def _parts(self) -> tuple[Any, ...]:
        return self.name, self.kinds, self.phases, self.allow, self.limits, self.roles

    @cached_property
    def data(self) -> dict[str, Any]:
        """The schema as maps and lists, for JSON and msgpack.

        The result is shared, so do not change it.
        """
        from .json_form import to_data  # loads pydantic, which doubles the time of an import

        return to_data(*self._parts)

    @cached_property
    def _json(self) -> str:
        return json.dumps(self.data)

    @classmethod
    def from_data(cls, data: object) -> Self:
        from .json_form import from_data

        schema: Self = from_data(cls, data)
        return schema

    def field_at(self, kind: str | None, key: str) -> Field:
        """The field behind a key of `State.fields`, or behind the name in a write.

        A key that the schema does not know counts as typed text, so that an erasure reaches it.
        """
        name = key.lstrip(TEXT_PREFIX + CONTRIBUTION_PREFIX)
        field = self.kinds[kind].field(name) if kind and kind in self.kinds else None
        if field and field.takes_writes != is_text(key):
            return field
        return _UNKNOWN_TEXT if is_text(key) else _UNKNOWN_FIELD

    @cached_property
    def private_phase(self) -> str | None:
        """The first phase, if the schema has a private kind. Leaving that phase is the reveal."""
        return self.phases[0] if any(kind.private for kind in self.kinds.values()) else None

    @cached_property
    def can_hide(self) -> bool:
        """Entities may stay hidden even after an upgrade has dropped the last private kind."""
        return bool(self.phases)

    @cached_property
    def has_trees(self) -> bool:
        return any(kind.parent_kinds for kind in self.kinds.values())

    @cached_property
    def trashing_fields(self) -> frozenset[str]:
        """A write to one of these can take other entities into the trash, or bring them back."""
        return frozenset({DELETED}).union(*(kind.cascading for kind in self.kinds.values()))

    @cached_property
    def has_movable_needs(self) -> bool:
        """Whether any creation must name an entity, in a field that can be written again."""
        fields = (kind.fields[name] for kind in self.kinds.values() for name in kind.references)
        return any(field.default is REQUIRED and not field.fixed for field in fields)

    @cached_property
    def additive_fields(self) -> frozenset[str]:
        """The names of the counters and sets of any kind."""
        return frozenset(name for kind in self.kinds.values() for name in kind.additive)

    @cached_property
    def user_fields(self) -> frozenset[str]:
        """The keys of the fields, of any kind, that name users."""
        fields = (pair for kind in self.kinds.values() for pair in kind.fields.items())
        return frozenset(f.type.lattice.prefix + name for name, f in fields if f.type.holds_users)

    def is_before_reveal(self, phase: str | None) -> bool:
        return phase is not None and phase == self.private_phase

    def takes_votes(self, phase: str | None) -> bool:
        if self.allow is None:
            return True
        rules = [rule for rule in self.allow if rule.verb == "vote"]
        return any(rule.phases is None or phase in rule.phases for rule in rules)

    def counts_cascaded(self, limit: AtMost) -> bool:
        """Whether the limit goes on counting an entity that another has taken into the trash.

        It does if it counts apart for each such other entity. What it counts together then goes
        and comes back together, and a restore must not find that the limit was passed meanwhile.
        """
        return set(self.kinds[limit.kind].cascading) <= set(limit.per)

    def rules(self, verb: Verb, kind: str) -> Sequence[Allow]:
        """The rules that say who may do `verb` to `kind`."""
        return self._rules.get((verb, kind), ())

    def is_exempt(self, role: str, verb: Verb, kind: str, field: str | None = None) -> bool:
        """Whether this role needs no rule to do that."""
        rules = self.rules(verb, kind)
        if verb == "read" and not rules:
            return True
        if self.allow is None:
            return role == "participant" or role in LEADERS
        # Leaders vote only as a rule allows, since a vote out of phase would name them.
        is_strict = verb == "vote" or any(rule.strict and rule.covers(field) for rule in rules)
        return role in LEADERS and not is_strict

    @cached_property
    def all_roles(self) -> tuple[str, ...]:
        return (*ROLES, *self.roles)

    def role_fault(self, role: str) -> str | None:
        if role in self.all_roles:
            return None
        return f"this board's type has no role {role!r}: take one of {', '.join(self.all_roles)}"

    def is_read_only(self, role: str) -> bool:
        """Whether this is a viewer, or a role of one's own to which no rule gives a change."""
        changing = (rule for rule in self.allow or () if rule.verb != "read")
        return role not in (*LEADERS, "participant") and not any(r.is_for(role) for r in changing)

    @cached_property
    def restricted_kinds(self) -> frozenset[str]:
        """The kinds that have a rule to read."""
        return frozenset(kind for verb, kind in self._rules if verb == "read")

    @cached_property
    def _rules(self) -> dict[tuple[str, str], list[Allow]]:
        rules: dict[tuple[str, str], list[Allow]] = {}
        for rule in self.allow or ():
            for kind in rule.kinds:
                rules.setdefault((rule.verb, kind), []).append(rule)
        return rules


def json_number(digits: str) -> float:
    """JSON has one kind of number, and some programs write 3 as 3.0."""
    number = float(digits)
    return int(number) if number.is_integer() else number


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON would silently keep the last of two kinds or fields that have one name."""
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"{key!r:.40} is given twice")
        found[key] = value
    return found
