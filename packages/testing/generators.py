"""Derives from a schema the operations that apply to its boards, each with a strategy."""

from dataclasses import fields
from functools import lru_cache
from typing import Any, TypeAlias

from hypothesis import strategies as st

from ..crdt import ops
from ..crdt.fields.additive import Additive, additive
from ..crdt.fields.base import REQUIRED
from ..crdt.fugue.live import live_text
from ..crdt.fugue.value import TEXT_PREFIX
from ..crdt.retro.parts import CREATORS, WRITERS
from ..crdt.retro.schema import is_retro
from ..crdt.schema.parts import CUSTOM_FIELD, DELETED
from ..schema import Field, Kind, Schema
from .strategies import detours, ids, stages, values

Generators: TypeAlias = dict[type, st.SearchStrategy[Any]]

_CUSTOM = ["x.a", "x.b"]

_RETRO_OPENING = [
    ops.CreateSticker("first", ("start", "V")),
    ops.CreateGroup("theme", ("stop", "V")),
    ops.CreateAction("to do"),
    ops.CreateSticker("second", ("start", "V")),
]


@lru_cache(maxsize=16)
def generators(schema: Schema) -> Generators:
    """A strategy for each class of params. The table is shared, so do not change it."""
    create = st.one_of([_creations(name, kind) for name, kind in schema.kinds.items()])
    changes: Generators = {
        **_named_writes(schema),
        ops.Write: st.one_of([_writes(name, kind) for name, kind in schema.kinds.items()]),
        ops.Delete: st.builds(ops.Delete, ids()),
        ops.Restore: st.builds(ops.Restore, ids()),
        ops.SetField: st.builds(
            ops.SetField, ids(), st.sampled_from(_CUSTOM), values(CUSTOM_FIELD)
        ),
    }
    moves = [
        st.builds(ops.Move, ids(name), values(kind.fields[kind.place]))
        for name, kind in schema.kinds.items()
        if kind.place
    ]
    if moves:
        changes[ops.Move] = st.one_of(moves)
    for change in (ops.Add, ops.Remove, ops.Increment):
        if found := _changes(change, schema):
            changes[change] = st.one_of(found)
    table = {
        **{
            named: st.builds(named, *_arguments(named, schema.kinds[name]))
            for name, named in CREATORS.items()
            if is_retro(schema)
        },
        **changes,
        ops.Create: create,
        ops.Together: _togethers(create, st.one_of(*changes.values())),
    }
    if splices := [_splices(name, kind) for name, kind in schema.kinds.items() if kind.texts]:
        table[ops.Splice] = st.one_of(splices)
    if votable := [name for name, kind in schema.kinds.items() if kind.votable]:
        table[ops.Vote] = st.builds(ops.Vote, ids(*votable))
        table[ops.Unvote] = st.builds(ops.Unvote, ids("vote"))
    return table


@lru_cache(maxsize=16)
def opening(schema: Schema) -> list[st.SearchStrategy[Any]]:
    """Params that furnish an empty board: some of each kind, something in a holder, and a vote."""
    steps = [st.just(params) for params in _RETRO_OPENING if is_retro(schema)]
    others = [name for name in _targets_first(schema) if not (steps and name in CREATORS)]
    made = [_creations(name, schema.kinds[name]) for name in others]
    inside = [
        st.builds(
            ops.Write, ids(name), st.fixed_dictionaries({kind.inside: ids(*kind.holder_kinds)})
        )
        for name, kind in schema.kinds.items()
        if kind.inside
    ]
    votes = [params for cls, params in generators(schema).items() if cls is ops.Vote]
    return [*steps, *made, *([] if steps else made[:2]), *inside, *votes]


def _targets_first(schema: Schema) -> list[str]:
    """The kinds, each after those that it cannot be created without."""
    ready: dict[str, None] = {}
    for _ in schema.kinds:
        for name, kind in schema.kinds.items():
            needed = [
                field
                for field_name, field in kind.fields.items()
                if field.type.target_kinds and field.default is REQUIRED
                if not (field_name == kind.place and kind.in_columns)
            ]
            if all(ready.keys() & field.type.target_kinds for field in needed):
                ready[name] = None
    return list(ready)


def _arguments(named: Any, kind: Kind) -> list[st.SearchStrategy[Any]]:
    return [values(kind.fields[field.name]) for field in fields(named) if field.name != "id"]


def _named_writes(schema: Schema) -> Generators:
    kinds: dict[Any, list[str]] = {}
    for (kind, _), named in WRITERS.items() if is_retro(schema) else ():
        kinds.setdefault(named, []).append(str(kind))
    return {
        named: st.builds(named, ids(*names), *_arguments(named, schema.kinds[names[0]]))
        for named, names in kinds.items()
    }


def _creations(name: str, kind: Kind) -> st.SearchStrategy[ops.Create]:
    every = {n: values(field) for n, field in kind.fields.items() if n not in kind.texts}
    required = {n: every.pop(n) for n, field in kind.fields.items() if field.default is REQUIRED}
    return st.builds(ops.Create, st.just(name), st.fixed_dictionaries(required, optional=every))


def _changes(change: type, schema: Schema) -> list[st.SearchStrategy[Any]]:
    """For each field that takes this operation, its params."""
    return [
        st.builds(change, ids(kind_name), st.just(name), _arguments_for(field, shared))
        for kind_name, kind in schema.kinds.items()
        for name, field in kind.fields.items()
        if (shared := additive(field)) and change.__name__ in shared.operations and not field.fixed
    ]


def _arguments_for(field: Field, shared: Additive) -> st.SearchStrategy[Any]:
    """A counter's own examples are small, so that their sums stay valid."""
    is_counter = "Increment" in shared.operations
    return values(field if is_counter else Field(shared.argument)).filter(lambda v: v is not None)


def _writes(name: str, kind: Kind) -> st.SearchStrategy[ops.Write]:
    apart = kind.texts + kind.additive
    own = [n for n, field in kind.fields.items() if not (field.fixed or n in apart)]
    names = [*own, DELETED, _CUSTOM[0]]
    choices = [(n, values(field)) for n in names if (field := kind.field(n))]
    target, counts = ids(name), st.sampled_from([1, 1, 2, 3])

    @st.composite
    def writes(draw: st.DrawFn) -> ops.Write:
        first = draw(stages).focus + draw(detours)  # the racers mostly take the same fields
        chosen = [choices[(first + more) % len(choices)] for more in range(draw(counts))]
        return ops.Write(draw(target), {field: draw(value) for field, value in chosen})

    return writes()


@st.composite
def _splices(draw: st.DrawFn, name: str, kind: Kind) -> ops.Splice:
    stage, id = draw(stages), draw(ids(name))
    field = kind.texts[(stage.focus + draw(detours)) % len(kind.texts)]
    text = live_text(stage.state.fields.get(TEXT_PREFIX + field, {}).get(id))
    size = text.tree.sequence.root.size
    start = draw(st.sampled_from([0, size]) | st.integers(0, size))
    remove = draw(st.just(0) | st.integers(0, size - start))
    return ops.Splice(id, field, start, remove, draw(st.text("ab😀", max_size=4)))


@st.composite
def _togethers(
    draw: st.DrawFn, create: st.SearchStrategy[ops.Create], change: st.SearchStrategy[Any]
) -> ops.Together:
    stage, parts = draw(stages), []
    if draw(st.booleans()):
        parts.append(draw(create))
        stage.making = parts[0].kind
    parts += [draw(change) for _ in range(draw(st.integers(1, 3)))]
    stage.making = None
    return ops.Together(parts)
