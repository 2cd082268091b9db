"""Which schema may follow which.

An upgrade only adds, so all that is stored, and all that an offline client still holds, keeps its
meaning. Rules and limits may change freely, since they bind only what comes after. A role stays,
since grants, invites and the host's logins name it.
"""

from ..errors import SchemaError
from ..fields import REQUIRED, Field
from .model import Schema
from .parts import Kind
from .soundness import located


def check_upgrade(old: Schema, new: Schema) -> None:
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
    for name, kind in old.kinds.items():
        with located(f"kind {name!r}"):
            _check_kind(kind, new.kinds.get(name))


def _check_kind(old: Kind, new: Kind | None) -> None:
    if new is None:
        raise SchemaError("it cannot be removed")
    _check_unchanged(old, new, "private", "votable", "inside")
    for name in {**old.fields, **new.fields}:
        with located(f"field {name!r}"):
            _check_field(old.fields.get(name), new.fields.get(name))


def _check_field(old: Field | None, new: Field | None) -> None:
    if new is None:
        raise SchemaError("it cannot be removed")
    if old is None:
        if new.default is REQUIRED:
            raise SchemaError("a new field needs a default, for the entities that exist already")
        return
    old.shape.check_upgrade(new.shape)
    _check_unchanged(old, new, "merge", "default", "fixed")
    if old.stored_default != new.stored_default:  # In JSON, 1 and True differ.
        raise SchemaError(f"default must stay {old.default!r:.80}")


def _check_unchanged(old: object, new: object, *names: str) -> None:
    for name in names:
        if getattr(old, name) != getattr(new, name):
            raise SchemaError(f"{name} must stay {getattr(old, name)!r:.80}")
