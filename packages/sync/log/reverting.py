"""The deltas that make a board's entities and votes show as they did earlier.

They are new writes, so they merge with concurrent work as any operation does, and nothing is
forgotten. But they are no client's operations: one delta holds all fields of many entities.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from itertools import count
from typing import Any, NamedTuple

from ...crdt.contributions import Contributions
from ...crdt.doc import Doc
from ...crdt.dots import Id, split_dot
from ...crdt.fields import Field
from ...crdt.fields.additive import Additive, Change, additive
from ...crdt.fugue.live import LiveText
from ...crdt.fugue.ranges import outside, read
from ...crdt.fugue.value import FOR_GOOD, Stretch, coalesced, glued_stretches, in_order, is_text
from ...crdt.operation import FieldWrite, Operation, TextEdit
from ...crdt.register import Register
from ...crdt.schema.parts import DELETED
from ...crdt.state import State, contributions_in, name_in, register_of
from ...crdt.values import MAX_CHANGES, MAX_INT
from ...pacing import paced
from ...protocol.packing import pack

SLICE_IDS = 100
_SLICE_BYTES = 64 * 1024
"""A slice is applied in one step, and is read whole for the history of any of its entities."""


class Slice(NamedTuple):
    dot: Id
    delta: State
    recast: Mapping[Id, Id] = {}
    """Each vote that it casts, with the vote that this stands for."""


class Reverter:
    def __init__(self, now: Doc, then: Doc, actor_for: Callable[[str], str], seed: str) -> None:
        """`actor_for` turns a string into an actor that nobody can guess. `seed` is new each time.

        Both docs have today's schema.
        """
        self._now, self._then, self._actor_for, self._seed = now, then, actor_for, seed
        self._keys = sorted({*now.state.fields, *then.state.fields})
        self._counters = count(1)

    def _dot(self, layer: int, counter: int) -> Id:
        """An actor has one live write in a field. So each further variant takes another layer."""
        return f"{self._actor_for(f'{self._seed} {layer}')}:{counter}"

    def entities(self, ids: Iterable[Id]) -> Iterator[Slice]:
        """An entity that `then` lacks goes into the trash, as it stands."""
        layers: dict[int, dict[str, dict[Id, Any]]] = {}
        counter, dots, taken, size = next(self._counters), dict[int, tuple[str, int]](), 0, 0

        def dot(layer: int) -> tuple[str, int]:
            return dots.get(layer) or dots.setdefault(layer, split_dot(self._dot(layer, counter)))

        def slices() -> list[Slice]:
            return [Slice(self._dot(n, counter), State(fields=layers[n])) for n in sorted(layers)]

        for id in paced(ids):
            written = [
                (key, held) for key in self._keys_of(id) if (held := self._writes(id, key, dot))
            ]
            for key, held in written:
                for layer, one in enumerate(held):
                    layers.setdefault(layer, {}).setdefault(key, {})[id] = one
            taken, size = taken + bool(written), size + (len(pack(written)) if written else 0)
            if taken >= SLICE_IDS or size >= _SLICE_BYTES:
                yield from slices()
                layers, counter, dots, taken, size = {}, next(self._counters), {}, 0, 0
        yield from slices()

    def _keys_of(self, id: Id) -> list[str]:
        """The fields that may show another value."""
        if id not in self._then.entities:
            return [DELETED]
        now, then = self._now.state.fields, self._then.state.fields
        return [k for k in self._keys if now.get(k, {}).get(id) != then.get(k, {}).get(id)]

    def _writes(self, id: Id, key: str, dot: Callable[[int], tuple[str, int]]) -> list[Any]:
        """What each layer writes to a field."""
        now, then, name = self._now, self._then, name_in(key)
        field = now.schema.field_at(now.kind_of(id), key)
        if is_text(key):
            return _retyping(now.text(id, name), then.text(id, name), *dot(0))
        if shared := additive(field):
            held = contributions_in(now.state, id, name)
            changes = _changes(shared, held, contributions_in(then.state, id, name))
            changes = [c for c in changes if all(map(now.kind_of, field.item.targets(c[1])))]
            values, lamport = _contributions(shared, held, changes), min(held.lamport + 1, MAX_INT)
            return [(((lamport, *dot(n), value),), ()) for n, value in enumerate(values)]
        was = _shown(field, register_of(then.state, id, key)) if id in then.entities else (True,)
        if not all(target in now.entities for value in was for target in field.targets(value)):
            return []  # An upgrade has dropped its kind.
        return _overwriting(field, register_of(now.state, id, key), was, dot)

    def votes(self, wanted: Mapping[Id, Id], among: Set[Id]) -> Iterator[Slice]:
        """Make the `wanted` votes the only ones on the targets `among` these.

        A vote that was taken back never returns, so another stands for it. That one's id follows
        from the old id, so a second restore finds it and casts no third.
        """
        now, standing = self._now, {}
        for old in paced(wanted):
            vote = old
            while now.has_had_vote(vote) and vote not in now.votes:
                vote = f"{self._actor_for(vote)}:1"
            standing[vote] = old
        differing = sorted(
            standing.keys() ^ {v for v, to in paced(now.votes.items()) if to in among}
        )
        for at in paced(range(0, len(differing), SLICE_IDS)):
            dot, votes = self._dot(0, next(self._counters)), differing[at : at + SLICE_IDS]
            recast = {vote: standing[vote] for vote in votes if vote in standing}
            cast = {vote: wanted[old] for vote, old in recast.items()}
            gone = {vote: (dot,) for vote in votes if vote not in standing}
            yield Slice(dot, State(votes=cast, tombstones=gone), recast)


def _shown(field: Field, held: Register) -> tuple[Any, ...]:
    """Empty for a value that today's type does not take, which is then left as it stands."""
    return () if held[0] and all(field.fault(entry[3]) for entry in held[0]) else field.values(held)


def _overwriting(
    field: Field, held: Register, values: Sequence[Any], dot: Callable[[int], tuple[str, int]]
) -> list[Register]:
    """The stamps follow the field's own, since the board's would tell of hidden work."""
    if field.fixed or repr(values) == repr(field.values(held)):
        return []
    covered = tuple(sorted(entry[1:3] for entry in held[0]))
    top = (held[0][0][0] if held[0] else 0) + len(values)
    return [(((min(top - n, MAX_INT), *dot(n), value),), covered) for n, value in enumerate(values)]


def _changes(shared: Additive, now: Contributions, then: Contributions) -> list[Change]:
    old, new = (shared.changes(shared.total(held)) for held in (now, then))
    common = set(old).intersection(new)
    undone = shared.inverses(then, [change for change in old if change not in common])
    return undone + [change for change in new if change not in common]


def _contributions(shared: Additive, held: Contributions, changes: Sequence[Change]) -> list[Any]:
    """One value that makes these changes, or several if one would be past a limit."""
    if not changes:
        return []
    value, half = shared.contribution(held, changes, False), len(changes) // 2
    if half and (len(changes) > MAX_CHANGES or shared.fault(value)):
        halves = changes[:half], changes[half:]
        return [one for part in halves for one in _contributions(shared, held, part)]
    return [value]


def _retyping(now: LiveText, then: LiveText, actor: str, counter: int) -> list[Any]:
    """The same characters come back, so each still goes with its writer at an erasure."""
    new, old, removals = _showing(now), _showing(then), now.removals
    if "".join(s[3] for s in new) == "".join(s[3] for s in old):
        return []
    back = removals.not_for_good(outside(coalesced(old), coalesced(new)))
    changed = list(removals.removing(actor, outside(coalesced(new), coalesced(old))))
    for remover in paced(set(removals.removers) - {FOR_GOOD}):
        changed += removals.reviving(remover, back)
    kept = glued_stretches(read(back, sorted(old)))
    return [((), in_order(changed), ((actor, counter),), kept)] if changed else []


def _showing(text: LiveText) -> list[Stretch]:
    return [(s.actor, s.counter, s.length, s.text) for s in text.tree.sequence if s.size]


def operations_in(dot: Id, delta: State) -> Iterator[Operation]:
    """A slice as the operations that would do the same, for those who read its parts."""
    writes = []
    for key, table in delta.fields.items():
        for id, held in table.items():
            if is_text(key):
                edit = TextEdit(id, name_in(key), None, held[1], held[3])
                yield Operation(dot, 1, delta, splice=edit)
            else:
                writes.append(FieldWrite(id, name_in(key), held[0][0][3], held[1]))
    yield Operation(dot, 1, delta, writes=tuple(sorted(writes)))
    yield from (Operation(dot, 1, delta, unvote=vote) for vote in delta.tombstones)
    yield from (Operation(vote, 1, delta, vote_for=to) for vote, to in delta.votes.items())
