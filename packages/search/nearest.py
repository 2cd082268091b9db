"""Exact search among the stored vectors, which are kept in memory board by board."""

import heapq
import threading
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .embedding import Vectors
from .tables import IndexedBoard, Match, Tables

CACHED_BOARDS = 256


class _Loaded(NamedTuple):
    revision: str
    entities: dict[str, tuple[str, slice]]  # id -> its digest, and its rows
    ids: list[str]  # of each row
    rows: NDArray[Any]


class Nearest:
    def __init__(self, dimensions: int) -> None:
        self._row = np.dtype([("piece", "<i4"), ("vector", "<f4", (dimensions,))])
        self._loaded: dict[str, _Loaded] = {}  # the least recently searched first
        self._lock = threading.Lock()

    def pack(self, vectors: Mapping[int, Vectors]) -> bytes:
        return np.array(list(vectors.items()), dtype=self._row).tobytes()

    def match(
        self, tables: Tables, vector: Vectors, boards: Sequence[IndexedBoard], limit: int
    ) -> list[Match]:
        matches = []
        for board in boards:
            _, _, ids, rows = self._load(tables, board)
            if excluded := tables.excluded.get(board.number):
                kept = [row for row, id in enumerate(ids) if id not in excluded]
                ids, rows = [ids[row] for row in kept], rows[kept]
            scores = rows["vector"] @ vector
            matches += [
                Match(board.number, ids[row], int(rows["piece"][row]), float(scores[row]))
                for row in np.argsort(-scores, kind="stable")[:limit]
                if scores[row] > 0
            ]
        return heapq.nlargest(limit, matches, key=lambda match: match.score)

    def cosines(self, packed: Sequence[bytes | None]) -> dict[tuple[int, int], float]:
        """Between the first vectors of each two entities, by their numbers in `packed`."""
        firsts = {n: self._unpack(rows)["vector"][0] for n, rows in enumerate(packed) if rows}
        vectors = np.array(list(firsts.values()))
        products = (vectors @ vectors.T).tolist()
        return {(a, b): products[i][j] for (i, a), (j, b) in combinations(enumerate(firsts), 2)}

    def forget(self, board: str) -> None:
        with self._lock:
            self._loaded.pop(board, None)

    def _load(self, tables: Tables, board: IndexedBoard) -> _Loaded:
        with self._lock:
            loaded = self._loaded.pop(board.name, None) or _Loaded("", {}, [], self._unpack(b""))
            if loaded.revision != board.revision:
                loaded = self._refreshed(tables, board, loaded)
            self._loaded[board.name] = loaded
            if len(self._loaded) > CACHED_BOARDS:
                del self._loaded[next(iter(self._loaded))]
            return loaded

    def _refreshed(self, tables: Tables, board: IndexedBoard, old: _Loaded) -> _Loaded:
        """Read only the entities that have changed."""
        digests = tables.digests(board.number)
        parts = {
            id: old.rows[rows]
            for id, (digest, rows) in old.entities.items()
            if digests.get(id) == digest
        }
        changed = tables.vectors(board.number, [id for id in digests if id not in parts])
        parts |= {id: self._unpack(packed) for id, packed in changed.items()}
        entities = {}
        ids: list[str] = []
        for id, part in parts.items():
            entities[id] = digests[id], slice(len(ids), len(ids) + len(part))
            ids += [id] * len(part)
        packed = b"".join(part.tobytes() for part in parts.values())
        return _Loaded(board.revision, entities, ids, self._unpack(packed))

    def _unpack(self, packed: bytes) -> NDArray[Any]:
        return np.frombuffer(packed, dtype=self._row)
