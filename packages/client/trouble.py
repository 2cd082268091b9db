"""Decides when a connection that keeps failing deserves a warning in the log.

A brief outage is normal, and gets none. A failure that waiting will not mend gets one at once, and
any other gets one when it has lasted. While the failure goes on, the warning is repeated now and
then. No cause quotes a URL, a header or a frame, since those hold tokens and stickers' text.
"""

import logging

from ..protocol.errors import ProtocolError
from .errors import Obstacle

# An outage must last this long to get a warning, and a connection must last this long to end an
# outage.
_LASTING_S = 10.0
_REMIND_S = 300.0

logger = logging.getLogger("dotboard.client")


class Trouble:
    """The failures of one session. Times are seconds on a monotonic clock."""

    def __init__(self, label: str) -> None:
        self.cause: str | None = None
        """Why there is no connection now. None while a link is open, and before the first try."""
        self._label = label
        self._began_s: float | None = None
        self._connected_s: float | None = None
        self._warned_s: dict[type | None, float] = {}  # by the kind of failure; None is an outage
        self._warned_last = False  # whether the last word in the log is a warning

    def connected(self, now_s: float) -> None:
        """The client has caught up with the server."""
        self._connected_s = now_s
        if self._warned_last:
            self._warned_last = False
            logger.info("%s is connected again", self._label)

    def failed(self, error: Exception, now_s: float) -> None:
        """A try to connect has failed, or a connection has ended. Another try will follow."""
        was_steady = self._connected_s is not None and now_s - self._connected_s >= _LASTING_S
        if self._began_s is None or was_steady:
            self._began_s, self._warned_s = now_s, {}
        self._connected_s, self.cause = None, _describe(error)
        logger.debug("%s is reconnecting, since %s", self._label, self.cause)

        lasted_s = now_s - self._began_s
        kind = type(error) if isinstance(error, Obstacle | ProtocolError) else None
        is_brief = kind is None and lasted_s < _LASTING_S
        is_fresh = kind in self._warned_s and now_s - self._warned_s[kind] < _REMIND_S
        if not (is_brief or is_fresh):
            self._warned_s[kind], self._warned_last = now_s, True
            text = "%s has had no steady connection for %d s, and keeps trying: %s"
            logger.warning(text, self._label, lasted_s, self.cause)


def _describe(error: Exception) -> str:
    if isinstance(error, ProtocolError):  # its message can quote a key of the frame
        return f"the server sent a message that this client cannot read ({error.reason})"
    return str(error) or type(error).__name__
