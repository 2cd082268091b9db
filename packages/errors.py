"""The root of the library's errors."""


class DotboardError(Exception):
    """Every error class of this library derives from this one."""


def shown_id(id: object) -> str:
    """An unknown id, for a message. A common slip is to pass the object that has the id."""
    if isinstance(getattr(id, "id", None), str):
        return f"<{type(id).__name__}>: pass its `.id`, not the whole object"
    return f"{id!r:.80}"
