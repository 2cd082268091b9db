"""The sizes at which a room changes its way of working."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class Thresholds:
    """A server uses these defaults. The simulator makes them small, so that a run reaches each."""

    batch_messages: int = 500
    batch_bytes: int = 256 * 1024
    joins_at_once: int = 8
    """A welcome may hold the whole replay buffer, so only a few are sent in one step."""
    authorizations_at_once: int = 100
    """How many of a session's operations the host is asked about before their commit."""
    unvotes_at_once: int = 500
    """How many votes a reset takes back in one commit."""
    replay_bytes: int = 128 * 1024
    """The room in the replay buffer for the public deltas, and for each user's hidden ones."""
    replay_records: int = 500
    """How much of the log is read back into the replay buffer when a board is loaded."""
    idle_refusals: int = 1_000
    """How many refusals a log takes for users who have made nothing and may make nothing."""


THRESHOLDS = Thresholds()
