"""What each text must read, from the splices' params and who had seen what.

It is Fugue with a node for each character. It reads no delta, and shares no code with the lattice.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from ..crdt import ops
from ..crdt.dots import Id
from .history import History

Name: TypeAlias = tuple[str, int]
_START: Name = ("", 0)


class _Done(NamedTuple):
    """One splice."""

    nodes: dict[Name, tuple[Name, str, str]]
    """Each new character's parent, its side of that, and its letter."""
    removed: list[Name]


def expected_texts(history: History) -> dict[tuple[Id, str], str]:
    """By entity and field."""
    texts: defaultdict[tuple[Id, str], dict[int, _Done]] = defaultdict(dict)
    for at, step in enumerate(history.steps):
        if isinstance(params := step.params, ops.Splice) and step.is_built_in:
            done = texts[params.id, params.field]
            seen = [splice for position, splice in done.items() if position in step.seen]
            done[at] = _perform(params, step.clock.actor, step.clock.counter, seen)
    return {key: "".join(_read(done.values())[1].values()) for key, done in texts.items()}


def _perform(params: ops.Splice, actor: str, counter: int, seen: list[_Done]) -> _Done:
    (order, letters), start = _read(seen), params.start or 0
    parent, side = [_START, *letters][start], "right"
    if any(node[:2] == (parent, side) for splice in seen for node in splice.nodes.values()):
        parent, side = order[order.index(parent) + 1], "left"
    nodes = {}
    for number, letter in enumerate(params.insert, counter):
        nodes[actor, number] = parent, side, letter
        parent, side = (actor, number), "right"
    return _Done(nodes, list(letters)[start : start + params.remove])


def _read(splices: Iterable[_Done]) -> tuple[list[Name], dict[Name, str]]:
    """All the characters in order, and the letters of those that show."""
    nodes, removed = dict[Name, tuple[Name, str, str]](), {_START}
    for splice in splices:
        nodes |= splice.nodes
        removed.update(splice.removed)
    children: defaultdict[tuple[Name, str], list[Name]] = defaultdict(list)
    for name in sorted(nodes, reverse=True):
        children[nodes[name][:2]].append(name)
    order, stack = [], [(_START, False)]
    while stack:
        name, is_due = stack.pop()
        if is_due:
            order.append(name)
        else:
            stack += [(child, False) for child in children[name, "right"]]
            stack += [(name, True), *((child, False) for child in children[name, "left"])]
    return order, {name: nodes[name][2] for name in order if name not in removed}
