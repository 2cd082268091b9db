"""A board's log: its entries, and the hash-chained records that a store keeps them as."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from ...crdt.dots import Id
from ...crdt.operation import Operation
from ...crdt.state import State
from ...crdt.translation import Step
from ...migrations.log import upgrade_entry
from ...protocol.client_messages import parse_command
from ...protocol.commands import Command
from ...protocol.errors import ProtocolError
from ...protocol.packing import pack, unpack
from ...protocol.settings import Model, Role, Settings
from ...protocol.state_codec import canonical
from ...protocol.types import parse_state
from ...schema import Schema, SchemaError
from ..policy.access_list import Ban, CloseInvites
from ..refusal import Refusal

LOG_VERSION = 3


class Head(NamedTuple):
    """A place in a log. The hash stands for the whole history up to there."""

    seq: int
    hash: bytes


START = Head(0, b"")


class Record(NamedTuple):
    seq: int
    hash: bytes
    dot: str
    """The dot that the entry answers, by which a resend is looked up. Empty in the first record."""
    body: bytes
    summary: bytes | None = None
    """What a listing shows of the board, where this entry changes that. It saves a replay."""

    @property
    def head(self) -> Head:
        return Head(self.seq, self.hash)


class Commit(NamedTuple):
    """Append these durably, all or none, if the log still ends at `after`."""

    after: Head
    records: Sequence[Record]


Metadata: TypeAlias = Mapping[str, str | int | bool]
Sources: TypeAlias = Mapping[str, tuple[str, ...]]
"""For each user, the digests of their texts and names that were carried over from another board.

What is carried over has no author. This lets an erasure find it all the same.
"""


class Created(NamedTuple):
    settings: Settings
    invites: dict[str, Role]
    secret: bytes
    """The key of the resume tokens. A bare hash would let a client test guesses at hidden entries.
    """
    schema: Schema | None = None
    """None for the built-in type that the settings' mode names."""
    metadata: Metadata = {}
    sources: Sources = {}


class Accepted(NamedTuple):
    delta: State
    hidden: bool = False
    """Only its author was told."""
    held: tuple[Id, ...] = ()
    """The operation's entities that stay hidden, whatever they refer to."""
    reveals: bool = False
    """Whether the operation may bring other entities to light than its own."""
    kinds: Mapping[Id, str] = {}
    """The kind of each older entity that it writes to, so that a feed need not load the board."""
    parts: int = 1
    """How many sequence numbers the operation takes: one for each of its parts."""
    signed: bool | None = False
    """Its author may be named. An old entry has None, and the board's setting then tells."""
    undo: bool | None = False
    """A wording that it brings back keeps its first author. An old entry has None."""
    more: bool = False
    """The next operation belongs to the same transaction, and so is in the same commit."""
    restoring: bool = False
    """It is a slice of a restore. It has one sequence number, however much it changes."""
    recast: Mapping[Id, Id] = {}
    """Each vote that a restore casts, with the vote that was taken back and had the same voter."""


def accepted(operation: Operation, parts: int, kind_of: Callable[[Id], str | None]) -> Accepted:
    """The event for an operation that everybody sees."""
    older = (id for id in operation.subjects if id != operation.dot)
    return Accepted(operation.delta, kinds={id: kind_of(id) or "" for id in older}, parts=parts)


class Spacer(NamedTuple):
    """Takes a sequence number for a part of the operation that follows. Each part has its own."""


class LoggedRefusal(NamedTuple):
    digest: bytes
    refusal: Refusal
    released: tuple[Id, ...] = ()
    """Hidden entities whose last draft this was. They show as they stand."""
    withheld: tuple[Id, ...] = ()
    """Hidden entities from which this would have withdrawn words. They stay hidden."""

    def without_message(self) -> Refusal:
        """A hook's message may name a user, or quote what was typed."""
        return Refusal(self.refusal.reason, "it was refused when it first came")


class Upgrade(NamedTuple):
    """An upgrade that has a step. One that has none is logged as its `Schema` alone."""

    schema: Schema
    drop: tuple[str, ...] = ()
    step: Step = {}
    """A host asks without one. It is logged, since a built-in type may change in a release."""


class Archive(NamedTuple):
    archived: bool


class Uploaded(NamedTuple):
    """A user has uploaded a file. No client is told, and the bytes are kept beside the log."""

    id: str
    value: str | None
    """The file's description, as a field stores it. None takes back an upload that has failed."""
    user: str


class Forget(NamedTuple):
    """The log is to be rewritten: without this user, or without its history if there is none.

    It is always the last entry, since whoever finds it does the rewriting before anything else.
    """

    user: str | None


class Base(NamedTuple):
    """Replaces `Forget` and all entries before it. It keeps `Forget`'s hash until an erasure."""

    snapshot: bytes
    last_operation_seq: int
    last_command_seq: int


class Erased(NamedTuple):
    """Replaces `Forget` once the entries before it are rewritten. It keeps `Forget`'s hash."""

    after_hash: bytes
    dropped: tuple[Id, ...]
    """The user's entities that nobody else had seen."""
    covers: State
    """Removes the user's blanked variants where another's stands beside them."""
    altered: tuple[Id, ...]
    """Other users' accepted entries that named the user. A resend no longer matches them."""
    proofs: bytes = b""
    """What `BoardState.proofs_of` gave for the records since the rewrite before this one."""


HostEvent: TypeAlias = Schema | Upgrade | Archive | Uploaded | Forget | Command
"""What the host's own code can ask for. A `Schema` is an upgrade to that schema."""
Event: TypeAlias = (
    Created | Accepted | Spacer | LoggedRefusal | HostEvent | CloseInvites | Ban | Base | Erased
)


class Entry(NamedTuple):
    at_ms: int
    user: str
    name: str
    """The user's name, in the entry that binds an actor to them."""
    dot: str
    event: Event
    invite: str = ""
    """The digest of the invite that the user came by, in their first entry through that invite."""


def content_digest(content: State | Model | None) -> bytes:
    """A digest that tells a resend from a reused dot. All malformed content has the same digest."""
    if content is None:
        return b""
    return _hash(pack(canonical(content) if isinstance(content, State) else content.model_dump()))


def to_record(entry: Entry, after: Head) -> Record:
    at_ms, user, name, dot, event, invite = entry
    body = pack((LOG_VERSION, at_ms, user, name, dot, invite, *_flatten(event)))
    return Record(after.seq + 1, _hash(after.hash + body), dot, body)


def to_records(entry: Entry, after: Head) -> list[Record]:
    """One record for each part of an operation. The last holds all parts, so they apply at once."""
    records = []
    for part in range(1, entry.event.parts if isinstance(entry.event, Accepted) else 0):
        records.append(
            to_record(Entry(entry.at_ms, "", "", f"{entry.dot}/{part}", Spacer()), after)
        )
        after = records[-1].head
    return [*records, to_record(entry, after)]


def check_link(record: Record, after: Head) -> None:
    if record.head != (after.seq + 1, _hash(after.hash + record.body)) and not _is_anchor(
        record, after
    ):
        raise ProtocolError(f"the log is damaged: entry {after.seq + 1} is missing or altered")


def _is_anchor(record: Record, after: Head) -> bool:
    """A rewrite ends in a record that keeps its old hash, so that later records still follow."""
    try:
        event = to_entry(record).event
    except (ValueError, TypeError):
        return False
    if isinstance(event, Erased):
        return after == (record.seq - 1, event.after_hash)
    return isinstance(event, Base) and after == START


def to_entry(record: Record) -> Entry:
    match unpack(record.body):
        case (int(version), *_) if version > LOG_VERSION:
            message = f"the log is of version {version}, and this dotboard reads {LOG_VERSION}"
            raise ProtocolError(f"{message}: upgrade it", "unsupported_version")
        case (int(version), int(at_ms), str(user), str(name), str(dot), *rest):
            invite, *event = upgrade_entry(version, rest)
            return Entry(at_ms, user, name, dot, _inflate(event), invite)
    raise ProtocolError(f"the log is damaged: entry {record.seq} cannot be read")


def is_operation(record: Record) -> bool:
    """Quicker than `to_entry`, since it does not check what the operation says."""
    match unpack(record.body):
        case (int(version), _, _, _, _, *rest):
            return upgrade_entry(version, rest)[1:2] in (["op"], ["part"])
    return False


def continues(record: Record) -> bool | None:
    """An operation's `more`, or None for any other record. It is as quick as `is_operation`."""
    match unpack(record.body):
        case (int(version), _, _, _, _, *rest):
            _, tag, *fields = upgrade_entry(version, rest)
            return Accepted(*fields).more if tag == "op" else None
    return None


def _flatten(event: Event) -> tuple[Any, ...]:
    """The event's tag, followed by its fields."""
    match event:
        case Accepted():  # Only a restore needs the last two fields.
            return "op", *(event if event.restoring else event[:-2])
        case Spacer():
            return ("part",)
        case Schema():
            return "schema", event.data
        case Upgrade():
            return "upgrade", event.schema.data, event.drop, event.step
        case LoggedRefusal():
            return "refused", event.digest, *event.refusal, event.released, event.withheld
        case Created(settings, invites, secret, schema, metadata, sources):
            data = schema and schema.data
            return "created", settings.model_dump(), invites, secret, data, metadata, sources
        case Archive():
            return "archive", *event
        case Uploaded():
            return "uploaded", *event
        case Forget():
            return "forget", *event
        case CloseInvites():
            return "close_invites", *event
        case Ban():
            return "ban", *event
        case Base():
            return "base", *event
        case Erased():
            return "erased", *event
    return "command", event.model_dump()


def _inflate(event: list[Any]) -> Event:
    match event:
        case ["op", delta, *rest]:
            return Accepted(parse_state(delta), *rest)
        case ["part"]:
            return Spacer()
        case ["schema", data]:
            return stored_schema(data)
        case ["upgrade", data, drop, step]:
            return Upgrade(stored_schema(data), drop, step)
        case ["refused", digest, reason, message, *ids]:
            return LoggedRefusal(digest, Refusal(reason, message), *ids)
        case ["command", command]:
            return parse_command(command)
        case ["created", settings, invites, secret, data, *rest]:
            return Created(
                Settings(**settings), invites, secret, data and stored_schema(data), *rest
            )
        case ["archive", archived]:
            return Archive(archived)
        case ["uploaded", id, value, user]:
            return Uploaded(id, value, user)
        case ["forget", user]:
            return Forget(user)
        case ["close_invites", digests, users]:
            return CloseInvites(digests, users)
        case ["ban", digest]:
            return Ban(digest)
        case ["base", *parts]:
            return Base(*parts)
        case ["erased", after_hash, dropped, covers, *rest]:
            return Erased(after_hash, dropped, parse_state(covers), *rest)
    raise ProtocolError("the log is damaged: an entry is of no known kind")


def stored_schema(data: object) -> Schema:
    return _checked_schema(pack(data))


@lru_cache(64)
def _checked_schema(packed: bytes) -> Schema:
    """Checking a schema takes longer than loading a small board, and many boards share a few."""
    try:
        return Schema.from_data(unpack(packed))
    except SchemaError as error:
        raise ProtocolError(f"the board's schema cannot be read: {error}") from None


def _hash(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:16]
