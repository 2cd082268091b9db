"""An immutable mapping, sorted by key, whose next version shares most of it.

A view must outlive later changes, and copying a large board for each one would cost more than the
operation. So the items lie in pages, and a change copies one page and the list of pages.
"""

from abc import abstractmethod
from bisect import bisect_left, bisect_right
from collections.abc import ItemsView, Iterator, Mapping, ValuesView
from itertools import chain
from math import isqrt
from typing import Any, Self, TypeVar

V = TypeVar("V")

PAGE_LEN = 32
"""A small map's pages have this length. A large map has longer pages, and so fewer to list."""
_PAGE_RATIO = 4
"""A large map has this many pages for each item of a page, since an item costs more to copy."""
_MISSING = object()


class WalkedMapping(Mapping[str, V]):
    """A mapping that walks its values, which is quicker than looking up each key."""

    __slots__ = ()

    @abstractmethod
    def walk(self) -> Iterator[V]:
        """The values, in the order of iteration."""

    def values(self) -> ValuesView[V]:
        return _Values(self)

    def items(self) -> ItemsView[str, V]:
        return _Items(self)

    def __repr__(self) -> str:
        return repr(dict(self.items()))


class _Values(ValuesView[V]):
    _mapping: WalkedMapping[V]

    def __iter__(self) -> Iterator[V]:
        return self._mapping.walk()


class _Items(ItemsView[str, V]):
    _mapping: WalkedMapping[V]

    def __iter__(self) -> Iterator[tuple[str, V]]:
        return zip(self._mapping, self._mapping.walk(), strict=True)


class SortedMap(WalkedMapping[V]):
    __slots__ = ("_bounds", "_keys", "_values")

    def __init__(self, items: Mapping[str, V]) -> None:
        keys = sorted(items)
        values = list(map(items.__getitem__, keys))
        size = max(PAGE_LEN, isqrt(len(keys) // _PAGE_RATIO))
        starts = range(0, len(keys) or 1, size)  # An empty map has one empty page.
        self._keys = [keys[at : at + size] for at in starts]
        self._values = [values[at : at + size] for at in starts]
        self._bounds = [page[0] for page in self._keys[1:]]  # where each later page begins

    def _find(self, key: str) -> tuple[int, int, bool]:
        page = bisect_right(self._bounds, key)
        keys = self._keys[page]
        at = bisect_left(keys, key)
        return page, at, at < len(keys) and keys[at] == key

    def __getitem__(self, key: str) -> V:
        value: V = self.get(key, _MISSING)
        if value is _MISSING:
            raise KeyError(key)
        return value

    def get(self, key: str, default: Any = None) -> Any:
        """Quicker than `Mapping.get`, which raises and catches an error at each miss."""
        if isinstance(key, str):
            page, at, found = self._find(key)
            if found:
                return self._values[page][at]
        return default

    def __bool__(self) -> bool:
        return bool(self._keys[0])

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(self._keys)

    def __len__(self) -> int:
        return sum(map(len, self._keys))

    def walk(self) -> Iterator[V]:
        return chain.from_iterable(self._values)

    def at(self, index: int) -> V:
        """The value at a position, counted from 0."""
        for page in self._values:
            if 0 <= index < len(page):
                return page[index]
            index -= len(page)
        raise IndexError("index out of range")

    def put(self, key: str, value: V) -> Self:
        """This mapping with `key` set."""
        page, at, found = self._find(key)
        new = self._fork(page, keys_too=not found)
        if found:
            new._values[page][at] = value
            return new
        keys, values = new._keys[page], new._values[page]
        keys.insert(at, key)
        values.insert(at, value)
        half = len(keys) // 2
        if half >= PAGE_LEN and half >= len(new._keys) // _PAGE_RATIO:
            new._keys[page : page + 1] = keys[:half], keys[half:]
            new._values[page : page + 1] = values[:half], values[half:]
            new._bounds = [*self._bounds[:page], keys[half], *self._bounds[page:]]
        return new

    def drop(self, key: str) -> Self:
        """This mapping without `key`."""
        page, at, found = self._find(key)
        if not found:
            return self
        new = self._fork(page, keys_too=True)
        del new._keys[page][at], new._values[page][at]
        if not new._keys[page] and new._bounds:
            del new._keys[page], new._values[page]
            new._bounds = [keys[0] for keys in new._keys[1:]]
        return new

    def _fork(self, page: int, keys_too: bool) -> Self:
        """A copy that shares every page but this one, which the caller may then write to."""
        new = object.__new__(type(self))
        new._bounds, new._keys, new._values = self._bounds, self._keys, self._values.copy()
        new._values[page] = self._values[page].copy()
        if keys_too:
            new._keys = self._keys.copy()
            new._keys[page] = self._keys[page].copy()
        return new
