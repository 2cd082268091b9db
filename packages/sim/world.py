"""Clients, servers and one store, and the wires between them, where the checkers listen."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ..crdt.replica import Change
from ..protocol.client_messages import Resume
from ..protocol.frames import Frame, decode_frame, encode_frames
from ..protocol.settings import Role
from ..store.memory import MemoryStore
from ..store.reading import run_job
from ..sync.effects import Commit
from ..sync.events import Event
from ..sync.genesis import genesis
from ..sync.identity import Credentials, digest_of
from ..sync.log import START
from ..sync.saved import Saved
from .checkers.answers import Answers
from .checkers.base import Checker, Message, listeners_among
from .checkers.convergence import Convergence
from .checkers.editing import OpenEditors, Undo, Withdrawals
from .checkers.invariant import OwnInvariant
from .checkers.losses import Durability, Rollback, Texts
from .checkers.parts import Parts
from .checkers.replay import Replay
from .checkers.rules import Rules
from .checkers.secrets import HiddenEntities, SecretBallot
from .checkers.upgrades import Upgrades
from .commanding import INVITE
from .device import BOARD, Device
from .hand import Props
from .host import Host
from .link import Link, Packet, as_bytes
from .marks import RarePaths
from .menu import TAG
from .model import Board, read_entry
from .narration import describe_entries, describe_messages
from .process import Process
from .trace import Trace, schema_in
from .twins import Disguise, Tape

ALL = 1 << 30
_CAST: tuple[tuple[str, str, Role | None], ...] = (
    # device, user, and the role that the host gives; None for one who comes by the invite
    ("ann", "ann", "owner"),
    ("bob", "bob", "participant"),
    ("cat", "cat", None),
    ("bob's phone", "bob", "participant"),
    ("dan", "dan", "facilitator"),
)


class Moment(NamedTuple):
    """A line of the timeline. With a `source`, it is a message from that lane."""

    step: int
    lane: str
    kind: str
    label: str
    source: str | None = None


class World:
    def __init__(
        self,
        trace: Trace,
        host: Host,
        story: list[Moment] | None,
        taped: bool,
        disguise: Disguise | None = None,
    ) -> None:
        """With a `disguise` it is the twin of a run that has held, and has no checkers."""
        self.host = host
        self.step = 0
        self.traffic = 0
        self.count: Counter[str] = Counter()
        self.story = story
        self.store = MemoryStore()
        self.commit_ends: list[int] = []
        """Where a backup can end."""
        self.old_outboxes: defaultdict[str, list[Saved]] = defaultdict(list)
        self.forged: defaultdict[str, list[str]] = defaultdict(list)
        self.actors: list[str] = []
        self._seed = trace.seed

        cast = cast_of(trace)
        self.devices = [
            Device(name, _credentials(user, role, disguise), n % 5 == 2, self.new_actor)
            for n, (name, user, role) in enumerate(cast)
        ]
        self.servers = [Process(name, self) for name in server_names(trace)]
        schema = schema_in(trace)
        self.board = board = Board({user: role for _, user, role in cast}, schema.data)
        self.props = Props(list(dict.fromkeys(user for _, user, _ in cast)), trace.focus, disguise)
        self.observer = self.props.users[trace.seed % len(self.props.users)]
        self.observers_tokens: dict[Resume, None] = {}
        self.tape = Tape(self.observer) if taped else None
        checkers: list[Checker] = [
            Answers(board),
            Rules(board, host.authorize),
            Parts(board),
            Upgrades(board),
            HiddenEntities(board),
            SecretBallot(board),
            Durability(board),
            Rollback(board),
            Texts(board),
            OpenEditors(board),
            Undo(board),
            Withdrawals(board),
            Convergence(board),
            Replay(board, self.store),
            RarePaths(board, self.count),
        ]
        if host.invariant:
            checkers.append(OwnInvariant(board, host.invariant))
        self.checkers = [] if disguise else checkers
        self.listeners = listeners_among(self.checkers)
        first = genesis(trace.settings, {"participant": INVITE}, b"simulated", 0, (), schema)
        self.commit(self.servers[0].name, Commit(START, first))

    @property
    def now_ms(self) -> int:
        return self.step * 10

    def dissolve(self) -> None:
        """Break its cycles, so that it is freed without a slow search by the collector."""
        for parts in (self.devices, self.servers, self.checkers, self.listeners):
            parts.clear()

    def new_actor(self) -> str:
        """Actors sort in an order of the seed's, and their names say nothing of their users."""
        name = hashlib.sha256(f"{self._seed} {len(self.actors)}".encode()).hexdigest()[:10]
        self.actors.append(TAG + name)
        return self.actors[-1]

    def note(self, lane: str, kind: str, label: str, source: str | None = None) -> None:
        if self.story is not None:
            self.story.append(Moment(self.step, lane, kind, label, source))

    def record(self, to: str | None, content: object) -> None:
        if self.tape:
            self.tape.note(self.step, to, content)

    # Clients

    def made(self, device: Device, change: Change, params: object) -> None:
        self.count["ops"] += 1
        device.made(change.id)
        for kind, _ in change.delta.entities.values():
            self.props.add(change.id, kind, device.user)
        if self.story is not None:
            self.note(device.name, "op", f"{change.id} {params!r}")
        for listener in self.listeners["made"]:
            listener(device, change, params)

    def connect(self, device: Device, server: int) -> None:
        """The old connection is left for its server to notice."""
        self.hang_up(device)
        server %= len(self.servers)
        device.link = Link(device.name, device.who, device.text, server, self.board.restores)
        self.servers[server].links.append(device.link)
        self.post(device.link, device.core.hello(None, None, device.user))

    def hang_up(self, device: Device) -> None:
        if device.link:
            device.link.break_off(ALL, 0)
            device.link = None
            device.core.disconnected()

    def post(self, link: Link, frame: Frame) -> Sequence[Message]:
        """Put a well-formed frame on the wire, in the connection's own codec."""
        messages = decode_frame(frame)
        if not link.cut:
            for part in encode_frames(messages, text=True) if link.text else [frame]:
                link.up.append(Packet(part, decode_frame(part) if link.text else messages))
                self.record(None, (link.client, len(link.up[-1].messages)))
        return messages

    def send(self, device: Device) -> None:
        if device.link:
            for frame in device.core.outgoing():
                messages = self.post(device.link, frame)
                for listener in self.listeners["sending"]:
                    listener(device, messages)

    def receive(self, device: Device, frames: int) -> None:
        link = device.link
        while link and frames and (frame := link.next_down()):
            frames -= 1
            if self.story is not None:
                label = describe_messages(decode_frame(frame))
                self.note(device.name, "message", label, self.servers[link.server].name)
            self._hand_over(device, frame)

    def _hand_over(self, device: Device, frame: Frame) -> None:
        core = device.core
        pending = list(core.local.pending)
        core.receive(frame)
        if device.user == self.observer and core.standing.resume:
            self.observers_tokens[core.standing.resume] = None
        released = [dot for dot in pending if dot not in core.local.pending]
        news = [n for n in core.drain() if not (isinstance(n, Event) and n.kind == "change")]
        for name, items in (("released", released), ("told", news)):
            for item in items:
                for listener in self.listeners[name]:
                    listener(device, item)
        for listener in self.listeners["received"]:
            listener(device)

    def exchange(self, device: Device) -> None:
        """A whole round trip with nothing in its way."""
        device.save()
        self.send(device)
        if link := device.link:
            self.servers[link.server].take(link, ALL)
            self.servers[link.server].work()
            self.receive(device, ALL)

    # Servers

    def arriving(self, link: Link, frame: Frame, messages: Sequence[Message]) -> None:
        self.traffic += 1
        if self.story is not None:
            server = self.servers[link.server].name
            self.note(server, "message", describe_messages(messages), link.client)
        for message in messages:
            if message["type"] == "op":
                self.board.drafts[message["dot"]][
                    message.get("draft"), message.get("finished", ())
                ] = None
        data = as_bytes(frame)
        for listener in self.listeners["arrived"]:
            listener(link, data, messages)

    def leaving(self, link: Link, frames: Sequence[Frame], messages: Sequence[Message]) -> None:
        self.traffic += 1
        if self.tape:
            self.tape.frames(self.step, link.user, frames, [m["type"] for m in messages])
        data = b"".join(map(as_bytes, frames))
        messages = [message for message in messages if message["type"] != "delta"]
        for listener in self.listeners["sent"]:
            listener(link, data, messages)

    def commit(self, server: str, job: Commit) -> bool:
        if not run_job(self.store, BOARD, job):
            self.note(server, "fault", "the log has moved on: nothing is committed")
            return False
        entries = [read_entry(record.seq, record.body) for record in job.records]
        if self.story is not None:
            self.note(server, "store", describe_entries(entries))
        self.record(None, [(entry.dot, entry.type) for entry in entries])
        for entry in entries:
            for listener in self.listeners["committing"]:
                listener(entry)
            self.board.apply(entry)
        for listener in self.listeners["committed"]:
            listener(entries)
        self.commit_ends.append(len(self.board.log))
        return True


def cast_of(trace: Trace) -> list[tuple[str, str, Role | None]]:
    guests = [(f"guest{n}", f"guest{n}", None) for n in range(1, trace.clients)]
    return [*_CAST, *guests][: trace.clients]


def server_names(trace: Trace) -> list[str]:
    return [f"server {n + 1}" for n in range(trace.servers)]


def _credentials(user: str, role: Role | None, disguise: Disguise | None) -> Credentials:
    name = disguise.name(user) if disguise else user
    return Credentials(user, name, role, None if role else digest_of(INVITE))
