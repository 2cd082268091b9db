"""A deleted board leaves a tombstone, by which `dotboard copy` deletes that board's copies.

That a store lacks a board proves nothing: the store may be new, or restored, or the wrong one.
"""

import hashlib

from .base import Store


def tombstone_of(board: str, secret: bytes) -> bytes:
    """It tells nothing to anybody without a copy of the board, and fits no namesake."""
    return hashlib.blake2s(board.encode(), key=secret, digest_size=16, person=b"deleted").digest()


def delete_board(store: Store, board: str, secret: bytes) -> None:
    """Remove a board whose log says that it is deleted. `secret` is that of its `BoardState`."""
    store.add_tombstones([tombstone_of(board, secret)])
    store.delete(board)
