"""A board's past, as one user would have been told it.

So history holds no secret that the live board keeps: an entity's history begins where the user
gained sight of it, as at the reveal.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import chain, takewhile
from operator import attrgetter

from ...crdt.doc import Doc
from ...crdt.dots import Id
from ...crdt.fields.additive import additive
from ...crdt.fugue.value import is_text
from ...crdt.state import State, contributions_in, name_in, only
from ...errors import DotboardError
from ...pacing import paced
from ...protocol.answers import Moment, Revision, length_of
from ...protocol.limits import MAX_HISTORY_LEN, MAX_REVISIONS
from ..log.board_state import BoardState
from ..log.checkpoints import Log, board_at
from ..log.entries import Accepted, Record, continues, is_operation, to_entry
from ..log.entries import Entry as LogEntry
from ..log.history_index import whole, writes_in
from ..log.snapshot import replay
from ..policy.audience import UNBOUND, Reader
from .text_history import Burst, Bursts


class OutsideTheLog(DotboardError):
    """A question names a point or a field that the log does not have."""

    reason = "invalid_shape"


class Forgotten(OutsideTheLog):
    """The log no longer goes back that far."""

    reason = "forgotten"

    def __init__(self, first_seq: int) -> None:
        super().__init__(f"the board's history before entry {first_seq:,} is forgotten")


def check_in_log(name: str, seq: int, board: BoardState) -> None:
    if seq > board.head.seq:
        raise OutsideTheLog(f"{name} is {seq:,}, and the board's log ends at {board.head.seq:,}")
    if 0 < seq < board.first_seq:
        raise Forgotten(board.first_seq)


Read = Callable[[int], Record]
"""Gives the record with a sequence number. It is asked in rising order."""


class Past:
    """One entity's history. Once it is made, it can be read on any thread."""

    def __init__(self, board: BoardState, reader: Reader, id: Id) -> None:
        self._id, self._first_seq = id, board.first_seq
        gained_seq = board.gained_seq(reader, id)
        self._positions = whole(b"" if gained_seq is None else board.history_index.get(id, b""))
        self._base: Doc | None = None
        self._gained_seq = (gained_seq or 0) if self._positions else 0
        self._actors = board.actors if board.shows_authors else None
        fields = board.doc.state.fields
        kind = board.doc.kind_of(id)
        self._kind, self._former_types = kind, board.former_types
        self._fields = {key: board.schema.field_at(kind, key) for key in fields}
        self._additive = {key: additive(field) for key, field in self._fields.items()}
        self._keys = {name_in(key): key for key in sorted(fields) if id in fields[key]}

    def revisions(self, read: Read, field: str | None, after: int) -> list[Revision]:
        """The revisions past sequence number `after`, oldest first.

        An answer never splits a log entry.
        """
        keys = {name: key for name, key in self._keys.items() if field in (None, name)}
        texts = self._texts(read, [name for name, key in keys.items() if is_text(key)])
        contributions = {
            name: contributions_in(self._start(read).state, self._id, name)
            for name, key in keys.items()
            if self._additive[key]
        }
        found: list[Revision] = []
        characters = 0

        def note(name: str, burst: Burst | None) -> None:
            nonlocal characters
            if burst and burst.seq > after:
                text, author = str(burst.text), self._names(burst.actors)
                found.append(Revision(burst.seq, burst.at_ms, name, text, author))
                characters += len(text)

        for seq, at_ms, told in self._told(read, 0 if texts or contributions else after):
            for name, key in keys.items():
                held = told.fields[key][self._id] if key in told.fields else None
                if held and name in texts:
                    note(name, texts[name].add(seq, at_ms, held))
                elif held and (shared := self._additive[key]):
                    contributions[name] = contributions[name].absorb(held[0])
                    if seq > after:
                        total = shared.total(contributions[name])
                        author = self._names(entry[1] for entry in held[0])
                        found.append(Revision(seq, at_ms, name, total, author))
                        characters += length_of(total)
                elif held and seq > after:
                    for _, actor, _, value in reversed(held[0]):
                        found.append(Revision(seq, at_ms, name, value, self._names([actor])))
            if len(found) >= MAX_REVISIONS or characters >= MAX_HISTORY_LEN:
                break
        for name, bursts in texts.items():
            note(name, bursts.end())
        return sorted(found, key=attrgetter("seq"))

    def as_json(self, revision: Revision) -> Revision:
        field = self._fields[self._keys[revision.field]]
        if field.is_stored_as_shown or field.fault(revision.value):
            return revision
        return revision._replace(value=field.to_json(field.decode(revision.value)))

    def _texts(self, read: Read, names: list[str]) -> dict[str, Bursts]:
        start = self._start(read) if names else Doc()
        return {name: Bursts(start.text(self._id, name).value()) for name in names}

    def _start(self, read: Read) -> Doc:
        """Splices and contributions build on the log's start, if its history was forgotten."""
        if self._base is None:
            is_cut = self._positions and self._first_seq > 1
            state = replay([read(self._first_seq)]).doc.state if is_cut else State()
            self._base = Doc(self._in_todays_names(self._first_seq, state))
        return self._base

    def _names(self, actors: Iterable[str]) -> str | None:
        if not self._actors:
            return None
        named = [self._actors.bindings[a].name for a in actors if not self._actors.is_anonymous(a)]
        return ", ".join(filter(None, dict.fromkeys(named))) if named else None

    def _told(self, read: Read, after: int) -> Iterator[tuple[int, int, State]]:
        """What the user was told of the entity, and when."""
        gained_seq = self._gained_seq
        if gained_seq > after:
            result = Doc()
            for seq in paced(takewhile(gained_seq.__ge__, writes_in(self._positions))):
                result.join(self._write(read(seq))[1])
            yield gained_seq, to_entry(read(gained_seq)).at_ms, result.state
        for seq in paced(writes_in(self._positions, max(after, gained_seq))):
            yield seq, *self._write(read(seq))

    def _write(self, record: Record) -> tuple[int, State]:
        entry = to_entry(record)
        delta = entry.event.delta if isinstance(entry.event, Accepted) else State()  # an erasure
        return entry.at_ms, self._in_todays_names(record.seq, delta)

    def _in_todays_names(self, seq: int, state: State) -> State:
        return self._former_types.state(seq, only(state, [self._id]), lambda _: self._kind)


class PastBoard:
    """The board as a reader could see it at an earlier moment.

    It lacks what the rules have kept from the reader at any time since. Once it is made, it can be
    read on any thread.
    """

    def __init__(self, board: BoardState, reader: Reader, log: Log, at: Moment) -> None:
        self._board, self._reader, self._log, self._at = board.for_history(), reader, log, at

    @cached_property
    def seq(self) -> int:
        """How long the log was then. It is 0 before the board was made."""
        board, (seq, at_ms) = self._board, self._at
        if seq is not None:
            check_in_log("the sequence number", seq, board)
            return seq
        seqs = range(board.first_seq, board.head.seq + 1)
        count = bisect_right(seqs, at_ms or 0, key=lambda n: to_entry(self._log.record(n)).at_ms)
        if not count and board.first_seq > 1:
            raise Forgotten(board.first_seq)
        return board.first_seq - 1 + count

    def unreadable(self) -> set[Id]:
        """The entities and votes that the rules have kept from the reader at any time since."""
        return self._board.unreadable(self._reader, since=self.seq + 1)()

    def whole(self) -> BoardState:
        """The board then, with all of its secrets."""
        return board_at(self._log, self._end_seq(), self._board.first_seq)

    def in_todays_names(self, then: BoardState) -> Doc:
        """A copy of the content that `whole` has given."""
        return Doc(self._board.in_todays_names(then.head.seq, then.doc.state), self._board.schema)

    def state(self) -> State:
        then, unreadable = self.whole(), self.unreadable()
        votes = [vote for vote, target in then.doc.votes.items() if target in unreadable]
        then.doc.discard([*unreadable, *votes])
        seen = then.state_for(Reader(self._reader.user, UNBOUND))
        return self._board.in_todays_names(then.head.seq, seen)

    def _end_seq(self) -> int:
        """A transaction that has begun counts whole, unless it holds somebody else's unsigned work.

        Where such a transaction ends would tell, for ever, that one person had done all of it.
        """
        board, seq = self._board, self.seq
        earlier = list(takewhile(continues, self._operations(range(seq, board.first_seq, -1))))
        if not earlier:
            return seq
        for record in chain(earlier, self._operations(range(seq + 1, board.head.seq + 1))):
            if not _is_attributed(to_entry(record), self._reader.user):
                break
            if not continues(record):
                return record.seq
        return seq

    def _operations(self, seqs: range) -> Iterator[Record]:
        """The operations among these records, up to the first entry of another kind."""
        records = takewhile(is_operation, map(self._log.record, paced(seqs)))
        return (record for record in records if continues(record) is not None)


def _is_attributed(entry: LogEntry, user: str | None) -> bool:
    assert isinstance(entry.event, Accepted)
    return entry.user == user or bool(entry.event.signed) or entry.event.restoring
