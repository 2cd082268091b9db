"""A server process: the real `Room`, and a driver that can stop between any two moves."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, Protocol

from ...protocol.answers import Moment
from ...protocol.client_messages import parse_hello
from ...protocol.frames import Frame, Parcel, decode_client_frame, pages
from ...store.base import StoreError
from ...store.memory import MemoryStore
from ...store.reading import (
    BoardLog,
    finish_forgetting,
    load_board,
    load_replay_buffer,
    run_job,
)
from ...sync.log.entries import Commit
from ...sync.policy.hooks import TryLater
from ...sync.room.effects import Ask, Authorize, Close, Job, JobResult, Send, Stream
from ...sync.room.history import Forgotten, Past, PastBoard
from ...sync.room.room import Room
from ...sync.room.thresholds import Thresholds
from ..violation import Violated
from .connection import Connection, Message
from .device import BOARD
from .hooks import SimulatedHooks, ValidateCall, at_once

_MAX_MOVES = 10_000


class Environment(Protocol):
    """What a process needs of the world that it runs in."""

    hooks: SimulatedHooks
    validations: dict[bytes, dict[int, list[ValidateCall]]]
    store: MemoryStore
    thresholds: Thresholds
    count: Counter[str]
    listeners: dict[str, list[Callable[..., None]]]

    @property
    def now_ms(self) -> int: ...
    def note(self, lane: str, kind: str, label: str) -> None: ...
    def record(self, to: str | None, content: object) -> None: ...
    def commit(self, server: str, job: Commit) -> bool: ...
    def rewritten(self) -> None: ...
    def arriving(
        self, connection: Connection, frame: Frame, messages: Sequence[Message]
    ) -> None: ...
    def leaving(
        self, connection: Connection, frames: Sequence[Frame], messages: Sequence[Message]
    ) -> None: ...


class Server:
    def __init__(self, name: str, world: Environment) -> None:
        self.name = name
        self.room: Room | None = None
        self.connections: list[Connection] = []
        self.job: Job | None = None
        self.result: JobResult | None = None
        """The store's answer to `job`, which the room has not been told yet."""
        self.late_commit: Commit | None = None
        """A commit that was reported as failed, and that the store will still try later."""
        self._world = world
        self._validations: dict[int, list[ValidateCall]] = {}

    def started(self) -> Room:
        if self.room is None:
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
            replay_buffer = load_replay_buffer(world.store, BOARD, board_state, world.thresholds)
            hooks = world.hooks.for_a_server(self._validated)
            self.room = Room(board_state, hooks, replay_buffer, world.thresholds)
        return self.room

    def _validated(self, call: ValidateCall) -> None:
        assert self.room
        self._validations.setdefault(self.room.board.head.seq + 1, []).append(call)

    def stop(self) -> None:
        for connection in self.connections:
            connection.cut_after(0, len(connection.down))
        self.room, self.connections, self.job, self.result = None, [], None, None

    # Connections

    def take(self, connection: Connection, frames: int) -> None:
        """Read up to this many frames from a connection."""
        for _ in range(min(frames, len(connection.up))):
            room, (frame, messages) = self.started(), connection.up.popleft()
            self._world.arriving(connection, frame, messages)
            if connection.greeted:
                room.receive(connection, frame)
            else:
                connection.greeted = True
                room.join(connection, parse_hello(decode_client_frame(frame)[0]), connection.who)

    def drop(self, connection: Connection) -> None:
        """Notice that a connection is gone, having read what was still on its way."""
        self.take(connection, len(connection.up))
        self.connections.remove(connection)
        if self.room:
            self.room.leave(connection)

    def announce_presence(self) -> None:
        if self.room:
            self.room.announce_presence()
            self._dispatch(self.room)

    def authorize(self, connection: Connection, most: int) -> bool:
        """Ask the host about a connection's first requests. False if no result has come."""
        assert self.room
        results, count = [], self._world.count
        with suppress(TryLater):
            for request in connection.requests[:most]:
                results.append(at_once(self.room.hooks.authorize(request)))
        if results:
            is_partial = len(results) < len(connection.requests)
            count["some_verdicts" if is_partial else "all_verdicts"] += 1
            connection.requests = ()
            self.room.authorized(connection, results)
        else:
            count["try_later"] += 1
        return bool(results)

    # The store

    def move(self) -> bool:
        """Take a job, or run it, or report its result. Returns False if there is nothing to do."""
        if self.room is None:
            return False
        if self.job is None:
            if not self.room.has_work:
                return False
            self.job = self.room.step(self._world.now_ms)
            if self._validations:
                if isinstance(self.job, Commit):
                    self._world.validations[self.job.records[-1].hash] = self._validations
                self._validations = {}
            self._dispatch(self.room)
            return True
        if self.result is None:
            self.result = self._run(self.job)
        else:
            result, self.job, self.result = self.result, None, None
            self.room.finish(result)
            self._dispatch(self.room)
        return True

    def work(self, until_commit: bool = False) -> None:
        for _ in range(_MAX_MOVES):
            if until_commit and isinstance(self.job, Commit):
                return
            waiting = (other for other in self.connections if other.requests)
            if not (self.move() or any(self.authorize(c, len(c.requests)) for c in waiting)):
                return
        raise Violated("liveness", f"{self.name} never runs out of work")

    def fail_job(self) -> None:
        if self.room and self.job:
            self.job = self.result = None
            self.room.fail()

    def _run(self, job: Job) -> JobResult:
        if not isinstance(job, Commit):
            return run_job(self._world.store, BOARD, job)
        if late_commit := self.late_commit:
            self.late_commit = None
            self._world.count["late_commit"] += self._world.commit(self.name, late_commit)
        landed = self._world.commit(self.name, job)
        self._world.count["lost_commit_race"] += not landed
        return landed

    # Effects

    def _dispatch(self, room: Room) -> None:
        for effect in room.drain():
            connection = effect.connection
            assert isinstance(connection, Connection)
            if isinstance(effect, Send):
                self._send(connection, effect.parcel)
            elif isinstance(effect, Ask):
                self._send(connection, self._answer(effect, room))
            elif isinstance(effect, Authorize):
                connection.requests = effect.requests
                most = self._world.thresholds.authorizations_at_once
                self._world.count["authorizations_capped"] += len(effect.requests) == most
            elif isinstance(effect, Stream):
                self._world.record(connection.user, "a snapshot")
                if not connection.cut:
                    connection.down.append(self._frames(connection, effect.parcels))
            elif isinstance(effect, Close) and connection in self.connections:
                connection.close_reason = effect.message["reason"]
                self._world.count[f"closed.{connection.close_reason}"] += 1
                self._send(connection, Parcel([effect.message]))
                connection.cut_after(0, len(connection.down))
                self.connections.remove(connection)
        if room.ended:
            self._world.note(self.name, "fault", "finds its log replaced, or about to be")
            self.stop()

    def _send(self, connection: Connection, parcel: Parcel) -> None:
        frames = list(self._frames(connection, [parcel]))
        if connection.cut:
            self._world.count["lost_ack"] += sum(m["type"] == "ack" for m in parcel.messages)
        else:
            connection.down += frames

    def _frames(self, connection: Connection, parcels: Iterable[Parcel]) -> Iterator[Frame]:
        for parcel in parcels:
            frames = parcel.frames(connection.text)
            self._world.count["split_parcel"] += len(frames) > 1
            self._world.leaving(connection, frames, parcel.messages)
            # The checkers search the plain frames for secrets, since there each id is written out.
            yield from parcel.frames(connection.text, compact=True) if connection.text else frames

    def _answer(self, ask: Ask, room: Room) -> Parcel:
        id = ask.question["id"]
        try:
            answers = [{"type": "item", "id": id, "item": item} for item in self._read(ask, room)]
        except (Forgotten, StoreError) as error:
            refusal = {"type": "refused", "id": id, "reason": "forgotten", "message": str(error)}
            return Parcel([refusal])
        self._world.count["history_read"] += 1
        return Parcel([*answers, {"type": "done", "id": id}])

    def _read(self, ask: Ask, room: Room) -> Iterable[Any]:
        question, board_state, log = ask.question, room.board, BoardLog(self._world.store, BOARD)
        if question["type"] == "history":
            past = Past(board_state, board_state.reader(ask.who), question["entity"])
            return past.revisions(log.record, None, 0)
        assert question["type"] == "state_at"
        at = Moment(min(question.get("seq") or 0, board_state.head.seq))
        return pages(PastBoard(board_state, board_state.reader(ask.who), log, at).state())
