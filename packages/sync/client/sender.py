"""A client's messages that await an answer, in order. All are sent again on a new connection."""

from collections import deque
from collections.abc import Container

from ...crdt.dots import Id
from ...protocol.client_messages import ClientMessage
from ...protocol.packing import pack

Key = Id | int
"""The dot of an operation or a command, or the id of a question."""

# With little in flight the server never has to stop reading, which would hold up the pings too.
WINDOW_MESSAGES = 1_000
WINDOW_BYTES = 1024 * 1024


class Sender:
    def __init__(self) -> None:
        self.unanswered: dict[Key, ClientMessage] = {}
        self._unsent: deque[Key] = deque()
        self._in_flight: dict[Key, int] = {}
        self._bytes_in_flight = 0
        self.never_sent: Key | None = None
        """The key of the last message that was added, until that message is first sent."""

    def add(self, key: Key, message: ClientMessage) -> None:
        self.unanswered[key] = message
        self._unsent.append(key)
        self.never_sent = key

    def rewind(self) -> None:
        self._unsent = deque(self.unanswered)
        self._in_flight, self._bytes_in_flight = {}, 0

    def settle(self, key: Key) -> ClientMessage | None:
        self._bytes_in_flight -= self._in_flight.pop(key, 0)
        return self.unanswered.pop(key, None)

    def take(self, held_back: Container[Key]) -> list[ClientMessage]:
        """The next messages to send, up to the first that is held back."""
        messages = []
        while self._unsent and self._unsent[0] not in held_back and self._has_room():
            key = self._unsent.popleft()
            if key == self.never_sent:
                self.never_sent = None
            if message := self.unanswered.get(key):
                self._in_flight[key] = size = len(pack(message))
                self._bytes_in_flight += size
                messages.append(message)
        return messages

    def _has_room(self) -> bool:
        return len(self._in_flight) < WINDOW_MESSAGES and self._bytes_in_flight < WINDOW_BYTES
