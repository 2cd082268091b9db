"""Changes to the index. Large ones go in slices, so that other boards' work gets its turn."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager

from ..pacing import paced
from .document import Chunker, Document, digest
from .engine import Engine
from .tables import IndexedBoard, Tables
from .vocabulary import count_spellings

Documents = Mapping[str, Sequence[str]]

SLICE_LEN = 15_000  # characters of text. Writing them locks the database for up to about 20 ms
_ENTITY_LEN = 150  # an entity costs as much as this many characters, besides its text
_SLICE_WORDS = 2_000
_DROPPED = ""  # a board has this in place of its settings while it is being removed


class Writer:
    def __init__(
        self,
        transaction: Callable[..., AbstractContextManager[Tables]],
        engine: Engine,
        chunker: Chunker,
    ) -> None:
        self._transaction, self._engine, self._chunker = transaction, engine, chunker

    def write(
        self,
        name: str,
        documents: Documents,
        position: str,
        after: str | None,
        replace: bool,
        restricted: bool,
    ) -> bool:
        wanted = _digests(documents)
        while True:
            with self._transaction() as tables:
                seen = tables.boards([name])
                board = next(filter(self._is_current, seen), None)
                if (board.position if board else None) != after:
                    return False
                ids = None if replace else list(documents)
                stored = tables.digests(board.number, ids) if board else {}
                stale = {
                    id: Document.decode(tables.document(seen[0].number, id) or b"")
                    for id, content in stored.items()
                    if wanted.get(id) != content
                }
            if seen and not board:
                list(self.clearing(name))
                continue

            # Chunking and embedding are slow, so they hold no lock.
            entries, spellings = [], Counter[tuple[str, str]]()
            for id, content in paced(wanted.items()):
                if stored.get(id) != content:
                    document = Document.cut(documents[id], self._chunker)
                    entry, held = self._engine.entry(id, content, document)
                    entries.append(entry)
                    spellings.update(held)
            for document in paced(stale.values()):
                spellings.subtract(self._engine.spellings(document))

            with self._transaction(write=True) as tables:
                tables.lock(name)
                if tables.boards([name]) != seen:
                    continue
                number = tables.advance(name, position, self._engine.fingerprint, restricted)
                tables.remove(number, list(stale))
                tables.add(number, entries)
                count_spellings(tables, number, spellings)
                return True

    def slices(self, name: str, documents: Documents, replace: bool) -> list[Documents]:
        with self._transaction() as tables:
            board = next(filter(self._is_current, tables.boards([name])), None)
            ids = None if replace else list(documents)
            stored = tables.sizes(board.number, ids) if board else {}
        wanted, work = _digests(documents), {}
        for id in paced({**stored, **documents}):
            content, stored_len = stored.get(id, (None, 0))
            if wanted.get(id) != content:
                work[id] = stored_len + sum(map(len, documents.get(id, ())))
        return [{id: documents.get(id, ()) for id in ids} for ids in _sliced(work.items())]

    def clearing(self, name: str) -> Iterator[None]:
        """Remove a board if it was indexed with other settings, or was left half removed."""
        with self._transaction() as tables:
            if all(map(self._is_current, tables.boards([name]))):
                return
        if self.mark_dropped(name, unless_current=True):
            yield from self.emptying(name)
            self.remove(name)

    def mark_dropped(self, name: str, unless_current: bool = False) -> bool:
        """From now on the board counts as not indexed. False if there is nothing to remove."""
        with self._transaction(write=True) as tables:
            tables.lock(name)
            boards = tables.boards([name])
            if not boards or (unless_current and self._is_current(boards[0])):
                return False
            tables.advance(name, "", _DROPPED)
            return True

    def emptying(self, name: str) -> Iterator[None]:
        """Remove a dropped board's entities and words. Any process may help, or finish first."""
        while True:
            with self._transaction(write=True) as tables:
                if (number := _dropped(tables, name)) is None:
                    return
                ids = _sliced(tables.first_sizes(number, SLICE_LEN // _ENTITY_LEN))[0]
                tables.remove(number, ids)
                if not ids and not tables.remove_words(number, _SLICE_WORDS):
                    return
            yield

    def remove(self, name: str) -> None:
        """Remove the last trace of a dropped board that has been emptied."""
        with self._transaction(write=True) as tables:
            if (number := _dropped(tables, name)) is not None:
                tables.remove_board(number)

    def _is_current(self, board: IndexedBoard) -> bool:
        return board.settings == self._engine.fingerprint


def _dropped(tables: Tables, name: str) -> int | None:
    tables.lock(name)
    return next((b.number for b in tables.boards([name]) if b.settings == _DROPPED), None)


def _digests(documents: Documents) -> dict[str, str]:
    return {id: digest(*variants) for id, variants in paced(documents.items()) if variants}


def _sliced(sizes: Iterable[tuple[str, int]]) -> list[list[str]]:
    """At least one slice. An entity is never split."""
    slices: list[list[str]] = [[]]
    filled = 0
    for id, size in sizes:
        if filled >= SLICE_LEN:
            slices.append([])
            filled = 0
        slices[-1].append(id)
        filled += size + _ENTITY_LEN
    return slices
