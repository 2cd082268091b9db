"""Which function performs which params. The package fills the table when it is imported."""

from collections.abc import Callable
from typing import Any

from ..dots import Clock
from ..errors import InvalidOperation
from ..state import State

OPERATIONS: dict[type, Callable[[State, Any, Clock], State]] = {}


def not_an_operation(params: object) -> InvalidOperation:
    what = f"the class {params.__name__}" if isinstance(params, type) else type(params).__name__
    return InvalidOperation(f"{what} is not an operation of dotboard.crdt.ops")
