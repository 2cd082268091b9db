"""The sessions of one board, and what each is sent of the committed log."""

from collections.abc import Mapping, Sequence
from itertools import chain

from ...protocol.client_messages import Hello, Resume
from ...protocol.frames import Parcel
from ...protocol.server_messages import Attendee, Cursor, ServerMessage, Welcome, closing
from ...protocol.settings import Role
from ..log.board_state import BoardState
from ..log.entries import Head
from ..policy.identity import Credentials
from ..refusal import Refusal
from .effects import Close, Effect, Send, Stream
from .presence import Present, attendees, passed_on, shown_entity, shown_of, together
from .replay_buffer import ReplayBuffer
from .session import Connection, Received, Session
from .updates import Addressed, PagedState, Update, addressed_to, opening

REVOKED = Refusal("revoked", "your access to this board was revoked")
_SNAPSHOT_KEPT_MS = 10_000

Answers = Mapping[Session, Sequence[ServerMessage]]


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
            return False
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
        own = PagedState(board.doc.part(board.secrets_of(session.who.user)), board.head.seq)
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
