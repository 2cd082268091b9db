"""What a board's log tells of its files: who uploaded each, and which entities have held it.

The bytes are kept beside the log. A file that an entity has ever held is kept until the history is
forgotten, because the trash, undo and history can all bring it back. Any other upload expires.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from ...crdt.contributions import CONTRIBUTION_PREFIX, ItemChange, item_changes
from ...crdt.doc import Doc
from ...crdt.dots import Id
from ...crdt.fields.additive import additive
from ...crdt.fields.file import File, file_in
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
    holders: dict[Id, int]
    """Each entity that has held the file, with the last entry that wrote or found it there."""

    def is_live(self, now_ms: int) -> bool:
        return bool(self.holders) or now_ms <= self.at_ms + UNHELD_MS


Uploads: TypeAlias = dict[str, Upload]
"""By the file's id."""


@lru_cache(256)
def file_fields(schema: Schema) -> dict[str, dict[str, File]]:
    """Each kind's fields that hold a file or a set of files. Do not change the shared result."""
    found: dict[str, dict[str, File]] = {}
    for kind_name, kind in schema.kinds.items():
        for name, field in kind.fields.items():
            shared = additive(field)
            if isinstance(shape := shared.argument if shared else field.type, File):
                found.setdefault(kind_name, {})[name] = shape
    return found


def file_registers(
    delta: State, schema: Schema, kind_of: Callable[[Id], str | None]
) -> Iterator[tuple[Id, str]]:
    """Each entity, and key of `fields`, at which a delta changes a field of files."""
    if not (fields := file_fields(schema)):
        return
    for key, registers in delta.fields.items():
        for id in registers:
            kind = delta.entities[id][0] if id in delta.entities else kind_of(id)
            if key.removeprefix(CONTRIBUTION_PREFIX) in fields.get(kind or "", ()):
                yield id, key


def files_in(values: Iterable[Any]) -> set[str]:
    """The stored files that these values of a field write or add."""
    items = (item for value in values for adds, item, _ in _as_changes(value) if adds)
    return {item for item in items if isinstance(item, str)}


def _as_changes(value: Any) -> tuple[ItemChange, ...]:
    return item_changes(value) or ((True, value, ()),)


def written_files(delta: State, id: Id, key: str) -> set[str]:
    return files_in(entry[3] for entry in delta.fields[key][id][0])


def held_now(doc: Doc, id: Id) -> set[str]:
    """The stored files that stand in an entity, concurrent ones included."""
    names = file_fields(doc.schema).get(doc.kind_of(id) or "", ())
    return files_in(value for name in names for value in doc.stored(id, name))


def touched_uploads(uploads: Uploads, delta: State, doc: Doc) -> Iterator[tuple[Upload, Id]]:
    """Each upload that a delta writes or may replace, with its holder. `doc` lacks the delta."""
    for id, key in file_registers(delta, doc.schema, doc.kind_of):
        for stored in held_now(doc, id) | written_files(delta, id, key):
            if (file := file_in(stored)) and file.id and file.id in uploads:
                yield uploads[file.id], id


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
    for id, key in list(file_registers(delta, schema, kind_of)):
        entries, covered = delta.fields[key][id]
        register = tuple((*entry[:3], _without_bytes(entry[3])) for entry in entries), covered
        delta = delta._replace(fields={**delta.fields, key: {**delta.fields[key], id: register}})
    return delta


def _without_bytes(value: Any) -> Any:
    if changes := item_changes(value):
        return tuple((adds, _without_bytes(item), removes) for adds, item, removes in changes)
    return replace(file, id=None).stored if (file := file_in(value)) else value
