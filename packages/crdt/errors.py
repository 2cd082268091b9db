"""What the model raises."""

from ..errors import DotboardError


class InvalidOperation(DotboardError, ValueError):
    """Bad params, an unknown id or an entity of the wrong kind. Nothing was changed."""


class UnknownTarget(InvalidOperation):
    """An operation names an entity or a vote that the board does not have."""

    where = ""
    """The kind and the field of the reference, as the start of a message."""


class WrongKind(InvalidOperation):
    """An operation names an entity of a kind that it does not apply to."""


class Oversized(InvalidOperation):
    """A value, or a whole operation, is past a limit of size."""


class SchemaError(DotboardError, ValueError):
    """A schema is not sound, or cannot follow the one that a board has. Nothing was changed."""
