"""The code that a user of the simulator brings. A trace cannot hold it."""

from collections.abc import Callable, Mapping, Sequence
from inspect import iscoroutinefunction, signature
from random import Random
from typing import Any, NamedTuple, TypeAlias

from ...crdt import ops
from ...crdt.performing import Perform
from ...crdt.retro.view import View
from ...sync.policy.hooks import Authorize, Context, Deny, Validate
from ...sync.policy.identity import Identity
from ..model.markers import MARKER_LEN
from ..trace import MAX_CLIENTS, SimulationError
from .device import BOARD

Draw: TypeAlias = Callable[[Random, View], Any]
Invariant: TypeAlias = Callable[[View], object]

OWN_STEP = "do."
"""The prefix of a step that performs the caller's own function, as in `do.hand_over`."""


def default_authorize(identity: Identity, board_id: str, params: ops.Params) -> bool:
    """The hook of a run that is given none. It refuses now and then, and it can raise."""
    match params:
        case ops.SetColor(_, value) | ops.SetField(_, _, value):
            values: Any = [value]
        case _:
            values = params.values.values() if isinstance(params, ops.Write) else ()
    if "red" in values and identity.user == "bob":
        raise RuntimeError("the host's hook has a fault")
    return "red" not in values and 2**53 - 1 not in values


def default_validate(context: Context, params: object) -> None:
    """The `validate` of some runs that are given none. Its message quotes the board."""
    if isinstance(params, ops.Delete) and len(context.view.deleted) % 3 == 2:
        newest = list(context.view.entities.values())[-20:]
        texts = [text for entity in newest for text, *_ in entity.variants.values() if text]
        words = [str(text).split(" ")[0][:MARKER_LEN] for text in texts[:20]]
        raise Deny(f"The trash is too full. Keep {' '.join(words)}")


class Host(NamedTuple):
    authorize: Authorize = default_authorize
    operations: Mapping[str, tuple[Perform, Draw]] = {}
    """Each function and what draws its params, by the name of their step."""
    invariant: Invariant | None = None
    validate: Validate | None = None
    identities: Sequence[Identity] = ()
    board_id: str = BOARD


def checked_host(
    authorize: Authorize | None,
    operations: Mapping[Perform, Draw] | None,
    invariant: Invariant | None,
    validate: Validate | None,
    identities: Sequence[Identity] | None,
    board_id: str,
) -> Host:
    if not (authorize is None or _takes(authorize, ("identity", "board_id", "params"))):
        raise SimulationError("authorize must be a function of (identity, board_id, params)")
    if validate is not None:
        _check_function("validate", validate, "context", "params")
    if identities is not None:
        _check_identities(identities)
    if not isinstance(board_id, str):
        raise SimulationError(f"board_id must be a string, not {type(board_id).__name__}")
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
    return Host(
        authorize or default_authorize, steps, invariant, validate, identities or (), board_id
    )


def _check_identities(identities: object) -> None:
    if not (isinstance(identities, Sequence) and all(isinstance(i, Identity) for i in identities)):
        raise SimulationError("identities must be a list that holds an Identity for each device")
    if not 1 <= len(identities) <= MAX_CLIENTS:
        raise SimulationError(f"identities must be 1 to {MAX_CLIENTS}, not {len(identities)}")
    first: dict[str, Identity] = {}
    for who in identities:
        if (other := first.setdefault(who.user, who)) != who or other.claims != who.claims:
            raise SimulationError(f"identities has two that differ for the user {who.user!a:.40}")


def _check_function(what: str, function: object, *parameters: str) -> None:
    """A hook that cannot be called would refuse every operation, and the empty run would pass."""
    if iscoroutinefunction(function) or not _takes(function, parameters):
        raise SimulationError(f"{what} must be a plain function of ({', '.join(parameters)})")


def _takes(function: object, parameters: tuple[str, ...]) -> bool:
    if not callable(function) or isinstance(function, type):
        return False
    try:
        signature(function).bind(*parameters)
    except TypeError:
        return False
    except ValueError:  # compiled functions may have no signature
        pass
    return True
