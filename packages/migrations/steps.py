"""What the databases' numbered lists of steps have in common.

A database's version is the number of the last step that it has had, and a new database has had
none. To change a table, add a step. Never edit a step that has been released.
"""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from ..errors import DotboardError

Steps: TypeAlias = Mapping[int, Sequence[str]]
"""The SQL statements of each step, by the step's number, in order."""


class MigrationError(DotboardError):
    """A database cannot be brought to today's version, and is left as it was."""


def statements_after(version: int, steps: Steps) -> list[str]:
    """The statements that a database of this version has not had."""
    if version > max(steps):
        raise MigrationError(
            f"it has schema version {version}, and this dotboard reads {max(steps)}:"
            " upgrade dotboard"
        )
    return [sql for number, step in steps.items() if number > version for sql in step]
