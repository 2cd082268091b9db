"""Performs an operation: one of `ops`, or a pure function of the user's own."""

from collections.abc import Callable
from typing import Any, TypeAlias

from .dots import Clock
from .errors import InvalidOperation
from .operation import check_limits, check_operation, read_operation
from .ops import Params
from .ops._registry import OPERATIONS, not_an_operation
from .state import State, holds_text

__all__ = ["OPERATIONS", "Doable", "Perform", "perform"]

Perform: TypeAlias = Callable[[State, Any, Clock], State]
Doable: TypeAlias = Params | Perform


def perform(state: State, params: Doable, clock: Clock, argument: Any = None) -> State:
    """The operation's delta. If `params` is a function, it is called with `argument`."""
    if built_in := OPERATIONS.get(type(params)):
        if argument is not None:
            raise InvalidOperation("only a function takes an argument: pass `replacing` by name")
        return built_in(state, params, clock)
    if isinstance(params, type) or not callable(params):
        raise not_an_operation(params)
    return _checked(params(state, argument, clock), state, clock)


def _checked(delta: object, state: State, clock: Clock) -> State:
    """Check a function's delta as a server would, before anything has changed."""
    if not isinstance(delta, State):
        raise InvalidOperation(f"an operation must return a State, not {type(delta).__name__}")
    if delta.votes or delta.tombstones:
        raise InvalidOperation("a vote cannot be part of an operation of your own: use ops.Vote")
    if holds_text(delta):
        raise InvalidOperation("a splice cannot be part of an operation of your own: use Splice")
    operation = read_operation(delta)
    if (operation.dot, operation.lamport) != (clock.dot, clock.lamport):
        raise InvalidOperation("an operation must write under the clock that it is given")
    check_operation(operation, state.entities.get, clock.schema)
    return check_limits(delta)
