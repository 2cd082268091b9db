"""What a board's log tells of its files: who uploaded each, and which entities have held it.

The bytes are kept beside the log. A file that an entity has ever held is kept until the history is
forgotten, because the trash, undo and history can all bring it back. Any other upload expires.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from ...crdt.doc import Doc
from ...crdt.dots import Id
from ...crdt.fields.file import File, file_in, without_bytes
from ...crdt.state import State
from ...schema import Schema

UNHELD_MS = 24 * 3_600_000
"""How long after its upload a file may first be written to a field."""
CLOCK_SKEW_MS = 3_600_000
"""An expired file's bytes stay this much longer, in case another server's clock is behind."""


class Upload(NamedTuple):
    value: str
    """The file's description, as a field stores it."""
    size: int
    user: str
    at_ms: int
    holders: Mapping[Id, int]
    """Each entity that has held the file, with the last entry that wrote or replaced it there."""

    def is_live(self, now_ms: int) -> bool:
        return bool(self.holders) or now_ms <= self.at_ms + UNHELD_MS


Uploads: TypeAlias = dict[str, Upload]
"""By the file's id."""


@lru_cache(256)
def file_fields(schema: Schema) -> dict[str, dict[str, File]]:
    """The file fields of each kind that has any. The result is shared, so do not change it."""
    by_kind = {
        name: {key: field.type for key, field in kind.fields.items() if type(field.type) is File}
        for name, kind in schema.kinds.items()
    }
    return {name: fields for name, fields in by_kind.items() if fields}


def file_registers(
    state: State, schema: Schema, kind_of: Callable[[Id], str | None]
) -> Iterator[tuple[Id, str]]:
    """Each entity and file field that a state or a delta has values for."""
    fields = file_fields(schema)
    for name in {name for names in fields.values() for name in names}:
        for id in state.fields.get(name, ()):
            kind = state.entities[id][0] if id in state.entities else kind_of(id)
            if name in fields.get(kind or "", ()):
                yield id, name


def held_now(doc: Doc, id: Id) -> set[Any]:
    """The stored values of an entity's file fields, concurrent ones included."""
    names = file_fields(doc.schema).get(doc.kind_of(id) or "", ())
    return {entry[3] for name in names for entry in doc.entries(id, name)}


def with_holders(uploads: Uploads, delta: State, doc: Doc, seq: int) -> Uploads:
    """The uploads that a delta writes or replaces, as it leaves them. `doc` lacks the delta."""
    changed = Uploads()
    for id, name in file_registers(delta, doc.schema, doc.kind_of):
        for entry in (*doc.entries(id, name), *delta.fields[name][id][0]):
            if (file := file_in(entry[3])) and file.id and file.id in uploads:
                upload = changed.get(file.id) or uploads[file.id]
                changed[file.id] = upload._replace(holders={**upload.holders, id: seq})
    return changed


def without_history(uploads: Uploads, doc: Doc, now_ms: int) -> Uploads:
    """The files that stand in the doc, and those that may yet be written for the first time."""
    kept = Uploads()
    for key, upload in uploads.items():
        held = {id: seq for id, seq in upload.holders.items() if upload.value in held_now(doc, id)}
        if held or (not upload.holders and upload.is_live(now_ms - CLOCK_SKEW_MS)):
            kept[key] = upload._replace(holders=held)
    return kept


def without_files(delta: State, schema: Schema, kind_of: Callable[[Id], str | None]) -> State:
    """A delta for a new board. Its files keep their descriptions, and are marked as missing."""
    for id, name in list(file_registers(delta, schema, kind_of)):
        entries, covered = delta.fields[name][id]
        register = tuple((*entry[:3], without_bytes(entry[3])) for entry in entries), covered
        delta = delta._replace(fields={**delta.fields, name: {**delta.fields[name], id: register}})
    return delta
