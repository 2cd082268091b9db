"""The simulator's two ways in: from a seed, and from a saved trace."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path

from ..crdt.performing import Perform
from ..crdt.upgrading import check_renames
from ..protocol.settings import Settings
from ..schema import Schema, SchemaError
from ..sync.policy.hooks import Authorize, Validate
from ..sync.policy.identity import Identity
from .nodes.device import BOARD
from .nodes.host import OWN_STEP, Draw, Invariant, checked_host
from .profiles import PROFILES
from .run import Report, run
from .schedule import Schedule
from .shrink import shrunk
from .steps.table import CLIENT_STEPS, SERVER_STEPS
from .trace import MAX_CLIENTS, SimulationError, load_trace

OPS = 500
CLIENTS = 5


def simulate(
    seed: int = 0,
    *,
    ops: int = OPS,
    clients: int = CLIENTS,
    profile: str = "default",
    settings: Settings | None = None,
    authorize: Authorize | None = None,
    shrink: bool = True,
    schema: Schema | None = None,
    upgrades: Sequence[Schema] = (),
    operations: Mapping[Perform, Draw] | None = None,
    invariant: Invariant | None = None,
    validate: Validate | None = None,
    identities: Sequence[Identity] | None = None,
    board_id: str = BOARD,
) -> Report:
    """Run a board until its clients have made `ops` operations. Equal arguments give equal runs.

    `authorize` and `validate` are the hooks that a `BoardServer` takes. A checker calls `authorize`
    too, so the hook must always give the same answer to the same question. `identities` lists the
    user of each device.

    `operations` maps each function of your own to a `draw(random, view)` that gives its params.
    `invariant(view)` raises if a board is broken. `upgrades` are the versions that follow `schema`.
    """
    check_request(seed, ops, clients, profile)
    if not (settings is None or isinstance(settings, Settings)):
        raise SimulationError(f"settings must be a Settings, not {type(settings).__name__}")
    if not (schema is None or isinstance(schema, Schema)):
        raise SimulationError(f"schema must be a Schema, not {type(schema).__name__}")
    if not (isinstance(upgrades, Sequence) and all(isinstance(one, Schema) for one in upgrades)):
        raise SimulationError("upgrades must be a list of Schema")
    if upgrades and not schema:
        raise SimulationError("upgrades needs the schema that the board starts with")
    for number, pair in enumerate(pairwise([schema, *upgrades] if schema else []), 1):
        try:
            check_renames(*pair)
        except SchemaError as error:
            raise SimulationError(f"upgrade {number}: {error}") from None
    host = checked_host(authorize, operations, invariant, validate, identities, board_id)
    if identities and clients not in (CLIENTS, len(identities)):
        raise SimulationError(f"there are {clients} clients, but {len(identities)} identities")
    clients = len(host.identities) or clients
    schedule = Schedule(seed, profile, ops, clients, settings, schema, host, upgrades)
    report = run(schedule.trace, host, schedule.steps)
    return shrunk(report, host) if shrink else report


def replay(
    path: str | Path,
    *,
    authorize: Authorize | None = None,
    operations: Mapping[Perform, Draw] | None = None,
    invariant: Invariant | None = None,
    validate: Validate | None = None,
    identities: Sequence[Identity] | None = None,
    board_id: str = BOARD,
) -> Report:
    """Run a trace that `Report.save` wrote. A trace holds no code, so pass your hooks again."""
    host = checked_host(authorize, operations, invariant, validate, identities, board_id)
    trace = load_trace(path)
    _check_profile(trace.profile)
    for number, (kind, _, _) in enumerate(trace.steps, 1):
        if kind in CLIENT_STEPS or kind in SERVER_STEPS or kind in host.operations:
            continue
        if kind.startswith(OWN_STEP):
            name = f"{kind.removeprefix(OWN_STEP)!a:.40}"
            raise SimulationError(f"{path} does {name}: pass that to `replay` in `operations`")
        raise SimulationError(f"step {number} of {path} is of no known kind: {kind!a:.40}")
    return run(trace, host)


def check_request(seed: int, ops: int, clients: int, profile: str) -> None:
    for name, number in (("seed", seed), ("ops", ops), ("clients", clients)):
        if type(number) is not int:
            raise SimulationError(f"{name} must be an integer, not {type(number).__name__}")
    if ops < 0:
        raise SimulationError(f"ops must not be negative, and is {ops}")
    if not 1 <= clients <= MAX_CLIENTS:
        raise SimulationError(f"clients must be from 1 to {MAX_CLIENTS}, not {clients}")
    _check_profile(profile)


def _check_profile(profile: str) -> None:
    if not (isinstance(profile, str) and profile in PROFILES):
        raise SimulationError(f"there is no profile {profile!a:.40}: take {', '.join(PROFILES)}")
