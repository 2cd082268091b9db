"""Order keys: fractions between 0 and 1 in base 62, written without the leading "0.".

Keys sort as strings. None ends in "0", so each fraction has one spelling. The low digits of a new
key come from the clock, so that two actors who fill one gap leave room between their keys.

A *run* is items that one person puts one after another. Its keys lie far closer together than those
low digits set two people's keys apart, so concurrent runs do not interleave.
"""

import string
import zlib

from .dots import Clock
from .values import MAX_KEY_LEN

_DIGITS = string.digits + string.ascii_uppercase + string.ascii_lowercase
_BASE = len(_DIGITS)
_VALUES = bytes.maketrans(_DIGITS.encode(), bytes(range(_BASE)))
_PAIRS = [first + second for first in _DIGITS for second in _DIGITS]
_BASE_SQUARED = len(_PAIRS)
_STEP_LEN = 4  # a key at either end is one unit of this many digits past its neighbour
_JITTER_LEN = 5
_JITTER: int = _BASE**_JITTER_LEN
_RUN_LEN = 3  # a run counts in this many further digits
_LEAST_ROOM = 3 * _JITTER
_AMPLE_ROOM = _LEAST_ROOM * _BASE


def key_between(low: str | None, high: str | None, clock: Clock) -> str | None:
    """A key above `low` and below `high`, where None is an open end; None if there is no room."""
    jitter = zlib.crc32(clock.dot.encode()) % _JITTER
    if low is not None and high is not None:
        return _inside(low, high, jitter)
    if low is not None:
        key = _step(low, +1, _DIGITS[-1], jitter)
    elif high is not None:
        key = _step(high, -1, _DIGITS[0], jitter)
    else:
        key = _step(_DIGITS[_BASE // 2], 0, "", jitter)
    return key if len(key) <= MAX_KEY_LEN else _inside(low or "", high, jitter)


def key_in_run(low: str, high: str | None, clock: Clock) -> str | None:
    """The key that follows `low` in its run. None if there is no room for that below `high`."""
    width = len(low) - len(low.lstrip(_DIGITS[-1])) + _STEP_LEN + _JITTER_LEN + _RUN_LEN
    jitter = zlib.crc32(clock.dot.encode()) % _BASE_SQUARED
    key = _spell((_read(low, width) + 1) * _BASE_SQUARED + jitter, width + 2)
    return key if len(key) <= MAX_KEY_LEN and (high is None or key < high) else None


def _step(key: str, direction: int, edge: str, jitter: int) -> str:
    """A small step outwards. Halving the way to the end would add a digit every six keys."""
    width = len(key) - len(key.lstrip(edge)) + _STEP_LEN
    return _spell((_read(key, width) + direction) * _JITTER + jitter, width + _JITTER_LEN)


def _inside(low: str, high: str | None, jitter: int) -> str | None:
    """A key in the middle third of the gap, just long enough to hold the jitter."""
    width = max(len(low), len(high or ""))
    start = _read(low, width)
    room: int = (_BASE**width if high is None else _read(high, width)) - start
    while room < _LEAST_ROOM and width < MAX_KEY_LEN:
        start, room, width = start * _BASE, room * _BASE, width + 1
    while room >= _AMPLE_ROOM:
        start, room, width = start // _BASE, room // _BASE, width - 1
    if room < 2:
        return None
    third = max(room // 3, 1)
    return _spell(start + third + third * jitter // _JITTER, width)


def _read(key: str, width: int) -> int:
    number = 0
    for digit in key[:width].ljust(width, "0").encode().translate(_VALUES):
        number = number * _BASE + digit
    return number


def _spell(number: int, width: int) -> str:
    key = ""
    while number:
        key = _PAIRS[number % _BASE_SQUARED] + key
        number //= _BASE_SQUARED
    return key.zfill(width)[-width:].rstrip("0")
