"""The types that a board has had, by which the old entries of its log are read.

A log is never rewritten for an upgrade, so each entry has the names of its time. Whoever reads one
calls `BoardState.in_todays_names`.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ...crdt.doc import Doc
from ...crdt.dots import Id
from ...crdt.fields import Field
from ...crdt.state import State
from ...crdt.translation import KindOf, Step, Translation, version_of
from ...schema import Schema
from .entries import stored_schema


class FormerType(NamedTuple):
    until_seq: int
    """The entry of the upgrade that ended it."""
    schema: Schema
    step: Step
    dropped: Mapping[Id, str]
    """The kind of each entity that the step dropped."""


class FormerTypes(NamedTuple):
    """It never changes, so any thread may read it. An upgrade that has no step adds nothing."""

    types: tuple[FormerType, ...] = ()

    @classmethod
    def load(cls, dumped: Any) -> "FormerTypes":
        return cls(
            tuple(FormerType(seq, stored_schema(data), *rest) for seq, data, *rest in dumped)
        )

    def dump(self) -> list[Any]:
        return [(seq, schema.data, *rest) for seq, schema, *rest in self.types]

    @property
    def steps(self) -> tuple[Step, ...]:
        return tuple(one.step for one in self.types)

    @property
    def version(self) -> str:
        return version_of([self.types[-1].step]) if self.types else ""

    @property
    def last_seq(self) -> int:
        """The entries after this one have today's names."""
        return self.types[-1].until_seq if self.types else 0

    def after(self, seq: int) -> "FormerTypes":
        return FormerTypes(tuple(one for one in self.types if one.until_seq > seq))

    def first_kind(self, id: Id, today: str | None) -> str | None:
        """An entity's kind in the first of these types. `today` is None if it has gone."""
        for at, one in enumerate(self.types):
            if id in one.dropped:
                return Translation(self.steps[:at]).former_kind(one.dropped[id])
        return today and Translation(self.steps).former_kind(today)

    def state(self, seq: int, state: State, kind_of: KindOf) -> State:
        """A state or a delta of entry `seq` in today's names. `kind_of` gives today's kinds."""
        if seq >= self.last_seq:
            return state
        later = self.after(seq)
        return Translation(later.steps).state(state, lambda id: later.first_kind(id, kind_of(id)))


class Fields:
    """The fields of a board at one entry, for those who read that entry as it was written."""

    def __init__(self, former_types: FormerTypes, doc: Doc, seq: int) -> None:
        self._later, self._doc = former_types.after(seq), doc
        self._translation = Translation(self._later.steps)

    def _kind(self, id: Id) -> str:
        return self._later.first_kind(id, self._doc.kind_of(id)) or ""

    def lasting_key(self, id: Id, key: str) -> str:
        """One key for a field under all its names. It is today's, unless the field is dropped."""
        if not self._later.types:
            return key
        *earlier, last = self._translation.trace(self._kind(id), key)
        dropping = self._later.types[len(earlier) :]
        return f"{last}@{dropping[0].until_seq}" if dropping else last

    def field(self, id: Id, key: str) -> Field:
        """Today's field if it has kept its type, since a blank must suit that. Else the old one."""
        today = self._doc.schema.field_at(self._doc.kind_of(id), self.lasting_key(id, key))
        if not self._later.types:
            return today
        then = self._later.types[0].schema.field_at(self._kind(id), key)
        return today if type(today.item.type) is type(then.item.type) else then

    def has_lost_its_words(self, id: Id, key: str, value: Any) -> bool:
        """Whether an upgrade has converted this text, such as into a date."""
        if not self._later.types:
            return False
        new_key = self.lasting_key(id, key)
        today = self._doc.schema.field_at(self._doc.kind_of(id), new_key)
        if today.type.holds_words:
            return False
        written = State(fields={key: {id: (((1, "", 1, value),), ())}})
        [entry], _ = self._translation.state(written, self._kind).fields[new_key][id]
        return not today.fault(entry[3])
