"""The sessions of one board, and what each is sent of the committed log."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, count, takewhile
from typing import NamedTuple

from ...crdt.dots import Id, actor_of
from ...crdt.state import State, ids_in
from ...pacing import paced
from ...protocol.client_messages import Hello, Resume
from ...protocol.frames import Parcel, pages
from ...protocol.packing import pack, unpack
from ...protocol.server_messages import (
    Attendee,
    Authors,
    Ballot,
    Cursor,
    ServerMessage,
    Status,
    Welcome,
    closing,
)
from ...protocol.settings import Model, Role
from ...schema import Schema
from ..log.board_state import Applied, BoardState
from ..log.entries import Accepted, Head, LoggedRefusal, Record, to_entry
from ..policy.access_list import CloseInvites
from ..policy.identity import Credentials
from ..policy.visibility import sole_reader
from ..refusal import Refusal
from .effects import Close, Effect, Send, Stream
from .presence import Present, attendees, passed_on, shown_entity, shown_of, together
from .session import Connection, Received, Session
from .thresholds import Thresholds

REVOKED = Refusal("revoked", "your access to this board was revoked")
_SNAPSHOT_KEPT_MS = 10_000

Answers = Mapping[Session, Sequence[ServerMessage]]


class PagedState:
    """A large state on its way to clients. Each page is encoded once, however many get it."""

    def __init__(self, state: State, seq: int) -> None:
        """`state` is a copy, taken when the log was `seq` entries long."""
        self.seq = seq
        self._unpaged = pages(state)
        self._parcels: list[Parcel] = []

    def __iter__(self) -> Iterator[Parcel]:
        """A page is made when the first client asks for it."""
        for number in count():
            if number == len(self._parcels):
                if (page := next(self._unpaged, None)) is None:
                    return
                self._parcels.append(Parcel([{"type": "delta", "delta": page}]))
            yield self._parcels[number]


class Addressed(NamedTuple):
    message: ServerMessage
    only: str | None = None
    """The one user to tell. None is everybody."""


class Update(NamedTuple):
    """What is to be said of one entry, once it is committed."""

    seq: int
    messages: list[Addressed]
    disclosure: PagedState | None = None
    """The current state of what the entry disclosed, without withdrawn values. It may be large."""
    afterwards: Sequence[Addressed] = ()
    is_command: bool = False
    """A command may have changed who is let in."""


def addressed_to(user: str, messages: Sequence[Addressed]) -> list[ServerMessage]:
    return [message for message, only in messages if only in (None, user)]


def addressed_delta(board: BoardState, seq: int, delta: State) -> Addressed:
    """The delta of entry `seq`. An operation never mixes ids that have different readers."""
    reader = sole_reader(board.as_of(seq), ids_in(delta).pop())
    return Addressed({"type": "delta", "delta": delta}, reader)


def opening(board: BoardState, user: str, authors: Iterable[str]) -> list[ServerMessage]:
    """How the board stands, for a user who has just come."""
    own = _unimplied(board, board.hidden.intersection(board.secrets_of(user)))
    privacy = addressed_to(user, _privacy(board, own, True))
    ballot = [_ballot(board)] if board.has_secret_ballot else []
    return [_status(board), names_of(board, authors), *privacy, *ballot]


def update_for(applied: Applied, board: BoardState) -> Update:
    """Call it right after the board has applied the entry."""
    entry, event, seq = applied.entry, applied.entry.event, board.head.seq
    messages: list[Addressed] = []
    if applied.new_actor:
        messages.append(Addressed({"type": "actor", "actor": actor_of(entry.dot)}, entry.user))
    disclosure = PagedState(board.part(applied.disclosed), seq) if applied.disclosed else None
    if not isinstance(event, Accepted):
        is_command = isinstance(event, Model | CloseInvites)
        return Update(seq, messages, disclosure, _changes(applied, board), is_command)

    delta = event.delta
    if any(map(board.names, applied.new_authors)):
        messages.append(Addressed(names_of(board, applied.new_authors)))
    messages.append(addressed_delta(board, seq, delta))
    if (delta.votes or delta.tombstones) and board.has_secret_ballot:
        messages.append(Addressed(_ballot(board)))
    if delta.entities and (made := board.hidden.intersection(delta.entities)):
        messages += _privacy(board, _unimplied(board, made), True)
    afterwards = _privacy(board, applied.disclosed, False) if disclosure else ()
    return Update(seq, messages, disclosure, afterwards)


def _changes(applied: Applied, board: BoardState) -> list[Addressed]:
    """What an entry that is no operation has changed about the board."""
    event, messages = applied.entry.event, list[Addressed]()
    if applied.was_reveal:
        shown = applied.disclosed & board.doc.entities.keys()
        told_before = [id for id in shown if not _is_of_private_kind(board, id)]
        messages += _privacy(board, told_before, False) + _privacy(board, board.hidden, True)
    if isinstance(event, LoggedRefusal):
        messages += _privacy(board, applied.disclosed, False)
    if isinstance(event, Schema):
        messages.append(Addressed({"type": "schema", "schema": event.data}))
    if applied.changed_status:
        messages.append(Addressed(_status(board)))
    if any(map(board.names, applied.new_authors)):
        messages.append(Addressed(names_of(board, applied.new_authors)))
    if applied.changed_status or isinstance(event, Schema):
        messages.append(Addressed(_ballot(board)))
    return messages


def names_of(board: BoardState, actors: Iterable[str]) -> Authors:
    shown, bindings = sorted(filter(board.names, actors)), board.actors.bindings
    return {"type": "authors", "names": {actor: bindings[actor].name for actor in shown}}


def _status(board: BoardState) -> Status:
    status: Status = {
        "type": "status",
        "settings": board.settings.model_dump(),
        "phase": board.phase,
        "timer_ends_ms": board.timer_ends_ms,
    }
    if board.timer_paused_ms is not None:
        status["timer_paused_ms"] = board.timer_paused_ms
    if board.current is not None:
        status["current"] = board.current
    return {**status, "archived": True} if board.archived else status


def _ballot(board: BoardState) -> Ballot:
    if not board.has_secret_ballot:
        return {"type": "ballot", "cast": None, "voters": None}
    voters = sum(count > 0 for count in board.votes_by_user.values())
    return {"type": "ballot", "cast": len(board.doc.votes), "voters": voters}


def _unimplied(board: BoardState, hidden: Iterable[Id]) -> Iterable[Id]:
    """Before the reveal, a client knows by itself that a private kind is hidden."""
    if not board.is_before_reveal:
        return hidden
    return [id for id in hidden if not _is_of_private_kind(board, id)]


def _is_of_private_kind(board: BoardState, id: Id) -> bool:
    return board.schema.kinds[board.doc.entities[id][0]].private


def _privacy(board: BoardState, ids: Iterable[Id], private: bool) -> list[Addressed]:
    by_author: defaultdict[str, list[Id]] = defaultdict(list)
    for id in sorted(ids):
        by_author[board.actors.bindings[actor_of(id)].user].append(id)
    return [
        Addressed({"type": "privacy", "ids": tuple(own), "private": private}, author)
        for author, own in by_author.items()
    ]


_NAME_BYTES = 100  # so that the budget says nothing of a name's length
_KEPT = ("delta", "actor", "authors")


class _Messages:
    """The messages for one reader. They are packed: as objects they take ten times the room."""

    def __init__(self, most_bytes: int) -> None:
        self.dropped_seq = 0
        """The sequence number of the last message that had to make room."""
        self._packed: deque[tuple[int, bytes, int]] = deque()
        self._free_bytes = most_bytes

    def add(self, seq: int, message: ServerMessage) -> None:
        packed = pack(message)
        size = _NAME_BYTES * len(message["names"]) if message["type"] == "authors" else len(packed)
        self._packed.append((seq, packed, size))
        self._free_bytes -= size
        while self._free_bytes < 0:
            self.dropped_seq, _, size = self._packed.popleft()
            self._free_bytes += size

    def after(self, seq: int) -> list[ServerMessage]:
        missed = takewhile(lambda item: item[0] > seq, reversed(self._packed))
        return [unpack(packed) for _, packed, _ in missed][::-1]


class ReplayBuffer:
    """The latest deltas of a board, for clients that come back after a short absence.

    Whether a client gets these or a snapshot is something that it can observe. So that must not
    depend on the size of anything that its user may not see, such as a hidden text or a voter's
    name. Public deltas therefore have one budget of bytes, and each user's hidden deltas have a
    budget of their own.
    """

    def __init__(self, seq: int, thresholds: Thresholds) -> None:
        """The buffer will hold what follows sequence number `seq`."""
        self._start_seq, self._most_bytes = seq, thresholds.replay_bytes
        self._by_reader: dict[str | None, _Messages] = {}

    def add(self, seq: int, addressed: Addressed) -> None:
        message, only = addressed
        if message["type"] in _KEPT:
            if only not in self._by_reader:
                self._by_reader[only] = _Messages(self._most_bytes)
            self._by_reader[only].add(seq, message)

    def reaches(self, seq: int, user: str | None) -> bool:
        """Whether the buffer has all that this user, or everybody, has been sent since `seq`."""
        kept = [self._by_reader[only] for only in (None, user) if only in self._by_reader]
        return seq >= self._start_seq and all(seq >= messages.dropped_seq for messages in kept)

    def after(self, seq: int, only: str | None) -> list[ServerMessage]:
        """What was sent since `seq` to this user alone; for None, to everybody."""
        return self._by_reader[only].after(seq) if only in self._by_reader else []


def refill(board: BoardState, records: Sequence[Record], thresholds: Thresholds) -> ReplayBuffer:
    """The replay buffer of a board that was just loaded, from its log's last records."""
    start_seq = max(records[0].seq - 1 if records else board.head.seq, board.resumable_seq)
    buffer, makers = ReplayBuffer(start_seq, thresholds), set[str]()
    for record in paced(records):
        entry, seq = to_entry(record), record.seq
        if seq <= start_seq or not isinstance(entry.event, Accepted):
            continue
        delta, actor = entry.event.delta, actor_of(entry.dot)
        addressed = addressed_delta(board, seq, delta)
        if (delta.entities or delta.votes) and actor not in makers:
            makers.add(actor)
            buffer.add(seq, Addressed({"type": "actor", "actor": actor}, entry.user))
        if delta.entities and addressed.only is None and board.names(actor):
            buffer.add(seq, Addressed(names_of(board, [actor])))
        buffer.add(seq, addressed)
    return buffer


class Broadcast:
    """Call its methods only while the board's state holds nothing that is not committed."""

    def __init__(self, board: BoardState, replay_buffer: ReplayBuffer) -> None:
        self.sessions: dict[Connection, Session] = {}
        self.effects: list[Effect] = []
        self.presence_stale = False
        self.others: Sequence[Attendee] = ()
        """The people on this board in other processes."""
        self._board, self._replay_buffer = board, replay_buffer
        self._snapshot: PagedState | None = None
        self._snapshot_used_ms = 0

    def publish(self, updates: Sequence[Update], answers: Answers) -> None:
        """Send each session the updates, and then its own answers. A command must come last."""
        messages: list[Addressed] = []
        for seq, told, disclosure, afterwards, _ in updates:
            for message in told:
                self._replay_buffer.add(seq, message)
            messages += told
            if disclosure:
                self._send_to_all(messages, (), {})
                self.effects += [Stream(s.connection, iter(disclosure)) for s in self._welcomed()]
                messages = []
            messages += afterwards
        if updates or answers:
            cursor_is_owed = any(update.disclosure for update in updates)
            self._send_to_all(messages, [self._cursor()], answers, cursor_is_owed)
        for session in answers:
            if session.claim:
                self._send(session, *answers[session])
        if updates and updates[-1].is_command:
            self._review_roles()
        if updates:
            self._review_presence()

    def present(self) -> list[Credentials]:
        """Who is on the board. The invites of those in other processes are not known."""
        elsewhere = [Credentials(person["user"], person["name"]) for person in self.others]
        return [*(session.who for session in self._welcomed()), *elsewhere]

    def _welcomed(self) -> list[Session]:
        return [session for session in self.sessions.values() if session.role]

    def _send_to_all(
        self,
        messages: list[Addressed],
        end: Sequence[Cursor],
        answers: Answers,
        cursor_is_owed: bool = False,
    ) -> None:
        """The sessions that get only the public messages share one parcel."""
        singled_out = {only for _, only in messages}
        public = [message for message, only in messages if only is None]
        shared = Parcel([*public, *end])
        for session in self._welcomed():
            if session in answers or session.who.user in singled_out:
                own = addressed_to(session.who.user, messages)
                self._send(session, *own, *end, *answers.get(session, ()))
            elif public or cursor_is_owed:
                self.effects.append(Send(session.connection, shared))

    def _review_roles(self) -> None:
        """A grant or a revoked invite takes effect on open connections."""
        self.presence_stale = True
        for session in self._welcomed():
            role = self._board.access.role_of(session.who)
            if role is None:
                self.close(session, REVOKED)
            elif role != session.role:
                session.role = role
                self._send(session, {"type": "role", "role": role})

    # Joining

    def welcome(
        self, session: Session, role: Role, hello: Hello, known: Head | None, now_ms: int
    ) -> None:
        """`known` is the log's head at the sequence number of its resume token, if there is one."""
        board, user, resume = self._board, session.who.user, hello.get("resume")
        lost = resume is not None and self._is_of_another_history(resume, known)
        since = resume[0] if resume and not (lost or hello.get("snapshot")) else 0
        resumes = since > 0 and self._reaches(since, user)
        # A client that resumes keeps the actors that it knows, and the replay names the new ones.
        welcome: Welcome = {
            "type": "welcome",
            "user": user,
            "actors": () if resumes else tuple(sorted(board.actors.makers.get(user, ()))),
            "snapshot": not resumes,
            "history_lost": lost,
            "now_ms": now_ms,
            "schema": board.schema.data,
        }
        if resume and resume[0] < board.rewritten_seq:
            welcome["forgotten"] = True
        messages: list[ServerMessage] = [welcome, {"type": "role", "role": role}]
        messages += opening(board, user, () if resumes else board.actors.authors)
        if resumes:
            missed = chain(*(self._replay_buffer.after(since, only) for only in (None, user)))
            self._send(session, *messages, *missed, self._cursor())
        else:
            self._send_snapshot(session, messages, now_ms)
        session.role = role
        self.presence_stale = True

    def _is_of_another_history(self, resume: Resume, known: Head | None) -> bool:
        if resume[0] < self._board.rewritten_seq:
            return self._board.contradicts(resume)
        return known is None or self._board.resume_token(known) != resume

    def _reaches(self, seq: int, user: str | None) -> bool:
        return seq >= self._board.resumable_seq and self._replay_buffer.reaches(seq, user)

    def _send_snapshot(self, session: Session, first: list[ServerMessage], now_ms: int) -> None:
        """Send a snapshot, in three parts, so that clients who join together share the first.

        The parts are a recent copy of the public state, this user's secrets, and the public deltas
        that came after the copy.
        """
        board = self._board
        if not (self._snapshot and self._reaches(self._snapshot.seq, None)):
            self._snapshot = PagedState(board.state_for(None), board.head.seq)
        self._snapshot_used_ms = now_ms
        own = PagedState(board.part(board.secrets_of(session.who.user)), board.head.seq)
        last = [*self._replay_buffer.after(self._snapshot.seq, None), self._cursor()]
        parcels = chain([Parcel(first)], self._snapshot, own, [Parcel(last)])
        self.effects.append(Stream(session.connection, parcels))

    def free_snapshot(self, now_ms: int) -> None:
        """Let go of the shared snapshot, if nobody has joined for a while."""
        if now_ms - self._snapshot_used_ms > _SNAPSHOT_KEPT_MS:
            self._snapshot = None

    # Presence

    def note_presence(self, received: Received) -> bool:
        """Take the message if it is about presence. Returns whether it is."""
        session, message, _ = received
        if message["type"] == "editing":
            # A broadcast that names nothing would still tell, by its time, who is typing.
            ids = session.editing, message["entity"]
            self.presence_stale |= any(shown_entity(id, self._board) for id in ids)
            session.editing = message["entity"]
        elif message["type"] == "caret":
            was, now = (passed_on(c, self._board) for c in (session.caret, message["caret"]))
            self.presence_stale |= session.is_listed and was != now
            session.caret = message["caret"]
        elif message["type"] == "share":
            self.presence_stale |= session.is_listed
            session.data = message["data"]
        else:
            return False
        return True

    def _review_presence(self) -> None:
        """Presence waits for no commit, so it can name an entity that is made or shown later."""
        for session in self.sessions.values():
            if session.editing or session.caret:
                was, session.shown = session.shown, shown_of(session, self._board)
                self.presence_stale |= session.is_listed and was != session.shown

    def announce_presence(self) -> Present:
        self.presence_stale = False
        for session in self.sessions.values():
            session.shown = shown_of(session, self._board)
        own = attendees(self._welcomed())
        present = Present(own, together(own, self.others, self._board))
        parcel = Parcel([{"type": "presence", "people": present.all}])
        self.effects += [Send(session.connection, parcel) for session in self._welcomed()]
        return present

    # One session

    def _send(self, session: Session, *messages: ServerMessage) -> None:
        if messages:
            self.effects.append(Send(session.connection, Parcel(messages)))

    def close(self, session: Session, why: Refusal) -> None:
        if not session.closed:
            session.closed = True
            self.remove(session.connection)
            self.effects.append(Close(session.connection, closing(*why)))

    def remove(self, connection: Connection) -> None:
        if (session := self.sessions.pop(connection, None)) and session.role:
            self.presence_stale = True

    def _cursor(self) -> Cursor:
        return {"type": "cursor", "resume": self._board.resume_token(self._board.head)}
