"""Entities as JSON, one at a time or in pages. No view of the whole board is laid out for them.

An `ETag` is a sequence number and a digest of the answer. The number is that of the last write to
the entities, so it serves for `If-Match`. The digest follows what changes without such a write, as
the votes do. Both come only from what the caller may see.
"""

import hashlib
import heapq
import json
from collections import Counter
from collections.abc import Callable, Container, Iterable
from typing import Any, NamedTuple

from pydantic import with_config
from typing_extensions import TypedDict

from ...crdt.dots import Id
from ...crdt.rows import cell_of, row_of
from ...crdt.schema.parts import CUSTOM_FIELD, DELETED
from ...crdt.state import State, is_deleted
from ...crdt.view import Entity as ViewEntity
from ...exchange.kinds import variants_of
from ...pacing import paced
from ...protocol.limits import MAX_HISTORY_LEN
from ...schema import Schema
from ...sync.log.board_state import BoardState
from ...sync.log.history_index import EMPTY, last_in
from ...sync.policy.audience import Reader
from ...sync.policy.identity import Credentials
from ...sync.policy.visibility import may_see
from ..driver import RoomDriver
from . import parameters
from .errors import Failure, Invalid
from .preconditions import valid_since


@with_config(use_attribute_docstrings=True)
class Entity(TypedDict):
    id: str
    kind: str
    values: dict[str, Any]
    """Each field's value. A place is the id of a column or a parent, and a key to sort by."""
    concurrent: dict[str, list[Any]]
    """The other variants of each field that has several."""
    parent: str | None
    """The entity that it stands in."""
    column: str | None
    """The column in which it shows, even if it has a parent."""
    votes: int
    deleted: bool
    """It is in the trash, by itself or with another entity."""


@with_config(use_attribute_docstrings=True)
class EntityPage(TypedDict):
    entities: list[Entity]
    next: str | None
    """Pass it as `after` for the next page. It is null on the last page."""


class Answer(NamedTuple):
    body: bytes
    etag: str
    seq: int
    """The answer has all changes up to this sequence number."""


class _Found(NamedTuple):
    """What has been read of a board at one moment. It can be used on any thread."""

    entities: list[ViewEntity]
    deleted: set[Id]
    changed_seqs: dict[Id, int]
    valid_since: int
    schema: Schema
    seq: int


async def one_entity(driver: RoomDriver, who: Credentials, id: Id) -> Answer:
    def write(found: _Found) -> Answer:
        if not found.entities:
            raise Failure(404, "unknown_target", f"the board has no entity {id}")
        return _answer(_dump(_as_json(found.entities[0], found)), found, [id])

    return await driver.compute(who.user, "read", lambda board: _find(board, who, [id]), write)


async def entity_page(driver: RoomDriver, who: Credentials, asked: parameters.Entities) -> Answer:
    """The ids are chosen on a thread, since that takes a pass over the board."""
    seq, ids = await driver.compute(
        who.user, "read", lambda board: _choosing(board, who, asked), lambda choose: choose()
    )

    def write(found: _Found) -> Answer:
        last = ids[asked.limit - 1] if len(ids) > asked.limit else None
        written, length = dict[Id, str](), 0
        for entity in paced(found.entities):
            if length >= MAX_HISTORY_LEN:
                last = max(written)
                break
            is_there = asked.parent in (None, entity.parent or entity.column)
            if is_there and entity.id not in found.deleted:
                written[entity.id] = _dump(_as_json(entity, found))
                length += len(written[entity.id])
        text = f'{{"entities":[{",".join(written.values())}],"next":{_dump(last)}}}'
        return _answer(text, found, written)._replace(seq=seq)

    return await driver.compute(
        who.user, "read", lambda board: _find(board, who, ids[: asked.limit]), write
    )


def _choosing(
    board: BoardState, who: Credentials, asked: parameters.Entities
) -> Callable[[], tuple[int, list[Id]]]:
    """A function that gives the log's end, and the page's ids with the first of the next page."""
    doc, reader, schema, seq = board.doc, board.reader(who), board.schema, board.head.seq
    if asked.kind and asked.kind not in schema.kinds:
        raise Invalid(f"the parameter kind must be one of {', '.join(schema.kinds)}")
    kinds = [asked.kind] if asked.kind else schema.kinds
    parents, _, trash = doc.tree.positions()
    # This only keeps the pages full. `_find` asks the policy about each id.
    passed_over = trash | board.hidden.difference(board.hidden_of(who.user))
    parents, unreadable = parents.copy(), board.unreadable(reader)
    places = {
        name: cell_of(kind.place, kind.fields[kind.place])
        for name, kind in schema.kinds.items()
        if kind.place and asked.parent
    }
    keys = {DELETED, *(cell.key for cell in places.values())}
    fields = {key: dict(table) for key, table in doc.state.fields.items() if key in keys}
    state = State(dict(doc.entities), fields, {}, {})

    columns = dict(board.settings.columns)
    may_be_misspelt = asked.parent and ":" not in asked.parent and asked.parent not in columns

    def choose() -> tuple[int, list[Id]]:
        passed_over.update(unreadable())
        ids = heapq.nsmallest(asked.limit + 1, filter(is_wanted, paced(state.entities)))
        if may_be_misspelt and not (ids or asked.after):  # A removed column may still hold some.
            raise Invalid(f"the parameter parent must be an id or one of {', '.join(columns)}")
        return seq, ids

    def is_wanted(id: Id) -> bool:
        kind = state.entities[id][0]
        if id <= (asked.after or "") or kind not in kinds or id in passed_over:
            return False
        return not is_deleted(state, id) and (not asked.parent or parent_of(id) == asked.parent)

    def parent_of(id: Id) -> object:
        kind = state.entities[id][0]
        if id in parents or kind not in places:
            return parents.get(id)
        row = row_of([places[kind]], fields, id)
        return row and row[0] and row[0][0]

    return choose


def _find(board: BoardState, who: Credentials, ids: Iterable[Id]) -> _Found:
    """Those of these entities that the user may see."""
    doc, reader = board.doc, board.reader(who)
    gained_seqs = {id: seq for id in ids if (seq := board.gained_seq(reader, id)) is not None}
    votes = _votes(board, reader, gained_seqs)
    entities = [one._replace(votes=votes[one.id]) for one in map(doc.entity, gained_seqs) if one]
    changed_seqs = {
        id: max(seq, last_in(board.history_index.get(id, EMPTY))) for id, seq in gained_seqs.items()
    }
    deleted = set(filter(doc.tree.in_trash, gained_seqs))
    return _Found(entities, deleted, changed_seqs, valid_since(board), board.schema, board.head.seq)


def _votes(board: BoardState, reader: Reader, ids: Container[Id]) -> Counter[Id]:
    """As in a view, a holder also has the votes of its live members."""
    doc, tally = board.doc, Counter[Id]()
    parents = doc.tree.positions().parents
    for vote, target in doc.votes.items():
        if (target in ids or parents.get(target) in ids) and may_see(board, reader, vote):
            tally[target] += 1
            is_member = target in parents and board.schema.kinds[doc.entities[target][0]].inside
            if is_member and not doc.tree.in_trash(target):
                tally[parents[target]] += 1
    return tally


def _as_json(entity: ViewEntity, found: _Found) -> Entity:
    fields, values, concurrent = found.schema.kinds[entity.kind].fields, {}, {}
    for name, held in variants_of(entity).items():
        values[name], *others = map(fields.get(name, CUSTOM_FIELD).to_json, held)
        if others:
            concurrent[name] = others
    return {
        "id": entity.id,
        "kind": entity.kind,
        "values": values,
        "concurrent": concurrent,
        "parent": entity.parent,
        "column": entity.column,
        "votes": entity.votes,
        "deleted": entity.id in found.deleted,
    }


def _answer(text: str, found: _Found, ids: Iterable[Id]) -> Answer:
    body = text.encode()
    changed_seq = max([found.valid_since, *(found.changed_seqs[id] for id in ids)])
    digest = hashlib.blake2s(body, digest_size=8).hexdigest()
    return Answer(body, f'"{changed_seq}-{digest}"', found.seq)


_dump = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
