"""What a board looks like. A view is a value: later changes leave it as it is."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self

from .dots import Id
from .entity import Entity, by_age
from .errors import InvalidOperation
from .retro.schema import RETRO
from .retro.view import Action, Group, Sticker
from .schema.model import Schema
from .tables import Entities


class _View(NamedTuple):
    columns: Mapping[str, Sequence[Any]]
    """What stands in each column, in order: a `Sticker`, a `Group`, or an `Entity` of another kind.
    What is inside another entity is listed there instead."""
    stickers: Mapping[Id, Sticker]
    groups: Mapping[Id, Group]
    actions: Mapping[Id, Action]
    trash: Mapping[Id, Sticker | Group | Action]
    votes: Mapping[Id, Id]
    """Each standing vote's target."""


class View(_View):
    """`entities` and `deleted` hold every kind. The tuple's tables hold the retro's three."""

    entities: Mapping[Id, Entity] = Entities({})
    deleted: Mapping[Id, Entity] = Entities({})
    schema: Schema = RETRO

    def referring(self, id: Id, kind: str | None = None) -> list[Entity]:
        """The live entities, of one kind or of any, that refer to this one; oldest first."""
        assert isinstance(self.entities, Entities)
        if kind is not None and kind not in self.schema.kinds:
            known = ", ".join(self.schema.kinds)
            raise InvalidOperation(f"this board has no kind {kind!r:.40}: take one of {known}")
        found = []
        for name, table in self.entities.by_kind.items():
            if kind in (None, name) and (references := self.schema.kinds[name].references):
                found += table.referring(id, references)
        return sorted(found, key=by_age)

    def ranked(self) -> list[Any]:
        """The columns' items by falling votes. Items that tie keep their order on the board."""
        items = [item for column in self.columns.values() for item in column]
        return sorted(items, key=lambda item: -item.votes)

    def _replace(self, /, **changes: Any) -> Self:
        view = super()._replace(**changes)
        vars(view).update(vars(self))
        return view

    def __eq__(self, other: object) -> bool:
        if isinstance(other, View) and (self.entities, self.deleted) != (
            other.entities,
            other.deleted,
        ):
            return False
        return isinstance(other, tuple) and tuple.__eq__(self, other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __repr__(self) -> str:
        columns = {name: [item.id for item in items] for name, items in self.columns.items()}
        entities, deleted, votes = self.entities, self.deleted, self.votes
        return f"View({columns=}, {entities=}, {deleted=}, {votes=})"


def view_of(doc: Any, column_ids: Iterable[str] = ()) -> View:
    view: View = doc.view()
    return view._replace(columns={**dict.fromkeys(column_ids, ()), **view.columns})
