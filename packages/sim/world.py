"""Clients, servers and one store, and the wires between them, where the checkers listen."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ..crdt.replica import Change
from ..protocol.client_messages import Resume
from ..protocol.frames import Frame, decode_frame, encode_frames
from ..store.memory import MemoryStore
from ..store.reading import run_job
from ..sync.client.events import Event
from ..sync.client.outbox import Saved
from ..sync.log.creation import first_records
from ..sync.log.entries import START, Record
from ..sync.room.effects import Commit
from .cast import cast_of, server_names
from .checkers.answers import Answers
from .checkers.base import Checker, Message, Validated, listeners_among
from .checkers.characters import Carets, Characters
from .checkers.convergence import Convergence
from .checkers.editing import OpenEditors, Undo, Withdrawals
from .checkers.forgetting import Forgetting
from .checkers.invariant import OwnInvariant
from .checkers.losses import Durability, Rollback, Texts
from .checkers.parts import Parts
from .checkers.replay import Replay
from .checkers.rules import Rules
from .checkers.secrets import HiddenEntities, SecretBallot
from .checkers.upgrades import Upgrades
from .checkers.validation import Validation
from .commanding import INVITE
from .device import BOARD, Device
from .hand import Props
from .hooking import Hooked
from .host import Host
from .link import Link, Packet, as_bytes
from .marks import RarePaths
from .menu import TAG
from .model import Board, read_entry
from .narration import describe_entries, describe_messages
from .process import Process
from .trace import Trace, schema_in
from .twins import Decoys, Disguise, Tape

ALL = 1 << 30


class Moment(NamedTuple):
    """A line of the timeline. If it has a `source`, it is a message from that lane."""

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
        """A world with a `disguise` is the twin of a run that passed, so it needs no checkers."""
        self.host = host
        self.step = 0
        self.traffic = 0
        self.count: Counter[str] = Counter()
        self.story = story
        self.store = MemoryStore()
        self.commit_ends: list[int] = []
        """The log's length after each commit. A backup can end at any of these."""
        self.old_outboxes: defaultdict[str, list[Saved]] = defaultdict(list)
        self.forged: defaultdict[str, list[str]] = defaultdict(list)
        self.actors: list[str] = []
        self.stalled_rewrites: list[list[Record]] = []
        self.validations: dict[bytes, dict[int, list[Validated]]] = {}
        """The calls of `validate`, by their commit's last hash and then by sequence number."""
        self._seed = trace.seed

        cast = cast_of(trace, host.identities)
        users = {who.user: who for who in cast.values()}
        self.hooked = Hooked(host, trace, users)
        self.devices = [
            Device(name, disguise.of(who) if disguise else who, n % 5 == 2, self.new_actor)
            for n, (name, who) in enumerate(cast.items())
        ]
        self.servers = [Process(name, self) for name in server_names(trace)]
        schema = schema_in(trace)
        self.board = board = Board({user: who.role for user, who in users.items()}, schema.data)
        self.props = Props(users, trace.focus, disguise)
        self._decoys = Decoys(board, disguise.votes) if disguise and disguise.votes else None
        self.observer = self.props.users[trace.seed % len(self.props.users)]
        self.observers_tokens: dict[Resume, None] = {}
        self.tape = Tape(self.observer) if taped else None
        checkers: list[Checker] = [
            Answers(board),
            Rules(board, self.hooked.allows),
            Parts(board),
            Upgrades(board),
            Validation(board),
            Forgetting(board, self.store, seeks_names=not host.identities),
            HiddenEntities(board),
            SecretBallot(board),
            Durability(board),
            Rollback(board),
            Texts(board),
            OpenEditors(board),
            Undo(board),
            Withdrawals(board),
            Characters(board),
            Convergence(board),
            Carets(board),
            Replay(board, self.store),
            RarePaths(board, self.count),
        ]
        if host.invariant:
            checkers.append(OwnInvariant(board, host.invariant))
        self.checkers = [] if disguise else checkers
        self.listeners = listeners_among(self.checkers)
        first = first_records(trace.settings, {"participant": INVITE}, b"simulated", 0, (), schema)
        self.commit(self.servers[0].name, Commit(START, first))

    @property
    def now_ms(self) -> int:
        return self.step * 10

    def dissolve(self) -> None:
        """Break the reference cycles, so that the world is freed without a garbage collection."""
        self.hooked.close()
        for parts in (self.devices, self.servers, self.checkers, self.listeners):
            parts.clear()

    def new_actor(self) -> str:
        """A hash, so that the seed decides how actors sort and no name gives its user away."""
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
        """Open a new connection. The old one is cut, and its server finds that out later."""
        self.hang_up(device)
        server %= len(self.servers)
        era = self.board.restores, len(self.board.log)
        device.link = Link(device.name, device.who, device.text, server, *era)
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
                messages = self.post(device.link, self._decoys.up(frame) if self._decoys else frame)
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
        core.receive(self._decoys.down(frame) if self._decoys else frame)
        if device.user == self.observer and core.standing.resume:
            self.observers_tokens[core.standing.resume] = None
        released = [dot for dot in pending if dot not in core.local.pending]
        news = [n for n in core.drain() if not (isinstance(n, Event) and n.kind == "change")]
        for dot in released:
            for listener in self.listeners["released"]:
                listener(device, dot)
        for item in news:
            for listener in self.listeners["told"]:
                listener(device, item)
        for listener in self.listeners["received"]:
            listener(device)

    def exchange(self, device: Device) -> None:
        """Save, send, let the server work, and receive its answers, all without a fault."""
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
                marking = message.get("draft"), message.get("finished", ())
                self.board.drafts[message["dot"]][marking] = None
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
        validations, calls = self.validations.get(job.records[-1].hash, {}), list[Validated]()
        for entry in entries:
            calls += validations.get(entry.seq, ())
            if self.hooked.validate and entry.type != "part":
                for listener in self.listeners["validated"]:
                    listener(entry, calls)
                calls = []
            for listener in self.listeners["committing"]:
                listener(entry)
            self.board.apply(entry)
        for listener in self.listeners["committed"]:
            listener(entries)
        self.commit_ends.append(len(self.board.log))
        if entries[-1].type == "forget" and entries[-1].content:
            self._log_out(entries[-1].content)
        return True

    def _log_out(self, user: str) -> None:
        """An erased user's devices are wiped. The user then starts afresh, under the same id."""
        for link in [link for server in self.servers for link in server.links]:
            if link.user == user:
                link.break_off(0, 0)
                link.restores = -1
        self.old_outboxes.pop(user, None)
        for device in [device for device in self.devices if device.user == user]:
            self.hang_up(device)
            device.wipe()

    def log_awaits_rewrite(self) -> bool:
        [last] = self.store.read(BOARD, len(self.board.log) - 1, 1)
        return read_entry(last.seq, last.body).type == "forget"

    def rewritten(self) -> None:
        """No backup is restored from before a rewrite, since forgetting cannot reach backups."""
        if not self.log_awaits_rewrite():
            first = self.board.rewritten_seq
            self.commit_ends = [end for end in self.commit_ends if end >= first]
        for listener in self.listeners["stored"]:
            listener()
