"""The code that a user of the simulator brings. A trace cannot hold it."""

from collections.abc import Callable, Mapping
from inspect import iscoroutinefunction, signature
from random import Random
from typing import Any, NamedTuple, TypeAlias

from ..crdt import ops
from ..crdt.performing import Perform
from ..crdt.view import View
from ..sync.identity import Identity
from .trace import SimulationError

Authorize: TypeAlias = Callable[[Identity, str, ops.Params], bool]
Draw: TypeAlias = Callable[[Random, View], Any]
Invariant: TypeAlias = Callable[[View], object]

OWN_STEP = "do."
"""The step of a user's own operation is named by this and then the function's name."""


def house_rules(identity: Identity, board_id: str, params: ops.Params) -> bool:
    """The hook of a run that is given none. It refuses now and then, and it can raise."""
    match params:
        case ops.SetColor(_, value) | ops.SetField(_, _, value):
            values: Any = [value]
        case _:
            values = params.values.values() if isinstance(params, ops.Write) else ()
    if "black" in values:
        raise RuntimeError("the host's hook has a fault")
    return "red" not in values and 2**53 - 1 not in values


class Host(NamedTuple):
    authorize: Authorize = house_rules
    operations: Mapping[str, tuple[Perform, Draw]] = {}
    """By the name of their step."""
    invariant: Invariant | None = None


def checked_host(
    authorize: Authorize | None,
    operations: Mapping[Perform, Draw] | None,
    invariant: Invariant | None,
) -> Host:
    if authorize is not None:
        _check_function("authorize", authorize, "identity", "board_id", "params")
    if invariant is not None:
        _check_function("invariant", invariant, "view")
    if not (operations is None or isinstance(operations, Mapping)):
        raise SimulationError("operations must map each function to one that draws its params")
    steps: dict[str, tuple[Perform, Draw]] = {}
    for function, draw in (operations or {}).items():
        name = getattr(function, "__name__", type(function).__name__)
        _check_function(f"the operation {name}", function, "state", "params", "clock")
        _check_function(f"what draws the params of {name}", draw, "random", "view")
        if steps.setdefault(OWN_STEP + name, (function, draw))[0] is not function:
            raise SimulationError(f"two operations are named {name}, and a trace goes by names")
    return Host(authorize or house_rules, steps, invariant)


def _check_function(what: str, function: object, *parameters: str) -> None:
    """A hook that cannot be called would refuse every operation, and the empty run would pass."""
    if not _takes(function, parameters):
        raise SimulationError(f"{what} must be a plain function of ({', '.join(parameters)})")


def _takes(function: object, parameters: tuple[str, ...]) -> bool:
    if not callable(function) or isinstance(function, type) or iscoroutinefunction(function):
        return False
    try:
        signature(function).bind(*parameters)
    except TypeError:
        return False
    except ValueError:  # compiled functions may have no signature
        pass
    return True
