"""The sessions of one board, and what each is sent of the committed log."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

from ...crdt.dots import Id
from ...protocol.client_messages import Hello, Resume
from ...protocol.frames import Parcel
from ...protocol.server_messages import Attendee, Cursor, ServerMessage, Welcome, closing
from ...protocol.settings import Role
from ..log.board_state import BoardState
from ..log.entries import Head
from ..policy.audience import ALL, Group, Reader, admitted, both
from ..policy.identity import Credentials
from ..policy.visibility import may_see
from ..refusal import Refusal
from .effects import Close, Effect, Send, Stream
from .handover import Handover, PagedState, for_new_role
from .presence import (
    Present,
    attendees,
    entities_in,
    passed_on,
    shown_entity,
    shown_of,
    together,
    without,
)
from .replay_buffer import ReplayBuffer
from .session import Connection, Received, Session
from .updates import (
    Addressed,
    Standing,
    Update,
    addressed_deltas,
    addressed_names,
    authors_seen_by,
    names_of,
    opening,
)

REVOKED = Refusal("revoked", "your access to this board was revoked")
UPGRADED = Refusal("unavailable", "the board's type has changed: connect again")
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
        self._snapshots: dict[Reader, PagedState] = {}
        self._snapshot_used_ms = 0
        self._announced: set[Id] = set()
        """The entities that presence has named last."""

    def publish(self, updates: Sequence[Update], answers: Answers) -> None:
        """Send each session the updates, and then its own answers. A command must come last."""
        board, handover = self._board, None
        messages: list[Addressed] = []
        if updates and updates[-1].seq == board.former_types.last_seq:
            for session in self._welcomed():  # Each needs a snapshot in the new names.
                self.close(session, UPGRADED)
        for update in updates:
            for addressed in self._told(update):
                self._replay_buffer.add(update.seq, addressed)
                messages.append(addressed)
        if any(update.disclosed or update.shifts for update in updates):
            handover = Handover(board, updates)
            if board.is_restricted:
                messages += addressed_names(board, handover.ids)
                self.presence_stale |= not self._announced.isdisjoint(handover.ids)
        if board.is_restricted:
            may_differ = handover and (board.current or board.has_secret_ballot)
            messages = self._with_own_standing(messages, bool(may_differ))
        elif updates and updates[-1].is_command:  # An upgrade may have ended all restrictions.
            for session in self.sessions.values():
                session.told.clear()
        if updates or answers:
            self._send_to_all(messages, answers, handover)
        for session in answers:
            if session.claim:
                self._send(session, *answers[session])
        if updates and updates[-1].is_command:
            self._review_roles()
        if updates:
            self._review_presence()

    def _told(self, update: Update) -> list[Addressed]:
        board, delta, told = self._board, update.delta, update.messages
        if not board.is_restricted:
            if update.new_authors and any(map(board.names, update.new_authors)):
                told = [*told, Addressed(names_of(board, update.new_authors))]
        elif delta is not None:
            told = [*told, *addressed_names(board, delta.entities)]
        elif update.new_authors:
            told = [*told, *addressed_names(board, board.doc.entities)]
        deltas = () if delta is None else addressed_deltas(board, update.seq, delta)
        return [*told, *(Addressed(one, both(to, update.privacy)) for one, to in deltas)]

    def _with_own_standing(self, messages: list[Addressed], is_due: bool) -> list[Addressed]:
        """Each reader gets a status and a ballot of their own, and only if these have changed."""
        others = [one for one in messages if one.message["type"] not in ("status", "ballot")]
        if is_due or len(others) < len(messages):
            standing, own = Standing(self._board), dict[tuple[Group, str], ServerMessage]()
            for session in self._welcomed():
                for message in _new_to(session, standing.told_to(session.reader)):
                    own[(session.who.user, session.role), message["type"]] = message
            others += (Addressed(new, frozenset({group})) for (group, _), new in own.items())
        return others

    def present(self) -> list[Credentials]:
        """Who is on the board. The invites of those in other processes are not known."""
        elsewhere = [Credentials(person["user"], person["name"]) for person in self.others]
        return [*(session.who for session in self._welcomed()), *elsewhere]

    def _welcomed(self) -> list[Session]:
        return [session for session in self.sessions.values() if session.role]

    def _send_to_all(
        self, messages: list[Addressed], answers: Answers, handover: Handover | None
    ) -> None:
        """The sessions that get the same messages share one parcel."""
        numbers: defaultdict[Group, list[int]] = defaultdict(list)
        for number, (_, audience) in enumerate(messages):
            for group in audience:
                numbers[group].append(number)

        cursor = self._cursor()
        parcels: dict[tuple[Group, ...], Parcel] = {}
        common = tuple(numbers) if numbers.keys() <= {ALL} else None
        for session in self._welcomed():
            groups = admitted(session.reader, numbers) if common is None else common
            if not (parcel := parcels.get(groups)):
                chosen = sorted({number for group in groups for number in numbers[group]})
                parcel = parcels[groups] = Parcel([*(messages[n][0] for n in chosen), cursor])
            if handover and handover.may_concern(session.reader):
                if (few := handover.few_for(session.reader)) is None:
                    parcels_due = handover.parcels(session.reader)
                    self.effects.append(Stream(session.connection, parcels_due))
                own = [*(few or ()), *parcel.messages, *answers.get(session, ())]
                self.effects.append(Send(session.connection, Parcel(own)))
            elif session in answers:
                own = [*parcel.messages, *answers[session]]
                self.effects.append(Send(session.connection, Parcel(own)))
            elif groups:
                self.effects.append(Send(session.connection, parcel))

    def _review_roles(self) -> None:
        """A grant or a revoked invite takes effect on open connections."""
        board, self.presence_stale = self._board, True
        for session in self._welcomed():
            role = board.access.role_of(session.who)
            if role is None:
                self.close(session, REVOKED)
            elif role != session.role:
                old, session.reader, session.role = session.reader, board.reader(session.who), role
                self._send(session, {"type": "role", "role": role})
                if board.is_restricted:
                    last = _new_to(session, Standing(board).told_to(session.reader))
                    parcels = for_new_role(board, old, session.reader, [*last, self._cursor()])
                    self.effects.append(Stream(session.connection, parcels))

    # Joining

    def welcome(
        self, session: Session, role: Role, hello: Hello, known: Head | None, now_ms: int
    ) -> None:
        """`known` is the log's head at the sequence number of its resume token, if there is one."""
        board, user, resume = self._board, session.who.user, hello.get("resume")
        lost = resume is not None and self._is_of_another_history(resume, known)
        since = resume[0] if resume and not (lost or hello.get("snapshot")) else 0
        reader = board.reader(session.who)
        is_same_role = hello.get("role") == role or not board.is_restricted
        resumes = since > 0 and is_same_role and self._reaches(since, reader)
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
        if board.former_types.types and not resumes:
            welcome["steps"] = board.former_types.steps
        if resume and resume[0] < board.rewritten_seq:
            welcome["forgotten"] = True
        if lost and board.is_restricted:  # Work that the snapshot lacks may only be unreadable.
            own = ((a, held) for a, held in board.actors.bindings.items() if held.user == user)
            welcome["answered"] = {actor: held.counter for actor, held in own}
        messages: list[ServerMessage] = [welcome, {"type": "role", "role": role}]
        messages += opening(board, reader, () if resumes else authors_seen_by(board, reader))
        session.role, session.reader = role, reader
        if board.is_restricted:
            _new_to(session, Standing(board).told_to(reader))
        if resumes:
            missed = self._replay_buffer.after(since, reader.groups)
            self._send(session, *messages, *missed, self._cursor())
        else:
            self._send_snapshot(session, messages, now_ms, hello.get("role") in (None, role))
        self.presence_stale = True

    def _is_of_another_history(self, resume: Resume, known: Head | None) -> bool:
        if resume[0] < self._board.rewritten_seq:
            return self._board.contradicts(resume)
        return known is None or self._board.resume_token(known) != resume

    def _reaches(self, seq: int, reader: Reader) -> bool:
        """Whether deltas are enough to bring this reader's copy from `seq` up to now."""
        board, groups = self._board, reader.groups
        return (
            seq >= board.resumable_seq
            and all(seq >= board.audiences.shifted_seq.get(group, 0) for group in groups)
            and reader.since(seq + 1) == [reader]
            and self._replay_buffer.reaches(seq, groups)
        )

    def _send_snapshot(
        self, session: Session, first: list[ServerMessage], now_ms: int, is_same_role: bool
    ) -> None:
        """Send a snapshot, in three parts, so that clients who join together share the first.

        The parts are a recent copy of what this user's peers may see, this user's secrets, and the
        peers' deltas that came after the copy. A user who is new in the role gets no such deltas.
        """
        board, reader = self._board, session.reader
        peers = board.peers_of(reader)
        shared = self._snapshots.get(peers) if is_same_role else None
        as_a_peer = Reader(None, peers.role, reader.former_roles)
        if not (shared and self._reaches(shared.seq, as_a_peer)):
            shared = self._snapshots[peers] = PagedState(board.state_for(peers), board.head.seq)
        self._snapshot_used_ms = now_ms
        own = PagedState(board.part(board.secrets_of(reader)), board.head.seq)
        last = [*self._replay_buffer.after(shared.seq, peers.groups), self._cursor()]
        parcels = chain([Parcel(first)], shared, own, [Parcel(last)])
        self.effects.append(Stream(session.connection, parcels))

    def free_snapshot(self, now_ms: int) -> None:
        """Let go of the shared snapshots, if nobody has joined for a while."""
        if now_ms - self._snapshot_used_ms > _SNAPSHOT_KEPT_MS:
            self._snapshots = {}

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
        board, parcels = self._board, dict[frozenset[Id], Parcel]()
        self._announced = entities_in(present.all)
        named = self._announced if board.is_restricted else ()
        for session in self._welcomed():
            unseen = frozenset(id for id in named if not may_see(board, session.reader, id))
            if unseen not in parcels:
                people = without(present.all, unseen) if unseen else present.all
                parcels[unseen] = Parcel([{"type": "presence", "people": people}])
            # A message that changes nothing would tell that somebody is at work out of sight.
            if not board.is_restricted or _new_to(session, parcels[unseen].messages):
                self.effects.append(Send(session.connection, parcels[unseen]))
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


def _new_to(session: Session, messages: Iterable[Any]) -> list[Any]:
    """Those that differ from the session's last message of their type. They count as sent."""
    new = [message for message in messages if session.told.get(message["type"]) != message]
    session.told.update((message["type"], message) for message in new)
    return new
