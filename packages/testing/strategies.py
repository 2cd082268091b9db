"""The generators: one for each operation's params, from a few values so that they collide."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, TypeAlias

from hypothesis import strategies as st

from ..crdt import Clock, State, ops
from ..crdt.dots import MAX_INT, Id
from ..crdt.fields import Place
from ..crdt.performing import OPERATIONS

Perform: TypeAlias = Callable[[State, Any, Clock], State]
Operations: TypeAlias = Mapping[Perform, st.SearchStrategy[Any]]
"""Pure functions `(state, params, clock) -> delta`, each with a strategy for its params."""


class Stage:
    """What the actor whose turn it is has seen. `histories` sets it, and `ids` reads it."""

    state = State()
    focus = 0
    """Which of the possible targets is being fought over."""


stages = st.shared(st.builds(Stage), key=Stage)
_detours = st.sampled_from([0, 0, 0, 0, 0, 1, 2])


@st.composite
def ids(draw: st.DrawFn, *kinds: Literal["sticker", "group", "action", "vote"]) -> Id:
    """The id of something of these kinds that the acting replica knows, in the trash or not.

    With no kinds, any entity's. If there is none it is an unknown id, and the step is skipped.
    """
    stage = draw(stages)
    state = stage.state
    known = [id for id, (kind, _) in state.entities.items() if kind in kinds or not kinds]
    if "vote" in kinds:
        known += {**state.votes, **state.tombstones}
    index = stage.focus + draw(_detours)  # a modulo makes any index valid, so steps can shrink
    return known[index % len(known)] if known else "nobody:1"


def texts() -> st.SearchStrategy[str]:
    """Short texts: often equal, sometimes empty, sometimes any Unicode that a board takes."""
    anything = st.text(st.characters(codec="utf-8", min_codepoint=1), max_size=8)
    return st.sampled_from(["a", "b", "c", "d", ""]) | anything


def places() -> st.SearchStrategy[Place]:
    """Places in two columns, whose order keys often tie or begin with one another."""
    keys = ["V", "V1", "W", "a", "01"]
    return st.sampled_from([(column, key) for column in ("start", "stop") for key in keys])


_colors = st.sampled_from(["yellow", "red", "blue", "#00ffAA"])
_assignees = st.sampled_from([None, "Ann", "Bob", ""])
_custom_values = st.sampled_from([1, True, 0, False, None, "", "1", -MAX_INT, (), (1,), (True,)])

GENERATORS: Mapping[type, st.SearchStrategy[Any]] = {
    ops.CreateSticker: st.builds(ops.CreateSticker, texts(), places(), _colors),
    ops.CreateGroup: st.builds(ops.CreateGroup, texts(), places()),
    ops.CreateAction: st.builds(ops.CreateAction, texts(), _assignees),
    ops.EditText: st.builds(ops.EditText, ids("sticker", "action"), texts()),
    ops.RenameGroup: st.builds(ops.RenameGroup, ids("group"), texts()),
    ops.SetColor: st.builds(ops.SetColor, ids("sticker"), _colors),
    ops.Move: st.builds(ops.Move, ids("sticker", "group"), places()),
    ops.SetGroup: st.builds(ops.SetGroup, ids("sticker"), ids("group") | st.none()),
    ops.Delete: st.builds(ops.Delete, ids()),
    ops.Restore: st.builds(ops.Restore, ids()),
    ops.Assign: st.builds(ops.Assign, ids("action"), _assignees),
    ops.SetDone: st.builds(ops.SetDone, ids("action"), st.booleans()),
    ops.Vote: st.builds(ops.Vote, ids("sticker", "group")),
    ops.Unvote: st.builds(ops.Unvote, ids("vote")),
    ops.SetField: st.builds(ops.SetField, ids(), st.sampled_from(["x.a", "x.b"]), _custom_values),
}

BUILT_IN: Operations = {OPERATIONS[params]: strategy for params, strategy in GENERATORS.items()}
