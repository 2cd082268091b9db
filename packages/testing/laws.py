"""The five laws. Each takes a history, and raises `Broken` if it does not hold there."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import permutations
from random import Random
from typing import Any

from ..crdt import Replica, State, View, compact, materialize, merge, ops
from ..crdt.dots import Id
from ..crdt.state import without_texts
from ..protocol import ProtocolError, decode_state, encode_state
from ..schema import RETRO, Schema
from .history import History, Step, merged
from .oracle import Expected, asked, done, expected_board, standing_votes, surviving, written


class Broken(AssertionError):
    """Raised outright, since `python -O` would drop an `assert`."""


def lattice(history: History) -> None:
    """`merge` is commutative, associative and idempotent, with `State()` as its identity."""
    check_semilattice(*history.parts())


def check_semilattice(x: State, y: State, z: State) -> None:
    untouched = repr((x, y))
    _equal(merge(x, y), merge(y, x), "merge is not commutative")
    _equal(merge(merge(x, y), z), merge(x, merge(y, z)), "merge is not associative")
    _equal(merge(x, x), x, "merge is not idempotent")
    _equal((merge(x, State()), merge(State(), x)), (x, x), "State() is not merge's identity")
    _equal(repr((x, y)), untouched, "merge changed its arguments")


def convergence(history: History) -> None:
    """Operations are pure, and any order, duplication and delay of their deltas gives one board."""
    for step in history.steps:
        dot, seen = step.clock.dot, merged(history.steps[at].delta for at in step.seen)
        _equal(step.before, seen, f"{dot} changed the state that it was given")
        again = step.perform(step.before, step.params, step.clock)
        _equal(again, step.delta, f"{dot} is not pure: run again, it gave another delta")
        try:
            _equal(decode_state(encode_state(step.delta)), step.delta, f"{dot} changes on the wire")
        except (ProtocolError, TypeError, ValueError) as error:
            raise Broken(f"the delta of {dot} cannot be sent: {error}") from None
        _check_writes(step)
    schema = history.schema
    expected = materialize(merged(history.deltas), schema=schema)
    for delivery in history.deliveries():
        replica = Replica("reader", schema=schema)
        for step in delivery:
            replica.apply(step.delta)
        order = _order(delivery)
        merges = materialize(merged(step.delta for step in delivery), schema=schema)
        _alike(merges, expected, f"merging {order} gives another board")
        _alike(replica.view(), expected, f"a replica that gets {order} shows another board")


def _check_writes(step: Step) -> None:
    """A view would pass over what the schema does not take, and a server would refuse it."""
    kinds, births = step.clock.schema.kinds, {**step.before.entities, **step.delta.entities}
    refused = f"the delta of {step.clock.dot} cannot be sent"
    for kind, _ in step.delta.entities.values():
        if kind not in kinds:
            raise Broken(f"{refused}: the schema has no kind {kind}")
    for (id, name), value in written(step).items():
        if id in births:  # if not, the no-loss law says so
            kind = births[id][0]
            field = kinds[kind].field(name)
            if field is None or (field.fixed and id not in step.delta.entities):
                raise Broken(f"{refused}: {kind} has no field {name} that can be written")
            if fault := field.fault(value):
                raise Broken(f"{refused}: {kind} {name} {fault}")


def no_loss(history: History) -> None:
    """Every operation leaves its dot, and only a write that saw a value replaces it."""
    state = merged(history.deltas)
    dots, kept = _dots(state), compact(state)
    kept_dots, covers = _dots(kept) | kept.tombstones.keys(), _covers(kept)
    for step in history.steps:
        dot, (actor, counter) = step.clock.dot, step.clock[:2]
        if step.is_built_in and isinstance(step.params, ops.Splice):
            continue  # its characters are looked for on the board
        if dot not in dots:
            raise Broken(f"{dot} is not in the merged state: an operation writes under its clock")
        if (others := _dots(step.delta) - {dot}) and (others := others - _dots(step.before)):
            raise Broken(f"{dot} also wrote under another dot, {min(others)}, which is not its own")
        if step.is_built_in:
            found, wanted = sorted(done(step).items()), sorted(asked(step).items())
            _alike(found, wanted, f"{dot} did not write what its params say")
        touched = [(id, name) for name, ids in step.delta.fields.items() for id in ids]
        covered = touched and all(covers.get((*at, actor), 0) >= counter for at in touched)
        if not (dot in kept_dots or covered):
            raise Broken(f"compaction left no trace of {dot}")
    _check_board(materialize(state, schema=history.schema), history)


def _check_board(view: View, history: History) -> None:
    _equal(dict(view.votes), standing_votes(history), "these are not the votes that stand")
    shown = {**view.entities, **view.deleted}
    made = {id for delta in history.deltas for id in delta.entities}
    _equal(set(shown), made, "what was made is neither on the board nor in the trash")
    if unmade := surviving(history).keys() - made:
        raise Broken(f"{min(unmade)} was written to, but nothing made it")

    board, columns = expected_board(history), dict[str, list[Id]]()
    for id, expected in board.items():
        entity = shown[id]
        found = Expected(
            *(entity.kind, entity.values, entity.variants, id in view.deleted, entity.place),
            *(entity.parent, entity.holder, entity.column, tuple(m.id for m in entity.members)),
            *(entity.votes, entity.cascaded),
        )
        _check_parts(id, _by_name(found), _by_name(expected))
        if expected.column and not (expected.parent or expected.deleted):
            columns.setdefault(expected.column, []).append(id)
    live = {id: expected for id, expected in board.items() if not expected.deleted}
    placed = {id: e for id, e in live.items() if e.parent or history.schema.kinds[e.kind].place}
    for parent in (None, *board, *columns):
        children = [id for id, e in placed.items() if (e.parent or e.column) == parent]
        _equal([e.id for e in view.children(parent)], children, f"{parent} has the wrong children")
    listed = {column: [item.id for item in items] for column, items in view.columns.items()}
    _equal(listed, columns, "the columns list the wrong items")
    for table in (view.stickers, view.groups, view.actions, view.trash):
        for item in table.values():
            _check_projection(item._asdict(), board)


def _by_name(entity: Expected) -> dict[str, Any]:
    """The fields come first, so that an error names the field, and not all of `values`."""
    fields = {f"{name} field": value for name, value in (entity.values | entity.variants).items()}
    return fields | entity._asdict()


def _check_projection(found: dict[str, Any], board: Mapping[Id, Expected]) -> None:
    """A `Sticker`, a `Group` or an `Action` says what its entity does."""
    entity = board[found["id"]]
    expected = entity.values | {
        "variants": entity.variants["title" if entity.kind == "group" else "text"],
        "fields": {name: value for name, value in entity.values.items() if name.startswith("x.")},
        "column": entity.column,
        "votes": entity.votes,
        "group": entity.holder,
    }
    _check_parts(found["id"], found, {name: expected[name] for name in found if name in expected})


def _check_parts(id: Id, found: Mapping[str, Any], expected: Mapping[str, Any]) -> None:
    for name, value in expected.items():
        _alike(found.get(name), value, f"{id} shows the wrong {name}, by who had seen what")


def materialization(history: History) -> None:
    """A view follows from the state alone, and a replica's view keeps up with its state."""
    random, schema = Random(history.seed), history.schema
    view_of = partial(materialize, schema=schema)
    for state in (merged(history.deltas), history.parts()[0]):
        shuffled = view_of(_shuffled(state, random))
        _alike(shuffled, view_of(state), "the view depends on the order of insertion")

    for delivery in history.deliveries():
        replica, state, earlier = Replica("reader", schema=schema), State(), []
        for count, step in enumerate(delivery, 1):
            replica.apply(step.delta)
            state = merge(state, step.delta)
            if count == len(delivery) or random.random() < 0.5:
                earlier.append((replica.view(), view_of(state), delivery[:count]))
        for view, expected, arrived in earlier:  # only now, since a view must not change later
            _alike(view, expected, f"a replica's view is wrong after {_order(arrived)}")
        _equal(
            replica.state, compact(state), f"a replica's state is wrong after {_order(delivery)}"
        )

    for step in history.steps:
        if step.is_built_in:
            change = Replica(step.clock.actor, step.before, schema=schema).do(step.params)
            _equal(tuple(change), (step.clock.dot, step.delta), "a replica does it another way")


def compaction(history: History) -> None:
    """Compaction never shows: not now, not after any later merge, and not in a later operation."""
    for x, y in permutations([merged(history.deltas), *history.parts()[:2]], 2):
        check_compaction(x, y, history.schema)
    for step in history.steps:
        delta = step.perform(compact(step.before), step.params, step.clock)
        _equal(delta, step.delta, f"{step.clock.dot} gives another delta on a compacted state")


def check_compaction(x: State, y: State, schema: Schema = RETRO) -> None:
    small, view_of = compact(x), partial(materialize, schema=schema)
    _alike(view_of(small), view_of(x), "compaction changed the board")
    later = view_of(merge(small, y))
    _alike(later, view_of(merge(x, y)), "compaction changed what a later merge shows")
    _equal(compact(small), small, "compacting twice is not the same as once")


LAWS: Mapping[str, Callable[[History], None]] = {
    "lattice": lattice,
    "convergence": convergence,
    "no-loss": no_loss,
    "materialize": materialization,
    "compact": compaction,
}


def keeping(invariant: Callable[[View], object]) -> Callable[[History], None]:
    """A user's invariant as a law. It is asked of boards with no gaps, as a server's are."""

    def law(history: History) -> None:
        pasts: list[frozenset[int]] = []
        for at, step in enumerate(history.steps):
            pasts.append(frozenset([at]).union(*(pasts[seen] for seen in step.seen)))
        prefixes = [frozenset(range(count)) for count in range(len(pasts) + 1)]
        for positions in dict.fromkeys([*prefixes, *pasts]):
            steps = [history.steps[at] for at in sorted(positions)]
            view = materialize(merged(step.delta for step in steps), schema=history.schema)
            board = f"the board after {_order(steps)}" if steps else "the empty board"
            try:
                verdict = invariant(view)
            except Exception as error:
                raise Broken(f"on {board}, it raised {error!r}") from error
            if verdict is False:
                raise Broken(f"on {board}, it returned False")

    return law


def _equal(found: object, expected: object, otherwise: str) -> None:
    if found != expected:
        raise _difference(found, expected, otherwise)


def _alike(found: object, expected: object, otherwise: str) -> None:
    """Compares as text, since `==` overlooks the order of a mapping and takes True for 1."""
    if repr(found) != repr(expected):
        raise _difference(found, expected, otherwise)


def _difference(found: object, expected: object, says: str) -> Broken:
    return Broken(f"{says}\n  found:    {found!r}\n  expected: {expected!r}")


def _order(steps: Iterable[Step]) -> str:
    return " ".join(step.clock.dot for step in steps)


def _dots(state: State) -> set[Id]:
    """The operations whose data a state holds."""
    dots = {*state.entities, *state.votes}.union(*state.tombstones.values())
    for registers in without_texts(state).fields.values():
        for entries, _ in registers.values():
            dots.update(f"{actor}:{counter}" for _, actor, counter, _ in entries)
    return dots


def _covers(state: State) -> dict[tuple[Id, str, str], int]:
    """For each entity, field and actor, the last write that the register accounts for."""
    covers = {}
    for name, registers in without_texts(state).fields.items():
        for id, (entries, covered) in registers.items():
            for actor, counter in sorted([*covered, *(entry[1:3] for entry in entries)]):
                covers[id, name, actor] = counter
    return covers


def _shuffled(state: State, random: Random) -> State:
    def shuffle(table: Mapping[str, Any]) -> dict[str, Any]:
        return dict(random.sample(list(table.items()), len(table)))

    fields = shuffle({name: shuffle(registers) for name, registers in state.fields.items()})
    return State(shuffle(state.entities), fields, shuffle(state.votes), shuffle(state.tombstones))
