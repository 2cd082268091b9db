"""What one process allows its clients. The limits of the wire itself are fixed."""

from dataclasses import dataclass, fields

from ..protocol.errors import ProtocolError


@dataclass(frozen=True, slots=True, kw_only=True)
class Limits:
    """A rate applies to one user on one board. A user may burst up to five seconds of their rate.
    The whole board's limit is five times one user's.
    """

    ops_per_s: float = 2_000
    """Messages a second. Each kilobyte of a long message counts as one. More are slowed down."""
    reads_per_s: float = 20
    """Questions and HTTP reads a second. Each 10 ms of CPU time counts as one more.

    Beyond this rate, questions are slowed down, and HTTP requests get status 429.
    """
    new_boards_per_s: float = 0.1
    """Boards that users start from one board. All boards together get five times as much."""
    connections: int = 10_000
    idle_rooms: int = 1_000
    """Boards that stay loaded with nobody on them."""
    idle_s: float = 60
    """How long a board stays loaded with nobody on it."""
    send_queue_bytes: int = 4 * 1024 * 1024
    """A client with this much unread is dropped, and later resumes."""
    send_timeout_s: float = 30
    hello_timeout_s: float = 10
    hook_timeout_s: float = 10
    """How long `authenticate`, `authorize` and `boards_of` may take."""
    validate_timeout_s: float = 2
    """How long `validate` may take. Every board of the process waits meanwhile."""
    hook_threads: int = 40
    """The threads of each plain hook. One board may take a quarter, and one caller a sixteenth."""
    board_file_bytes: int = 1_000_000_000
    """The quota for one board's files, with those in its trash and its history."""
    poll_s: float = 0.05
    """How often the store is asked what other processes have written."""

    def __post_init__(self) -> None:
        for name in (field.name for field in fields(self)):
            value = getattr(self, name)
            if not (value > 0 or (value == 0 and name.startswith("idle"))):
                raise ProtocolError(f"the limit {name} must be above 0, not {value!r}")
