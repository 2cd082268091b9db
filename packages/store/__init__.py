"""Each board's operation log and snapshot: in memory, on SQLite or on PostgreSQL."""

from ..sync.log.entries import Head, Record
from .abilities import Bookmarking, Rewritable
from .base import Store, StoreError, UnknownBoard
from .catalog import BoardExists
from .urls import open_store

__all__ = [
    "BoardExists",
    "Bookmarking",
    "Head",
    "Record",
    "Rewritable",
    "Store",
    "StoreError",
    "UnknownBoard",
    "open_store",
]
