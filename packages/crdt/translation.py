"""Turns a state or a delta that was written under an earlier type into today's names and values.

An upgrade that renames, converts or drops anything, or changes a default, has a *step*. That is
plain data, which the log keeps and clients are sent. It lists only what changes:

    {"version": "5f2c09aa", "kinds": {OLD: None | {"name": NEW, "fields": {OLD: None | CHANGE}}}}

None stands for what is dropped. A field's change has its new `name`, and may have these keys:

| Key | Holds |
|---|---|
| `values` | pairs of an old stored value and the new one |
| `spelt` | the tag of the type into which any other text converts by itself |
| `default` | the stored value that an entity gets if the field was never written |
| `variants` | True if the field keeps variants, so that a write must replace that value by name |

A value that does not convert stays as it is. Only history can hold one: an upgrade is refused while
one stands on the board, and a client gives a pending one back to its user.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import repeat
from typing import Any, NamedTuple, TypeAlias

from ..pacing import paced
from .contributions import item_changes
from .dots import Id, split_dot
from .fields import FIELD_TYPES
from .register import Register
from .state import State, name_in

Step: TypeAlias = Mapping[str, Any]
Change: TypeAlias = Mapping[str, Any]
KindOf: TypeAlias = Callable[[Id], str | None]

_LATER = "-later"


def version_of(steps: Sequence[Step]) -> str:
    """Names the form in which a board with these steps stores its values."""
    return steps[-1]["version"] if steps else ""


class Translation(NamedTuple):
    steps: Sequence[Step] = ()

    @classmethod
    def between(
        cls, version: str, known: Sequence[Step], today: Sequence[Step]
    ) -> "Translation | None":
        """From `version` to the end of `today`. None if neither list has that version.

        Only `known` has the version if a restored backup has taken its upgrade back.
        """
        back, versions = [], ["", *(step["version"] for step in today)]
        for at in reversed(range(len(known))):
            if known[at]["version"] == version and version not in versions:
                back.append(_inverse(known[at]))
                version = version_of(known[:at])
        return cls([*back, *today[versions.index(version) :]]) if version in versions else None

    def kind(self, name: str) -> str | None:
        """Today's name of a kind, or None if it has been dropped."""
        for step in self.steps:
            if (change := _kind_change(step, name)) is None:
                return None
            name = change["name"]
        return name

    def former_kind(self, name: str) -> str:
        """The name that one of today's kinds had."""
        for step in reversed(self.steps):
            renamed = (old for old, new in step["kinds"].items() if new and new["name"] == name)
            name = next(renamed, name)
        return name

    def trace(self, kind: str, key: str) -> Iterator[str]:
        """A field's key before the first step, and after each step that keeps the field."""
        yield key
        for step in self.steps:
            of_kind, name = _kind_change(step, kind), name_in(key)
            if not (of_kind and (change := _field_change(of_kind, name))):
                return
            kind, key = of_kind["name"], key.removesuffix(name) + change["name"]
            yield key

    def key(self, kind: str, key: str) -> str | None:
        """Today's key of a field, or None if it has been dropped."""
        keys = list(self.trace(kind, key))
        return keys[-1] if len(keys) > len(self.steps) else None

    def state(self, state: State, kind_of: KindOf = lambda _: None) -> State:
        """`kind_of` gives the former kind of an entity that `state` only writes to.

        An entity of no known kind is left as it is. What does not change is shared with `state`.
        """
        if not self.steps:
            return state
        written = set[Id]().union(*state.fields.values()).difference(state.entities)
        kinds = {id: kind for id in written if (kind := kind_of(id))}
        kinds.update((id, birth[0]) for id, birth in state.entities.items())
        for step in self.steps:
            state, kinds = _stepped(step, state, kinds)
        return state


def _kind_change(step: Step, name: str) -> Change | None:
    change: Change | None = step["kinds"].get(name, {"name": name, "fields": {}})
    return change


def _field_change(of_kind: Change, name: str) -> Change | None:
    change: Change | None = of_kind["fields"].get(name, {"name": name})
    return change


def _stepped(step: Step, state: State, kinds: Mapping[Id, str]) -> tuple[State, dict[Id, str]]:
    """The state after one step, and the kinds of the entities that are left."""
    changes = {kind: _kind_change(step, kind) for kind in {"", *kinds.values()}}
    fields: dict[str, dict[Id, Any]] = {}
    for key, table in state.fields.items():
        name = name_in(key)
        present = dict.fromkeys(map(kinds.get, table, repeat("")))
        for kind in paced(present):
            if (of_kind := changes[kind]) and (change := _field_change(of_kind, name)):
                own = table
                if len(present) > 1:
                    own = {id: held for id, held in table.items() if kinds.get(id, "") == kind}
                new_key = key.removesuffix(name) + change["name"]
                fields.setdefault(new_key, {}).update(_rewritten(change, own))

    entities = {}
    defaults = {
        kind: [change for change in one["fields"].values() if change and "default" in change]
        for kind, one in changes.items()
        if one
    }
    for id, (kind, lamport) in paced(state.entities.items()):
        if of_kind := changes[kind]:
            entities[id] = of_kind["name"], lamport
            for change in defaults[kind]:
                first = ((lamport, *split_dot(id), change["default"]),), ()
                fields.setdefault(change["name"], {}).setdefault(id, first)
    left = {id: of_kind["name"] for id, kind in kinds.items() if (of_kind := changes[kind])}
    votes = {vote: to for vote, to in state.votes.items() if to in left or to not in kinds}
    return State(entities, fields, votes, state.tombstones), left


def _rewritten(change: Change, table: Mapping[Id, Any]) -> Mapping[Id, Any]:
    """What a state holds for one field of each entity, after the step."""
    if change.keys().isdisjoint(("values", "spelt", "variants")):
        return table
    convert, new = converter(change), dict[Id, Register]()
    for id, (entries, covered) in paced(table.items()):
        if "variants" in change and not covered and all(e[1] != split_dot(id)[0] for e in entries):
            covered = (split_dot(id),)
        new[id] = tuple([(*entry[:3], convert(entry[3])) for entry in entries]), covered
    return new


def converter(change: Change) -> Callable[[Any], Any]:
    """A function from a field's old stored value to its new one. A set converts item by item."""
    table = {repr(old): new for old, new in change.get("values", ())}  # 1 is not True

    def convert(value: Any) -> Any:
        if items := item_changes(value):
            return tuple(
                (adds, None if item is None else convert(item), removes)
                for adds, item, removes in items
            )
        if table and (key := repr(value)) in table:
            return table[key]
        if "spelt" in change and type(value) in (str, int):
            text = str(value).strip(" \t\r\n")
            with suppress(ValueError):
                return FIELD_TYPES[change["spelt"]].from_text(text) if text else None
        return value

    return convert


def _inverse(step: Step) -> Step:
    """The step that gives back the old names, and the old values that `convert` has listed."""

    def of_field(old: str, change: Change) -> Change:
        values = [(new, value) for value, new in change.get("values", ())]
        return {"name": old} | ({"values": values} if values else {})

    def of_kind(old: str, change: Change) -> Change:
        return {"name": old, "fields": _swapped(change["fields"], of_field)}

    return {"kinds": _swapped(step["kinds"], of_kind)}


def _swapped(
    changes: Mapping[str, Change | None], inverse: Callable[[str, Change], Change]
) -> dict[str, Change]:
    """What has taken a name that the step had freed gets a name that the board does not know."""
    later = {old: {"name": old[: 32 - len(_LATER)] + _LATER, "fields": {}} for old in changes}
    return later | {new["name"]: inverse(old, new) for old, new in changes.items() if new}
