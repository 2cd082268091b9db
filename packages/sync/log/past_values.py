"""What some entities held at some points of a log, at a cost that follows just those entities.

An entity's earlier state is the join of the entries that the history index lists for it. The join
starts from the entity's creation, from a checkpoint, or from where an earlier question left off.
"""

from collections import OrderedDict, defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import islice, takewhile
from typing import Any, NamedTuple, TypeAlias

from ...crdt.doc import Doc
from ...crdt.dots import Id
from ...crdt.fields.additive import additive
from ...crdt.fields.shared_text import Shown
from ...crdt.schema.parts import CUSTOM_PREFIX, DELETED
from ...crdt.state import State, contributions_in, only, register_of
from ...pacing import paced
from ...schema import Schema
from .board_state import BoardState
from .checkpoints import Log, nearest
from .entries import Accepted, Entry, Erased, to_entry
from .history_index import whole, writes_in

_KEPT_ENTITIES = 1_000
_FEW_WRITES = 200
_ENTITIES_PER_WRITE = 8
"""Opening a checkpoint costs about as much for this many entities as reading one entry does."""


def written_by(board: BoardState, seq: int, entry: Entry) -> State:
    """What an entry has joined to its board, in today's names."""
    if isinstance(event := entry.event, Erased):
        return board.in_todays_names(seq, event.covers)
    return board.in_todays_names(seq, event.delta) if isinstance(event, Accepted) else State()


class Held(NamedTuple):
    """An entity at one point of the log."""

    kind: str
    values: Mapping[str, Any]
    """In their stored form. A shared text is a `Shown`, since its string may never be needed."""


Wanted: TypeAlias = Mapping[tuple[Id, int], Collection[str] | None]
"""The fields to read of each entity once its log was so long. None stands for all fields."""


class PastValues:
    """It keeps what the last questions needed, since those who follow a board ask again and again.

    Use it on one thread at a time, and drop it when the log is rewritten.
    """

    def __init__(self) -> None:
        self.is_in_use = False
        """Each question sets it. Its owner clears it, to find out when it can be dropped."""
        self._type: tuple[Schema, str] | None = None
        self._entities: OrderedDict[Id, tuple[int, State]] = OrderedDict()
        self._checkpoint: tuple[int, BoardState] | None = None
        """The board that `nearest` gave, with the sequence number that it was asked for."""

    def read(self, board: BoardState, log: Log, wanted: Wanted) -> dict[tuple[Id, int], Held]:
        """`board` is from `for_history`. An entity that did not exist yet is left out."""
        if (board_type := (board.schema, board.former_types.version)) != self._type:
            self._type, self._entities, self._checkpoint = board_type, OrderedDict(), None
        self.is_in_use = True
        asked, first, last = defaultdict[int, list[Id]](list), dict[Id, int](), dict[Id, int]()
        for id, seq in paced(sorted(wanted)):
            asked[seq].append(id)
            first.setdefault(id, seq)
            last[id] = seq
        doc, written = Doc(schema=board.schema), defaultdict[int, list[Id]](list)
        for id, start_seq in paced(self._start(doc, board, log, first).items()):
            for seq in _writes(board, id, start_seq, last[id]):
                written[seq].append(id)

        found = {}
        for seq in paced(sorted({*asked, *written})):
            if seq in written:
                doc.join(only(written_by(board, seq, to_entry(log.record(seq))), written[seq]))
            for id in paced(asked.get(seq, ())):
                if kind := doc.kind_of(id):
                    found[id, seq] = Held(kind, _values(doc, id, kind, wanted[id, seq]))
                if seq == first[id] and len(first) <= _KEPT_ENTITIES:
                    self._keep(id, seq, doc.part([id]))
        return found

    def _keep(self, id: Id, seq: int, state: State) -> None:
        self._entities[id] = seq, state
        self._entities.move_to_end(id)
        if len(self._entities) > _KEPT_ENTITIES:
            self._entities.popitem(last=False)

    def _start(
        self, doc: Doc, board: BoardState, log: Log, first: Mapping[Id, int]
    ) -> dict[Id, int]:
        """Give the doc each entity as it was at some point up to `first`. Returns those points."""
        none = 0, State()
        starts = {id: self._entities.get(id, none) for id in first}
        starts = {id: held if held[0] <= first[id] else none for id, held in paced(starts.items())}
        floor = min(first.values(), default=0)
        saved = (seq for id in paced(first) for seq in _writes(board, id, starts[id][0], floor))
        most = _FEW_WRITES + len(board.history_index) // _ENTITIES_PER_WRITE
        is_cut = any(seq < board.first_seq > 1 for seq, _ in starts.values())
        if is_cut or any(islice(saved, most, None)):
            base = self._nearest(log, max(floor, board.first_seq), board.first_seq)
            behind = [id for id in first if starts[id][0] < base.head.seq]
            starts |= dict.fromkeys(behind, (base.head.seq, State()))
            for id in paced(behind):
                doc.join(board.in_todays_names(base.head.seq, base.part([id])))
        for _, state in paced(starts.values()):
            doc.join(state)
        return {id: seq for id, (seq, _) in starts.items()}

    def _nearest(self, log: Log, seq: int, first_seq: int) -> BoardState:
        held = self._checkpoint
        if not (held and held[1].head.seq <= seq <= held[0] + _FEW_WRITES):
            held = self._checkpoint = seq, nearest(log, seq, first_seq)
        return held[1]


def _writes(board: BoardState, id: Id, after: int, until: int) -> Iterable[int]:
    return takewhile(until.__ge__, writes_in(whole(board.history_index.get(id, b"")), after))


def _values(doc: Doc, id: Id, kind: str, names: Collection[str] | None) -> dict[str, Any]:
    if names is not None:
        return {name: _value(doc, id, kind, name) for name in names}
    fields = doc.schema.kinds[kind].fields if kind in doc.schema.kinds else ()
    others = [key for key in doc.state.fields if key == DELETED or key.startswith(CUSTOM_PREFIX)]
    found = _values(doc, id, kind, [*fields, *sorted(others)])
    for name in others:
        if found[name] is None or (name == DELETED and not found[name]):
            del found[name]
    return found


def _value(doc: Doc, id: Id, kind: str, name: str) -> Any:
    field = doc.schema.kinds[kind].field(name) if kind in doc.schema.kinds else None
    if field is None:
        return None
    if not field.takes_writes:
        return Shown(doc.text(id, name))
    if shared := additive(field):
        return shared.total(contributions_in(doc.state, id, name))
    return next(iter(field.values(register_of(doc.state, id, name))), None)


def stored_values(held: Held | None, names: Iterable[str] | None = None) -> dict[str, Any]:
    """These values or all, with each shared text as a string. Empty if there is no entity."""
    if held is None:
        return {}
    # A reading of all fields leaves out the custom fields that are not set, and a false `deleted`.
    every = {DELETED: False, **held.values}
    values = ((name, every.get(name)) for name in (held.values if names is None else names))
    return {name: str(value) if type(value) is Shown else value for name, value in values}


def fields_wanted(pairs: Iterable[tuple[Id, int, Collection[str] | None]]) -> Wanted:
    """The union, where several changes ask about one entity at one point."""
    wanted: dict[tuple[Id, int], set[str] | None] = {}
    for id, seq, names in paced(pairs):
        held = wanted.get((id, seq), set())
        wanted[id, seq] = None if held is None or names is None else {*held, *names}
    return wanted
