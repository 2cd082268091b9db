"""A run as data. Any step is valid in any world, so a trace can be cut down and still runs."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from random import Random
from typing import Annotated, Any, NamedTuple, TypeVar

from pydantic import Field, ValidationError, field_validator

from ..errors import DotboardError
from ..migrations.trace import VERSION, migrate_trace
from ..protocol.errors import from_validation
from ..protocol.settings import Model, Settings
from ..schema import Schema, SchemaError
from ..schema.builtin import BUILT_IN, read_schema
from ..sync.client.outbox import WINDOW_MESSAGES
from ..sync.log.creation import check_columns
from ..sync.room.thresholds import THRESHOLDS

MAX_CLIENTS = 100
PICK_BITS = 53  # what any reader of JSON keeps exactly
USUAL_THRESHOLDS: dict[str, int] = asdict(THRESHOLDS) | {"window": WINDOW_MESSAGES}
"""The fields of a room's `Thresholds`, and how many messages a client has in flight at most."""

_STRETCH = 3**600

T = TypeVar("T")


class SimulationError(DotboardError, ValueError):
    """The simulator was asked for something that it cannot run."""


class Step(NamedTuple):
    kind: str
    who: Annotated[int, Field(ge=0)] = 0
    """A client or a server, modulo their number."""
    pick: Annotated[int, Field(ge=0)] = 0
    """Every choice that the step makes. See `Dice`."""


class Dice:
    """Reads choices out of one number, digit by digit. Zero is always the plainest choice."""

    def __init__(self, pick: int) -> None:
        self._left = pick

    def below(self, limit: int) -> int:
        self._left, digit = divmod(self._left, limit)
        return digit

    def choose(self, options: Sequence[T]) -> T:
        return options[self.below(len(options))]

    def one_in(self, odds: int) -> bool:
        return self.below(odds) == odds - 1

    def stretched(self) -> "Dice":
        """For a step that makes more choices than a pick has digits."""
        return Dice(self._left * _STRETCH % (2**521 - 1))

    def random(self) -> Random:
        return Random(self._left)


class Trace(Model):
    version: int = VERSION
    seed: int = 0
    profile: str = "default"
    clients: Annotated[int, Field(ge=1, le=MAX_CLIENTS)] = 3
    servers: Annotated[int, Field(ge=1, le=2)] = 1
    focus: Annotated[int, Field(ge=1)] = 8
    """Most operations aim at one of this many newest entities."""
    async_authorize: bool = False
    """Servers are given `authorize` as an async function, even if it is a plain one."""
    validates: bool = False
    """The simulator brings a `validate` of its own, unless it is given one."""
    thresholds: dict[str, Annotated[int, Field(ge=1)]] = {}
    """Those of `USUAL_THRESHOLDS` that differ in this run."""
    settings: Settings = Settings()
    board_type: dict[str, Any] | None = None
    """The data of the board's first schema. None is the built-in one of the settings' mode."""
    upgrades: tuple[dict[str, Any], ...] = ()
    """The data of the schemas that the step `migrate` goes through. Without any, it draws them."""
    steps: tuple[Step, ...] = ()

    @field_validator("thresholds")
    @classmethod
    def _check_thresholds(cls, thresholds: dict[str, int]) -> dict[str, int]:
        if unknown := thresholds.keys() - USUAL_THRESHOLDS.keys():
            raise ValueError(f"there is no threshold {min(unknown)!a:.40}")
        return thresholds

    @property
    def migrates(self) -> bool:
        """Whether fields may be renamed, converted or dropped in this run."""
        return bool(self.upgrades) or self.profile == "upgrades"

    def with_steps(self, steps: Sequence[Step]) -> "Trace":
        return self.model_copy(update={"steps": tuple(steps)})

    def save(self, path: str | Path) -> None:
        """As JSON, with a line for each step."""
        head = json.dumps(self.model_dump(exclude={"steps"}))[:-1]
        steps = ",".join(f"\n  {json.dumps(step)}" for step in self.steps)
        Path(path).write_text(f'{head}, "steps": [{steps}\n]}}\n', encoding="utf-8")


def schema_in(trace: Trace) -> Schema:
    """The board's first schema. Raises unless it is sound, and suits the board's columns."""
    try:
        if trace.board_type is None and trace.settings.mode not in BUILT_IN:
            raise SchemaError(f"a board of mode {trace.settings.mode!r} needs a schema")
        data = trace.board_type
        schema = BUILT_IN[trace.settings.mode] if data is None else read_schema(data)
        check_columns(schema, trace.settings)
    except SchemaError as error:
        raise SimulationError(f"the board cannot be made: {error}") from None
    return schema


def load_trace(path: str | Path) -> Trace:
    try:
        data = json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise SimulationError(f"{path} is not JSON: {error}") from None
    match data:
        case {"version": int(version)} if version > VERSION:
            message = f"{path} is of version {version}, and this dotboard reads {VERSION}"
            raise SimulationError(f"{message}: upgrade it")
        case {"version": int(), "steps": list()}:
            data = migrate_trace(data)
            if isinstance(data.get("upgrades"), list):
                data["upgrades"] = tuple(data["upgrades"])
            data["steps"] = tuple(tuple(s) if isinstance(s, list) else s for s in data["steps"])
        case _:
            raise SimulationError(f"{path} is not a trace: it needs a version and a list of steps")
    try:
        trace = Trace.model_validate(data)
    except ValidationError as error:
        raise SimulationError(str(from_validation(str(path), error))) from None
    upgrades = tuple(read_schema(data).data for data in trace.upgrades)
    return trace.model_copy(update={"board_type": schema_in(trace).data, "upgrades": upgrades})
