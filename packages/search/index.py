"""The index: derived data that follows each board's log, and can always be rebuilt."""

import time
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeAlias

from ..text import split_markdown
from .document import Document, digest
from .errors import IndexDamaged, SearchError
from .hit import Hit
from .settings import SearchSettings
from .tables import Database, IndexedBoard, Match, Tables

if TYPE_CHECKING:
    from .engine import Found

MAX_HITS = 1_000
_PAUSE_S = 0.002  # between slices, for other processes that wait to write

Readable: TypeAlias = Mapping[str, str] | None
"""The entities of a board that a search may use, each with the digest of its texts. None is all."""


def open_index(store_url: str, settings: SearchSettings | None = None) -> "Index":
    """Open the index of a store: `memory://`, `sqlite:///boards.db` or `postgresql://…`."""
    return Index(_database(store_url), settings or SearchSettings())


def _database(url: str) -> Database:
    from ..store.urls import is_in_memory, sqlite_path
    from .sqlite import SqliteDatabase

    if is_in_memory(url):
        return SqliteDatabase(None)
    if path := sqlite_path(url):
        return SqliteDatabase(_file_beside(path))
    if url.startswith(("postgresql://", "postgres://")):
        try:
            from .postgres import PostgresDatabase
        except ImportError as error:
            raise SearchError("PostgreSQL needs: pip install 'dotboard[postgres]'") from error
        return PostgresDatabase(url)
    # The URL may hold a password, so it is not repeated.
    raise SearchError("a store's URL is memory://, sqlite:///PATH or postgresql://HOST/DATABASE")


def _file_beside(store_path: str) -> Path:
    return Path(f"{store_path}-search").resolve()


def _has_index(store_url: str) -> bool:
    from ..store.urls import is_in_memory, sqlite_path

    if is_in_memory(store_url):
        return False
    if path := sqlite_path(store_url):
        return _file_beside(path).exists()
    from .postgres import has_index

    return has_index(store_url)


class Index:
    """Made by `open_index`. Any number of threads and processes may share one index."""

    def __init__(self, database: Database, settings: SearchSettings) -> None:
        from .engine import Engine  # a client imports this package for `Hit` alone
        from .writer import Writer

        self._database = database
        self._engine = Engine(settings)
        chunker = partial(split_markdown, chunk_len=settings.chunk_len, overlap=settings.overlap)
        self._writer = Writer(self._transaction, self._engine, chunker)
        self._closed = False
        with suppress(IndexDamaged):  # A wrong path or a newer schema is reported here already.
            database.resume_scrubbing()

    def position(self, board: str) -> str | None:
        """What the last `write` to the board was given, or None if it is not indexed."""
        with suppress(IndexDamaged), self._transaction() as tables:
            for stored in self._boards(tables, [board]):
                return stored.position
        return None

    def write(
        self,
        board: str,
        documents: Mapping[str, Sequence[str]],
        *,
        position: str,
        after: str | None,
        replace: bool = False,
        restricted: bool = False,
    ) -> bool:
        """Store each entity's text variants, the winner first. No variants removes the entity.

        Returns False, and changes nothing, unless the board's position is `after`. With
        `replace`, the board's other entities are removed. `search` passes over a `restricted`
        board, since it cannot tell who may read what there.
        """
        if any(isinstance(variants, str) for variants in documents.values()):
            raise SearchError("an entity's variants must be a list of texts, not one text")
        if not all(map(_storable, [board, position, *documents])):
            raise SearchError("an id or a position cannot hold NUL or a lone surrogate")
        write = partial(self._writer.write, board, documents, position, after, replace, restricted)
        try:
            return write()
        except IndexDamaged:
            return write()

    def search(
        self, query: str, boards: Sequence[str], *, limit: int = 10, neighbours: int = 0
    ) -> list[Hit]:
        """The chunks of `boards` that best answer `query`, best first.

        Each hit is widened by `neighbours` chunks on both sides, within its section.
        """
        return self._search(query, boards, {}, limit, neighbours)

    def _search(
        self,
        query: str,
        boards: Sequence[str],
        readable: Mapping[str, Readable],
        limit: int,
        neighbours: int,
    ) -> list[Hit]:
        if isinstance(boards, str):
            raise SearchError(f"boards must be a list, such as [{boards!r}]")
        if limit < 0 or neighbours < 0:
            raise SearchError("limit and neighbours must be 0 or more")
        question, limit = self._engine.question(query), min(limit, MAX_HITS)
        documents: dict[tuple[int, str], Document] = {}
        with self._transaction() as tables:
            indexed = self._boards(tables, boards)
            indexed = [board for board in indexed if board.name in readable or not board.restricted]
            for board in indexed:
                if (allowed := readable.get(board.name)) is not None:
                    stored = tables.digests(board.number).items()
                    tables.excluded[board.number] = {
                        id for id, of in stored if allowed.get(id) != of
                    }
            found = self._engine.find(tables, question, indexed, limit)
            for source in {(match.board, match.id) for match in found.matches}:
                documents[source] = Document.decode(tables.document(*source) or b"")
        matches = self._engine.rerank(
            question, found.matches, lambda m: documents[m.board, m.id].in_context(m.piece)
        )
        names = {board.number: board.name for board in indexed}
        return [
            self._hit(names[m.board], documents[m.board, m.id], m, found, neighbours)
            for m in matches[:limit]
        ]

    def drop(self, board: str) -> None:
        """Remove a board, and erase its text from the file as far as the database allows."""
        for _ in dropping(self, board):
            time.sleep(_PAUSE_S)

    def close(self) -> None:
        self._closed = True
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def _transaction(self, *, write: bool = False) -> Iterator[Tables]:
        if self._closed:
            raise SearchError("the search index is closed")
        with self._database.transaction(write=write) as tables:
            yield tables

    def _boards(self, tables: Tables, names: Sequence[str]) -> list[IndexedBoard]:
        found = tables.boards(list(filter(_storable, dict.fromkeys(names))))
        return [board for board in found if board.settings == self._engine.fingerprint]

    def _hit(
        self, board: str, document: Document, match: Match, found: "Found", neighbours: int
    ) -> Hit:
        piece = document.pieces[match.piece]
        source = document.variants[piece.variant]
        around = document.around(match.piece, neighbours)
        start, end = around[0].start, around[-1].end
        snippet, highlights = self._engine.snippet(source[piece.start : piece.end], found)
        return Hit(
            board=board,
            id=match.id,
            chunk_id=digest(board, match.id, piece.key),
            variant=piece.variant,
            start=start,
            end=end,
            text=source[start:end],
            path=tuple(piece.headings),
            snippet=snippet,
            highlights=highlights,
            score=match.score,
            header=around[0].header,
        )


# The functions below serve the server and the command. They are not methods, because every method
# of `Index` is public.


def slices(
    index: Index, board: str, documents: Mapping[str, Sequence[str]], *, replace: bool = False
) -> Generator[None, None, list[Mapping[str, Sequence[str]]]]:
    """Split a large `write` into one or more small writes, leaving out what is stored already.

    First it removes what was indexed with other settings, and yields between those steps.
    """
    yield from index._writer.clearing(board)
    return index._writer.slices(board, documents, replace)


def search_within(
    index: Index,
    query: str,
    boards: Sequence[str],
    readable: Mapping[str, Readable],
    limit: int,
    neighbours: int,
) -> list[Hit]:
    """`Index.search`, as if the index held only what is `readable`, on the boards that it has."""
    return index._search(query, boards, readable, limit, neighbours)


def restricted_among(index: Index, boards: Sequence[str]) -> list[str]:
    with index._transaction() as tables:
        return [board.name for board in index._boards(tables, boards) if board.restricted]


def clusters(
    index: Index, board: str, texts: Mapping[str, str], readable: Readable = None
) -> list[tuple[str, list[str]]]:
    """Titles, each with the ids of similar texts. A model's vectors come from the index."""
    ids, vectors = list(texts), {}
    with index._transaction() as tables:
        for stored in index._boards(tables, [board]):
            digests = tables.digests(stored.number, ids).items()
            current = [id for id, of in digests if readable is None or readable.get(id) == of]
            vectors = tables.vectors(stored.number, current)
    found = index._engine.clusters(list(texts.values()), list(map(vectors.get, ids)))
    return [(title, [ids[number] for number in members]) for title, members in found]


def dropping(index: Index, board: str, *, thorough: bool = True) -> Iterator[None]:
    """`Index.drop`, one short slice at each step. If it is left unfinished, drop the board again.

    On SQLite the last step rewrites the file, which takes longer the more other boards hold.
    For a large file that step comes later, in the background, unless `thorough` is set.
    """
    if not _storable(board):
        return
    index._engine.forget(board)
    with suppress(IndexDamaged):  # A damaged index is made anew, so every board is gone.
        if index._writer.mark_dropped(board):
            yield from index._writer.emptying(board)
            yield from index._database.scrubbing(thorough)
            index._writer.remove(board)
            index._database.flush()


def dropping_if_indexed(store_url: str, board: str) -> Iterator[None]:
    """`dropping`, for a process that does not search. It makes no index, and loads no model."""
    if _has_index(store_url):
        with open_index(store_url) as index:
            yield from dropping(index, board)


def invalidate(index: Index, board: str) -> None:
    """Make the board count as not indexed, so that it is indexed anew."""
    with suppress(IndexDamaged):
        index._writer.mark_dropped(board)


def _storable(name: str) -> bool:
    return "\0" not in name and name.encode(errors="replace").decode() == name
