"""Old versions of a board's JSON export."""

import hashlib
import json
from typing import Any

from ..errors import DotboardError
from .schema import upgrade_schema

_BUILT_IN = {"b36b498735864ed4": "retro", "92d360dd5a12e31d": "open", "72d060d85193fed4": "kanban"}
"""The built-in types of release 0.2, by the start of their digests."""


def upgrade_export(document: dict[str, Any]) -> dict[str, Any]:
    """The document in the newest version. It is not checked here, but by its reader afterwards."""
    if document["version"] == 1:
        return _from_version_1(document)
    if "schema" in document and document.get("mode") != "custom":  # Release 0.2 may have made it.
        text = json.dumps(document["schema"], sort_keys=True)
        if mode := _BUILT_IN.get(hashlib.sha256(text.encode()).hexdigest()[:16]):
            return document | {"schema": None, "mode": mode}  # It gains what that type has gained.
        return document | {"schema": upgrade_schema(document["schema"])}
    return document


def _from_version_1(document: dict[str, Any]) -> dict[str, Any]:
    """Version 1 carries no type. It has always been read as an open board, whatever its `mode`."""
    if document.keys() & {"schema", "entities", "absent"}:
        raise DotboardError('"schema", "entities" and "absent" need "version": 2')
    is_known = document.get("mode") in ("retro", "kanban", "custom")  # The reader refuses a typo.
    return document | {"version": 2} | ({"mode": "open"} if is_known else {})
