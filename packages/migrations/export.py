"""Old versions of a board's JSON export."""

from typing import Any

from ..errors import DotboardError
from .schema import upgrade_schema


def upgrade_export(document: dict[str, Any]) -> dict[str, Any]:
    """The document in the newest version. It is not checked here, but by its reader afterwards."""
    if document["version"] == 1:
        return _from_version_1(document)
    if "schema" in document and document.get("mode") != "custom":  # Release 0.2 may have made it.
        return document | {"schema": upgrade_schema(document["schema"])}
    return document


def _from_version_1(document: dict[str, Any]) -> dict[str, Any]:
    """Version 1 carries no type. It has always been read as an open board, whatever its `mode`."""
    if document.keys() & {"schema", "entities", "absent"}:
        raise DotboardError('"schema", "entities" and "absent" need "version": 2')
    is_known = document.get("mode") in ("retro", "kanban", "custom")  # The reader refuses a typo.
    return document | {"version": 2} | ({"mode": "open"} if is_known else {})
