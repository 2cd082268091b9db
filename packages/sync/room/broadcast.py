"""The connections to one board, and what each is sent of the committed log."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import chain

from ...protocol.client_messages import Hello, Resume
from ...protocol.frames import Parcel
from ...protocol.old_clients import for_old_client
from ...protocol.server_messages import Attendee, Cursor, ServerMessage, Welcome, closing
from ...protocol.settings import Role
from ..log.board_state import BoardState
from ..log.entries import Head
from .effects import Close, Connection, Effect, Send, Stream
from .notices import News, Notice, addressed_to, opening
from .presence import Present, attendees, shown_of, together
from .replay_buffer import ReplayBuffer
from .session import Session
from .snapshot_cache import Edition

REVOKED = ("revoked", "your access to this board was revoked")
_EDITION_KEPT_MS = 10_000

Answers = Mapping[Session, Sequence[ServerMessage]]


class Audience:
    """Call its methods only while the ledger holds nothing that is not committed."""

    def __init__(self, board: BoardState, tail: ReplayBuffer) -> None:
        self.peers: dict[Connection, Session] = {}
        self.effects: list[Effect] = []
        self.presence_stale = False
        self.others: Sequence[Attendee] = ()
        """The people on this board in other processes."""
        self._board, self._tail = board, tail
        self._edition: Edition | None = None
        self._edition_used_ms = 0

    def publish(self, news: Sequence[News], answers: Answers) -> None:
        """Send each peer the news, and then its own answers. A command must be the last news."""
        notices: list[Notice] = []
        for seq, told, disclosure, afterwards, _ in news:
            for notice in told:
                self._tail.add(seq, notice)
            notices += told
            if disclosure:
                self._broadcast(notices, (), {})
                for peer in self._welcomed():
                    self.effects.append(Stream(peer.connection, self._pages(peer, disclosure)))
                notices = []
            notices += afterwards
        if news or answers:
            owed_to_all = any(item.disclosure for item in news)
            self._broadcast(notices, [self._cursor()], answers, owed_to_all)
        for peer in answers:
            if peer.claim:
                self.send(peer, *answers[peer])
        if news and news[-1].is_command:
            self._review_roles()
        if news:
            self._notice_arrivals()

    def _notice_arrivals(self) -> None:
        """Presence is not queued, so it can name an entity that is made or shown only later."""
        board = self._board
        for peer in self.peers.values():
            if peer.editing or peer.caret:
                was, peer.shown = peer.shown, shown_of(peer, board)
                self.presence_stale |= peer.is_listed and was != peer.shown

    def _welcomed(self) -> list[Session]:
        return [peer for peer in self.peers.values() if peer.role]

    def _broadcast(
        self, notices: list[Notice], end: Sequence[Cursor], answers: Answers, to_all: bool = False
    ) -> None:
        singled_out = {notice.only for notice in notices}
        public = [notice.message for notice in notices if notice.only is None]
        shared: dict[bool, Parcel] = {}
        for peer in self._welcomed():
            if peer in answers or peer.who.user in singled_out:
                self.send(peer, *addressed_to(peer.who.user, notices), *end, *answers.get(peer, ()))
            elif public or to_all:
                if peer.is_old not in shared:
                    shared[peer.is_old] = self._parcel(peer.is_old, [*public, *end])
                if shared[peer.is_old].messages:
                    self.effects.append(Send(peer.connection, shared[peer.is_old]))

    def _review_roles(self) -> None:
        """A grant or a revoked invite takes effect on open connections."""
        self.presence_stale = True
        for peer in self._welcomed():
            role = self._board.role_of(peer.who)
            if role is None:
                self.close(peer, *REVOKED)
            elif role != peer.role:
                peer.role = role
                self.send(peer, {"type": "role", "role": role})

    # Joining

    def welcome(
        self, peer: Session, role: Role, hello: Hello, known: Head | None, now_ms: int
    ) -> None:
        """`known` is the log's head at the sequence number of its resume token, if there is one."""
        board, user, resume = self._board, peer.who.user, hello.get("resume")
        lost = resume is not None and self._is_of_another_history(resume, known)
        since = resume[0] if resume and not (lost or hello.get("snapshot")) else 0
        resumes = since > 0 and self._reaches(since, user)
        # A client that resumes keeps the actors that it knows, and the tail names the new ones.
        from_scratch = peer.is_old or not resumes
        welcome: Welcome = {
            "type": "welcome",
            "user": user,
            "actors": tuple(sorted(board.actors.makers.get(user, ()))) if from_scratch else (),
            "snapshot": not resumes,
            "history_lost": lost,
            "now_ms": now_ms,
        }
        if not peer.is_old:
            welcome["schema"] = board.schema.data
            if resume and resume[0] < board.rewritten_seq:
                welcome["forgotten"] = True
        messages: list[ServerMessage] = [welcome, {"type": "role", "role": role}]
        messages += opening(board, user, board.actors.authors if from_scratch else ())
        if resumes:
            missed = *self._tail.after(since, None), *self._tail.after(since, user)
            self.send(peer, *messages, *missed, self._cursor())
        else:
            self._send_snapshot(peer, messages, now_ms)
        peer.role = role
        self.presence_stale = True

    def _is_of_another_history(self, resume: Resume, known: Head | None) -> bool:
        if resume[0] < self._board.rewritten_seq:
            return False
        return known is None or self._board.resume_token(known) != resume

    def _reaches(self, seq: int, user: str | None) -> bool:
        return seq >= self._board.resumable_seq and self._tail.reaches(seq, user)

    def _send_snapshot(self, peer: Session, first: list[ServerMessage], now_ms: int) -> None:
        """Send a snapshot, in three parts, so that clients who join together share the first.

        The parts are a recent copy of the public state, this user's secrets, and the public deltas
        that came after the copy.
        """
        board = self._board
        if not (self._edition and self._reaches(self._edition.seq, None)):
            self._edition = Edition(board.state_for(None), board.head.seq)
        self._edition_used_ms = now_ms
        own = Edition(board.doc.part(board.secrets_of(peer.who.user)), board.head.seq)
        last = [*self._tail.after(self._edition.seq, None), self._cursor()]
        parcels = chain(
            [self._parcel(peer.is_old, first)],
            self._pages(peer, self._edition),
            self._pages(peer, own),
            [self._parcel(peer.is_old, last)],
        )
        self.effects.append(Stream(peer.connection, parcels))

    def rest(self, now_ms: int) -> None:
        """Let go of the shared snapshot, if nobody has joined for a while."""
        if now_ms - self._edition_used_ms > _EDITION_KEPT_MS:
            self._edition = None

    # Sending

    def announce_presence(self) -> Present:
        self.presence_stale = False
        for peer in self.peers.values():
            peer.shown = shown_of(peer, self._board)
        own = attendees(self._welcomed())
        present = Present(own, together(own, self.others, self._board))
        parcel = Parcel([{"type": "presence", "people": present.all}])
        self.effects += [Send(peer.connection, parcel) for peer in self._welcomed()]
        return present

    def send(self, peer: Session, *messages: ServerMessage) -> None:
        if (parcel := self._parcel(peer.is_old, messages)).messages:
            self.effects.append(Send(peer.connection, parcel))

    def _parcel(self, is_old: bool, messages: Sequence[ServerMessage]) -> Parcel:
        doc = self._board.doc
        return Parcel(for_old_client(messages, doc.schema, doc.kind_of) if is_old else messages)

    def _pages(self, peer: Session, edition: Edition) -> Iterator[Parcel]:
        return edition.parcels(peer.is_old, partial(self._parcel, peer.is_old))

    def close(self, peer: Session, reason: str, message: str) -> None:
        peer.closed = True
        self.remove(peer.connection)
        self.effects.append(Close(peer.connection, closing(reason, message)))

    def remove(self, connection: Connection) -> None:
        if (peer := self.peers.pop(connection, None)) and peer.role:
            self.presence_stale = True

    def _cursor(self) -> Cursor:
        return {"type": "cursor", "resume": self._board.resume_token(self._board.head)}
