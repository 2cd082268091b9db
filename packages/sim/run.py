"""One run: the steps with their faults, then a calm in which everything must drain."""

import hashlib
import traceback
from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass, field
from pathlib import Path

from ..collector import collector_paused
from ..protocol import commands
from ..protocol.packing import pack
from ..protocol.state_codec import canonical
from ..sync.log.entries import Archive
from ..sync.policy.identity import digest_of
from .events import TimelineEvent
from .model.schema import LEADERS
from .nodes.host import Host
from .non_interference import Variation, compare, swappable
from .profiles import PROFILES
from .steps.table import take_step
from .trace import Step, Trace, schema_in
from .violation import Violated, Violation
from .world import World

_MAX_ROUNDS = 100


@dataclass(frozen=True)
class Report:
    """How a run went."""

    seed: int
    profile: str
    ops: int
    """How many operations the clients made."""
    accepted: int
    """How many of those are in the final log."""
    digest: str | None
    """A hash of the final board, or None if a violation ended the run."""
    violation: Violation | None
    """The `checker` that objected and its `message`, or None if every promise held."""
    counters: Mapping[str, int] = field(repr=False)
    """How often each rare path was reached."""
    trace: Trace = field(repr=False)
    """The run as data, which `save` writes."""
    _own_steps: tuple[str, ...] = field(default=(), repr=False)

    @property
    def ok(self) -> bool:
        return self.violation is None

    @property
    def missed(self) -> list[str]:
        """The profile's rare paths, and the caller's operations, that the run never reached."""
        paths = (*PROFILES[self.profile].must_reach, *self._own_steps)
        return [path for path in paths if not self.counters.get(path)]

    def save(self, path: str | Path) -> None:
        """Write the steps as JSON, for `replay`. A failed run saves its shrunk steps."""
        self.trace.save(path)


@collector_paused()
def run(
    trace: Trace,
    host: Host,
    draw: Callable[[World], Iterable[Step]] | None = None,
    timeline: list[TimelineEvent] | None = None,
) -> Report:
    """Take the steps of `trace`, or those that `draw` gives. What happens goes into `timeline`."""
    # A user's own operation may rightly act on a secret, and then a twin would differ.
    has_twin = PROFILES[trace.profile].twin or bool(schema_in(trace).restricted_kinds)
    world = World(trace, host, timeline, has_twin and not (host.operations or trace.migrates))
    taken: list[Step] = []
    digest = violation = None
    try:
        _play(world, draw(world) if draw else trace.steps, taken)
        final = _judge(world)
        _check_non_interference(world, trace.with_steps(taken))
        digest = final
    except Violated as violated:
        violation = violated.violation
    except Exception as error:
        where = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{Path(where.filename).name}:{where.lineno}"
        violation = Violation("exception", f"{type(error).__name__} at {place}: {error}")

    world.close()
    forged = {dot.split(":")[0] for dots in world.forged.values() for dot in dots[:1]}
    accepted = sum(
        bool(entry.operation and entry.user) and entry.dot.split(":")[0] not in forged
        for entry in world.board.log
    )
    counters = {name: times for name, times in sorted(world.count.items()) if times}
    made = counters.pop("ops", 0)
    return Report(
        trace.seed,
        trace.profile,
        made,
        accepted,
        digest,
        violation,
        counters,
        trace.with_steps(taken),
        tuple(host.operations),
    )


def _play(world: World, steps: Iterable[Step], taken: list[Step]) -> None:
    _drain(world)
    for step in steps:
        taken.append(step)
        world.step += 1
        take_step(world, step)
    world.note(world.servers[0].name, "calm", "the faults stop")
    _drain(world)


def _variation_for(world: World) -> Variation:
    """What the observer of this finished run has never been allowed to see."""
    board, pool, observer = world.board, world.pool, world.observer
    texts = pool.texts_of_others(observer)
    kinds = {
        id.encode(): kind
        for (kind, author), ids in pool.ids.items()
        if kind and author not in (None, observer)
        for id in ids
    }
    unknown: Set[bytes] = {*texts, *kinds}
    for user, role in list(world.readers.all):
        if user == observer:
            unknown = world.readers.secrets_among(unknown, user, role)
    swaps = {kind: list(swappable(board.schemas, kind)) for kind in set(kinds.values())}
    values = {
        (id.decode(), name): pairs
        for id in unknown & kinds.keys()
        for name, pairs in swaps[kinds[id]]
    }
    secrets = {texts[marker] for marker in unknown & texts.keys()}
    votes = {vote for vote in board.unseen_votes if board.voters.get(vote, observer) != observer}
    if any(schema.has_read_rules for schema in board.schemas):
        votes = set()  # A ballot counts the votes on what its reader may read, so a target matters.
    world.count.update(twin_secret=len(secrets), twin_vote=len(votes), twin_value=len(values))
    world.count["twin_unreadable"] = len(unknown & board.restricted & texts.keys())
    return Variation(observer, secrets, votes, values, drastic=True)


def _check_non_interference(world: World, trace: Trace) -> None:
    if world.transcript is None:
        return
    drastic = _variation_for(world)
    # The milder variation is tried only if the drastic one could not be compared to the end.
    for variation in (drastic, drastic._replace(drastic=False)):
        twin = World(trace, world.host, None, True, variation)
        try:
            _play(twin, trace.steps, [])
        finally:
            twin.close()
        assert twin.transcript
        if compare(world.transcript, twin.transcript, world.count):
            return


def _drain(world: World) -> None:
    """Deliver everything until no traffic is left. Users who were shut out are let back in."""
    world.hooks.is_down = False
    for _ in range(_MAX_ROUNDS):
        before = world.traffic
        _let_everybody_in(world)
        for server in world.servers:
            for connection in [connection for connection in server.connections if connection.cut]:
                server.drop(connection)
            server.started().poke()
            server.work()
            server.announce_presence()
        for number, device in enumerate(world.devices):
            if device.connection is None or device.connection.cut:
                world.connect(device, number)
            world.exchange(device)
        if world.traffic == before and all(server.room for server in world.servers):
            if not any(
                connection.requests for server in world.servers for connection in server.connections
            ):
                return
            world.count["drain_waited"] += 1
    if world.count["drain_waited"]:
        raise Violated("hook", "authorize still raises TryLater, long after the last fault")
    raise Violated("liveness", f"there is still traffic {_MAX_ROUNDS} rounds after the last fault")


def _let_everybody_in(world: World) -> None:
    """A user who can change nothing is shut out too, once the log takes no more of the refusals."""
    board, server = world.board, world.servers[0]
    idle = {
        d.user for d in world.devices if d.connection and d.connection.close_reason == "too_large"
    }
    if idle and board.archived:
        server.started().request(Archive(False))
    for user in world.pool.users:
        if board.access.is_shut_out(user) or (board.role(user) == "viewer" and user in idle):
            server.started().request(commands.Grant(user=user, role="participant"))
        elif user in idle and not board.archived and board.role(user) not in LEADERS:
            server.started().request(commands.Grant(user=user, role="facilitator"))
    if not (board.access.open or all(map(board.role, world.pool.users))):
        digest = digest_of(f"the invite of entry {len(board.log)}")
        server.started().request(commands.AddInvite(role=world.pool.invited_role, digest=digest))


def _judge(world: World) -> str:
    """The last checks. Returns the digest of the board."""
    for device in world.devices:
        device.save()
    for checker in world.checkers:
        checker.drained(world.devices)
        for server in world.servers:
            checker.loaded(server.started().board)
    world.servers[0].stop()
    state = world.servers[0].started().board.doc.state
    return hashlib.sha256(pack(canonical(state))).hexdigest()[:16]
