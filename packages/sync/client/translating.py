"""Gives a client's unanswered operations the names of the board's type as it is now.

The server takes only operations in today's names. An operation keeps its dot, so it still applies
once. What the new type has no place for is *left over*, and goes back to the user as a rejection.
"""

from collections.abc import Container, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from ...crdt.doc import Doc
from ...crdt.dots import Id, split_dot
from ...crdt.fugue.value import is_text
from ...crdt.state import State, name_in
from ...crdt.translation import KindOf, Step, Translation, version_of
from ...schema import Schema, Text
from ..refusal import Refusal
from .exposure import fields_that_decide
from .outbox import OutboxEntry

DROPPED = Refusal("dropped", "the board's type has changed, and has no place for this any more")


class Translated(NamedTuple):
    kept: State | None
    """None if nothing is kept."""
    bare: State | None
    """`kept` without the old defaults that a creation has been given, if it can do without any.

    It cannot do without one that decides who reads the entity.
    """
    left_over: State | None
    """It has the old names and values."""


def translated_entries(
    entries: Iterable[OutboxEntry], known: Sequence[Step], today: Sequence[Step], new: Doc, old: Doc
) -> Iterator[tuple[OutboxEntry, Translated]]:
    """Each entry of another version than today's, with what becomes of it.

    `old` is the client's last copy, which tells the kinds of the entities that have gone since.
    """
    made: dict[Id, str] = {}
    gone: dict[Id, str] = {}
    unsent: set[Id] = set()
    for entry in entries:
        delta: State | None = entry.delta
        if entry.version != version_of(today):
            translation = Translation.between(entry.version, known, today)

            def kind_of(id: Id, translation: Translation | None = translation) -> str | None:
                kind = new.kind_of(id) or made.get(id)
                if kind and translation:
                    return translation.former_kind(kind)
                return gone.get(id) or old.kind_of(id)

            result = Translated(None, None, entry.delta)
            if translation:
                result = translated(
                    entry.delta, translation, new.schema, kind_of, unsent, entry.draft
                )
            gone.update((id, birth[0]) for id, birth in entry.delta.entities.items())
            if not (delta := result.kept):
                unsent.add(entry.dot)
            yield entry, result
        made.update((id, birth[0]) for id, birth in (delta.entities if delta else {}).items())


def translated(
    delta: State,
    translation: Translation,
    schema: Schema,
    kind_of: KindOf,
    unsent: Container[Id],
    is_draft: bool = False,
) -> Translated:
    """`unsent` has the dots that the server will never get, so that no write may replace them.

    A draft keeps a rewording that no longer fits. The server refuses that, and so knows not to show
    the wording before it.
    """
    new = translation.state(delta, kind_of)

    def fits(kind: str | None, key: str, id: Id) -> bool:
        field = schema.kinds[kind].field(name_in(key)) if kind and kind in schema.kinds else None
        if not field or is_text(key):
            return bool(field)
        value = new.fields[key][id][0][0][3]
        rewords = id not in delta.entities and isinstance(field.type, Text) and type(value) is str
        return (is_draft and rewords) or not field.fault(value)

    given, left_over = set[tuple[str, Id]](), set[tuple[str, Id]]()
    for key, id in _cells(delta):
        kind = delta.entities[id][0] if id in delta.entities else kind_of(id)
        new_key = translation.key(kind, key) if kind else key
        if new_key and (not kind or fits(translation.kind(kind), new_key, id)):
            given.add((new_key, id))
        else:
            left_over.add((key, id))
    born = {id: birth for id, birth in new.entities.items() if birth[0] in schema.kinds}
    unborn = {id: birth for id, birth in delta.entities.items() if id not in born}
    defaults = {(key, id) for key, id in _cells(new) if id in born and fits(born[id][0], key, id)}

    def kept(cells: set[tuple[str, Id]]) -> State | None:
        part = _part(new._replace(entities=born, votes=delta.votes), cells, unsent)
        return part if any(part) else None

    rest = _part(State(unborn, delta.fields), left_over, ())
    deciding = fields_that_decide(schema) if defaults - given else ()
    needed = given | {(key, id) for key, id in defaults if (born[id][0], key) in deciding}
    bare = kept(needed) if defaults - needed else None
    return Translated(kept(given | defaults), bare, rest if any(rest) else None)


def _cells(delta: State) -> list[tuple[str, Id]]:
    return [(key, id) for key, table in delta.fields.items() for id in table]


def _part(delta: State, cells: Container[tuple[str, Id]], unsent: Container[Id]) -> State:
    fields: dict[str, dict[Id, Any]] = {}
    for key, id in filter(cells.__contains__, _cells(delta)):
        held = delta.fields[key][id]
        if not is_text(key):
            held = held[0], tuple(dot for dot in held[1] if f"{dot[0]}:{dot[1]}" not in unsent)
        fields.setdefault(key, {})[id] = held
    return delta._replace(fields=fields)


def left_over_entry(entry: OutboxEntry, left_over: State, version: str) -> OutboxEntry:
    """The rejection for a part of an operation. Clients that share a file give it the same dot."""
    actor, counter = split_dot(entry.dot)
    actor = (version + "_" + actor)[:32]
    dot = f"{actor}:{counter}"
    fields = {
        key: {
            dot if id in left_over.entities else id: (((lamport, actor, counter, value),), ())
            for id, ([(lamport, _, _, value)], _) in table.items()
        }
        for key, table in left_over.fields.items()
    }
    entities = {dot: left_over.entities[entry.dot]} if left_over.entities else {}
    return OutboxEntry(dot, State(entities, fields), version=entry.version)
