"""An entity as the index keeps it: its texts, and where each of its chunks lies in them."""

import hashlib
import json
import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from ..text import Passage
from .errors import IndexDamaged

Chunker = Callable[[str], Sequence[Passage]]

_to_json = json.JSONEncoder(ensure_ascii=False).encode


class Piece(NamedTuple):
    """A passage without its text."""

    variant: int
    section: int
    start: int
    end: int
    headings: Sequence[str]
    header: str
    key: str  # the same for the same passage, wherever an edit has moved it


@dataclass(frozen=True, slots=True)
class Document:
    variants: Sequence[str]
    pieces: Sequence[Piece]

    @classmethod
    def cut(cls, variants: Sequence[str], chunker: Chunker) -> Self:
        pieces = []
        for variant, source in enumerate(variants):
            seen: Counter[str] = Counter()
            for start, _, end, text, headings, section, header in chunker(source):
                content = digest(headings, header, text)
                seen[content] += 1
                key = f"{content}-{seen[content]}"
                pieces.append(Piece(variant, section, start, end, headings, header, key))
        return cls(variants, pieces)

    def searchable(self) -> dict[int, str]:
        """What to index, by piece number. A passage that variants share is found once."""
        numbers: dict[str, int] = {}
        for number, piece in enumerate(self.pieces):
            numbers.setdefault(piece.key, number)
        return {number: self.in_context(number) for number in numbers.values()}

    def in_context(self, number: int) -> str:
        """A piece's text, under its headings and its table's header."""
        piece = self.pieces[number]
        text = self.variants[piece.variant][piece.start : piece.end]
        return "\n".join([*filter(None, [*piece.headings, piece.header]), text])

    def around(self, number: int, neighbours: int) -> Sequence[Piece]:
        """A piece, and up to `neighbours` on each side of it within its section."""
        own = self.pieces[number]
        near = self.pieces[max(number - neighbours, 0) : number + neighbours + 1]
        return [p for p in near if (p.variant, p.section) == (own.variant, own.section)]

    def encode(self) -> bytes:
        # Compressed for the checksum as much as for the size.
        return zlib.compress(_to_bytes([list(self.variants), self.pieces]), 1)

    @classmethod
    def decode(cls, encoded: bytes) -> Self:
        try:
            variants, pieces = json.loads(zlib.decompress(encoded))
        except zlib.error:
            raise IndexDamaged("a stored text fails its checksum") from None
        return cls(variants, [Piece(*piece) for piece in pieces])


def digest(*values: object) -> str:
    return hashlib.blake2b(_to_bytes(values), digest_size=10).hexdigest()


def _to_bytes(value: object) -> bytes:
    return _to_json(value).encode(errors="surrogatepass")
