"""Strategies for ids and values. Each draws from only a few values, so that operations collide."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from hypothesis import strategies as st

from ..crdt import Clock, State, ops
from ..crdt.dots import Id, Place
from ..schema import Choice, Color, Field, Flag, Integer, Point, Ref, Text
from ..schema import Place as PlaceShape
from ..schema.patterns import MAX_INT
from ..schema.shapes import Shape

Perform: TypeAlias = Callable[[State, Any, Clock], State]
Operations: TypeAlias = Mapping[Perform, st.SearchStrategy[Any]]
"""Pure functions `(state, params, clock) -> delta`, each with a strategy for its params."""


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
    return known[index % len(known)] if known else "nobody:1"


def texts() -> st.SearchStrategy[str]:
    """Short texts: often equal, sometimes empty, sometimes any Unicode that a board takes."""
    anything = st.text(st.characters(codec="utf-8", min_codepoint=1), max_size=8)
    return st.sampled_from(["a", "b", "c", "d", ""]) | anything


def places() -> st.SearchStrategy[Place]:
    """Places in two columns, whose order keys often tie or begin with one another."""
    keys = ["V", "V1", "W", "a", "01"]
    return st.sampled_from([(column, key) for column in ("start", "stop") for key in keys])


def values(field: Field) -> st.SearchStrategy[Any]:
    """What can be written to a field."""
    shaped = _shaped(field.shape)
    return st.one_of(shaped, shaped, st.none()) if field.default is None else shaped


def _shaped(shape: Shape) -> st.SearchStrategy[Any]:
    match shape:
        case Text(max_len):
            return texts().map(lambda text: text[:max_len])
        case Integer(least, most):
            return st.sampled_from([least, most, (least + most) // 2, min(least + 1, most)])
        case Flag():
            return st.booleans()
        case Choice(options):
            return st.sampled_from(options)
        case Color():
            return st.sampled_from(["yellow", "red", "blue", "#00ffAA"])
        case PlaceShape():
            return places()
        case Point():
            return st.sampled_from([(0, 0), (0, 1), (1, 0), (-MAX_INT, MAX_INT)])
        case Ref(kinds):
            return ids(*kinds)
    return st.sampled_from([1, True, 0, False, "", "1", -MAX_INT, (), (1,), (True,)])
