"""The items with which a server answers a question about history or about members."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any, Literal, NamedTuple, Self, TypeAlias

from ..crdt.dots import Id
from ..crdt.fields import Field
from ..crdt.values import MAX_INT, to_json
from ..schema import Schema
from .errors import ProtocolError
from .settings import Role

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Moment(NamedTuple):
    """A point of a board's past: a length of its log, or else a time by the server's clock."""

    seq: int | None = None
    at_ms: int | None = None

    @classmethod
    def of(cls, at: int | datetime) -> Self:
        if isinstance(at, datetime):
            if at.utcoffset() is None:
                raise ProtocolError("at needs a time zone: datetime.now(UTC), or at.astimezone()")
            return cls(at_ms=max((at - _EPOCH) // timedelta(milliseconds=1), 0))
        if not (type(at) is int and 0 <= at <= MAX_INT):
            raise ProtocolError(f"at must be a sequence number or a datetime, not {at!r:.40}")
        return cls(seq=at)


ActivityVerb: TypeAlias = Literal["create", "show", "write", "delete", "restore"]


class Activity(NamedTuple):
    """A change to one entity."""

    seq: int
    at_ms: int
    """When the server took it, in milliseconds since 1970."""
    verb: ActivityVerb
    """An entity that comes into the user's sight has "show". "restore" is out of the trash."""
    id: Id
    kind: str
    user: str | None
    """The id of whoever made the change, where the board shows authors."""
    name: str | None
    before: dict[str, Any]
    """The fields that changed, as they were. Empty for "create" and "show"."""
    after: dict[str, Any]
    """The same fields as they became, or all of the fields for "create" and "show"."""

    def converted(self, schema: Schema, convert: Callable[[Field, Any], Any]) -> Self:
        """The change with each value converted from its stored form, as by `Field.shown`."""
        before, after = (
            {name: convert(schema.field_at(self.kind, name), held) for name, held in values.items()}
            for values in (self.before, self.after)
        )
        return self._replace(before=before, after=after)


class Revision(NamedTuple):
    """A value that a field was given."""

    seq: int
    at_ms: int
    """When the server took it, in milliseconds since 1970."""
    field: str
    value: Any
    author: str | None
    """The writer's name, where the board shows authors."""


def length_of(value: Any) -> int:
    """What a revision's stored value counts for `MAX_HISTORY_LEN`."""
    return len(value if isinstance(value, str) else to_json(value))


class Member(NamedTuple):
    user: str
    name: str
    role: Role | None
    """The role that the owner has granted. None leaves it to their invite, or to the host."""
    shut_out: bool
    invited_as: Role | None
    """The role of the invite that they came by, if the board knows of one."""
