"""Ties the index to boards. It follows each log, and holds all that is no longer private.

It holds what the rules keep from some readers too: see `readable.py`.

A path is worked out when a hit is found, so that moving an entity or renaming its column indexes
nothing.

A position is the log's head. Between the slices of a large update it is the old position with a
random mark, so that one process at a time goes on with the update, and any process can resume it.
"""

import secrets
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import replace
from typing import NamedTuple

from ..crdt.doc import Doc
from ..crdt.dots import Id
from ..crdt.state import State, subjects_of
from ..crdt.tree import MAX_TREE_DEPTH
from ..pacing import paced
from ..protocol.commands import SetPhase
from ..schema import Schema
from ..store.base import Store
from ..store.reading import holds, records
from ..sync.log.board_state import BoardState
from ..sync.log.entries import Accepted, Erased, Head, LoggedRefusal, Upgrade, to_entry
from ..sync.policy.audience import HOST, Reader
from ..sync.policy.visibility import may_see
from .hit import Hit
from .index import Index, dropping, slices

# Once the index is behind by two entries for each entity, comparing the whole board is quicker than
# replaying the log. That threshold is kept between these bounds.
_LEAST_REPLAY, _MAX_REPLAY = 100, 50_000


class Lag(NamedTuple):
    """How an index differs from a board."""

    position: str | None
    head: Head
    ids: set[Id] | None
    """The entities to index again, or None for all of them."""
    writes: Set[tuple[str, Id]] = frozenset()
    """The fields that were written, each with its entity."""


class Lagging(NamedTuple):
    """A copy of what is to be indexed."""

    state: State
    schema: Schema
    trash: Set[Id] | None
    """The entities to take out of the index. None if `state` is the whole board, and can tell."""


def find_lag(
    store: Store, index: Index, board: str, head: Head, entities: int = _MAX_REPLAY
) -> Lag | None:
    """None if the index has reached `head`, or is past it. The board has this many `entities`."""
    position = index.position(board)
    if position == position_of(head):
        return None
    reached = _unmarked(position)
    seq, _, hash = (reached or "0:").partition(":")
    indexed = Head(int(seq), bytes.fromhex(hash))
    is_far = head.seq - indexed.seq > min(max(2 * entities, _LEAST_REPLAY), _MAX_REPLAY)
    if not reached or is_far or not holds(store, board, indexed):
        return Lag(position, head, None)
    if indexed.seq >= head.seq:
        return None
    ids: set[Id] = set()
    writes: set[tuple[str, Id]] = set()
    for record in paced(records(store, board, indexed.seq, head.seq)):
        match to_entry(record).event:
            case Accepted(reveals=True) | LoggedRefusal(released=[_, *_]):  # others may show now
                return Lag(position, head, None)
            case Accepted(delta, hidden=False):
                ids |= subjects_of(delta)  # any write can be the one that reveals it
                writes.update((name, id) for name, held in delta.fields.items() for id in held)
            case SetPhase() | Schema() | Upgrade() | Erased():  # any text may have changed
                return Lag(position, head, None)
    return Lag(position, head, ids, writes)


def lagging_part(board_state: BoardState, lag: Lag) -> Lagging:
    doc, schema = board_state.doc, board_state.schema
    if lag.ids is None:
        return Lagging(board_state.state_for(HOST), schema, None)
    moved = (id for name, id in lag.writes if name in schema.trashing_fields)
    ids = lag.ids | doc.tree.with_dependents(moved)
    public = {id for id in ids if may_see(board_state, HOST, id)}
    trash = (public & doc.tree.positions().trash).union(filter(doc.is_deleted, public & lag.ids))
    return Lagging(doc.part(sorted(public - trash)), schema, trash)


def closing_lag(
    store: Store, index: Index, board: str, lag: Lag, part: Lagging
) -> Iterator[bool | None]:
    """Index one slice at each step, and yield True after the last.

    It ends without that if another process writes to the index first.
    """
    doc = Doc(part.state, part.schema)
    trash = (
        set(filter(doc.tree.in_trash, paced(doc.entities))) if part.trash is None else part.trash
    )
    documents: dict[Id, list[str]] = {id: [] for id in trash}
    for id in paced(doc.entities):
        if id not in trash:
            documents[id] = [text for _, _, text in texts_of(doc, id)]
    after, whole = lag.position, lag.ids is None
    restricted = bool(part.schema.restricted_kinds)
    batches = yield from slices(index, board, documents, replace=whole)
    for number, batch in enumerate(batches, 1):
        marked = f"{_unmarked(after)}+{secrets.token_hex(8)}"
        position = position_of(lag.head) if number == len(batches) else marked
        if not index.write(board, batch, position=position, after=after, restricted=restricted):
            return
        if whole and not holds(store, board, lag.head):  # another process deleted or rewrote it
            yield from dropping(index, board)
            break
        after = position
        yield False
    yield True


def catch_up(store: Store, index: Index, board: str, board_state: BoardState) -> None:
    while lag := find_lag(store, index, board, board_state.head):
        if any(closing_lag(store, index, board, lag, lagging_part(board_state, lag))):
            return


def is_under_way(position: str | None) -> bool:
    """Whether a process is in the middle of a large update, or was when it ended."""
    return "+" in (position or "")


def _unmarked(position: str | None) -> str:
    return (position or "").partition("+")[0]


def locate(hits: Iterable[Hit], board_state: BoardState, reader: Reader = HOST) -> list[Hit]:
    """Give each hit its field and its path. Drop any that the board has since left behind."""
    located = []
    for hit in hits:
        shows = is_searched(board_state, reader, hit.id)
        texts = texts_of(board_state.doc, hit.id) if shows else []
        for field, variant, text in texts[hit.variant : hit.variant + 1]:
            if text[hit.start : hit.end] == hit.text:
                path = (board_state.settings.title, *_whereabouts(board_state, hit.id), *hit.path)
                located.append(replace(hit, path=path, field=field, variant=variant))
    return located


def is_searched(board_state: BoardState, reader: Reader, id: Id) -> bool:
    """What is private is not searched even by its author."""
    is_seen = may_see(board_state, reader, id) and may_see(board_state, HOST, id)
    return is_seen and not board_state.doc.tree.in_trash(id)


def _whereabouts(board_state: BoardState, id: Id) -> Sequence[str]:
    """The column and each parent's first text; or else the kind's name, as in "Actions"."""
    doc, path = board_state.doc, list[str]()
    position = doc.tree.position(id)
    while position and position.parent and len(path) < MAX_TREE_DEPTH:
        path.append(next((text for _, _, text in texts_of(doc, position.parent)), ""))
        position = doc.tree.position(position.parent)
    if position and position.column:
        path.append(dict(board_state.settings.columns).get(position.column, position.column))
    # A parent need have no title.
    return list(filter(None, reversed(path))) or [f"{doc.kind_of(id)}s".capitalize()]


def texts_of(doc: Doc, id: Id) -> list[tuple[str, int, str]]:
    """Each variant of each text field, with its field and its number there."""
    entity = doc.entity(id)
    if entity is None:
        return []
    values, variants = entity.values, entity.variants
    return [
        (name, number, field.type.searched(value))
        for name, field in doc.schema.kinds[entity.kind].fields.items()
        if field.type.is_searched
        for number, value in enumerate(variants.get(name, [values[name]]))
        if value is not None
    ]


def position_of(head: Head) -> str:
    return f"{head.seq}:{head.hash.hex()}"
