"""What whoever imports may say of a file, where the file itself leaves a doubt."""

from collections.abc import Mapping
from typing import NamedTuple

from .errors import ExchangeError


class Options(NamedTuple):
    headers: Mapping[str, str] = {}
    """The header that has each role in a table, as in {"title": "Summary"}."""
    date_order: str | None = None
    sheet: str | None = None

    def refuse_headers(self) -> None:
        """For a reader that has found no table."""
        if self.headers:
            raise ExchangeError("--map is for a file that is one table, and this file is not")
