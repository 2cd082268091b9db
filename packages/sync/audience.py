"""The connections to one board, and what each is sent of the committed log."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ..crdt.dots import Id
from ..crdt.state import State
from ..protocol.client_messages import Hello
from ..protocol.frames import Parcel, pages
from ..protocol.old_clients import for_old_client
from ..protocol.server_messages import Attendee, Cursor, ServerMessage, Welcome, closing
from ..protocol.settings import Role
from .effects import Close, Connection, Effect, Send, Stream
from .identity import Credentials
from .ledger import Applied, Ledger
from .log import Head
from .notices import Herald, Notice, addressed_to
from .tail import Tail

MAX_ATTENDEES = 500
REVOKED = ("revoked", "your access to this board was revoked")


@dataclass(eq=False, slots=True)
class Peer:
    connection: Connection
    who: Credentials
    is_old: bool
    """It is a client of release 0.1, which knows no schema."""
    role: Role | None = None
    """None until it has been welcomed."""
    closed: bool = False
    """The server ended it, so what it still has waiting is dropped."""
    editing: Id | None = None
    backlog: int = 0
    """The bytes that it has sent and that still wait for their turn."""


class Audience:
    def __init__(self, ledger: Ledger) -> None:
        self.peers: dict[Connection, Peer] = {}
        self.effects: list[Effect] = []
        self.presence_stale = False
        self._ledger = ledger
        self._herald = Herald(ledger)
        self._news: list[Notice] = []
        self._parting: dict[Peer, list[ServerMessage]] = {}
        self._tail = Tail(ledger.head.seq)

    def note(self, applied: Applied) -> None:
        """An entry is committed, and the ledger has just applied it."""
        seq, notices = self._ledger.head.seq, self._herald.notices(applied)
        self._news += notices
        if applied.was_reveal and applied.disclosed:
            self._tail = Tail(seq)  # a reveal may be large: whoever missed it gets a snapshot
            return
        for notice in notices:
            if notice.message["type"] == "delta":
                self._tail.add(seq, notice)

    def publish(self, answers: Mapping[Peer, Sequence[ServerMessage]]) -> None:
        """Send the news to all, each followed by their own answers."""
        news, self._news = self._news, []
        if not (news or answers):
            return
        cursor = self._cursor()
        singled_out = {notice.only for notice in news}
        public = [notice.message for notice in news if notice.only is None]
        shared: dict[bool, Parcel] = {}
        for peer in self.peers.values():
            if peer.role is None:
                continue
            if peer in answers or peer.who.user in singled_out:
                self.send(peer, *addressed_to(peer.who.user, news), cursor, *answers.get(peer, ()))
            elif public:
                if peer.is_old not in shared:
                    shared[peer.is_old] = self._parcel(peer, [*public, cursor])
                self.effects.append(Send(peer.connection, shared[peer.is_old]))

    def welcome(
        self, peer: Peer, role: Role, hello: Hello, known: Head | None, now_ms: int
    ) -> None:
        """`known` is the log's head at the sequence number of its resume token, if there is one."""
        ledger, user, resume = self._ledger, peer.who.user, hello.get("resume")
        lost = resume is not None and (known is None or ledger.resume_token(known) != resume)
        resumes = resume and not (lost or hello.get("snapshot"))
        missed = self._tail.after(resume[0], user) if resume and resumes else None
        actors = tuple(actor for actor, binding in ledger.actors.items() if binding.user == user)
        welcome: Welcome = {
            "type": "welcome",
            "user": user,
            "actors": actors,
            "snapshot": missed is None,
            "history_lost": lost,
            "now_ms": now_ms,
        }
        if not peer.is_old:
            welcome["schema"] = ledger.schema.data
        messages: list[ServerMessage] = [welcome, {"type": "role", "role": role}]
        messages += self._herald.opening(user)
        if missed is None:
            parcels = self._snapshot(peer, messages, ledger.state_for(user), self._cursor())
            self.effects.append(Stream(peer.connection, parcels))
        else:
            self.send(peer, *messages, *missed, self._cursor())
        peer.role = role
        self.presence_stale = True

    def note_roles(self) -> None:
        """A command is applied. Whoever it shuts out is owed the news up to here, and none after.

        They get their last acks too, and an ack must not come without its operation's delta.
        """
        for peer in self.peers.values():
            if self._ledger.role_of(peer.who):
                self._parting.pop(peer, None)
            elif peer.role and peer not in self._parting:
                self._parting[peer] = [*addressed_to(peer.who.user, self._news), self._cursor()]

    def review_roles(self, answers: Mapping[Peer, Sequence[ServerMessage]]) -> None:
        """A grant or a revoked invite takes effect on open connections."""
        self.presence_stale = True
        for peer in list(self.peers.values()):
            role = self._ledger.role_of(peer.who)
            if peer.role is None or role == peer.role:
                continue
            if role is None:
                self.send(peer, *self._parting.pop(peer), *answers.get(peer, ()))
                self.close(peer, *REVOKED)
            else:
                peer.role = role
                self.send(peer, {"type": "role", "role": role})

    def announce_presence(self) -> None:
        """While authors are hidden, what somebody edits would give them away, so it is left out."""
        self.presence_stale = False
        ledger = self._ledger
        people: dict[str, Attendee] = {}
        present = [(peer, peer.role) for peer in self.peers.values() if peer.role]
        for peer, role in present[:MAX_ATTENDEES]:
            user, name, id = peer.who.user, peer.who.name, peer.editing
            person = people.setdefault(user, Attendee(user=user, name=name, role=role, editing=()))
            if (
                ledger.shows_authors
                and id
                and id in ledger.engine.entities
                and ledger.may_see(None, id)
            ):
                person["editing"] += (id,)
        parcel = Parcel([{"type": "presence", "people": tuple(people.values())}])
        self.effects += [Send(peer.connection, parcel) for peer, _ in present]

    def send(self, peer: Peer, *messages: ServerMessage) -> None:
        if messages:
            self.effects.append(Send(peer.connection, self._parcel(peer, messages)))

    def _parcel(self, peer: Peer, messages: Sequence[ServerMessage]) -> Parcel:
        engine = self._ledger.engine
        return Parcel(
            for_old_client(messages, engine.schema, engine.kind_of) if peer.is_old else messages
        )

    def _snapshot(
        self, peer: Peer, opening: list[ServerMessage], state: State, cursor: Cursor
    ) -> Iterator[Parcel]:
        yield self._parcel(peer, opening)
        for page in pages(state):
            if (parcel := self._parcel(peer, [{"type": "delta", "delta": page}])).messages:
                yield parcel
        yield Parcel([cursor])

    def close(self, peer: Peer, reason: str, message: str) -> None:
        peer.closed = True
        self.remove(peer.connection)
        self.effects.append(Close(peer.connection, closing(reason, message)))

    def remove(self, connection: Connection) -> None:
        if (peer := self.peers.pop(connection, None)) and peer.role:
            self.presence_stale = True

    def _cursor(self) -> Cursor:
        return {"type": "cursor", "resume": self._ledger.resume_token(self._ledger.head)}
