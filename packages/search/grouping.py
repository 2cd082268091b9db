"""Suggest groups for a board's loose items, of any kind that can be inside another."""

import heapq
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ..crdt.dots import Id, Place
from ..crdt.fields.base import REQUIRED
from ..schema import Schema
from ..sync.log.board_state import BoardState
from ..sync.policy.audience import Reader
from .boards import is_searched
from .index import Index, Readable, clusters
from .suggestion import Suggestion

MAX_ITEMS = 500
MAX_TEXT_LEN = 500  # of one item


class Holder(NamedTuple):
    """How to make the entity that holds a group."""

    kind: str
    field: str  # the members' reference to it
    title: str | None
    title_len: int
    place: str | None


class Loose(NamedTuple):
    id: Id
    text: str
    place: Place | None
    holder: Holder


def loose_items(board_state: BoardState, reader: Reader) -> list[Loose]:
    """The newest items that this reader may search, and that are in no group; oldest first."""
    doc, schema = board_state.doc, board_state.schema
    holders = {name: holder for name in schema.kinds if (holder := _holder(schema, name))}
    newest = [(-born, id) for id, (kind, born) in doc.entities.items() if kind in holders]
    heapq.heapify(newest)
    items: list[Loose] = []
    for _ in range(min(len(newest), 10 * MAX_ITEMS)):  # most of them may be in groups already
        _, id = heapq.heappop(newest)
        is_shown = is_searched(board_state, reader, id)
        entity = doc.entity(id) if is_shown and len(items) < MAX_ITEMS else None
        if entity and not entity.holder:
            # The first text is what an item says. A later one may be an assignee.
            texts = schema.kinds[entity.kind].text_fields
            text = (entity.values[texts[0]] or "")[:MAX_TEXT_LEN]
            items.append(Loose(id, text, entity.place, holders[entity.kind]))
    # What was written in private has equal stamps, so its place tells the order.
    return sorted(items, key=lambda item: (doc.entities[item.id][1], item.place or (), item.id))


def suggest_groups(
    index: Index, board: str, items: Sequence[Loose], readable: Readable
) -> list[Suggestion]:
    """The largest first. No item is in two."""
    alike: dict[Holder, dict[Id, Loose]] = defaultdict(dict)
    for item in items:
        alike[item.holder][item.id] = item
    suggestions = []
    for holder, of_holder in alike.items():
        texts = {id: item.text for id, item in of_holder.items()}
        for words, ids in clusters(index, board, texts, readable):
            title = words[: holder.title_len]
            given: dict[str | None, str | Place | None] = {
                holder.title: title,
                holder.place: of_holder[ids[0]].place,
            }
            values = {name: value for name, value in given.items() if name and value is not None}
            suggestions.append(Suggestion(title, tuple(ids), holder.kind, values, holder.field))
    return sorted(suggestions, key=lambda suggestion: -len(suggestion.members))


def _holder(schema: Schema, name: str) -> Holder | None:
    """The first kind that can hold this one, and needs no more than a title and a place."""
    kind = schema.kinds[name]
    if not kind.inside or kind.fields[kind.inside].fixed or not kind.text_fields:
        return None
    for candidate in kind.holder_kinds:
        holder = schema.kinds[candidate]
        title = next(iter(holder.text_fields), None)
        known = (title, holder.place if kind.place else None)
        if all(
            field in known or holder.fields[field].default is not REQUIRED
            for field in holder.fields
        ):
            title_len = holder.fields[title].type.text_len if title else MAX_TEXT_LEN
            return Holder(candidate, kind.inside, title, title_len, holder.place)
    return None
