"""Draws a run from its seed: the board, the thresholds and the rates, then step after step."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, takewhile
from random import Random
from typing import NamedTuple, cast

from ..protocol.settings import Mode, Settings
from ..schema import Schema
from ..schema.builtin import BUILT_IN, mode_of
from .generators.choices import PhaseChoices
from .generators.commands import COMMANDS, ROLES
from .generators.operations import OPERATIONS
from .generators.rules import with_access_rules
from .nodes.host import Host
from .profiles import PROFILES, TRAFFIC, UNDER_READ_RULES, USUAL, WHOLE_BOARD
from .trace import PICK_BITS, USUAL_THRESHOLDS, Step, Trace, schema_in
from .world import World

_SHORT_RUN = 1_000
_OWN_SHARE = 0.25
"""The share of the operations that are the caller's own functions, if any were given."""
_COMMANDS = {command.__name__ for command in COMMANDS}


class Weights(NamedTuple):
    """The operations to draw from in one phase. A name is repeated to be drawn more often."""

    possible: list[str]
    suited: list[str]
    favoured: list[str]


def _weights_for(choices: PhaseChoices, favours: tuple[str, ...]) -> Weights:
    """An operation is drawn less often if it is allowed only on minor kinds, such as comments."""
    possible, suited, main = list[str](), list[str](), set[str]()
    for operation, (fits, _, weight) in OPERATIONS.items():
        name = operation.__name__
        possible += [name] * any(fits(choices.schema, intent) for intent in choices.possible)
        kinds = {intent.kind for intent in set(choices.allowed) if fits(choices.schema, intent)}
        if kinds.intersection(choices.main_kinds):
            main.add(name)
        suited += [name] * weight * (5 if name in main else bool(kinds))
    return Weights(possible, suited or possible, [name for name in favours if name in main])


def _columns_for(schema: Schema, mode: Mode) -> list[tuple[str, str]]:
    """The mode's usual columns, and every column that the schema names."""
    named = [limit.column for limit in schema.limits if limit.column]
    for kind in schema.kinds.values():
        defaults = [f.default for f in kind.fields.values() if f.type.is_place]
        named += [default[0] for default in defaults if isinstance(default, tuple)]
    return list(({id: id for id in named} | dict(Settings(mode=mode).columns)).items())


def _small_thresholds(random: Random) -> dict[str, int]:
    """About half of the thresholds, made so small that a short run reaches them.

    A count of 500 becomes 1 to 12, and 128 KiB becomes about 100 bytes to 12 KiB.
    """
    return {
        name: int(usual ** (random.uniform(0, 0.4) + 0.4 * name.endswith("_bytes")))
        for name, usual in USUAL_THRESHOLDS.items()
        if random.random() < 0.5
    }


class Schedule:
    def __init__(
        self,
        seed: int,
        profile: str,
        ops: int,
        clients: int,
        settings: Settings | None,
        schema: Schema | None,
        host: Host,
        upgrades: Sequence[Schema] = (),
    ) -> None:
        self._random = random = Random(f"{profile} {seed}")
        self._profile = chosen = PROFILES[profile]
        self._ops = ops
        self._own_steps = list(host.operations)
        self._weights: dict[PhaseChoices, Weights] = {}
        if settings is None:
            if schema is None:
                schema = BUILT_IN[random.choice(chosen.modes)]
                schema = with_access_rules(schema, random) if chosen.draws_rules else schema
            mode = cast(Mode, mode_of(schema))
            settings = Settings(
                mode=mode,
                columns=_columns_for(schema, mode),
                vote_limit=random.randint(1, 5),
                show_authors=random.random() < 0.5,
                fields=("x.owner", "x.tags"),
                secret_ballot=random.random() < chosen.secret_ballots,
            )
        schema = schema or BUILT_IN.get(settings.mode)
        self.trace = Trace(
            seed=seed,
            profile=profile,
            clients=clients,
            servers=random.choice(chosen.servers),
            focus=random.choice(chosen.focus),
            async_authorize=random.random() < chosen.hooks,
            validates=random.random() < chosen.hooks,
            thresholds={**chosen.thresholds, **_small_thresholds(random)},
            settings=settings,
            board_type=schema.data if schema else None,
            upgrades=tuple(one.data for one in upgrades),
        )
        self._rates = {"operate": 100.0}
        for kind, rate in {**USUAL, **chosen.rates}.items():
            rate *= (1.4 if kind in TRAFFIC else 3) ** random.uniform(-1, 1)
            self._rates[kind] = rate / max(1, ops / _SHORT_RUN) if kind in WHOLE_BOARD else rate
        if host.operations or host.invariant or upgrades:  # They are for just these schemas.
            for kind in ("upgrade", "migrate", "migrate_unaware"):
                self._rates.pop(kind, None)
        if schema and schema.restricted_kinds:
            self._rates = dict(UNDER_READ_RULES) | self._rates
        self._reveal_at = ops * random.uniform(*chosen.collect)
        self._agenda = self._draw_agenda(schema_in(self.trace))

    def _draw_agenda(self, schema: Schema) -> list[str]:
        """The phases that follow the first, in any order."""
        later, favours = list(schema.phases[1:]), self._profile.favours
        if not later:
            return []
        weights = {phase: _weights_for(PhaseChoices(schema, phase), favours) for phase in later}
        best = max(later, key=lambda phase: len(weights[phase].favoured))
        agenda = (later + [best] * (2 * len(later) if favours else 1)) * 2
        return self._random.sample(agenda, len(agenda))

    def steps(self, world: World) -> Iterator[Step]:
        """Steps until enough operations are made. Each is drawn once the one before has run."""
        endless, count = self._endless(world), len(self.trace.upgrades)
        for number in range(1, count + 2):
            due = self._ops * number / (count + 1)
            yield from takewhile(lambda _, due=due: world.count["ops"] < due, endless)  # type: ignore[misc]
            if number <= count:
                times = self._random.choice((1, 1, count))
                yield from self._migrate_unaware(self._random.randrange(len(world.devices)), times)

    def _endless(self, world: World) -> Iterator[Step]:
        random, clients = self._random, len(world.devices)
        kinds, weights = list(self._rates), list(accumulate(self._rates.values()))
        if self._profile.has_idle_viewer and "idle_refusals" in self.trace.thresholds:
            yield from self._idle_viewer(world)
        for _ in range(self._ops + 10):  # enough, unless the clients can do nothing at all
            for kind in random.choices(kinds, cum_weights=weights, k=100):
                who, pick = random.randrange(2 * clients), random.getrandbits(PICK_BITS)
                if kind == "operate":
                    choices = world.pool.choices(world.devices[who % clients].client)
                    yield Step(self._operation(choices), who, pick)
                elif kind == "paste":
                    yield from [Step(kind, who, pick)] * 4
                elif kind == "fill_replay_buffer":
                    yield from self._fill_replay_buffer(who, pick)
                elif kind == "edit_conflict":
                    yield from self._edit_conflict(who, pick)
                elif kind == "redo" and pick % 2:
                    yield from (Step("undo", who), Step("redo", who))
                elif kind == "forget_unanswered":
                    yield from (
                        self._erase_unanswered(world, who)
                        if pick % 2
                        else self._forget_before_undo(who)
                    )
                elif kind == "erase_brought_back":
                    yield from self._erase_brought_back(world, who, pick)
                elif kind == "work_unaware":
                    yield from self._work_unaware(who)
                elif kind == "migrate_unaware":
                    yield from self._migrate_unaware(who, 1 + pick % 3)
                elif kind == "step_back":
                    yield from self._step_back(world)
                elif kind == "facilitate":
                    yield from self._facilitate(world, who)
                else:
                    owners = kind in _COMMANDS and kind != "DeleteBoard" and random.random() < 0.7
                    yield Step(kind, 0 if owners else who, pick)

    def _idle_viewer(self, world: World) -> Iterator[Step]:
        """A viewer works until the log takes no more of the refusals, and is then promoted."""
        if others := len(world.pool.users) - 1:
            yield from (Step("Grant", 0, others * ROLES.index("viewer")), Step("exchange"))
            for _ in range(world.thresholds.idle_refusals + 1):
                yield from (Step("Create", 1), Step("exchange", 1))
            yield from (Step("readmit"), Step("exchange"))

    def _fill_replay_buffer(self, first: int, pick: int) -> Iterator[Step]:
        """Long texts push the replay buffer on, until it ends among a few fresh votes."""
        for who in range(first, first + 3):
            yield from (Step("Unvote", who), Step("Vote", who), Step("exchange", who))
        yield from [Step("fill_replay_buffer", 0, pick)] * 2
        yield from (Step("exchange"), Step("probe_replay_buffer", 0, pick))

    def _operation(self, choices: PhaseChoices) -> str:
        """Mostly an operation that is allowed in the phase that this client believes it is in."""
        random = self._random
        if self._own_steps and random.random() < _OWN_SHARE:
            return random.choice(self._own_steps)
        if choices not in self._weights:
            self._weights[choices] = _weights_for(choices, self._profile.favours)
        luck, (possible, suited, favoured) = random.random(), self._weights[choices]
        return random.choice(possible if luck < 0.1 else (luck > 0.5 and favoured) or suited)

    def _edit_conflict(self, first: int, pick: int) -> Iterator[Step]:
        """Three users open editors on one thing and save in turn. Two then do so again."""
        random, users = self._random, range(first, first + 3)
        yield from (Step("exchange", who) for who in users)
        yield from (Step("open_editor", who, pick) for who in users)
        yield from (Step("save_editor", who, random.getrandbits(PICK_BITS)) for who in users[:2])
        yield from (Step("exchange", who) for who in (*users[:2], first))
        yield from (Step("open_editor", who, pick) for who in users[:2])
        for who in random.sample(users, len(users)):
            yield Step("exchange", who)
            yield Step("save_editor", who, random.getrandbits(PICK_BITS))
            if random.random() < 0.3:
                yield Step("undo", who)
            yield Step("exchange", who)

    def _erase_brought_back(self, world: World, first: int, pick: int) -> Iterator[Step]:
        """Users settle a conflict, and then one of those who wrote its wordings is erased."""
        yield from (Step("connect", who) for who in range(first, first + 3))
        yield from self._edit_conflict(first, pick)
        writer = world.devices[(first + pick % 2) % len(world.devices)].user
        yield Step("erase_user", first, world.pool.users.index(writer))

    def _erase_unanswered(self, world: World, who: int) -> Iterator[Step]:
        """The owner names a user in a command and misses the answer. Then that user is erased."""
        if others := len(world.pool.users) - 1:
            yield from (Step("connect"), Step("Grant", 0, who % others), Step("lose_ack"))
            yield from (Step("work", server) for server in (0, 1, 0, 1))
            yield Step("erase_user", who, 1 + who % others)

    def _forget_before_undo(self, server: int) -> Iterator[Step]:
        """The history is forgotten between an edit and its undo, and before an answer comes."""
        yield from (Step(kind, 1) for kind in ("connect", "Create", "Delete", "lose_ack"))
        yield from (Step(kind) for kind in ("connect", "Create", "Write", "exchange"))
        yield from (Step("work", number) for number in (0, 1))
        yield Step("forget_history", server, 1)
        yield from (Step(kind) for kind in ("exchange", "connect", "exchange", "undo"))

    def _facilitate(self, world: World, who: int) -> Iterator[Step]:
        """The owner moves through the phases, repeats lost commands, and lets users back in."""
        roles = map(world.board.role, world.pool.users)
        if {None, "viewer"} & set(roles) and self._random.random() < 0.3:
            yield Step("readmit")
        if world.board.archived:
            yield Step("unarchive", who)
        past = (world.count["ops"] - self._reveal_at) / max(1, self._ops - self._reveal_at)
        if self._agenda and 0 <= past < 1:
            phase = self._agenda[int(past * len(self._agenda))]
            if phase != world.board.phase:
                turn = Step("SetPhase", 0, world.board.schema.phases.index(phase))
                if world.board.before_reveal and self._random.random() < 0.5:
                    yield from self._edit_across_reveal(who, turn)
                else:
                    yield from (turn, Step("exchange"))

    def _work_unaware(self, who: int) -> Iterator[Step]:
        """A user works, often offline, while the owner changes who may read what."""
        random = self._random
        yield from (Step(kind, who) for kind in ("connect", "exchange"))
        if random.random() < 0.5:
            yield Step("cut", who)
        for kind in random.choices(("Write", "Splice", "Create", "transact", "Vote"), k=3):
            yield Step(kind, who, random.getrandbits(PICK_BITS))
        yield from (Step("connect"), Step("exchange"))
        changes = "change_access", "transact", "Grant", "change_role"
        for kind in random.choices(changes, (4, 2, 1, 1), k=3):
            yield Step(kind, 0, random.getrandbits(PICK_BITS))
        yield Step("exchange")
        for _ in range(random.choice((0, 0, 1, 3))):
            yield from (Step("undo"), Step("exchange"))
        if random.random() < 0.3:
            yield Step("reload", who)
        yield from (Step("connect", who, random.randrange(2)), Step("exchange", who))

    def _migrate_unaware(self, who: int, times: int) -> Iterator[Step]:
        """A user works offline while the host upgrades the board, perhaps several times."""
        random = self._random
        yield from (Step(kind, who) for kind in ("connect", "exchange", "cut"))
        kinds = "Write", "Write", "Splice", "Create", "transact", "Together", "Add"
        for kind in random.choices(kinds, k=6):
            yield Step(kind, who, random.getrandbits(PICK_BITS))
        for _ in range(times):
            yield from (Step("migrate", who, random.getrandbits(PICK_BITS)), Step("work", who))
        if random.random() < 0.3:
            yield from (Step("save", who), Step("reload", who))
        yield from (Step("connect", who, random.randrange(2)), Step("exchange", who))

    def _step_back(self, world: World) -> Iterator[Step]:
        """The owner goes back by one phase, as after a slip, and then forward again."""
        board = world.board
        if board.phase and (now := board.schema.phases.index(board.phase)):
            for phase in (now - 1, now):
                yield from (Step("SetPhase", 0, phase), Step("exchange"))

    def _edit_across_reveal(self, first: int, reveal: Step) -> Iterator[Step]:
        """Three users rework a text just too late for the reveal. One reloads, and one undoes."""
        second, third, random = first + 1, first + 2, self._random
        yield from (Step(kind, third) for kind in ("Create", "exchange", "Delete", "Write"))
        yield from (Step("Create", who) for who in (first, second))
        yield Step("Together", second, random.getrandbits(PICK_BITS))
        yield from (Step("Write", who) for who in (first, second))
        yield from (Step("Splice", first, random.getrandbits(PICK_BITS)) for _ in range(3))
        yield from (reveal, Step("exchange"))
        yield from (Step(kind, first) for kind in ("reload", "connect", "exchange"))
        yield from (Step(kind, second) for kind in ("exchange", "undo"))
