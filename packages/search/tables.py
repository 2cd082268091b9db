"""What the index asks of a database, and the SQL that SQLite and PostgreSQL have in common."""

import secrets
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

_BATCH = 500  # parameters in one statement
_TEXT_LEN = "2 * length(document)"  # roughly, since a document is compressed

Phrase = tuple[str, ...]  # terms that stand side by side


class IndexedBoard(NamedTuple):
    number: int
    name: str
    position: str
    settings: str  # a digest of the settings that the board was indexed with
    revision: str  # changes with every write, even one to the same position
    restricted: bool  # its type has rules to read, so a search must say what it may use


class Entry(NamedTuple):
    """An entity, ready to be stored."""

    id: str
    digest: str
    document: bytes
    vectors: bytes | None
    terms: Mapping[int, Sequence[str]]  # by piece number


class Match(NamedTuple):
    board: int
    id: str
    piece: int
    score: float
    tier: int = 0  # a lower tier comes first, whatever the scores


class Wanted(NamedTuple):
    terms: Sequence[str]  # a chunk needs one of these
    guesses: Sequence[str] = ()  # these only add to its score
    phrases: Sequence[Phrase] = ()  # if there are any, a chunk also needs one of these


class Tables(ABC):
    """The index within one transaction."""

    def __init__(self) -> None:
        self.excluded: dict[int, Set[str]] = {}
        """By board, the entities that a search must treat as if they were not indexed."""

    @abstractmethod
    def run(self, sql: str, *params: object) -> list[Any]:
        """Execute a statement with `?` for its parameters, and return its rows."""

    @abstractmethod
    def lock(self, name: str) -> None:
        """Keep other writers away from a board, which need not exist, until the commit."""

    @abstractmethod
    def add(self, board: int, entries: Sequence[Entry]) -> None: ...

    @abstractmethod
    def remove_terms(self, board: int, ids: Sequence[str]) -> None: ...

    @abstractmethod
    def match(self, wanted: Wanted, boards: Sequence[int], limit: int) -> list[Match]:
        """The best chunks by BM25, the best first. What is `excluded` counts for nothing."""

    @abstractmethod
    def holders(self, term: str, boards: Sequence[int]) -> list[tuple[int, str]]:
        """The board and the id of each entity that has this term, even if it is excluded."""

    def run_in(self, sql: str, *params: object, among: Sequence[object]) -> Iterator[Any]:
        """Run a statement whose last parameter is `IN (...)`, for any number of values."""
        for at in range(0, len(among), _BATCH):
            batch = among[at : at + _BATCH]
            marks = ", ".join("?" * len(batch))
            yield from self.run(sql.replace("(...)", f"({marks})"), *params, *batch)

    def boards(self, names: Sequence[str]) -> list[IndexedBoard]:
        sql = """SELECT number, name, position, settings, revision, restricted
                 FROM dotboard_search_boards WHERE name IN (...)"""
        return [IndexedBoard(*row) for row in self.run_in(sql, among=names)]

    def advance(self, name: str, position: str, settings: str, restricted: bool = False) -> int:
        """Record a write to a board, and return the board's number."""
        sql = """INSERT INTO dotboard_search_boards (name, position, settings, revision, restricted)
                 VALUES (?, ?, ?, ?, ?) ON CONFLICT (name) DO UPDATE
                 SET position = excluded.position, settings = excluded.settings,
                     revision = excluded.revision, restricted = excluded.restricted"""
        self.run(sql, name, position, settings, secrets.token_hex(8), restricted)
        return self.boards([name])[0].number

    def digests(self, board: int, ids: Sequence[str] | None = None) -> dict[str, str]:
        return {id: digest for id, (digest, _) in self.sizes(board, ids).items()}

    def sizes(self, board: int, ids: Sequence[str] | None) -> dict[str, tuple[str, int]]:
        """Each entity's digest, and about how long its text is."""
        sql = f"SELECT id, digest, {_TEXT_LEN} FROM dotboard_search_entities WHERE board = ?"
        if ids is None:
            rows: Iterable[Any] = self.run(sql, board)
        else:
            rows = self.run_in(f"{sql} AND id IN (...)", board, among=ids)
        return {id: (digest, size) for id, digest, size in rows}

    def first_sizes(self, board: int, limit: int) -> list[tuple[str, int]]:
        sql = f"SELECT id, {_TEXT_LEN} FROM dotboard_search_entities WHERE board = ?"
        return self.run(f"{sql} ORDER BY id LIMIT ?", board, limit)

    def document(self, board: int, id: str) -> bytes | None:
        sql = "SELECT document FROM dotboard_search_entities WHERE board = ? AND id = ?"
        return next((document for (document,) in self.run(sql, board, id)), None)

    def vectors(self, board: int, ids: Sequence[str]) -> dict[str, bytes]:
        sql = "SELECT id, vectors FROM dotboard_search_entities WHERE board = ? AND id IN (...)"
        return dict(self.run_in(sql, board, among=ids))

    def remove(self, board: int, ids: Sequence[str]) -> None:
        self.remove_terms(board, ids)
        sql = "DELETE FROM dotboard_search_entities WHERE board = ? AND id IN (...)"
        list(self.run_in(sql, board, among=ids))

    def remove_words(self, board: int, limit: int) -> bool:
        """Remove about `limit` words of the board's vocabulary. False if it had none."""
        words = "dotboard_search_words WHERE board = ?"
        sql = f"SELECT max(word) FROM (SELECT word FROM {words} ORDER BY word LIMIT ?) AS first"
        [(last,)] = self.run(sql, board, limit)
        if last is not None:
            self.run(f"DELETE FROM {words} AND word <= ?", board, last)
        return last is not None

    def remove_board(self, board: int) -> None:
        """The board's words go with its row."""
        self.remove(board, list(self.digests(board)))
        self.run("DELETE FROM dotboard_search_boards WHERE number = ?", board)


class Database(Protocol):
    def transaction(self, *, write: bool = False) -> AbstractContextManager[Tables]:
        """One consistent view, or one atomic change. Failures leave it as `SearchError`."""

    def scrubbing(self, thorough: bool) -> Iterator[None]:
        """Erase what remains on disk of removed text, as far as the database allows, in slices."""

    def resume_scrubbing(self) -> None:
        """See to what was put off, by this process or by one that has ended."""

    def flush(self) -> None:
        """Empty the write-ahead log, if that is ours to do."""

    def close(self) -> None: ...
