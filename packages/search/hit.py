"""One result of a search."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Hit:
    """A chunk of an entity's text. All offsets are in code points."""

    board: str
    id: str  # the id of an entity of any kind
    chunk_id: str  # lasts as long as the chunk's text and headings do
    variant: int  # 0 is the winning text
    start: int
    end: int
    text: str  # variants[variant][start:end]
    path: tuple[str, ...]  # board, column, group and headings, as far as they apply
    snippet: str  # plain text
    highlights: tuple[tuple[int, int], ...]  # ranges of the snippet that match the query
    score: float  # higher is better; comparable within one search only
    header: str = ""  # the header of the table that `text` begins in, if it lies before `start`
    field: str = "text"  # which of the entity's text fields; `variant` counts within it
