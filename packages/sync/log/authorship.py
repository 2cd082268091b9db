"""Who first wrote each wording of a field.

A write usually holds its writer's own words. But an undo, or keeping one of several variants,
brings back a wording that somebody else wrote. That wording keeps its first author, and goes with
them when they are erased.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from operator import itemgetter
from typing import Any, TypeAlias

from ...crdt.contributions import AddId, adds_in, has_contributions
from ...crdt.dots import Id
from ...crdt.fields import Field
from ...crdt.register import EMPTY, Entry, Register, absorb, live
from ...crdt.state import State, without_texts
from .board_state import BoardState
from .entries import Accepted, Base, Record, to_entry
from .former_types import Fields
from .snapshot import decode_snapshot

Origins: TypeAlias = Mapping[str, str]
"""The first author's actor for each write that brought a wording back, by `write_key`."""


def write_key(id: Id, field: str, actor: str, counter: int) -> str:
    return f"{id} {field} {actor}:{counter}"


def wordings_in(
    key: str, held: Register, among: Callable[[Register], Iterable[Entry]] = itemgetter(0)
) -> Iterator[tuple[str, Entry]]:
    """Each value that has one author, with the field under which `author_of` knows it.

    `among` chooses a register's entries. Each item of a set counts as a write of its own.
    """
    if not has_contributions(key):
        yield from ((key, entry) for entry in among(held))
        return
    for entry in reversed(held[0]):
        for add, item in adds_in(entry).items():
            yield item_slot(key, add), (*entry[:3], ((True, item, ()),))


def item_slot(key: str, add: AddId) -> str:
    return f"{key}/{add.partition('/')[2]}"


class Authorship:
    """Follows a log from its start, or only the entries of some entities."""

    def __init__(self, board: BoardState) -> None:
        """`board` is the board as it stands. It gives the kinds and their fields."""
        self._board = board
        self._origins: dict[str, str] = {}
        forgotten = self._fields_at(board.first_seq)
        for write, author in board.origins.items():
            id, slot, dot = write.split(" ")
            key, *item = slot.partition("/")
            self._origins[f"{id} {forgotten.lasting_key(id, key)}{''.join(item)} {dot}"] = author
        self._wordings: dict[tuple[Id, str, Any], tuple[str, str]] = {}
        """For each wording of a field: its last writer's actor, and its first author's."""
        self._registers: dict[tuple[Id, str], Register] = {}
        self._offered: dict[tuple[Id, str, Any], int] = {}
        """The lamport of each wording that has been one of several variants."""

    def read(self, records: Iterable[Record]) -> "Authorship":
        for record in records:
            event, fields = to_entry(record).event, self._fields_at(record.seq)
            if isinstance(event, Accepted):
                self._note(event.delta, fields, event.undo)
            elif isinstance(event, Base):
                self._note(decode_snapshot(event.snapshot).doc.state, fields, None)
        return self

    def _fields_at(self, seq: int) -> Fields:
        return Fields(self._board.former_types, self._board.doc, seq)

    def author_of(self, id: Id, field: str, actor: str, counter: int) -> str:
        """The actor who first wrote the wording of this write. `field` is its lasting key."""
        return self._origins.get(write_key(id, field, actor, counter), actor)

    def origins_in(self, state: State) -> Origins:
        """What must be kept of this knowledge, once the log holds nothing but `state`."""
        keys = (
            write_key(id, slot, actor, counter)
            for key, registers in without_texts(state).fields.items()
            for id, register in registers.items()
            for slot, (_, actor, counter, _) in wordings_in(key, register, live)
        )
        return {key: self._origins[key] for key in keys if key in self._origins}

    def _note(self, state: State, fields: Fields, is_undo: bool | None) -> None:
        for name, registers in without_texts(state).fields.items():
            for id, register in registers.items():
                key, field = fields.lasting_key(id, name), fields.field(id, name)
                self._note_register(id, key, field, register, is_undo)

    def _note_register(
        self, id: Id, name: str, field: Field, register: Register, is_undo: bool | None
    ) -> None:
        """`is_undo` is None where the log does not tell. A repeated variant then counts as one."""
        for slot, (lamport, actor, counter, value) in wordings_in(name, register):
            if not field.words(value):
                continue
            author = self.author_of(id, slot, actor, counter)
            if earlier := self._wordings.get((id, name, value)):
                replaces_it = earlier[0] == actor or earlier[0] in dict(register[1])
                # Whoever keeps a variant may come after another has settled the conflict.
                is_kept = replaces_it or lamport > self._offered.get((id, name, value), lamport)
                if is_undo or (field.keeps_variants and (is_kept or is_undo is None)):
                    author = self._origins[write_key(id, slot, actor, counter)] = earlier[1]
            self._wordings[id, name, value] = actor, author
        if field.keeps_variants:
            self._note_variants(id, name, register)

    def _note_variants(self, id: Id, name: str, register: Register) -> None:
        held = self._registers[id, name] = absorb(self._registers.get((id, name), EMPTY), register)
        for lamport, _, _, value in held[0] if len(held[0]) > 1 else ():
            self._offered.setdefault((id, name, value), lamport)
