"""How text is cut, stemmed, embedded and ranked."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal, SupportsFloat, get_args

from ..text.split import check_sizes
from .errors import SearchError

Pooling = Literal["mean", "first"]
Reranker = Callable[[str, list[str]], Iterable[SupportsFloat]]


@dataclass(frozen=True, slots=True, kw_only=True)
class SearchSettings:
    """A board that was indexed with other settings counts as not indexed.

    The settings `rerank` and `rerank_depth` are exceptions: they can change freely.
    """

    languages: tuple[str, ...] = ("english", "russian")  # Snowball's names
    chunk_len: int = 800
    overlap: int = 120
    model: str | None = None  # an ONNX embedding model: its name on Hugging Face, or a folder
    # How the model's token vectors become one. By default the model decides.
    pooling: Pooling | None = None
    rerank: Reranker | None = None  # scores texts against a query; higher is better
    rerank_depth: int = 15  # how many of the best chunks it is given

    def __post_init__(self) -> None:
        if isinstance(self.languages, str):
            raise SearchError(f"languages must be a tuple, such as ({self.languages!r},)")
        if self.pooling not in (None, *get_args(Pooling)):
            raise SearchError(f"pooling must be 'mean' or 'first', not {self.pooling!r}")
        if self.pooling and self.model is None:
            raise SearchError("pooling is a setting of an embedding model: set model too")
        if not (self.rerank is None or callable(self.rerank)):
            raise SearchError("rerank must be a function from a query and texts to scores")
        if not (isinstance(self.rerank_depth, int) and 2 <= self.rerank_depth <= 1_000):
            raise SearchError("rerank_depth must be a whole number from 2 to 1,000")
        try:
            check_sizes(self.chunk_len, self.overlap)
        except ValueError as error:
            raise SearchError(str(error)) from None
