"""Which schema may follow which, and the step that translates the one's values into the other's.

All that is stored, and all that an offline client still holds, must keep its meaning, unless `drop`
names it. Rules and limits may change freely, since they bind only what comes after. A role stays,
since grants, invites and the host's logins name it.

A `was`, or a pair of `convert`, that the old schema has too has done its work, and is passed over.
So it may stay in all later versions, for the boards that have yet to be upgraded.
"""

import hashlib
import json
from collections.abc import Collection, Iterator, Mapping
from typing import Any, TypeVar

from .dots import Id
from .errors import SchemaError
from .fields import REQUIRED, Choice, Field, FieldType, Integer, Number, Text
from .fields.additive import additive
from .fields.base import need
from .schema.model import Schema
from .schema.parts import Kind
from .schema.soundness import located
from .state import State, contributions_in, register_of
from .translation import Change, Step, Translation, converter
from .values import fingerprint

Part = TypeVar("Part", Kind, Field)


def check_upgrade(
    old: Schema, new: Schema, drop: Collection[str] = (), version: str = ""
) -> Step | None:
    """The step that follows `version`, or None if all values are stored as they were."""
    if new.name != old.name:
        raise SchemaError(f"the board's type is {old.name!r}, and cannot become {new.name!r}")
    if new.phases[:1] != old.phases[:1]:
        if not old.phases:
            raise SchemaError("phases cannot be added to a board that has none")
        raise SchemaError(f"the first phase must stay {old.phases[0]!r}")
    for phase in old.phases:
        if phase not in new.phases:
            raise SchemaError(f"phase {phase!r} cannot be removed")
    for role in old.roles:
        if role not in new.roles:
            raise SchemaError(f"role {role!r} cannot be removed: take it out of the rules instead")
    kinds, changes = _new_names(old.kinds, new.kinds), dict[str, Change | None]()
    for name, kind in old.kinds.items():
        with located(f"kind {name!r}"):
            if name not in kinds:
                _check_dropped(drop, [name], _wrong_rename(name, old.kinds, new.kinds))
                changes[name] = None
                continue
            fields = _field_changes(kind, new.kinds[kinds[name]], name, kinds, drop)
            if fields or kinds[name] != name:
                changes[name] = {"name": kinds[name], "fields": fields}
    if not changes:
        return None
    digest = hashlib.sha256(json.dumps([version, changes], sort_keys=True).encode())
    return {"version": digest.hexdigest()[:8], "kinds": changes}


def _new_names(old: Mapping[str, Part], new: Mapping[str, Part]) -> dict[str, str]:
    """The new name of each old kind or field that stays."""
    names: dict[str, str] = {}
    for name, part in new.items():
        spent = old[name].was if name in old else ()
        if former := next((one for one in part.was if one in old and one not in spent), None):
            need(former not in names, f"both {names.get(former)!r} and {name!r} were {former!r}")
            names[former] = name
    taken = set(names.values())
    return {name: name for name in old if name in new and name not in taken} | names


def _check_dropped(drop: Collection[str], names: list[str], wrong_rename: str | None) -> None:
    """A likely mistake is named first, since a reader who adds the drop would hide the values."""
    if not any(name in drop for name in names):
        rule = f"it cannot be removed unless drop lists {names[0]!r}"
        if wrong_rename:
            raise SchemaError(f"{wrong_rename} Otherwise {rule}")
        listed = f" (it lists {', '.join(map(repr, drop)):.200})" if drop else ""
        raise SchemaError(f"{rule}{listed}: to rename it, give `was`")


def _wrong_rename(gone: str, old: Mapping[str, Part], new: Mapping[str, Part]) -> str | None:
    """The mistake that may have left the kind or field `gone` without a new name."""
    for name, part in new.items():
        if name in old:
            continue
        if name in old[gone].was:
            return f"it has been renamed from {name!r} already. Is this an earlier version?"
        if part.was and old.keys().isdisjoint(part.was):
            return f"the new {name!r} has was={part.was[0]!r}, an unknown name. Is that misspelt?"
    return None


def check_renames(old: Schema, new: Schema) -> None:
    """For a caller that allows any drop: raise if a drop looks like a rename that went wrong."""

    def check(where: str, old: Mapping[str, Part], new: Mapping[str, Part]) -> dict[str, str]:
        names = _new_names(old, new)
        for name in old:
            if name not in names and (mistake := _wrong_rename(name, old, new)):
                raise SchemaError(f"{where} {name!r} would be dropped: {mistake}")
        return names

    for name, later in check("kind", old.kinds, new.kinds).items():
        check(f"kind {name!r}: field", old.kinds[name].fields, new.kinds[later].fields)


def _field_changes(
    old: Kind, new: Kind, kind: str, kinds: Mapping[str, str], drop: Collection[str]
) -> dict[str, Change | None]:
    names, changes = _new_names(old.fields, new.fields), dict[str, Change | None]()
    _check_unchanged(old, new, "private", "votable")
    inside = names.get(old.inside or "")
    need(new.inside == inside, f"inside must stay {inside!r}")
    for name, field in old.fields.items():
        with located(f"field {name!r}"):
            if name not in names:
                paths = [f"{kind}.{name}", f"{kinds[kind]}.{name}"]
                _check_dropped(drop, paths, _wrong_rename(name, old.fields, new.fields))
                changes[name] = None
            elif (change := _change(field, new.fields[names[name]], kinds)) or names[name] != name:
                changes[name] = {"name": names[name], **change}
    for name, field in new.fields.items():
        with located(f"field {name!r}"):
            need(
                name in names.values() or field.default is not REQUIRED,
                "a new field needs a default, for the entities that exist already",
            )
    return changes


def _change(old: Field, new: Field, kinds: Mapping[str, str]) -> dict[str, Any]:
    _check_unchanged(old, new, "merge", "fixed")
    for kind in filter(kinds.__contains__, old.type.target_kinds):
        need(kinds[kind] in new.type.target_kinds, f"it must still take the kind {kinds[kind]!r}")
    change = _conversion(old, new)
    if old.default is not REQUIRED:
        shown = converter(change)(old.stored_default)
        if new.default is REQUIRED or fingerprint(shown) != fingerprint(new.stored_default):
            change |= {"default": shown} | ({"variants": True} if new.keeps_variants else {})
    return change


def _conversion(old_field: Field, new_field: Field) -> dict[str, Any]:
    """The `values` and the `spelt` of a field's change."""
    old, new = old_field.item, new_field.item
    spent = set(map(fingerprint, old_field.conversions))
    pairs = (pair for pair in new_field.conversions if fingerprint(pair) not in spent)
    stored = ((old.encode(before), new.encode(after)) for before, after in pairs)
    values = tuple(pair for pair in stored if not old.fault(pair[0]))
    change: dict[str, Any] = {"values": values} if values else {}
    if _is_spelt(old.type, new.type):
        change["spelt"] = new.type.tag

    if not (change or isinstance(old.type, Choice)):
        old_field.shape.check_upgrade(new_field.shape)
        return change
    old_field.type.check_conversion(new_field.type)
    if isinstance(old.type, Choice):
        for option in old.type.options:
            need(
                not new.fault(converter(change)(option)),
                f"the choice {option!r} cannot be removed unless `convert` gives it a new value",
            )
    return change


def _is_spelt(old: FieldType, new: FieldType) -> bool:
    if isinstance(old, Integer):
        return isinstance(new, Number)
    return isinstance(old, Text | Choice) and new.is_spelt


def _check_unchanged(old: object, new: object, *names: str) -> None:
    for name in names:
        if getattr(old, name) != getattr(new, name):
            raise SchemaError(f"{name} must stay {getattr(old, name)!r:.80}")


# The values of one board


def check_values(state: State, old: Schema, new: Schema, step: Step) -> None:
    """Raise if the step would hide a value that it does not drop, even one in the trash."""
    faults = _faults(state, old, new, step)
    if first := next(faults, None):
        more = sum(1 for _ in faults)
        raise SchemaError(first + (f" (and {more:,} more would be hidden)" if more else ""))


def _faults(state: State, old: Schema, new: Schema, step: Step) -> Iterator[str]:
    translation = Translation([step])
    dropped = {kind for kind, change in step["kinds"].items() if change is None}
    for kind_name, kind in old.kinds.items():
        ids = [id for id, birth in state.entities.items() if birth[0] == kind_name]
        for name, field in kind.fields.items():
            if not (new_name := translation.key(kind_name, name)):
                continue
            new_field = new.field_at(translation.kind(kind_name), new_name).item
            change = step["kinds"].get(kind_name, {}).get("fields", {}).get(name, {})
            if change.keys() <= {"name"} and dropped.isdisjoint(field.type.target_kinds):
                continue
            convert, where = converter(change), f"kind {kind_name!r}: field {name!r}: the value of"
            for id, value in _standing(state, ids, name, field):
                [target] = field.item.targets(value) or [""]
                if (target_kind := state.entities.get(target, ("",))[0]) in dropped:
                    yield f"{where} {id} names {target}, whose kind {target_kind!r} is dropped"
                elif fault := new_field.fault(convert(value)):
                    yield f"{where} {id} {fault}: change it, or list it in `convert`"


def _standing(state: State, ids: list[Id], name: str, field: Field) -> Iterator[tuple[Id, Any]]:
    """Each value that shows, with its entity. Each item of a set counts as a value."""
    for id in ids:
        if additive(field):
            yield from ((id, item) for item in contributions_in(state, id, name).standing.values())
        else:
            yield from ((id, value) for value in field.values(register_of(state, id, name)))
