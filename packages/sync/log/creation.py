"""The first records of a board."""

from collections.abc import Iterable, Mapping

from ...crdt.dots import Id
from ...crdt.operation import read_operation
from ...crdt.operations.base import NEW
from ...crdt.retro.parts import parts_of
from ...crdt.state import State
from ...protocol.settings import Role, Settings
from ...schema import Schema, SchemaError
from ...schema.builtin import BUILT_IN, mode_of
from ..policy.identity import NOBODY, digest_of
from .entries import (
    START,
    Created,
    Entry,
    Metadata,
    Record,
    Sources,
    accepted,
    to_record,
    to_records,
)
from .files import without_files
from .snapshot import replay


def first_records(
    settings: Settings,
    tokens: Mapping[Role, str],
    secret: bytes,
    now_ms: int,
    deltas: Iterable[State] = (),
    schema: Schema | None = None,
    metadata: Metadata | None = None,
    sources: Sources | None = None,
) -> list[Record]:
    """Each of `deltas` is one operation. These are trusted, have no author, and are public.

    Without a `schema`, the board has the built-in one that the settings' mode names.
    """
    schema = schema or BUILT_IN.get(settings.mode)
    if schema is None:
        raise SchemaError('a board of mode "custom" needs its schema')
    settings = settings.model_copy(update={"mode": mode_of(schema)})
    check_columns(schema, settings)
    invites = {digest_of(token): role for role, token in tokens.items()}
    stored = None if schema == BUILT_IN.get(settings.mode) else schema
    created = Created(settings, invites, secret, stored, metadata or {}, sources or {})
    first = to_record(Entry(now_ms, NOBODY, "", "", created), START)
    records = [first._replace(summary=replay([first]).summary())]
    kinds: dict[Id, str] = {}
    for delta in deltas:
        operation = read_operation(without_files(delta, schema, kinds.get))
        if operation.made:
            kinds[operation.dot] = operation.made
        event = accepted(operation, len(parts_of(operation, schema, kinds.get)), kinds.get)
        event = event._replace(signed=True)  # It has no author to keep secret.
        entry = Entry(now_ms, NOBODY, "", operation.dot, event)
        records += to_records(entry, records[-1].head)
    return records


def check_column_ids(schema: Schema, settings: Settings) -> None:
    is_ambiguous = any(kind.parent_kinds and kind.in_columns for kind in schema.kinds.values())
    if is_ambiguous and NEW in dict(settings.columns):
        raise SchemaError(
            f"a column cannot have the id {NEW!r} if a Place takes both columns and entities, "
            "since that stands for ops.NEW"
        )


def check_columns(schema: Schema, settings: Settings) -> None:
    """A limit on a column that the board lacks would never bind, and is most likely a slip."""
    check_column_ids(schema, settings)
    columns = dict(settings.columns)
    for limit in schema.limits:
        if limit.column is not None and limit.column not in columns:
            raise SchemaError(
                f"kind {limit.kind!r} has a limit in column {limit.column!r}, and the board's"
                f" columns are {', '.join(columns)}"
            )
