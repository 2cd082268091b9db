"""Finds out whether a client reads what it is sent, whatever the ASGI server does.

ASGI has no pings, and a send may return at once though the client reads nothing. So a `ping`
message follows every so many bytes, and every so many seconds. The `pong` that repeats its token
proves that the client has read all that came before.
"""

import asyncio
import secrets
import time

from ..protocol.errors import ProtocolError
from ..protocol.frames import Frame, Parcel, decode_client_frame
from ..protocol.limits import MAX_FRAME_BYTES
from .limits import Limits

_MAX_PONG_BYTES = 48


class Heartbeat:
    def __init__(self, limits: Limits) -> None:
        self.ping_due = False
        self.is_full = False
        """The client has so much unread that nothing more may be sent."""
        self._limits = limits
        self._ping_bytes = min(MAX_FRAME_BYTES, limits.send_queue_bytes / 4)
        self._pings: list[tuple[str, int]] = []
        """The token of each unanswered ping, and the bytes that were sent before that ping."""
        self._sent = self._pinged = self._read = 0  # in bytes, from the start of the connection
        self._pinged_at = self._owed_since = time.monotonic()
        self._heard: asyncio.Event | None = None

    def count(self, frame: Frame) -> bool:
        """Count a frame as sent. Returns whether a ping is due."""
        self._sent += len(frame)
        self.is_full = self._sent - self._read > self._limits.send_queue_bytes
        self.ping_due |= self._sent - self._pinged > self._ping_bytes
        return self.ping_due

    async def next_pong(self) -> None:
        self._heard = asyncio.Event()
        await self._heard.wait()

    def check_silence(self) -> bool:
        """Make a ping due if the last one was long ago. Returns whether a ping is due."""
        self.ping_due |= time.monotonic() - self._pinged_at > self._limits.send_timeout_s * 2 / 3
        return self.ping_due

    def ping(self) -> Parcel:
        token = secrets.token_hex(8)  # so that a client cannot answer without reading
        self._pinged, self._pinged_at, self.ping_due = self._sent, time.monotonic(), False
        if not self._pings:
            self._owed_since = self._pinged_at
        self._pings.append((token, self._sent))
        return Parcel([{"type": "ping", "token": token}])

    def take_pong(self, frame: Frame) -> bool:
        """Take the frame if it is a single pong that answers a ping. Returns whether it is."""
        if len(frame) > _MAX_PONG_BYTES or not self._pings:
            return False
        try:
            message, *rest = decode_client_frame(frame)
        except ProtocolError:
            return False
        if rest or not (isinstance(message, dict) and message.get("type") == "pong"):
            return False
        for token, sent in self._pings:
            if token == message.get("token"):
                while self._pings.pop(0)[0] != token:
                    pass
                self._read, self._owed_since = sent, time.monotonic()
                self.is_full = self._sent - self._read > self._limits.send_queue_bytes
                if self._heard:
                    self._heard.set()
                return True
        return False

    @property
    def is_overdue(self) -> bool:
        waited_s = time.monotonic() - self._owed_since
        return bool(self._pings) and waited_s > self._limits.send_timeout_s
