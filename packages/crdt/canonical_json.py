"""One JSON text for each value, the same in Python and in JavaScript, as RFC 8785 defines it.

A state holds no floats and no objects, because the two languages print them differently. It holds
this text in their place. Each double has just one text, so equal bits give equal bytes and digests.
"""

import json
import math
from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any, NoReturn

from .values import MAX_INT, to_json

MAX_DEPTH = 32


def canonical(value: object, depth: int = MAX_DEPTH) -> str:
    """Raises `ValueError` for what is not JSON, or has more than `depth` levels of nesting."""
    if value is None or isinstance(value, bool):
        return to_json(value)
    if isinstance(value, str):
        value.encode()  # It refuses a lone surrogate.
        return to_json(value)
    if isinstance(value, int | float):
        return _number(value)
    if depth and isinstance(value, list | tuple):
        return f"[{','.join([canonical(item, depth - 1) for item in value])}]"
    if depth and isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        keys = sorted(value, key=lambda key: key.encode("utf-16-be"))
        members = [f"{to_json(key)}:{canonical(value[key], depth - 1)}" for key in keys]
        return f"{{{','.join(members)}}}"
    raise ValueError("it is not JSON")


def _number(number: float) -> str:
    """An integer that no double stands for is refused, since rounding would change an id."""
    if isinstance(number, float):
        return _double(float(number))
    if abs(number) <= MAX_INT:
        return str(int(number))
    with suppress(OverflowError):
        text = _double(float(number))
        if float(number) == number or text == str(number):
            return text
    raise ValueError("it is no double")


def _double(number: float) -> str:
    """Both languages find the same shortest digits. This lays them out as JavaScript does."""
    if not math.isfinite(number):
        raise ValueError("it is not finite")
    digits, _, exponent = repr(number or 0.0).partition("e")
    if not exponent:
        return digits.removesuffix(".0")
    if -7 < int(exponent) < 21:
        return f"{Decimal(repr(number)):f}"
    return f"{digits}e{int(exponent):+}"


def is_canonical(text: object) -> bool:
    try:
        return isinstance(text, str) and canonical(json.loads(text)) == text
    except (ValueError, RecursionError):
        return False


def parsed(text: str) -> Any:
    """The value of a canonical text. Views share it, so it cannot be changed."""
    return frozen(json.loads(text, parse_int=_integer_or_double))


def _integer_or_double(digits: str) -> float:
    return int(digits) if abs(int(digits)) <= MAX_INT else float(digits)


def frozen(value: Any) -> Any:
    """The same JSON, which can be hashed and cannot be changed."""
    if isinstance(value, list):
        return _Array(map(frozen, value))
    if isinstance(value, dict):
        return _Object({key: frozen(item) for key, item in value.items()})
    return value


def _refuse(*args: object, **kwargs: object) -> NoReturn:
    raise TypeError("a board's value cannot be changed: change a `copy.deepcopy` of it")


class _Array(list[Any]):
    """A copy of it is a plain list."""

    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse
    append = clear = extend = insert = pop = remove = reverse = sort = _refuse

    def __hash__(self) -> int:  # type: ignore[override]
        return tuple(self).__hash__()

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


class _Object(dict[str, Any]):
    """A copy of it is a plain dict."""

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __hash__(self) -> int:  # type: ignore[override]
        return frozenset(self.items()).__hash__()

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)
