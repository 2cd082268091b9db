"""What a rule's `when` and `listed_in` say of an entity, as it stands in a doc.

A condition tests the value that a view would show, also in the trash. A condition through a
reference fails if the reference is empty, or if its target cannot be found.
"""

from collections.abc import Callable, Collection
from typing import Any, TypeAlias

from .doc import Doc
from .dots import Id
from .fields import Field
from .fields.additive import additive
from .schema.parts import Allow, split_path
from .state import contributions_in, register_of

Find: TypeAlias = Callable[[Id], Doc | None]
"""Gives the doc in which to look up a reference's target, or None if the target does not count.

Where it is optional, every target is looked up in the entity's own doc."""


def holds(rule: Allow, doc: Doc, id: Id, user: str, find: Find | None = None) -> bool:
    """Whether both `when` and `listed_in` hold. The caller checks the rest of the rule."""
    if not matches(rule, doc, id, find):
        return False
    return rule.listed_in is None or user in listed(rule.listed_in, doc, id, find)


def matches(rule: Allow, doc: Doc, id: Id, find: Find | None = None) -> bool:
    """Whether all of `when` holds."""
    for path, wanted in rule.when.items() if rule.when else ():
        if not (found := _follow(path, doc, id, find)):
            return False
        if _shown(*found) != (found[3].encode(wanted),):
            return False
    return True


def listed(path: str, doc: Doc, id: Id, find: Find | None = None) -> Collection[str]:
    """The users in the field that a `listed_in` names."""
    if not (found := _follow(path, doc, id, find)):
        return ()
    doc, id, name, field = found
    if additive(field):
        return contributions_in(doc.state, id, name).standing.values()
    return field.users(*_shown(*found))


def _follow(path: str, doc: Doc, id: Id, find: Find | None) -> tuple[Doc, Id, str, Field] | None:
    """The field at the end of a path, with the entity that has it."""
    reference, name = split_path(path)
    if reference:
        field = _field(doc, id, reference)
        values = _shown(doc, id, reference, field) if field else ()
        if not (field and values and (targets := field.targets(values[0]))):
            return None
        id = targets[0]
        if (other := find(id) if find else doc) is None:
            return None
        doc = other
    field = _field(doc, id, name)
    return (doc, id, name, field) if field else None


def _field(doc: Doc, id: Id, name: str) -> Field | None:
    kind = doc.schema.kinds.get(doc.kind_of(id) or "")
    return kind.field(name) if kind else None


def _shown(doc: Doc, id: Id, name: str, field: Field) -> tuple[Any, ...]:
    """The stored value that shows, or nothing if a required value is missing."""
    return field.values(register_of(doc.state, id, name))
