"""Each board's operation log and snapshot: in memory, on SQLite or on PostgreSQL."""

from ..sync.log.entries import Commit, Head, Record
from .base import Listed, News, Store, StoreError, UnknownBoard
from .catalog import BoardExists
from .listing import labels_of, time_of
from .urls import open_store

__all__ = [
    "BoardExists",
    "Commit",
    "Head",
    "Listed",
    "News",
    "Record",
    "Store",
    "StoreError",
    "UnknownBoard",
    "labels_of",
    "open_store",
    "time_of",
]
