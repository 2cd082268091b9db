"""Ties the index to boards. It follows each log, and holds only what everybody may see.

A path is worked out when a hit is found, so that moving a sticker or renaming its column indexes
nothing.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..crdt.dots import Id
from ..crdt.fields import DELETED, TEXT, TITLE
from ..crdt.reader import Reader, variants, winner
from ..crdt.state import State, only
from ..protocol.commands import SetPhase
from ..store.base import Store
from ..store.reading import holds, records
from ..sync.ledger import Ledger
from ..sync.log import Accepted, Commanded, Head, to_entry
from .hit import Hit
from .index import Index

_MAX_REPLAY = 50_000  # further behind than this, comparing the whole board is quicker


class Lag(NamedTuple):
    """How an index differs from a board."""

    position: str | None
    head: Head
    ids: set[Id] | None
    """The entities to index again. None is all."""


def find_lag(store: Store, index: Index, board: str, head: Head) -> Lag | None:
    """None if the index has reached `head`, or is past it."""
    position = index.position(board)
    if position == position_of(head):
        return None
    seq, _, hash = (position or "0:").partition(":")
    indexed = Head(int(seq), bytes.fromhex(hash))
    if position is None or head.seq - indexed.seq > _MAX_REPLAY or not holds(store, board, indexed):
        return Lag(position, head, None)
    if indexed.seq > head.seq:
        return None
    ids: set[Id] = set()
    for record in records(store, board, indexed.seq, head.seq):
        match to_entry(record).event:
            case Accepted(delta, hidden=False):
                ids.update(*delta.fields.values())  # any write can be the one that reveals it
            case Commanded(SetPhase()):  # perhaps the reveal
                return Lag(position, head, None)
    return Lag(position, head, ids)


def lagging_part(ledger: Ledger, lag: Lag) -> State:
    """A copy of what is to be indexed."""
    return (
        ledger.state_for(None) if lag.ids is None else only(ledger.state, lag.ids - ledger.hidden)
    )


def close_lag(store: Store, index: Index, board: str, lag: Lag, part: State) -> bool:
    """False if another process wrote to the index first."""
    documents = {id: _texts(part, id) for id in part.entities}
    position, whole = position_of(lag.head), lag.ids is None
    written = index.write(board, documents, position=position, after=lag.position, replace=whole)
    if whole and board not in store.heads([board]):
        index.drop(board)  # another process deleted it meanwhile
    return written


def catch_up(store: Store, index: Index, board: str, ledger: Ledger) -> None:
    while lag := find_lag(store, index, board, ledger.head):
        if close_lag(store, index, board, lag, lagging_part(ledger, lag)):
            return


def locate(hits: Iterable[Hit], ledger: Ledger) -> list[Hit]:
    """Give each hit its path, and drop any that the board has left behind since it was indexed."""
    located = []
    for hit in hits:
        public = hit.id in ledger.state.entities and ledger.may_see(None, hit.id)
        texts = _texts(ledger.state, hit.id) if public else ()
        if hit.variant < len(texts) and texts[hit.variant][hit.start : hit.end] == hit.text:
            path = (ledger.settings.title, *_whereabouts(ledger, hit.id), *hit.path)
            located.append(replace(hit, path=path))
    return located


def _whereabouts(ledger: Ledger, id: Id) -> Sequence[str]:
    state, titles = ledger.state, dict(ledger.settings.columns)
    reader, kind = Reader(state, {}), state.entities[id][0]
    if kind == "sticker" and (sticker := reader.sticker(id)):
        group = [winner(state, sticker.group, TITLE)] if sticker.group else []
        return [titles.get(sticker.column, sticker.column), *group]
    if kind == "group" and (shown := reader.group(id, ())):
        return [titles.get(shown.column, shown.column)]
    return ["Actions"]


def _texts(state: State, id: Id) -> tuple[str, ...]:
    if winner(state, id, DELETED):
        return ()
    return variants(state, id, TITLE if state.entities[id][0] == "group" else TEXT)


def position_of(head: Head) -> str:
    return f"{head.seq}:{head.hash.hex()}"
