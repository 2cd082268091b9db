"""A full-text index of boards, and prompts built from its hits."""

from .context import build_context
from .errors import SearchError
from .hit import Hit
from .index import Index, open_index
from .settings import SearchSettings
from .suggestion import Suggestion

__all__ = [
    "Hit",
    "Index",
    "SearchError",
    "SearchSettings",
    "Suggestion",
    "build_context",
    "open_index",
]
