"""A server process: the real server core, and a driver that can stop between any two moves."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, Protocol

from ..protocol.client_messages import parse_hello
from ..protocol.frames import Frame, Parcel, decode_client_frame, pages
from ..store.base import StoreError
from ..store.memory import MemoryStore
from ..store.reading import (
    finish_forgetting,
    load_board,
    load_replay_buffer,
    reader,
    records,
    run_job,
)
from ..sync.policy.hooks import TryLater
from ..sync.room.effects import Ask, Close, Commit, Consult, Fetched, Job, Send, Stream
from ..sync.room.history import Forgotten, Past, check_remembered, state_at
from ..sync.room.room import Room
from .checkers.base import Message, Validated, Violated
from .device import BOARD
from .hooking import Hooked, at_once
from .link import Link

_MAX_MOVES = 10_000


class Surroundings(Protocol):
    """What a process needs of the world that it runs in."""

    hooked: Hooked
    validations: dict[bytes, dict[int, list[Validated]]]
    store: MemoryStore
    count: Counter[str]
    listeners: dict[str, list[Callable[..., None]]]

    @property
    def now_ms(self) -> int: ...
    def note(self, lane: str, kind: str, label: str) -> None: ...
    def record(self, to: str | None, content: object) -> None: ...
    def commit(self, server: str, job: Commit) -> bool: ...
    def rewritten(self) -> None: ...
    def arriving(self, link: Link, frame: Frame, messages: Sequence[Message]) -> None: ...
    def leaving(self, link: Link, frames: Sequence[Frame], messages: Sequence[Message]) -> None: ...


class Process:
    def __init__(self, name: str, world: Surroundings) -> None:
        self.name = name
        self.core: Room | None = None
        self.links: list[Link] = []
        self.job: Job | None = None
        self.result: Fetched | bool | None = None
        """The store's answer to `job`, which the core has not been told yet."""
        self.straggler: Commit | None = None
        """A commit that was reported as failed, and that the store will still try later."""
        self._world = world
        self._validations: dict[int, list[Validated]] = {}

    def started(self) -> Room:
        if self.core is None:
            world = self._world
            board_state, snapshot_seq = load_board(world.store, BOARD)
            if board_state.forgetting:
                finish_forgetting(world.store, BOARD)
                world.note(self.name, "store", "rewrites the log")
                world.rewritten()
                board_state, snapshot_seq = load_board(world.store, BOARD)
            world.note(
                self.name, "store", f"opens at {board_state.head.seq}, snapshot {snapshot_seq}"
            )
            world.count["opened_from_snapshot"] += snapshot_seq > 0
            for listener in world.listeners["loaded"]:
                listener(board_state)
            tail = load_replay_buffer(world.store, BOARD, board_state)
            self.core = Room(board_state, world.hooked.for_a_server(self._validated), tail)
        return self.core

    def _validated(self, call: Validated) -> None:
        assert self.core
        self._validations.setdefault(self.core.board.head.seq + 1, []).append(call)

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

    def consult(self, link: Link, most: int) -> bool:
        """Ask the host about a connection's first petitions. False if no verdict has come."""
        assert self.core
        verdicts, count = [], self._world.count
        with suppress(TryLater):
            for petition in link.requests[:most]:
                verdicts.append(at_once(self.core.hooks.authorize(petition)))
        if verdicts:
            count["some_verdicts" if len(verdicts) < len(link.requests) else "all_verdicts"] += 1
            link.requests = ()
            self.core.consulted(link, verdicts)
        else:
            count["try_later"] += 1
        return bool(verdicts)

    # The store

    def move(self) -> bool:
        """Take a job, or run it, or report its result. Returns False if there is nothing to do."""
        if self.core is None:
            return False
        if self.job is None:
            if not self.core.has_work:
                return False
            self.job = self.core.step(self._world.now_ms)
            if self._validations:
                if isinstance(self.job, Commit):
                    self._world.validations[self.job.records[-1].hash] = self._validations
                self._validations = {}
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
            if until_commit and isinstance(self.job, Commit):
                return
            waiting = (link for link in self.links if link.requests)
            if not (self.move() or any(self.consult(link, len(link.requests)) for link in waiting)):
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

    def _dispatch(self, core: Room) -> None:
        for effect in core.drain():
            link = effect.connection
            assert isinstance(link, Link)
            if isinstance(effect, Send):
                self._send(link, effect.parcel)
            elif isinstance(effect, Ask):
                self._send(link, self._answer(effect, core))
            elif isinstance(effect, Consult):
                link.requests = effect.requests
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
            self._world.note(self.name, "fault", "finds its log replaced, or about to be")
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
            # The checkers search the plain frames for secrets, since there each id is written out.
            yield from parcel.frames(link.text, compact=True) if link.text else frames

    def _answer(self, ask: Ask, core: Room) -> Parcel:
        id = ask.question["id"]
        try:
            answers = [{"type": "item", "id": id, "item": item} for item in self._read(ask, core)]
        except (Forgotten, StoreError) as error:
            refusal = {"type": "refused", "id": id, "reason": "forgotten", "message": str(error)}
            return Parcel([refusal])
        self._world.count["history_read"] += 1
        return Parcel([*answers, {"type": "done", "id": id}])

    def _read(self, ask: Ask, core: Room) -> Iterable[Any]:
        question, board_state, store = ask.question, core.board, self._world.store
        if question["type"] == "history":
            past = Past(board_state, ask.user, question["entity"])
            return past.revisions(reader(store, BOARD), None, 0)
        assert question["type"] == "state_at"
        check_remembered(board_state, question["seq"])
        log = records(store, BOARD, until=board_state.head.seq)
        return pages(state_at(log, ask.user, question["seq"]))
