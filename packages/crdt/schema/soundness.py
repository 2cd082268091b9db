"""Checks that a schema's parts fit together. They may come from a file, and be of any type."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, get_args

from ..errors import SchemaError
from ..fields import FIELD_TYPES, REQUIRED, Field, Integer
from ..fields.additive import additive
from ..fields.base import Merge, need, need_valid
from ..fields.integer import SAFE_INTEGER
from ..fields.text import LABEL
from ..values import MAX_INT, NAME_PATTERN, column_fault
from .parts import (
    ALL_CUSTOM,
    DELETED,
    PER_USER,
    ROLES,
    Allow,
    AtMost,
    Kind,
    Verb,
    fields_at,
    split_path,
)

MAX_SCHEMA_BYTES = 64 * 1024
MAX_KINDS = 32
MAX_FIELDS = 32
MAX_PHASES = 32
MAX_RULES = 200
MAX_LIMITS = 32
MAX_ROLES = 16
MAX_CONDITIONS = 8
MAX_FORMER_NAMES = 16


def check_soundness(
    name: Any, kinds: Any, phases: Any, allow: Any, limits: Any, roles: Any
) -> None:
    _check_name("a schema", name)
    need(isinstance(kinds, dict) and kinds, "kinds must map at least one name to its Kind")
    need(len(kinds) <= MAX_KINDS, f"a schema may have {MAX_KINDS} kinds at most")
    _check_list("phases", phases, str, MAX_PHASES)
    for phase in phases:
        _check_name("a phase", phase)
    need(len(set(phases)) == len(phases), "two phases have one name")
    _check_list("roles", roles, str, MAX_ROLES)
    for role in roles:
        _check_name("a role", role, reserved=" ".join(ROLES))
    need(len(set(roles)) == len(roles), "two roles have one name")
    for kind_name in kinds:  # all of them first, since an error about a reference lists them
        _check_name("a kind", kind_name, reserved="vote")
    for kind_name, kind in kinds.items():
        with located(f"kind {kind_name!r}"):
            _check_kind(kind, kinds, phases)
    for kind_name, kind in kinds.items():
        with located(f"kind {kind_name!r}"):
            _check_holder(kind, kinds)
    _check_list("allow", () if allow is None else allow, Allow, MAX_RULES)
    for number, rule in enumerate(allow or (), 1):
        with located(f"rule {number}"):
            _check_rule(rule, kinds, phases, roles)
            _check_conditions(rule, kinds)
    _check_list("limits", limits, AtMost, MAX_LIMITS)
    unreadable = _unreadable_kinds(kinds, allow or ())
    for number, limit in enumerate(limits, 1):
        with located(f"limit {number}"):
            _check_limit(limit, kinds)
            typed = typed_fields_of(limit, kinds)
            need(
                not (typed and limit.kind in unreadable),
                f"per cannot list {' or '.join(typed)}: not everybody may read a {limit.kind},"
                " and a refusal would confirm a guess of its text",
            )


@contextmanager
def located(where: str) -> Iterator[None]:
    """Puts `where` before the message of an error from inside."""
    try:
        yield
    except SchemaError as error:
        raise SchemaError(f"{where}: {error}") from None


def _shown(value: object) -> str:
    return f"{value!a:.40}" if isinstance(value, str | int | None) else type(value).__name__


def _check_name(what: str, name: object, *, reserved: str = "") -> None:
    need(
        isinstance(name, str) and re.fullmatch(NAME_PATTERN, name),
        f"the name of {what} is a letter and up to 31 of A-Z a-z 0-9 _ -, not {_shown(name)}",
    )
    need(name not in reserved.split(), f"{what} cannot be named {name!r}, which is reserved")


def _check_list(what: str, items: object, of: type, most: int) -> None:
    is_list = isinstance(items, tuple) and all(isinstance(item, of) for item in items)
    need(is_list, f"{what} must be a list of {'strings' if of is str else of.__name__}")
    assert isinstance(items, tuple)
    need(len(items) <= most, f"{what} may have {most} entries at most")


def _check_among(what: str, name: object, known: Collection[str]) -> None:
    choices = f"take one of {', '.join(known)}" if known else "there are none"
    need(isinstance(name, str), f"a {what} is named by one string, not {_shown(name)}: {choices}")
    need(name in known, f"there is no {what} {_shown(name)}: {choices}")


def _check_names(what: str, names: Any, known: Collection[str]) -> None:
    need(isinstance(names, tuple) and names, f"it must list at least one {what}")
    for name in names:
        _check_among(what, name, known)


def _check_flags(holder: object, *names: str) -> None:
    for name in names:
        need(isinstance(getattr(holder, name), bool), f"{name} must be True or False")


def _check_kind(kind: Any, kinds: Mapping[str, Kind], phases: tuple[str, ...]) -> None:
    need(isinstance(kind, Kind), f"it must be a Kind, not {type(kind).__name__}")
    need(isinstance(kind.fields, dict) and kind.fields, "it needs at least one field, by name")
    need(len(kind.fields) <= MAX_FIELDS, f"a kind may have {MAX_FIELDS} fields at most")
    for name, field in kind.fields.items():
        _check_name("a field", name, reserved=f"{DELETED} {PER_USER}")
        with located(f"field {name!r}"):
            _check_field(field, kinds)
    _check_flags(kind, "votable", "private")
    _check_former_names(kind)
    need(
        sum(field.type.is_place for field in kind.fields.values()) <= 1,
        "a kind may have one Place at most",
    )
    need(
        len(phases) > 1 or not kind.private,
        "a private kind needs a second phase, to be revealed in",
    )


def _check_field(field: Any, kinds: Mapping[str, Kind]) -> None:
    need(isinstance(field, Field), f"it must be a Field, not {type(field).__name__}")
    need(type(field.shape) in FIELD_TYPES.values(), "its shape must be such as Text(200) or Flag()")
    _check_among("merge", field.merge, get_args(Merge))
    field.type.check_field(field)
    for kind in field.type.target_kinds:
        _check_among("kind", kind, kinds)
    if shared := additive(field):
        need(not shared.argument.cascades, "the references in a set cannot cascade")
    _check_flags(field, "fixed")
    if field.default is not REQUIRED:
        need_valid("its default", field.fault(field.stored_default))
    _check_former_names(field)
    _check_convert(field)


def _check_former_names(part: Kind | Field) -> None:
    _check_list("was", part.was, str, MAX_FORMER_NAMES)
    for name in part.was:
        _check_name("what it was", name)


def _check_convert(field: Field) -> None:
    pairs, item = field.convert, field.item
    is_pairs = isinstance(pairs, tuple) and all(type(p) is tuple and len(p) == 2 for p in pairs)
    need(is_pairs, "convert must map old values to new ones")
    for old, new in pairs:
        need(item.type.is_convertible, f"{field.type!r:.80} takes no convert")
        is_plain = not (SAFE_INTEGER.fault(old) and LABEL.fault(old)) or isinstance(
            old, bool | None
        )
        need(is_plain, "an old value of convert is a short string, an integer, a flag or None")
        need_valid(f"what {_shown(old)} converts to", item.fault(item.encode(item.from_json(new))))


def _check_holder(kind: Kind, kinds: Mapping[str, Kind]) -> None:
    if kind.inside is None:
        return
    _check_among("reference to be inside of named", kind.inside, kind.references)
    need(kind.inside not in kind.additive, "what it is inside of cannot be a set")
    need(kind.fields[kind.inside].merge == "latest", "what it is inside of cannot keep variants")
    need(kind.inside != kind.place, "what it is inside of must be a Ref, and not its Place")
    need(not kind.parent_kinds, "it is inside a holder, so its Place cannot list kinds")
    for name in kind.holder_kinds:
        holder = kinds[name]
        is_nested = holder.parent_kinds or any(name in k.parent_kinds for k in kinds.values())
        need(not is_nested, f"it is inside {name!r}, which cannot be part of a tree of Places too")
        need(
            holder.inside is None, f"it is inside {name!r}, which cannot be inside anything itself"
        )
        need(holder.place or not kind.place, f"it has a Place, so {name!r} needs one to hold it")


def _check_rule(
    rule: Allow, kinds: Mapping[str, Kind], phases: tuple[str, ...], roles: tuple[str, ...]
) -> None:
    _check_among("verb", rule.verb, get_args(Verb))
    _check_names("kind", rule.kinds, kinds)
    _check_flags(rule, "own", "strict")
    if rule.roles is not None:
        _check_names("role", rule.roles, (*ROLES, *roles))
        need(
            rule.verb == "read" or "viewer" not in rule.roles,
            "a viewer changes nothing: declare a role of your own in `roles`",
        )
    if rule.phases is not None:
        need(
            rule.verb != "read", "a rule to read cannot list phases: use `when`, or a private kind"
        )
        _check_names("phase", rule.phases, phases)
    if rule.fields is not None:
        need(rule.verb in ("create", "write"), "only a rule to create or write can list fields")
        own = [name for kind in rule.kinds for name in kinds[kind].fields]
        given = rule.fields if isinstance(rule.fields, tuple) else ()
        custom = [
            n
            for n in given
            if isinstance(n, str) and n != DELETED and kinds[rule.kinds[0]].field(n)
        ]
        _check_names("field", rule.fields, dict.fromkeys([*own, *custom, ALL_CUSTOM]))
    for kind in rule.kinds:
        need(rule.verb != "vote" or kinds[kind].votable, f"kind {kind!r} is not votable")


def _check_conditions(rule: Allow, kinds: Mapping[str, Kind]) -> None:
    if rule.when is not None:
        need(
            isinstance(rule.when, dict) and rule.when, "when must map at least one field to a value"
        )
        need(len(rule.when) <= MAX_CONDITIONS, f"when may test {MAX_CONDITIONS} fields at most")
        for path, value in rule.when.items():
            with located(f"when {_shown(path)}"):
                _check_equality(path, value, _tested_fields(rule, path, kinds))
    if rule.listed_in is not None:
        with located(f"listed_in {_shown(rule.listed_in)}"):
            for field in _tested_fields(rule, rule.listed_in, kinds):
                need(field.type.holds_users, "the field must be a User, or a SetOf(User())")
                _check_single_value(field)


def _tested_fields(rule: Allow, path: object, kinds: Mapping[str, Kind]) -> list[Field]:
    need(isinstance(path, str), 'it must name one field, as in "done" or "story.revealed"')
    assert isinstance(path, str)
    need(path.count(".") <= 1, "a condition can go through one reference at most")
    reference, name = split_path(path)
    for kind_name in rule.kinds:
        ends: tuple[str, ...] = (kind_name,)
        if "." in path:
            with located(f"kind {kind_name!r}"):
                _check_among("reference", reference, kinds[kind_name].references)
            field = kinds[kind_name].fields[reference]
            is_single = not (additive(field) or field.keeps_variants)
            need(is_single, f"{reference} can have several targets, so nothing can go through it")
            ends = field.type.target_kinds
        for end in ends:
            with located(f"kind {end!r}"):
                _check_among("field", name, [*kinds[end].fields, DELETED])
    return [field for kind in rule.kinds for field in fields_at(kinds, kind, path)]


def _check_single_value(field: Field) -> None:
    need(field.merge == "latest", f"a field that merges as {field.merge} has no single value")


def _check_equality(path: str, value: object, fields: list[Field]) -> None:
    for field in fields:
        _check_single_value(field)
    need(len({field.type.tag for field in fields}) == 1, "its type must be the same in each kind")
    for field in fields:
        need(not (additive(field) or field.type.is_place), "it cannot test a counter, set or place")
        need(
            not ("." in path and field.type.holds_words),
            "through a reference it cannot test typed text, which the user may be unable to read",
        )
        need_valid("its value", field.fault(field.encode(value)))


def typed_fields_of(limit: AtMost, kinds: Mapping[str, Kind]) -> list[str]:
    """The fields of a limit's `per` that hold what people type."""
    fields = kinds[limit.kind].fields
    return [name for name in limit.per if name in fields and fields[name].type.holds_words]


def _unreadable_kinds(kinds: Mapping[str, Kind], allow: Iterable[Allow]) -> set[str]:
    """The kinds that have a rule to read, and those that depend on such a kind."""
    found = {name for rule in allow if rule.verb == "read" for name in rule.kinds}
    for _ in kinds:  # No chain of kinds is longer.
        found |= {name for name, kind in kinds.items() if found & kind.dependency_kinds}
    return found


def _check_limit(limit: AtMost, kinds: Mapping[str, Kind]) -> None:
    need_valid("n", Integer(0, MAX_INT).fault(limit.n))
    _check_among("kind", limit.kind, kinds)
    kind = kinds[limit.kind]
    if limit.column is not None:
        need_valid("column", column_fault(limit.column))
        need(kind.place, f"kind {limit.kind!r} has no Place, so it is in no column")
    if limit.per != ():
        written = [name for name in kind.fields if name not in kind.texts]
        with located(f"per, of kind {limit.kind!r}"):
            _check_names("field", limit.per, [PER_USER, *written])
    if limit.message is not None:
        need_valid("message", LABEL.fault(limit.message))
