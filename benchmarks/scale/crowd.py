"""Many clients on many boards, who edit at random times, each edit in a frame of its own.

A latency runs from when an edit was due, however late it was sent, to when another client has it.
"""

import gc
import random
import resource
import select
import time
from collections import Counter
from collections.abc import Hashable
from itertools import accumulate
from typing import NamedTuple

from .contenders import Running
from .rig import cpu_s, resident_mb
from .speakers import PATIENCE_S, Speaker

STICKERS_EACH = 5
_VOCABULARY = """
    deploy review build test release pair meeting ticket alert outage rollback branch merge design
    sprint estimate standup backlog staging database cache flaky slow late early more less often
    never always we should the our in on with before after every team customer docs pager"""
_WORDS = _VOCABULARY.split()
_JOINING_AT_ONCE = 100


class Stint(NamedTuple):
    """What a stretch of work has cost. `cpu_us` and `bytes` are for one operation."""

    operations: int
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
    def __init__(self, server: Running, per_board: int) -> None:
        _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
        for pid in (0, server.pid):
            resource.prlimit(pid, resource.RLIMIT_NOFILE, (most_files, most_files))
        self._server, self._per_board = server, per_board
        self._latencies: Counter[int] = Counter()
        self._in_flight: dict[Hashable, list] = {}  # when due, the author, how many still lack it
        self._poller = select.epoll()
        self._clients: list[Speaker] = []
        self._by_socket: dict[int, Speaker] = {}
        logins = [login for login in server.tokens.items() for _ in range(per_board)]
        for at in range(0, len(logins), _JOINING_AT_ONCE):
            self._join(logins[at : at + _JOINING_AT_ONCE])

    def _join(self, logins: list[tuple[str, str]]) -> None:
        joining = [self._server.speaker(self._server.port, *login) for login in logins]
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
        used_s, end = cpu_s(self._server.pid), time.monotonic() + seconds
        while time.monotonic() < end:
            self._listen(0.1)
        return (cpu_s(self._server.pid) - used_s) / seconds

    def work(self, seconds: float, rate: float) -> Stint:
        """It ends when every edit has reached everybody on its board."""
        self._latencies = Counter()
        pid, read = self._server.pid, self._bytes_read()
        used_s, due, done = cpu_s(pid), time.monotonic(), 0
        end = due + seconds
        gc.disable()  # a pause of ours would count against the server
        while due < end:
            self._listen(max(due - time.monotonic(), 0))
            while due <= min(time.monotonic(), end):
                client = random.choice(self._clients)
                self._expect(client.write(random.choice(client.stickers), *_edit()), client, due)
                due, done = due + random.expovariate(rate), done + 1
        self._settle()
        gc.enable()
        assert self._latencies.total() == done * (self._per_board - 1)
        cpu_us, read = (cpu_s(pid) - used_s) * 1e6, self._bytes_read() - read
        return Stint(done, cpu_us / done, read / done, self._latencies, resident_mb(pid))

    def _bytes_read(self) -> int:
        return sum(client.bytes_read for client in self._clients)

    def _settle(self) -> None:
        deadline = time.monotonic() + PATIENCE_S
        while self._in_flight:
            assert time.monotonic() < deadline, f"{len(self._in_flight):,} never reached everybody"
            self._listen(0.1)

    def _expect(self, edit: Hashable, author: Speaker, due: float) -> None:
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
