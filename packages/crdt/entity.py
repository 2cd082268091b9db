"""One entity as a view shows it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from .dots import Id, Place, actor_of
from .values import Value


class Form(NamedTuple):
    """How the entities of one kind keep their values: as a row, which is smaller than a dict."""

    names: tuple[str, ...]
    with_variants: frozenset[str]
    """These fields have a tuple of values in the row."""
    as_retro: tuple[int, ...] | None
    """Where the fields of a sticker, a group or an action stand, if the kind shows as one."""
    texts: tuple[str, ...]
    """These fields merge by characters. The row holds a `Shown` for each, or an empty string."""


class Entity(NamedTuple):
    """Read it by name: `id`, `kind`, `values`, `variants`, `votes`, and where it stands."""

    id: Id
    kind: str
    votes: int
    """Its own votes, and those of its members."""
    column: str | None
    """Where it shows: its holder's column, if it has a holder."""
    place: Place | None
    holder: Id | None
    """The entity that it is inside of, unless that one is deleted or has not arrived."""
    members: tuple["Entity", ...]
    """The live entities that are inside of it, in order."""
    lamport: int
    row: tuple[Any, ...]
    custom: Mapping[str, Value]
    form: Form

    @property
    def values(self) -> dict[str, Any]:
        """Each field's value, and those of the custom fields that are set."""
        names, with_variants, _, texts = self.form
        found = dict(zip(names, self.row, strict=True))
        for name in with_variants:
            found[name] = found[name][0]
        for name in texts:
            found[name] = str(found[name])
        return {**found, **self.custom}

    @property
    def variants(self) -> dict[str, tuple[Any, ...]]:
        """For each field that keeps variants: its value, then each concurrent one."""
        pairs = zip(self.form.names, self.row, strict=True)
        return {name: held for name, held in pairs if name in self.form.with_variants}

    @property
    def created(self) -> tuple[int, str]:
        """The stamp of the operation that created it."""
        return self.lamport, actor_of(self.id)

    def __repr__(self) -> str:
        names = ("id", "kind", "values", "variants", "votes", "column", "holder", "members")
        return f"Entity({', '.join(f'{name}={getattr(self, name)!r}' for name in names)})"


def by_age(entity: Entity) -> tuple[int, str, Id]:
    return *entity.created, entity.id


def sort_key(entity: Entity) -> str:
    """Orders as `(order key, id)` does, since a space sorts below every digit of a key.

    A member that has no place of its own is sorted by its age.
    """
    place = entity.place
    return f"{place[1]} {entity.id}" if place else f"{entity.lamport:016} {entity.id}"


def shelf_of(entity: Entity) -> str | None:
    """The id of the entity's holder, or else of its column. Only a holder's id has a colon."""
    return entity.holder or entity.column
