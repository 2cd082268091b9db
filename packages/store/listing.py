"""Lists a store's boards: by the store itself if it can, and otherwise from all its summaries."""

from collections.abc import Sequence

from ..protocol.errors import ProtocolError
from ..protocol.packing import unpack
from ..sync.log.entries import Metadata
from .abilities import Listed, Listing
from .base import Store, UnknownBoard
from .catalog import BoardInfo, checked_metadata, is_board_id
from .summaries import labels_for, labels_of, time_of


def list_boards(
    store: Store,
    metadata: Metadata | None = None,
    after: str | None = None,
    limit: int | None = None,
    newest_first: bool = False,
) -> list[BoardInfo]:
    if not (limit is None or (type(limit) is int and 0 <= limit < 2**53)):
        raise ProtocolError("limit must be a whole number, 0 or more")
    if not (after is None or is_board_id(after)):
        raise ProtocolError("after must be a board's id: the last of the page before")
    asked = labels_for(checked_metadata(metadata)), after, limit, newest_first
    found = store.listing(*asked) if isinstance(store, Listing) else _sift(store, *asked)
    return list(map(_info, found))


def _info(listed: Listed) -> BoardInfo:
    summary = unpack(listed.summary)
    return BoardInfo(
        listed.id,
        summary["title"],
        summary["mode"],
        metadata=summary.get("metadata", {}),
        created_ms=summary.get("created_ms") or listed.first_ms,
        changed_ms=listed.last_ms,
        archived=summary.get("archived", False),
    )


def _sift(
    store: Store, labels: Sequence[str], after: str | None, limit: int | None, newest_first: bool
) -> list[Listed]:
    summaries = store.summaries()
    ids = list(summaries)
    if newest_first:
        ids.sort(key=lambda id: _info(_listed(store, id, summaries[id])).created_ms)
        if not (after is None or after in summaries):
            raise UnknownBoard(after)
        ids = ids[: ids.index(after) if after else None][::-1]
    elif after:
        ids = [id for id in ids if id > after]
    ids = [id for id in ids if set(labels) <= set(labels_of(summaries[id]))]
    return [_listed(store, id, summaries[id]) for id in ids[:limit]]


def _listed(store: Store, id: str, summary: bytes) -> Listed:
    """A board that is deleted meanwhile has no times."""
    head = store.heads([id]).get(id)
    ends = [store.read(id, after, 1) for after in (0, head.seq - 1 if head else 0)]
    return Listed(id, summary, *(time_of(found[0].body) if found else 0 for found in ends))
