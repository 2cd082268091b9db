"""Draws a run from its seed: first the board and the fault rates, then step after step."""

from collections.abc import Iterator
from itertools import accumulate, takewhile
from random import Random

from ..protocol.settings import Phase, Settings
from .actions import ACTIONS, COMMANDS, PHASES
from .profiles import PROFILES, TRAFFIC, USUAL, WHOLE_BOARD
from .trace import PICK_BITS, Step, Trace
from .world import World

_SHORT_RUN = 1_000
_ANY = tuple(action.__name__ for action in ACTIONS)
_COMMANDS = {command.__name__ for command in COMMANDS}

_WRITING = ("CreateSticker", "EditText", "SetColor", "Move", "Delete", "Restore", "SetField")
_ACTING = ("CreateAction", "EditText", "Assign", "SetDone", "Delete", "Restore", "SetField")
_SUITED: dict[Phase | None, tuple[str, ...]] = {
    None: _ANY,
    "collect": ("CreateSticker", "EditText", *_WRITING),
    "group": ("CreateGroup", "RenameGroup", "SetGroup", "SetGroup", "Move", *_WRITING),
    "vote": ("Vote", "Vote", "Unvote", "Unvote"),
    "discuss": _ACTING,
    "actions": _ACTING,
}


class Schedule:
    def __init__(
        self, seed: int, profile: str, ops: int, clients: int, settings: Settings | None
    ) -> None:
        self._random = random = Random(f"{profile} {seed}")
        self._profile = chosen = PROFILES[profile]
        self._ops = ops
        own = Settings(
            mode=random.choice(chosen.modes),
            vote_limit=random.randint(1, 5),
            show_authors=random.random() < 0.5,
            fields=("x.owner", "x.tags"),
        )
        self.trace = Trace(
            seed=seed,
            profile=profile,
            clients=clients,
            servers=random.choice(chosen.servers),
            focus=random.choice(chosen.focus),
            settings=settings or own,
        )
        self._rates = {"operate": 100.0}
        for kind, rate in {**USUAL, **chosen.rates}.items():
            rate *= (1.4 if kind in TRAFFIC else 3) ** random.uniform(-1, 1)
            self._rates[kind] = rate / max(1, ops / _SHORT_RUN) if kind in WHOLE_BOARD else rate
        self._reveal_at = ops * random.uniform(*chosen.collect)
        self._agenda = random.sample(chosen.phases * 2, len(chosen.phases) * 2)

    def steps(self, world: World) -> Iterator[Step]:
        """Until the clients have made their operations. Each is drawn after the last is taken."""
        random, clients = self._random, len(world.devices)
        kinds, weights = list(self._rates), list(accumulate(self._rates.values()))
        for _ in range(self._ops + 10):  # enough, unless the clients can do nothing at all
            for kind in random.choices(kinds, cum_weights=weights, k=100):
                if world.count["ops"] >= self._ops:
                    return
                who, pick = random.randrange(2 * clients), random.getrandbits(PICK_BITS)
                if kind == "operate":
                    phase = world.devices[who % clients].core.standing.phase
                    yield Step(self._operation(phase), who, pick)
                elif kind == "paste":
                    yield from [Step(kind, who, pick)] * min(4, self._ops - world.count["ops"])
                elif kind == "fill_tail":
                    yield from [Step(kind, 0, pick)] * min(2, self._ops - world.count["ops"])
                    yield from (Step("exchange"), Step("probe_tail", 0, pick))
                elif kind == "quarrel":
                    yield from takewhile(
                        lambda _: world.count["ops"] < self._ops, self._quarrel(who, pick)
                    )
                elif kind == "lead":
                    yield from self._lead(world)
                else:
                    owners = kind in _COMMANDS and kind != "DeleteBoard" and random.random() < 0.7
                    yield Step(kind, 0 if owners else who, pick)

    def _operation(self, phase: Phase | None) -> str:
        """Mostly what the phase is for, as this client knows it."""
        luck, suited = self._random.random(), _SUITED[phase]
        if luck < 0.1:
            return self._random.choice(_ANY)
        favoured = [kind for kind in self._profile.favours if kind in suited] if luck > 0.5 else ()
        return self._random.choice(favoured or suited)

    def _quarrel(self, first: int, pick: int) -> Iterator[Step]:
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

    def _lead(self, world: World) -> Iterator[Step]:
        """The owner keeps to an agenda, and says it again if it got lost. Exile is short."""
        roles = map(world.board.role, world.props.users)
        if {None, "viewer"} & set(roles) and self._random.random() < 0.3:
            yield Step("readmit")
        past = (world.count["ops"] - self._reveal_at) / (self._ops - self._reveal_at)
        if world.board.phase and past >= 0:
            phase = self._agenda[int(past * len(self._agenda))]
            if phase != world.board.phase:
                yield Step("SetPhase", 0, PHASES.index(phase))
                yield Step("exchange")
