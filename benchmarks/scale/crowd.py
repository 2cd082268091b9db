"""Many clients on many boards, who edit at random times, each edit in a frame of its own.

A latency runs from when an edit was due, however late it was sent, to when another client has it.
"""

import gc
import random
import resource
import select
import time
from collections import Counter
from collections.abc import Callable, Hashable
from itertools import accumulate
from typing import NamedTuple

from .contenders import Running
from .speakers import PATIENCE_S, Speaker

STICKERS_EACH = 5
_VOCABULARY = """
    deploy review build test release pair meeting ticket alert outage rollback branch merge design
    sprint estimate standup backlog staging database cache flaky slow late early more less often
    never always we should the our in on with before after every team customer docs pager"""
_WORDS = _VOCABULARY.split()
_JOINING_AT_ONCE = 100
_QUIET_S, _QUIET_SHARE = 3, 0.05


class Stint(NamedTuple):
    """What a stretch of work has cost. `cpu_us` and `bytes` are for one operation."""

    operations: int
    seconds: float
    cpu_us: float
    bytes: float
    latencies: Counter[int]
    """In tenths of a millisecond, rounded up."""
    resident_mb: float

    def latency_ms(self, share: float) -> float:
        ranked, enough = sorted(self.latencies), share * self.latencies.total()
        below = accumulate(self.latencies[tenths] for tenths in ranked)
        return next(at for at, count in zip(ranked, below, strict=True) if count >= enough) / 10


class Crowd:
    def __init__(self, server: Running, per_board: int, by_board: bool = True) -> None:
        """With `by_board`, a board's clients all go to one of the server's processes."""
        _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
        for pid in (0, *server.pids):
            resource.prlimit(pid, resource.RLIMIT_NOFILE, (most_files, most_files))
        self._server, self._per_board = server, per_board
        self._latencies: Counter[int] = Counter()
        self._in_flight: dict[Hashable, list] = {}  # when due, the author, how many still lack it
        self._poller = select.epoll()
        self._clients: list[Speaker] = []
        self._by_socket: dict[int, Speaker] = {}
        self.operations = 0
        logins = [
            (server.ports[(number if by_board else seat) % len(server.ports)], board, token)
            for number, (board, token) in enumerate(server.tokens.items())
            for seat in range(per_board)
        ]
        for at in range(0, len(logins), _JOINING_AT_ONCE):
            self._join(logins[at : at + _JOINING_AT_ONCE])

    def _join(self, logins: list[tuple[int, str, str]]) -> None:
        joining = [self._server.speaker(*login) for login in logins]
        self._clients += joining
        for client in joining:
            self._by_socket[client.socket.fileno()] = client
            self._poller.register(client.socket, select.EPOLLIN)
        deadline = time.monotonic() + PATIENCE_S
        while not all(client.is_in for client in joining):
            assert time.monotonic() < deadline, "a client was never let in"
            self._listen(0.1)

    def close(self) -> None:
        for client in self._clients:
            client.socket.close()

    def furnish(self) -> None:
        for client in self._clients:
            for _ in range(STICKERS_EACH):
                self._expect(client.create(_sentence()), client, time.monotonic())
            self._listen(0)
        self._settle()

    def idle(self, seconds: float) -> float:
        """Only answer pings. Returns the share of a core that the server used."""
        used_s, end = self._server.cpu_s(), time.monotonic() + seconds
        while time.monotonic() < end:
            self._listen(0.1)
        return (self._server.cpu_s() - used_s) / seconds

    def put_off_s(self) -> float:
        """Wait until the server rests. Returns the CPU time that it has used by then."""
        used_s, quiet = 0.0, 0
        while quiet < _QUIET_S:
            share = self.idle(1)
            used_s, quiet = (used_s, quiet + 1) if share < _QUIET_SHARE else (used_s + share, 0)
        return used_s

    def work(self, seconds: float, rate: float) -> Stint:
        def edit_at_random_times(due: float, end: float) -> None:
            while due < end:
                self._listen(max(due - time.monotonic(), 0))
                while due <= min(time.monotonic(), end):
                    self._write(due)
                    due += random.expovariate(rate)

        return self._measure(seconds, edit_at_random_times)

    def saturate(self, seconds: float, in_flight: int) -> Stint:
        """Make a new edit as soon as an earlier one has reached everybody."""

        def keep_in_flight(_: float, end: float) -> None:
            while (now := time.monotonic()) < end:
                while len(self._in_flight) < in_flight:
                    self._write(now)
                self._listen(0.1)

        return self._measure(seconds, keep_in_flight)

    def _write(self, due: float) -> None:
        client = random.choice(self._clients)
        self._expect(client.write(random.choice(client.stickers), *_edit()), client, due)

    def _measure(self, seconds: float, edit: Callable[[float, float], None]) -> Stint:
        """It ends when every edit has reached everybody on its board."""
        self._latencies = Counter()
        server, read, before = self._server, self._bytes_read(), self.operations
        used_s, began = server.cpu_s(), time.monotonic()
        gc.disable()  # a pause of ours would count against the server
        edit(began, began + seconds)
        self._settle()
        gc.enable()
        done, took_s = self.operations - before, time.monotonic() - began
        assert self._latencies.total() == done * (self._per_board - 1)
        cpu_us, read = (server.cpu_s() - used_s) * 1e6, self._bytes_read() - read
        return Stint(
            done, took_s, cpu_us / done, read / done, self._latencies, server.resident_mb()
        )

    def _bytes_read(self) -> int:
        return sum(client.bytes_read for client in self._clients)

    def _settle(self) -> None:
        deadline = time.monotonic() + PATIENCE_S
        while self._in_flight:
            assert time.monotonic() < deadline, f"{len(self._in_flight):,} never reached everybody"
            self._listen(0.1)

    def _expect(self, edit: Hashable, author: Speaker, due: float) -> None:
        self.operations += 1
        self._in_flight[edit] = [due, author, self._per_board]

    def _listen(self, timeout_s: float) -> None:
        for number, _ in self._poller.poll(timeout_s):
            client = self._by_socket[number]
            for edit in client.read():
                flight = self._in_flight[edit]
                if client is not flight[1]:
                    self._latencies[int((time.monotonic() - flight[0]) * 10_000) + 1] += 1
                flight[2] -= 1
                if not flight[2]:
                    del self._in_flight[edit]


def _sentence() -> str:
    return " ".join(random.choices(_WORDS, k=random.randint(4, 14)))


def _edit() -> tuple[str, object]:
    """Half change the text, which dotboard must also index."""
    if (roll := random.random()) < 0.5:
        return "text", _sentence()
    if roll < 0.85:
        return "place", (random.choice(["start", "stop"]), f"{random.getrandbits(20)}V")
    return "color", random.choice(["pink", "blue", "green"])
