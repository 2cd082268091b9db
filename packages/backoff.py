"""The pauses between the tries of something that keeps failing."""

import random


class Backoff:
    """Each pause is about twice as long as the one before, up to `most_s`."""

    def __init__(self, first_s: float, most_s: float) -> None:
        self._first_s, self._most_s = first_s, most_s
        self._last_s = 0.0

    @property
    def is_failing(self) -> bool:
        """Whether a pause has been taken since the last `reset`."""
        return self._last_s > 0

    def next_s(self) -> float:
        """The next pause. It is cut short at random, so that a crowd does not come back at once."""
        self._last_s = min(2 * self._last_s or self._first_s, self._most_s)
        return self._last_s * random.uniform(0.5, 1)

    def reset(self) -> None:
        self._last_s = 0
