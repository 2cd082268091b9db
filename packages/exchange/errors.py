"""What import and export raise."""

from collections.abc import Iterable

from ..errors import DotboardError


class ExchangeError(DotboardError, ValueError):
    """A file that cannot be read as a board, or a format that is not known."""


def quoted(text: str) -> str:
    """A file's words in a message: short, and with nothing that a terminal would obey."""
    return repr(text if len(text) <= 60 else f"{text[:59]}…")


def listed(texts: Iterable[str]) -> str:
    return ", ".join(map(quoted, dict.fromkeys(texts)))
