"""A server process: the real server core, and a driver that can stop between any two moves."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Protocol

from ..protocol.client_messages import parse_hello
from ..protocol.frames import Frame, Parcel, decode_client_frame, pages
from ..store.memory import MemoryStore
from ..store.reading import load_ledger, load_tail, reader, records, run_job
from ..sync.effects import Ask, Close, Commit, Fetched, Job, Send, Stream
from ..sync.history import Past, state_at
from ..sync.hooks import Hooks
from ..sync.server_core import ServerCore
from .checkers.base import Message, Violated
from .device import BOARD
from .host import Host
from .link import Link

_MAX_MOVES = 10_000


class Surroundings(Protocol):
    """What a process needs of the world that it runs in."""

    host: Host
    store: MemoryStore
    count: Counter[str]
    listeners: dict[str, list[Callable[..., None]]]

    @property
    def now_ms(self) -> int: ...
    def note(self, lane: str, kind: str, label: str) -> None: ...
    def record(self, to: str | None, content: object) -> None: ...
    def commit(self, server: str, job: Commit) -> bool: ...
    def arriving(self, link: Link, frame: Frame, messages: Sequence[Message]) -> None: ...
    def leaving(self, link: Link, frames: Sequence[Frame], messages: Sequence[Message]) -> None: ...


class Process:
    def __init__(self, name: str, world: Surroundings) -> None:
        self.name = name
        self.core: ServerCore | None = None
        self.links: list[Link] = []
        self.job: Job | None = None
        self.result: Fetched | bool | None = None
        """What the store has said of `job`, and the core has not heard yet."""
        self.straggler: Commit | None = None
        """A commit that was given up on, and that the store will try all the same."""
        self._world = world

    def started(self) -> ServerCore:
        if self.core is None:
            world = self._world
            ledger, snapshot_seq = load_ledger(world.store, BOARD)
            world.note(self.name, "store", f"opens at {ledger.head.seq}, snapshot {snapshot_seq}")
            world.count["opened_from_snapshot"] += snapshot_seq > 0
            for listener in world.listeners["loaded"]:
                listener(ledger)
            tail = load_tail(world.store, BOARD, ledger)
            self.core = ServerCore(ledger, Hooks(BOARD, world.host.authorize), tail)
        return self.core

    def stop(self) -> None:
        for link in self.links:
            link.break_off(0, len(link.down))
        self.core, self.links, self.job, self.result = None, [], None, None

    # Connections

    def take(self, link: Link, frames: int) -> None:
        """Read up to this many frames from a connection."""
        for _ in range(min(frames, len(link.up))):
            core, (frame, messages) = self.started(), link.up.popleft()
            self._world.arriving(link, frame, messages)
            if link.greeted:
                core.receive(link, frame)
            else:
                link.greeted = True
                core.join(link, parse_hello(decode_client_frame(frame)[0]), link.who)

    def drop(self, link: Link) -> None:
        """Notice that a connection is gone, having read what was still on its way."""
        self.take(link, len(link.up))
        self.links.remove(link)
        if self.core:
            self.core.leave(link)

    def announce_presence(self) -> None:
        if self.core:
            self.core.announce_presence()
            self._dispatch(self.core)

    # The store

    def move(self) -> bool:
        """One of: take a job, run it on the store, report it. False if there is nothing to do."""
        if self.core is None:
            return False
        if self.job is None:
            if not self.core.has_work:
                return False
            self.job = self.core.step(self._world.now_ms)
            self._dispatch(self.core)
            return True
        if self.result is None:
            self.result = self._run(self.job)
        else:
            result, self.job, self.result = self.result, None, None
            self.core.finish(result)
            self._dispatch(self.core)
        return True

    def work(self, until_commit: bool = False) -> None:
        for _ in range(_MAX_MOVES):
            if (until_commit and isinstance(self.job, Commit)) or not self.move():
                return
        raise Violated("liveness", f"{self.name} never runs out of work")

    def fail_job(self) -> None:
        if self.core and self.job:
            self.job = self.result = None
            self.core.fail()

    def _run(self, job: Job) -> Fetched | bool:
        if not isinstance(job, Commit):
            return run_job(self._world.store, BOARD, job)
        if straggler := self.straggler:
            self.straggler = None
            self._world.count["late_commit"] += self._world.commit(self.name, straggler)
        landed = self._world.commit(self.name, job)
        self._world.count["lost_commit_race"] += not landed
        return landed

    # Effects

    def _dispatch(self, core: ServerCore) -> None:
        for effect in core.drain():
            link = effect.connection
            assert isinstance(link, Link)
            if isinstance(effect, Send):
                self._send(link, effect.parcel)
            elif isinstance(effect, Ask):
                self._send(link, self._answer(effect, core))
            elif isinstance(effect, Stream):
                self._world.record(link.user, "a snapshot")
                if not link.cut:
                    link.down.append(self._frames(link, effect.parcels))
            elif isinstance(effect, Close) and link in self.links:
                self._world.count[f"closed.{effect.message['reason']}"] += 1
                self._send(link, Parcel([effect.message]))
                link.break_off(0, len(link.down))
                self.links.remove(link)
        if core.ended:
            self._world.note(self.name, "fault", "finds its log replaced")
            self.stop()

    def _send(self, link: Link, parcel: Parcel) -> None:
        frames = list(self._frames(link, [parcel]))
        if link.cut:
            self._world.count["lost_ack"] += sum(m["type"] == "ack" for m in parcel.messages)
        else:
            link.down += frames

    def _frames(self, link: Link, parcels: Iterable[Parcel]) -> Iterator[Frame]:
        for parcel in parcels:
            frames = parcel.frames(link.text)
            self._world.count["split_parcel"] += len(frames) > 1
            self._world.leaving(link, frames, parcel.messages)
            yield from frames

    def _answer(self, ask: Ask, core: ServerCore) -> Parcel:
        question, ledger = ask.question, core.ledger
        log = records(self._world.store, BOARD, until=ledger.head.seq)
        items: Iterable[Any] = ()
        if question["type"] == "history":
            items = Past(ledger, ask.user, question["entity"]).revisions(
                reader(self._world.store, BOARD), None, 0
            )
        elif question["type"] == "state_at":
            items = pages(state_at(log, ask.user, question["seq"]))
        self._world.count["history_read"] += 1
        id = question["id"]
        answers = [{"type": "item", "id": id, "item": item} for item in items]
        return Parcel([*answers, {"type": "done", "id": id}])
