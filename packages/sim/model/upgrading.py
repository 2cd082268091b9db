"""What an upgrade means for the values that were written before it, by the two schemas alone."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from .entity import Entity
from .entries import Write
from .schema import Data, SchemaModel
from .values import default_of, from_json, is_additive, item_shape, shown

_SPELLINGS: dict[str, Any] = {
    "integer": int,
    "number": lambda text: repr(float(text) + 0),
    "date": str,
    "time": lambda text: datetime.fromisoformat(text).isoformat(),
}


def _successors(old: Mapping[str, Data], new: Mapping[str, Data]) -> dict[str, str]:
    """The new name of each old kind or field that is not dropped."""
    origins = {}
    for name, part in new.items():
        earlier = old.get(name, {}).get("was", ())
        origins[name] = [*(n for n in part.get("was", ()) if n in old and n not in earlier), name][
            0
        ]
    kept = {name: name for name in old if origins.get(name) == name}
    return kept | {origin: name for name, origin in origins.items() if origin != name}


def pairs_of(field: Data) -> list[tuple[Any, Any]]:
    pairs = field.get("convert", ())
    return list(pairs.items() if isinstance(pairs, Mapping) else pairs)


def _stored(shape: Data, value: Any) -> Any:
    """A stored value that shows as this one of a schema's JSON does."""
    return json.dumps(value) if shape["type"] in ("number", "json") and value is not None else value


class Migration:
    def __init__(self, old: SchemaModel, new: SchemaModel, version: str = "") -> None:
        self.old, self.new, self.version = old, new, version
        self.kinds = _successors(old.kinds, new.kinds)
        self._fields = {
            kind: _successors(old.kinds[kind]["fields"], new.kinds[later]["fields"])
            for kind, later in self.kinds.items()
        }

    def name(self, kind: str, name: str) -> str | None:
        """None if the field is dropped. `deleted` and the custom fields keep their names."""
        if kind not in self.kinds:
            return None
        return self._fields[kind].get(name) if name in self.old.kinds[kind]["fields"] else name

    def former(self, kind: str, name: str) -> tuple[str, str] | None:
        """The old names of a kind and its field, or None if either is new."""
        old = next((old for old, new in self.kinds.items() if new == kind), None)
        names = [*self._fields[old], name] if old else []
        return next(((old, one) for one in names if old and self.name(old, one) == name), None)

    def fields(self, kind: str, name: str) -> tuple[Data, Data]:
        """A field that is not dropped, before and after."""
        later = self.new.field(self.kinds[kind], self.name(kind, name) or "")
        return self.old.field(kind, name) or {}, later or {}

    def value(self, kind: str, name: str, value: Any) -> Any:
        old, new = self.fields(kind, name)
        if not old:  # A restored backup has taken the field away.
            return value
        if old["shape"]["type"] == "set":
            return tuple((a, i if i is None else _item(old, new, i), ids) for a, i, ids in value)
        return _item(old, new, value)

    def kept_defaults(self, kind: str) -> dict[str, Any]:
        """By its new name, what each unwritten field showed, if it would show something else."""
        kept = {}
        for name, later in self._fields[kind].items():
            old, new = self.fields(kind, name)
            if "default" in old and not is_additive(old["shape"]):
                value = self.value(kind, name, _stored(old["shape"], old["default"]))
                is_same = "default" in new and self.new.fits(new, value)
                is_same = is_same and repr(shown(new["shape"], value)) == repr(default_of(new))
                if not (is_same or old.get("merge") == "characters"):
                    kept[later] = value
        return kept

    def entity(self, id: str, old: Entity, lamport: int) -> Entity:
        """`lamport` is that of its creation."""
        kind, (actor, counter) = old.kind, id.split(":")
        fields = {
            name: [Write(lamport, actor, int(counter), value)]
            for name, value in self.kept_defaults(kind).items()
        }
        for name, writes in old.fields.items():
            if later := self.name(kind, name):
                fields[later] = [w._replace(value=self.value(kind, name, w.value)) for w in writes]
        texts = {later: text for n, text in old.texts.items() if (later := self.name(kind, n))}
        return Entity(self.kinds[kind], old.author, fields, texts)

    @property
    def keeps_names(self) -> bool:
        old = ((kind, name) for kind, data in self.old.kinds.items() for name in data["fields"])
        return all(self.kinds.get(k) == k and self.name(k, name) == name for k, name in old)


class Route(NamedTuple):
    """From the type that a client had to the board's."""

    back: Sequence[Migration]
    """A restored backup has taken these back. The latest is first."""
    forward: Sequence[Migration]

    def names(self, kind: str, name: str) -> tuple[str, str] | None:
        """Today's names of a kind and its field, or None if the board has no place for it."""
        for migration in self.back:
            if not (former := migration.former(kind, name)):
                return None
            kind, name = former
        for migration in self.forward:
            if not (later := migration.name(kind, name)):
                return None
            kind, name = migration.kinds[kind], later
        return kind, name


def _item(old: Data, new: Data, value: Any) -> Any:
    before, after = item_shape(old["shape"]), item_shape(new["shape"])
    done = repr(pairs_of(old))
    for pair in reversed(pairs_of(new)):
        is_it = repr(pair[0]) == repr(value) or (
            before["type"] == "number"
            and (type(pair[0]) is int and from_json(before, pair[0]) == shown(before, value))
        )
        if is_it and repr(pair) not in done:
            return _stored(after, pair[1])
    is_spelt = before["type"] in ("text", "choice", "integer") and before["type"] != after["type"]
    if is_spelt and after["type"] in _SPELLINGS and value is not None:
        with suppress(ValueError):
            return _SPELLINGS[after["type"]](text) if (text := str(value).strip()) else None
    return value
