"""A board as text."""

from collections.abc import Mapping

from ..crdt import View
from ..crdt.values import is_id
from ..protocol import Settings
from .errors import ExchangeError
from .json.writer import write_json
from .kinds import every_entity
from .markdown.writer import write_markdown
from .table.csv_writer import write_csv

_FORMATS = ("json", "md", "csv")


def export_board(
    view: View, settings: Settings, format: str, *, authors: Mapping[str, str] | None = None
) -> str:
    """All that `view` shows, as "json", "md" or "csv". Save it as UTF-8, line ends unchanged.

    `authors` has the name of each actor that the board shows. Markdown and CSV hold those names.
    """
    if not (isinstance(view, View) and isinstance(settings, Settings)):
        given = f"{type(view).__name__} and {type(settings).__name__}"
        raise ExchangeError(f"an export takes a View and Settings, not {given}")
    if format not in _FORMATS:
        raise ExchangeError(f"the format must be one of {', '.join(_FORMATS)}, not {format!r:.40}")
    titles = dict(settings.columns)
    # A bare replica may use columns that the settings don't list.
    parents = {entity.place[0] for entity in every_entity(view).values() if entity.place}
    used = {parent for parent in parents if not is_id(parent)}
    titles |= {id: id for id in sorted(used - titles.keys())}
    if format != "json" and not any(kind.in_columns for kind in view.schema.kinds.values()):
        titles = {}  # A whiteboard shows no columns.
    complete = settings.model_copy(update={"columns": tuple(titles.items())})
    if format == "json":
        return write_json(view, complete)
    return (write_markdown if format == "md" else write_csv)(view, complete, authors or {})
