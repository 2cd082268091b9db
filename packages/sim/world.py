"""Clients, servers and one store, and the wires between them, where the checkers listen."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence

from ..crdt.replica import Change
from ..protocol.client_messages import Resume
from ..protocol.frames import Frame, decode_frame, encode_frames
from ..store.memory import MemoryStore
from ..store.reading import run_job
from ..sync.client.events import Event
from ..sync.client.outbox import OutboxUpdate
from ..sync.log.creation import first_records
from ..sync.log.entries import START, Commit, Record
from ..sync.room.thresholds import Thresholds
from .checkers.anonymity import Naming, Unlinkable
from .checkers.answers import Answers
from .checkers.atomicity import Atomicity
from .checkers.base import Checker, listeners_among
from .checkers.characters import Carets, Characters, UndoAll
from .checkers.convergence import Convergence
from .checkers.coverage import AccessCoverage, Coverage
from .checkers.durability import Durability, NoTextLost, Rollback
from .checkers.editing import OpenEditors, Undo, Withdrawals
from .checkers.forgetting import Erasure, Forgetting
from .checkers.invariant import OwnInvariant
from .checkers.parts import Parts
from .checkers.recovery import Recovery
from .checkers.replay import Replay
from .checkers.rules import Rules
from .checkers.secrecy import HiddenEntities, ReadRules, SecretBallot
from .checkers.translation import Translation
from .checkers.upgrades import Upgrades
from .checkers.validation import Validation
from .events import TimelineEvent, describe_entries, describe_messages
from .generators.migrations import convertible_texts
from .generators.values import Pool
from .model import Board, Copy, Readers, read_copy, read_entry
from .model.markers import TAG
from .model.schema import LEADERS, Data
from .nodes.connection import Connection, Message, Packet, as_bytes
from .nodes.device import BOARD, Device
from .nodes.hooks import SimulatedHooks, ValidateCall
from .nodes.host import Host
from .nodes.server import Server
from .nodes.users import INVITE, invited_role, server_names, users_by_device
from .non_interference import Swapper, Transcript, Variation
from .observations import OldCopy
from .trace import USUAL_THRESHOLDS, Trace, schema_in

ALL = 1 << 30


class World:
    def __init__(
        self,
        trace: Trace,
        host: Host,
        timeline: list[TimelineEvent] | None,
        transcribed: bool,
        variation: Variation | None = None,
    ) -> None:
        """A world with a `variation` is the twin of a run that passed, so it needs no checkers."""
        self.host = host
        self.step = 0
        self.traffic = 0
        self.count: Counter[str] = Counter()
        self.timeline = timeline
        self.store = MemoryStore()
        self.commit_ends: list[int] = []
        """The log's length after each commit. A backup can end at any of these."""
        self.old_outboxes: defaultdict[str, list[OutboxUpdate]] = defaultdict(list)
        self.forged: defaultdict[str, list[str]] = defaultdict(list)
        self.arrived: defaultdict[str, list[Copy]] = defaultdict(list)
        self.actors: list[str] = []
        self._in_transaction: set[str] = set()
        self.stalled_rewrites: list[list[Record]] = []
        self.validations: dict[bytes, dict[int, list[ValidateCall]]] = {}
        """The calls of `validate`, by their commit's last hash and then by sequence number."""
        self._seed = trace.seed
        thresholds = USUAL_THRESHOLDS | trace.thresholds
        window = thresholds.pop("window")
        self.thresholds = Thresholds(**thresholds)

        by_device = users_by_device(trace, host.identities)
        users = {who.user: who for who in by_device.values()}
        self.hooks = SimulatedHooks(host, trace, users)
        self.devices = [
            Device(
                name, variation.of(who) if variation else who, n % 5 == 2, self.new_actor, window
            )
            for n, (name, who) in enumerate(by_device.items())
        ]
        self.servers = [Server(name, self) for name in server_names(trace)]
        schema = schema_in(trace)
        self.board = board = Board({user: who.role for user, who in users.items()}, schema.data)
        for who in users.values():
            board.invites_held[who.user] = [who.invite] if who.invite else []
        self.readers = Readers(board, invited_role(schema))
        self.pool = Pool(users, invited_role(schema), trace.focus, variation)
        self.versions: list[Data] = [schema.data, *trace.upgrades]
        self.pool.convertible = convertible_texts(self.versions)
        swaps = variation and (variation.votes or variation.values)
        self._swapper = Swapper(board, variation) if variation and swaps else None
        # Rules to read keep least from the leaders, so they observe less often.
        led = [u for u, who in users.items() if who.role not in LEADERS and schema.restricted_kinds]
        observers = [*self.pool.users, *led * 3]
        self.observer = observers[trace.seed % len(observers)]
        self.observers_tokens: dict[Resume, None] = {}
        self.transcript = Transcript(self.observer) if transcribed else None
        checkers: list[Checker] = [
            Answers(board),
            Atomicity(board, self.count),
            Rules(board, self.hooks.allows),
            Parts(board),
            Upgrades(board),
            Validation(board),
            Erasure(board, self.store),
            Forgetting(board, self.store, seeks_names=not host.identities),
            HiddenEntities(board, self.readers),
            ReadRules(board, self.readers),
            Unlinkable(board, self.devices, self.count),
            Naming(board, self.count),
            SecretBallot(board),
            Durability(board),
            Recovery(board),
            Rollback(board),
            NoTextLost(board),
            OpenEditors(board),
            Undo(board),
            Withdrawals(board),
            Characters(board),
            UndoAll(board, self.count),
            Convergence(board),
            Carets(board),
            Replay(board, self.store),
            Coverage(board, self.count, self.thresholds),
            AccessCoverage(board, self.count, self.readers, self.devices),
        ]
        if trace.migrates:
            checkers.append(Translation(board, self.count))
        if host.invariant:
            checkers.append(OwnInvariant(board, host.invariant))
        self.checkers = [] if variation else checkers
        self.listeners = listeners_among(self.checkers)
        invites = {self.pool.invited_role: INVITE}
        first = first_records(trace.settings, invites, b"simulated", 0, (), schema)
        self.commit(self.servers[0].name, Commit(START, first))

    @property
    def now_ms(self) -> int:
        return self.step * 10

    def close(self) -> None:
        """Break the reference cycles, so that the world is freed without a garbage collection."""
        self.hooks.close()
        for parts in (self.devices, self.servers, self.checkers, self.listeners):
            parts.clear()

    def new_actor(self) -> str:
        """A hash, so that the seed decides how actors sort and no name gives its user away."""
        name = hashlib.sha256(f"{self._seed} {len(self.actors)}".encode()).hexdigest()[:10]
        self.actors.append(TAG + name)
        return self.actors[-1]

    def note(self, lane: str, kind: str, label: str, source: str | None = None) -> None:
        if self.timeline is not None:
            self.timeline.append(TimelineEvent(self.step, lane, kind, label, source))

    def record(self, to: str | None, content: object) -> None:
        if self.transcript:
            self.transcript.note(self.step, to, content)

    # Clients

    def made(self, device: Device, change: Change, params: object) -> None:
        self.count["ops"] += 1
        device.made(change.id)
        for kind, _ in change.delta.entities.values():
            self.pool.add(change.id, kind, device.user)
        if self.timeline is not None:
            self.note(device.name, "op", f"{change.id} {params!r}")
        for listener in self.listeners["made"]:
            listener(device, change, params)

    def transacted(self, device: Device, dots: Sequence[str]) -> None:
        if len(dots) > 1:
            self._in_transaction.update(dots)
            self.note(device.name, "op", f"the last {len(dots)} are one transaction")
            for listener in self.listeners["transacted"]:
                listener(device, dots)

    def connect(self, device: Device, server: int) -> None:
        """Open a new connection. The old one is cut, and its server finds that out later."""
        self.hang_up(device)
        server %= len(self.servers)
        if device.who.invite:
            device.who = device.who._replace(invite=self._invite_for(device.user))
        device.connection = self.dial(device, server)
        self.post(device.connection, device.client.hello(None, None, device.user))

    def dial(self, device: Device, server: int) -> Connection:
        era = self.board.restores, len(self.board.log)
        connection = Connection(device.name, device.who, device.text, server, *era)
        self.servers[server].connections.append(connection)
        return connection

    def _invite_for(self, user: str) -> str:
        """A user whom their links no longer admit is handed an open one, if there is one."""
        access, held = self.board.access, self.board.invites_held[user]
        for invite in [*held, *access.open]:
            if access.admits(user, invite):
                if invite not in held:
                    held.insert(0, invite)
                    self.count["new_invite_taken"] += 1
                return invite
        return held[0]

    def hang_up(self, device: Device) -> None:
        if device.connection:
            device.connection.cut_after(ALL, 0)
            device.connection = None
            device.client.disconnected()

    def post(self, connection: Connection, frame: Frame) -> Sequence[Message]:
        """Put a well-formed frame on the wire, in the connection's own codec."""
        messages = decode_frame(frame)
        if not connection.cut:
            for part in encode_frames(messages, text=True) if connection.text else [frame]:
                connection.up.append(
                    Packet(part, decode_frame(part) if connection.text else messages)
                )
                self.record(None, (connection.device, len(connection.up[-1].messages)))
        return messages

    def send(self, device: Device) -> bool:
        """Returns whether the client had anything to send."""
        frames = device.client.outgoing() if device.connection else []
        for frame in frames:
            assert device.connection
            swapped = self._swapper.up(frame) if self._swapper else frame
            messages = self.post(device.connection, swapped)
            for listener in self.listeners["sending"]:
                listener(device, messages)
        return bool(frames)

    def receive(self, device: Device, frames: int) -> None:
        connection = device.connection
        while connection and frames and (frame := connection.next_down()):
            frames -= 1
            if self.timeline is not None:
                label = describe_messages(decode_frame(frame))
                self.note(device.name, "message", label, self.servers[connection.server].name)
            self._hand_over(device, frame)

    def _hand_over(self, device: Device, frame: Frame) -> None:
        client = device.client
        pending, old_copy = client.outbox.pending(), client.confirmed
        knew = {*client.outbox.actors} if self.board.restores and not client.connected else set()
        steps = client.metadata.steps
        client.receive(self._swapper.down(frame) if self._swapper else frame)
        if client.metadata.steps != steps:  # The names that these hold may mean other fields now.
            device.caret = device.editor = None
        if device.user == self.observer and client.metadata.resume:
            self.observers_tokens[client.metadata.resume] = None
        released = [dot for dot in pending if not client.outbox.is_pending(dot)]
        news = [n for n in client.drain() if not (isinstance(n, Event) and n.kind == "change")]
        if client.confirmed is not old_copy:
            added = [Change(*p) for p in client.outbox.pending().items() if p[0] not in pending]
            for change in added:  # It is lost work, or stands in for a dropped draft.
                device.made(change.id)
            again = [one for one in added if "recovered" in client.outbox.entries[one.id].flags]
            for listener in self.listeners["recovered"] if self.board.restores else ():
                listener(device, OldCopy(old_copy.state, knew, steps), again)
        for dot in released:
            for listener in self.listeners["released"]:
                listener(device, dot)
        for item in news:
            for listener in self.listeners["told"]:
                listener(device, item)
        for listener in self.listeners["received"]:
            listener(device)
        if self.board.schema.has_read_rules and (seq := self._cursor_in(device, frame)):
            for listener in self.listeners["caught_up"]:
                listener(device, device.connection, seq)

    def _cursor_in(self, device: Device, frame: Frame) -> int | None:
        if not (device.connection and device.connection.restores == self.board.restores):
            return None
        resume = device.client.metadata.resume
        return resume[0] if resume and decode_frame(frame)[-1]["type"] == "cursor" else None

    def exchange(self, device: Device) -> None:
        """Save, send, let the server work, and receive its answers, all without a fault.

        A small window takes several rounds to send everything.
        """
        device.save()
        self.send(device)
        while connection := device.connection:
            self.servers[connection.server].take(connection, ALL)
            self.servers[connection.server].work()
            self.receive(device, ALL)
            if connection.cut or not self.send(device):
                return

    # Servers

    def arriving(self, connection: Connection, frame: Frame, messages: Sequence[Message]) -> None:
        self.traffic += 1
        if self.timeline is not None:
            server = self.servers[connection.server].name
            self.note(server, "message", describe_messages(messages), connection.device)
        who = connection.who
        for message in messages:
            if "dot" in message:
                copy = read_copy(who.user, who.role, who.invite, message)
                if copy not in (copies := self.arrived[message["dot"]]):
                    copies.append(copy)
        data = as_bytes(frame)
        for listener in self.listeners["arrived"]:
            listener(connection, data, messages)

    def leaving(
        self, connection: Connection, frames: Sequence[Frame], messages: Sequence[Message]
    ) -> None:
        self.traffic += 1
        if self.transcript:
            self.transcript.frames(
                self.step, connection.user, frames, [m["type"] for m in messages]
            )
        data = b"".join(map(as_bytes, frames))
        messages = [message for message in messages if message["type"] != "delta"]
        for listener in self.listeners["sent"]:
            listener(connection, data, messages)

    def commit(self, server: str, job: Commit) -> bool:
        if not run_job(self.store, BOARD, job):
            self.note(server, "fault", "the log has moved on: nothing is committed")
            return False
        entries = [read_entry(record.seq, record.body, self.arrived) for record in job.records]
        if self.timeline is not None:
            self.note(server, "store", describe_entries(entries))
        self.record(None, [(entry.dot, entry.type) for entry in entries])
        validations, calls = self.validations.get(job.records[-1].hash, {}), list[ValidateCall]()
        for entry in entries:
            calls += validations.get(entry.seq, ())
            if entry.type == "refused" and entry.dot in self._in_transaction:
                calls = []  # They were about entries that have been taken back.
            if self.hooks.validate and entry.type != "part":
                for listener in self.listeners["validated"]:
                    listener(entry, calls)
                calls = []
            for listener in self.listeners["committing"]:
                listener(entry)
            self.board.apply(entry)
            self.readers.follow(entry)
            if entry.type == "upgrade":
                self.count["migrated"] += 1
                self.pool.rename(self.board.migrations[-1].kinds)
        for listener in self.listeners["committed"]:
            listener(entries)
        self.commit_ends.append(len(self.board.log))
        if entries[-1].type == "forget" and entries[-1].content:
            self._log_out(entries[-1].content)
        return True

    def _log_out(self, user: str) -> None:
        """An erased user's devices are wiped. The user then starts afresh, under the same id."""
        for connection in [
            connection for server in self.servers for connection in server.connections
        ]:
            if connection.user == user:
                connection.cut_after(0, 0)
                connection.restores = -1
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
