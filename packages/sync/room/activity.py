"""A board's changes, with the values before and after each, as one user may see them.

As in `history.py`, an entity's past begins where the user gained sight of it. The entity then shows
as it stands, in one change that has no author. So the times and the order of private work stay
secret. Votes are never listed, since their times and their order could tell who cast them.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from heapq import merge
from itertools import chain, groupby
from operator import attrgetter
from typing import NamedTuple

from ...crdt.dots import Id, actor_of
from ...crdt.fugue.value import is_text
from ...crdt.schema.parts import DELETED
from ...crdt.state import name_in
from ...pacing import paced
from ...protocol.answers import Activity, ActivityVerb, length_of
from ...protocol.limits import MAX_HISTORY_LEN
from ..log.board_state import BoardState
from ..log.checkpoints import Log
from ..log.entries import Accepted, to_entry
from ..log.history_index import disclosure_in, whole, writes_in
from ..log.past_values import PastValues, fields_wanted, stored_values, written_by
from ..policy.audience import Reader
from .history import Forgotten, check_in_log
from .text_history import MAX_SITTING_MS, PAUSE_MS

MAX_SCANNED = 5_000
"""The most entries that one page of `Changes.after` covers."""


class _Touch(NamedTuple):
    """What one entry, or one burst of typing, did to one entity."""

    first_seq: int
    last_seq: int
    first_ms: int
    last_ms: int
    id: Id
    keys: tuple[str, ...] | None
    """None if the entity was made there, or came into sight."""
    actor: str | None = None
    """None if it came into sight."""

    def continued_by(self, later: "_Touch") -> bool:
        return (
            (self.id, self.keys, self.actor) == (later.id, later.keys, later.actor)
            and all(map(is_text, self.keys or ("",)))
            and later.first_ms - self.last_ms < PAUSE_MS
            and later.last_ms - self.first_ms < MAX_SITTING_MS
        )


class Changes:
    """Makes one page. Once it is made, it can be read on any thread.

    A page never splits an entry of the log. It ends early if its values are very long.
    """

    def __init__(self, board: BoardState, reader: Reader, log: Log, values: PastValues) -> None:
        self._board, self._reader = board.for_history(), reader
        self.schema, self._log, self._values = board.schema, log, values
        self._gained_seq = cache(lambda id: self._board.gained_seq(reader, id))
        shifts = (seq for seq, _ in reader.former_roles), board.audiences.shifted_seq.values()
        self._last_gain_seq = max([board.resumable_seq, *chain(*shifts)])
        self._length = 0

    def after(self, seq: int, limit: int) -> tuple[list[Activity], int]:
        """The changes past `seq`, oldest first, and the sequence number to go on from.

        That number is the head's once all has been given. A page before that may be empty.
        """
        board = self._board
        if seq < board.first_seq - 1:
            raise Forgotten(board.first_seq)
        check_in_log("after", seq := max(seq, board.first_seq), board)
        until = min(board.head.seq, seq + MAX_SCANNED)
        entries = self._entries(range(seq + 1, until + 1), None)
        touches = _first(_bursts(entries, newest_first=False), limit)
        found = self._described(touches, attrgetter("last_seq"))
        if self._is_full:
            return found, found[-1].seq
        return found, touches[-1].last_seq if len(touches) >= limit else until

    def before(
        self, seq: int | None, limit: int, entity: Id | Sequence[Id] | None = None
    ) -> list[Activity]:
        """The changes before `seq`, newest first, of some entities or of all."""
        board = self._board
        end = board.head.seq + 1 if seq is None else min(seq, board.head.seq + 1)
        scanned: Iterable[int] = range(end - 1, board.first_seq, -1)
        ids = None if entity is None else {entity} if isinstance(entity, str) else set(entity)
        if ids is not None:
            seqs = groupby(merge(*map(self._seqs_of, ids), reverse=True))
            scanned = (at for at, _ in seqs if board.first_seq < at < end)
        bursts = _bursts(self._entries(scanned, ids), newest_first=True)
        found: list[Activity] = []
        while not self._is_full and (touches := _first(bursts, limit - len(found))):
            found += self._described(touches, attrgetter("first_seq"))
        return found

    @property
    def _is_full(self) -> bool:
        return self._length >= MAX_HISTORY_LEN

    def _seqs_of(self, id: Id) -> Iterator[int]:
        """The entries that tell the user of an entity, newest first."""
        if (gained_seq := self._gained_seq(id)) is not None:
            yield from writes_in(whole(self._board.history_index.get(id, b"")), gained_seq, True)
            yield gained_seq

    def _entries(self, seqs: Iterable[int], only: set[Id] | None) -> Iterator[list[_Touch]]:
        """What the user may see of each of these entries, if anything."""
        for seq in paced(seqs):
            entry, gained = to_entry(self._log.record(seq)), list[Id]()
            if only is not None:
                gained = sorted(id for id in only if self._gained_seq(id) == seq)
            elif seq <= self._last_gain_seq:
                gained = self._gains.get(seq, [])
            when = seq, seq, entry.at_ms, entry.at_ms
            touches = [_Touch(*when, id, None) for id in gained]
            if isinstance(entry.event, Accepted):
                delta, keys = written_by(self._board, seq, entry), defaultdict[Id, list[str]](list)
                for key, ids in sorted(delta.fields.items()):
                    for id in ids:
                        keys[id].append(key)
                for id in sorted({*keys, *delta.entities}):
                    if (only is None or id in only) and self._saw(id, seq):
                        written = None if id in delta.entities else tuple(keys[id])
                        touches.append(_Touch(*when, id, written, actor_of(entry.dot)))
            if touches:
                yield touches

    def _saw(self, id: Id, seq: int) -> bool:
        """An entity that an erasure has dropped is not in the index, and nobody may see it."""
        gained_seq = self._gained_seq(id) if id in self._board.history_index else None
        return gained_seq is not None and gained_seq < seq

    @cached_property
    def _gains(self) -> dict[int, list[Id]]:
        """The entities that came into the user's sight at each entry."""
        board, gains = self._board, defaultdict[int, list[Id]](list)
        index = board.history_index
        ids = {id for id in paced(index) if disclosure_in(index[id])}
        ids.update(board.audiences.stages, board.audiences.now if self._reader.former_roles else ())
        for id in paced(sorted(ids)):
            if gained_seq := self._gained_seq(id):
                gains[gained_seq].append(id)
        return gains

    def _described(self, touches: list[_Touch], seq_of: Callable[[_Touch], int]) -> list[Activity]:
        """It leaves out what changed nothing that shows, as a write that lost to a later one."""
        asked = (
            (touch.id, seq, touch.keys and [*map(name_in, touch.keys)])
            for touch in touches
            for seq in [touch.last_seq, *([touch.first_seq - 1] if touch.keys else [])]
        )
        held = self._values.read(self._board, self._log, fields_wanted(asked))
        found: list[Activity] = []
        for touch in paced(touches):
            if self._is_full and seq_of(touch) != found[-1].seq:
                break
            if not (now := held.get((touch.id, touch.last_seq))):
                continue
            before, after = {}, stored_values(now, touch.keys and map(name_in, touch.keys))
            if touch.keys:
                old = stored_values(held.get((touch.id, touch.first_seq - 1)), after)
                before = {name: was for name, was in old.items() if repr(was) != repr(after[name])}
                after = {name: after[name] for name in before}
            if after or not touch.keys:
                what = _verb(touch, after), touch.id, now.kind, *self._author(touch.actor)
                found.append(Activity(seq_of(touch), touch.last_ms, *what, before, after))
                self._length += sum(map(length_of, chain(before.values(), after.values())))
        return found

    def _author(self, actor: str | None) -> tuple[str | None, str | None]:
        if not (actor and self._board.names(actor)):
            return None, None
        user, name, _, _ = self._board.actors.bindings[actor]
        return user or None, name or None


def _verb(touch: _Touch, after: dict[str, object]) -> ActivityVerb:
    if touch.keys is None:
        return "create" if touch.actor else "show"
    if DELETED in after:
        return "delete" if after[DELETED] else "restore"
    return "write"


def _bursts(entries: Iterable[list[_Touch]], newest_first: bool) -> Iterator[list[_Touch]]:
    """The entries, with each run of one person's keystrokes in one text as a single entry."""
    held: list[_Touch] = []
    for touches in entries:
        if len(held) == len(touches) == 1:
            [earlier], [later] = (touches, held) if newest_first else (held, touches)
            if earlier.continued_by(later):
                held = [earlier._replace(last_seq=later.last_seq, last_ms=later.last_ms)]
                continue
        yield from [held] if held else ()
        held = touches
    yield from [held] if held else ()


def _first(entries: Iterator[list[_Touch]], count: int) -> list[_Touch]:
    """The touches of as many entries as it takes to have `count`."""
    touches: list[_Touch] = []
    while len(touches) < count and (more := next(entries, None)):
        touches += more
    return touches
