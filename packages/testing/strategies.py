"""Strategies for ids and values. Each draws from only a few values, so that operations collide."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

from hypothesis import strategies as st

from ..crdt import Clock, State, ops
from ..crdt.dots import Id
from ..schema import Field, Place

T = TypeVar("T")

Perform: TypeAlias = Callable[[State, Any, Clock], State]
Operations: TypeAlias = Mapping[Perform, st.SearchStrategy[Any]]
"""Pure functions `(state, params, clock) -> delta`, each with a strategy for its params."""

NO_ID = "nobody:1"
"""What `ids` gives when the replica knows nothing of its kinds."""


class Stage:
    """What the actor whose turn it is has seen. `histories` sets it, and `ids` reads it."""

    state = State()
    focus = 0
    """The index of the target that the actors are racing to change."""
    making: str | None = None
    """The kind that an earlier part of this same operation creates."""


stages = st.shared(st.builds(Stage), key=Stage)
detours = st.sampled_from([0, 0, 0, 0, 0, 1, 2])


@st.composite
def ids(draw: st.DrawFn, *kinds: str) -> Id:
    """The id of something of these kinds that the acting replica knows, in the trash or not.

    "vote" counts as a kind. With no kinds, any entity's id will do. If there is no such id, it
    gives an unknown one, and the step is skipped.
    """
    stage = draw(stages)
    if stage.making and (stage.making in kinds or not kinds) and draw(st.booleans()):
        return ops.NEW
    state = stage.state
    known = [id for id, (kind, _) in state.entities.items() if kind in kinds or not kinds]
    if "vote" in kinds:
        known += {**state.votes, **state.tombstones}
    index = stage.focus + draw(detours)  # a modulo makes any index valid, so steps can shrink
    return known[index % len(known)] if known else NO_ID


def texts() -> st.SearchStrategy[str]:
    """Short texts: often equal, sometimes empty, sometimes any Unicode that a board takes."""
    anything = st.text(st.characters(codec="utf-8", min_codepoint=1), max_size=8)
    return st.sampled_from(["a", "b", "c", "d", ""]) | anything


def places() -> st.SearchStrategy[tuple[str, str]]:
    """Places in two columns, whose order keys often tie or begin with one another."""
    return values(Field(Place()))


@st.composite
def values(draw: st.DrawFn, field: Field) -> Any:
    """What can be written to a field."""
    return field.example(_Drawn(draw))


class _Drawn:
    """The `Choices` of a field type's examples, drawn by Hypothesis so that they shrink."""

    def __init__(self, draw: st.DrawFn) -> None:
        self._draw = draw

    def pick(self, options: Sequence[T]) -> T:
        return options[self._draw(st.integers(0, len(options) - 1))]

    def text(self) -> str:
        return self._draw(_TEXTS)

    def column(self) -> str:
        return self.pick(["start", "stop"])

    def id(self, kinds: Sequence[str]) -> Id:
        return self._draw(ids(*kinds))


_TEXTS = texts()
