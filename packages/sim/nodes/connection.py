"""A connection: two queues that deliver in order, as late as the run likes, or never."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from ...protocol.frames import Frame
from ...sync.policy.hooks import AuthorizationRequest
from ...sync.policy.identity import Credentials

Message: TypeAlias = Mapping[str, Any]


class Packet(NamedTuple):
    frame: Frame
    messages: Sequence[Message]
    """What the frame holds, for the checkers. Empty if it cannot be read."""


@dataclass(eq=False, slots=True)
class Connection:
    device: str
    who: Credentials
    text: bool
    """It speaks JSON, as a browser does."""
    server: int
    restores: int
    """How many backups had been restored when it was opened. -1 once its user is erased."""
    opened_seq: int
    """How long the log was when the connection was opened."""
    up: deque[Packet] = field(default_factory=deque)
    down: deque[Frame | Iterator[Frame]] = field(default_factory=deque)
    """A snapshot's frames are made only as the client takes them."""
    requests: Sequence[AuthorizationRequest] = ()
    """The operations for which the server awaits the results of `authorize`."""
    greeted: bool = False
    close_reason: str | None = None
    """Why the server has closed it, if it has."""
    cut: bool = False
    """A cut connection takes no new frames. Each side notices the cut in its own time."""

    @property
    def user(self) -> str:
        return self.who.user

    def cut_after(self, up: int, down: int) -> None:
        """Only the first `up` and `down` frames of those under way will still arrive."""
        self.cut = True
        self.up, self.down = deque(list(self.up)[:up]), deque(list(self.down)[:down])

    def next_down(self) -> Frame | None:
        while self.down:
            head = self.down[0]
            if isinstance(head, bytes | str):
                self.down.popleft()
                return head
            if frame := next(head, None):
                return frame
            self.down.popleft()
        return None


def as_bytes(frame: Frame) -> bytes:
    return frame.encode() if isinstance(frame, str) else frame
