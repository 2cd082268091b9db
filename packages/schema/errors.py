"""What an unsound schema raises."""

from ..errors import DotboardError


class SchemaError(DotboardError, ValueError):
    """A schema is not sound, or cannot follow the one that a board has. Nothing was changed."""
