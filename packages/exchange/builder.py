"""Makes a board from its description. Each delta is checked like any other operation."""

from collections import Counter
from collections.abc import Callable, Mapping
from itertools import count
from typing import Any, NamedTuple, TypeAlias

from ..crdt import Clock, Entity, InvalidOperation, State, ops
from ..crdt.dots import Id, Place, actor_of, split_dot
from ..crdt.fields.additive import additive
from ..crdt.fields.base import REQUIRED
from ..crdt.fugue.value import START
from ..crdt.order import key_between
from ..crdt.performing import perform
from ..crdt.state import Birth
from ..crdt.validity import MAX_WRITES
from ..crdt.values import id_fault
from ..protocol import ProtocolError, Settings
from ..schema import Kind, Schema, SchemaError
from ..schema.builtin import mode_of
from ..sync.client.splices import delta_of, in_operations
from ..sync.log.board_state import SERVER_ACTOR
from ..sync.log.creation import check_columns
from ..sync.log.files import file_fields
from .errors import ExchangeError, listed
from .kinds import text_fields
from .limits import MAX_OPERATIONS, MAX_VARIANTS, MAX_VOTES
from .parsed import ParsedBoard, ParsedEntity, require

_FIRST = {"sticker": ("text", "color"), "group": ("title",), "action": ("text", "assignee")}
"""These go into the creation, so that a feed finds them in `CreateSticker` and the like."""
_OWNERS = {"color": "only a sticker has a colour", "assignee": "only an action has an assignee"}


Progress: TypeAlias = Callable[[int, int], None]
"""Is told how many steps are done, and how many there are."""


class Imported(NamedTuple):
    """A board that was read from a file."""

    settings: Settings
    deltas: list[State]
    """One for each operation, in the order of a log."""
    remarks: list[str]
    """What was guessed, and each line that is not on the board. Show them to whoever imports."""
    schema: Schema


def build(board: ParsedBoard, progress: Progress | None = None) -> Imported:
    deltas, files = _deltas(board, progress), file_fields(board.schema)
    if any(e.fields.get(name) for e in board.entities for name in files.get(e.kind, ())):
        board.remarks.append("an export holds no file's bytes, so files have only their names here")
    if board.authors:
        board.remarks.append(f"not on the board: the names of authors, {listed(board.authors)}")
    return Imported(_settings(board), deltas, board.remarks, board.schema)


def _settings(board: ParsedBoard) -> Settings:
    if not (board.entities or board.columns):
        raise ExchangeError("the file has no column, sticker or action, and no card")
    values: dict[str, Any] = board.options | {"title": board.title, "mode": mode_of(board.schema)}
    values["fields"] = tuple(board.fields)
    if board.columns:
        values["columns"] = board.columns
    try:
        check_columns(board.schema, settings := Settings(**values))
    except (ProtocolError, SchemaError) as error:
        raise ExchangeError(str(error)) from None
    return settings


def copy_entities(schema: Schema, originals: Mapping[Id, Entity]) -> list[State]:
    """The deltas that make a copy of each entity on a new board, under the id that maps to it.

    A copy has the values and their variants, but no votes, and its references are left empty.
    """
    board = ParsedBoard("")
    board.schema = schema
    for id, original in originals.items():
        references = schema.kinds[original.kind].references
        copy = ParsedEntity(original.kind, f"{original.kind} {original.id}", [], id=id)
        copy.fields = {n: value for n, value in original.values.items() if n not in references}
        copy.concurrent = {name: list(held[1:]) for name, held in original.variants.items()}
        board.add(copy)
    return _deltas(board, None)


def _deltas(board: ParsedBoard, progress: Progress | None) -> list[State]:
    """One delta for each operation, in the order of a log."""
    entities = board.entities
    unnamed_votes = _unnamed_votes(board)
    if len(board.votes) + unnamed_votes.total() > MAX_VOTES:
        raise ExchangeError(f"a file may hold {MAX_VOTES:,} votes at most")
    values = sum(
        len(e.texts) + len(e.fields) + sum(map(len, e.concurrent.values())) for e in entities
    )
    if values > MAX_OPERATIONS:
        raise ExchangeError(f"a file may hold {MAX_OPERATIONS:,} texts and field values at most")

    output = _DeltaWriter(board)
    last_keys = dict(sorted((entity.column, entity.key) for entity in entities if entity.key))
    later, report = [], progress or (lambda done, total: None)
    for done, entity in enumerate(entities, 1):
        later.append(output.create(entity, last_keys))
        report(done, 2 * len(entities))
    for done, (entity, writes) in enumerate(zip(entities, later, strict=True), len(entities) + 1):
        report(done, 2 * len(entities))
        for writer, name, value in writes:
            if name in board.schema.kinds[entity.kind].texts:
                output.splice(entity, name, value)
            elif name in board.schema.kinds[entity.kind].additive:
                output.add(entity, name, value, writer)
            else:
                write = ops.Write(output.ids[entity], {name: value})
                output.do(write, output.clock(writer=writer), entity)
    for vote, entity in [*board.votes.items(), *((None, e) for e in unnamed_votes.elements())]:
        output.do(ops.Vote(output.ids[entity]), output.clock(vote), entity)
    return output.deltas


class _DeltaWriter:
    def __init__(self, board: ParsedBoard) -> None:
        self.deltas: list[State] = []
        self._schema, self._absent, taken = board.schema, board.absent, _actors_named(board)
        names = (f"import{number}" for number in count(1))
        self._free_actors = (name for name in names if name not in taken)
        self._first = {name: _first_fields(name, kind) for name, kind in board.schema.kinds.items()}
        self._writers = [next(self._free_actors)]
        self.ids = {e: e.id or f"{self._writers[0]}:{n}" for n, e in enumerate(board.entities, 1)}
        # All entities are known from the start, so a reference may name a later entity.
        self._entities: dict[Id, Birth] = {id: (entity.kind, 1) for entity, id in self.ids.items()}
        # With no registers in it, no write supersedes another.
        self._state = State(self._entities)

    def clock(self, dot: Id | None = None, writer: int = 0) -> Clock:
        step = len(self.deltas) + 1
        while len(self._writers) <= writer:
            self._writers.append(next(self._free_actors))
        actor, counter = split_dot(dot) if dot else (self._writers[writer], step)
        return Clock(actor, counter, step, schema=self._schema)

    def create(self, entity: ParsedEntity, last_keys: dict[str, str]) -> list[tuple[int, str, Any]]:
        """Create the entity.

        Returns the writes still to be made, each with the number of its writer.
        """
        kind, clock = self._schema.kinds[entity.kind], self.clock(entity.id)
        first, later = {}, []
        if kind.place and (parent := self.ids[entity.parent] if entity.parent else entity.column):
            first[kind.place] = _place(entity, parent, clock, last_keys)
        for name, values in self._values(entity, kind).items():
            field, value = kind.field(name), values[-1]
            if field is None and name in _OWNERS and entity.texts:
                raise ExchangeError(f"{entity.where}: {_OWNERS[name]}")
            if shared := additive(field):
                value, *further = shared.in_parts(value, MAX_WRITES)
                later += [(writer, name, items) for writer, items in enumerate(further, 1)]
            if len(values) > 1:
                if not (field and field.keeps_variants) or len(values) > MAX_VARIANTS:
                    most = f"{MAX_VARIANTS} variants at most, if the field keeps variants"
                    raise ExchangeError(f"{entity.where}: {name!r:.40} may have {most}")
                # Variants are concurrent writes: each has an actor of its own. The winner is last.
                first[name] = value
                later += [(writer, name, v) for writer, v in enumerate(reversed(values[:-1]), 1)]
            elif field is None or name in self._first[entity.kind]:
                first[name] = value
            elif not field.is_default(value):
                if name in kind.additive:  # It cannot be written whole later.
                    first[name] = value
                else:
                    later.append((0, name, value))
        self.do(ops.Create(entity.kind, first), clock, entity)
        return later

    def add(self, entity: ParsedEntity, name: str, items: tuple[Any, ...], writer: int) -> None:
        id, kind = self.ids[entity], self._schema.kinds[entity.kind]
        self._assume_absent(ops.Write(id, {name: items}), kind)
        adds = ops.Together([ops.Add(id, name, item) for item in items])
        self.do(adds, self.clock(writer=writer), entity)

    def splice(self, entity: ParsedEntity, name: str, text: str) -> None:
        """Insert a text, in parts that each fit a frame.

        Each character takes a counter, so the text gets an actor of its own.
        """
        field = self._schema.kinds[entity.kind].fields[name]
        require(entity.where, f"{entity.kind} {name}", field.fault(text))
        parts, _, _ = in_operations(next(self._free_actors), 1, (), [(START, text)])
        self.deltas += [delta_of(self.ids[entity], name, part) for part in parts.values()]

    def _values(self, entity: ParsedEntity, kind: Kind) -> dict[str, list[Any]]:
        """Each field's value, and then its variants."""
        first = self._first[entity.kind]
        given = {
            n: default for n, default in first.items() if default is not REQUIRED
        } | entity.fields
        if entity.group and kind.inside:
            given[kind.inside] = entity.group
        if entity.deleted:
            given["deleted"] = True
        found = {
            name: [self.ids[v] if type(v) is ParsedEntity else v, *entity.concurrent.get(name, ())]
            for name, v in given.items()
        }
        if entity.texts and (name := text_fields(self._schema)[entity.kind]):
            found[name] = entity.texts
        return found

    def do(self, params: ops.Params, clock: Clock, entity: ParsedEntity) -> None:
        if self._absent and isinstance(params, ops.Create | ops.Write):
            self._assume_absent(params, self._schema.kinds[entity.kind])
        try:
            self.deltas.append(perform(self._state, params, clock))
        except InvalidOperation as error:
            raise ExchangeError(f"{entity.where}: {error}") from None

    def _assume_absent(self, params: ops.Create | ops.Write, kind: Kind) -> None:
        """Treat an absent target as an entity of a kind that the reference accepts."""
        for name, field in kind.fields.items():
            if field.type.target_kinds and not field.fault(
                stored := field.encode(params.values.get(name))
            ):
                for id in self._absent.intersection(field.targets(stored)):
                    self._entities[id] = field.type.target_kinds[0], 1


def _first_fields(kind_name: str, kind: Kind) -> dict[str, Any]:
    """The fields that a creation has to write, each with its default."""
    usual = set(_FIRST.get(kind_name, ())) - set(kind.texts)
    return {
        name: field.default
        for name, field in kind.fields.items()
        if name in usual or field.fixed or field.default is REQUIRED
    }


def _actors_named(board: ParsedBoard) -> set[str]:
    named = [(entity.id, entity.where) for entity in board.entities if entity.id is not None]
    seen: set[Id] = set()
    named += [(vote, "votes") for vote in board.votes] + [(id, "absent") for id in board.absent]
    for id, where in named:
        require(where, "an id", id_fault(id))
        if id in seen or actor_of(id) == SERVER_ACTOR:
            raise ExchangeError(f"{where}: the id {id!r} is taken")
        seen.add(id)
    return set(map(actor_of, seen))


def _unnamed_votes(board: ParsedBoard) -> Counter[ParsedEntity]:
    """How many votes each entity lacks, to show the count that the file gives it."""
    named = Counter(board.votes.values())
    of_members, lacking = Counter[ParsedEntity](), Counter[ParsedEntity]()
    holders = {entity.group for entity in board.entities}
    for entity in sorted(board.entities, key=lambda entity: entity in holders):
        known = named[entity] + of_members[entity]
        if entity.votes is not None and entity.votes < known:
            message = f"its count of votes is {entity.votes}, but the file gives it {known}"
            raise ExchangeError(f"{entity.where}: {message}")
        if more := entity.votes - known if entity.votes else entity.own_votes:
            lacking[entity] = more
        if entity.group and not entity.deleted:
            of_members[entity.group] += known + more
    return lacking


def _place(entity: ParsedEntity, parent: str, clock: Clock, last_keys: dict[str, str]) -> Place:
    if entity.key is not None:
        return parent, entity.key
    key = key_between(last_keys.get(parent), None, clock)
    if key is None:
        raise ExchangeError(f"{entity.where}: there is no place left at the end of its column")
    last_keys[parent] = key
    return parent, key
