"""Draws roles of a schema's own, and rules with roles and conditions."""

from collections.abc import Iterator
from dataclasses import replace
from random import Random
from typing import Any

from ...crdt.fields.additive import additive
from ...crdt.fields.base import REQUIRED
from ...crdt.schema.parts import DELETED, Verb
from ...crdt.schema.soundness import typed_fields_of
from ...schema import Allow, Choice, Field, Flag, Schema, SetOf, User

_OWN_ROLES = ("member", "guest")
_TESTED = {
    "secret": Field(Flag(), default=False),
    "members": Field(SetOf(User())),
    "lead": Field(User()),
    "stage": Field(Choice(["new", "open", "old"]), default="new"),
}
_CHANGES: tuple[Verb, ...] = ("create", "write", "delete", "vote")


def with_access_rules(schema: Schema, random: Random) -> Schema:
    """An upgrade of the schema: it gains roles, fields to test, and rules that test those."""
    kinds = {}
    for name, kind in schema.kinds.items():
        tested = {n: field for n, field in _TESTED.items() if random.random() < 0.6}
        kinds[name] = replace(kind, fields={**tested, **kind.fields})
    roles = list(dict.fromkeys([*schema.roles, *_OWN_ROLES[: random.randint(1, 2)]]))
    schema = replace(schema, kinds=kinds, roles=roles)

    everything = [
        Allow(verb, name)
        for name, kind in kinds.items()
        for verb in _CHANGES
        if verb != "vote" or kind.votable
    ]
    rules = [
        rule if rule.verb == "read" else _for_more_roles(schema, rule, random)
        for rule in (everything if schema.allow is None else schema.allow)
    ]
    rules += [draw_rule(schema, rule.verb, rule.kinds[0], random) for rule in everything[::3]]
    # These let users set and change most of the fields that decide.
    changers = ["participant", *roles]
    for name in kinds:
        if (added := [n for n in _TESTED if n in kinds[name].fields]) and random.random() < 0.8:
            rules.append(Allow("write", name, fields=added, roles=changers))
    first = next(iter(kinds))  # Other kinds mostly depend on this one.
    for name in (name for name in kinds if name == first or random.random() < 0.5):
        rules += [draw_rule(schema, "read", name, random) for _ in range(random.choice((1, 1, 2)))]
        if "secret" in kinds[name].fields and random.random() < 0.6:
            rules.append(Allow("read", name, when={"secret": False}))
    return with_rules(schema, rules)


def with_rules(schema: Schema, rules: list[Allow]) -> Schema:
    """A limit that counts by typed text goes, since a rule to read may make it unsound."""
    limits = [limit for limit in schema.limits if not typed_fields_of(limit, schema.kinds)]
    return replace(schema, allow=rules, limits=limits)


def _for_more_roles(schema: Schema, rule: Allow, random: Random) -> Allow:
    if random.random() < 0.15:
        return rule
    own = [role for role in schema.roles if random.random() < 0.8]
    rule = replace(rule, roles=["owner", "facilitator", "participant", *own])
    if rule.kinds[1:] or random.random() < 0.8:
        return rule
    return replace(rule, **_conditions(schema, rule.kinds[0], random))


def draw_rule(schema: Schema, verb: Verb, kind: str, random: Random) -> Allow:
    roles = [role for role in schema.all_roles if verb == "read" or role != "viewer"]
    narrow = verb in ("create", "write") and random.random() < 0.3
    return Allow(
        verb,
        kind,
        fields=[random.choice(list(schema.kinds[kind].fields))] if narrow else None,
        own=random.random() < (0.3 if verb == "read" else 0.1),
        strict=random.random() < (0.2 if verb == "read" else 0.05),
        roles=random.sample(roles, random.randint(1, 3)) if random.random() < 0.4 else None,
        **_conditions(schema, kind, random),
    )


def _conditions(schema: Schema, kind: str, random: Random) -> dict[str, Any]:
    paths = dict(_paths(schema, kind))
    of_users = [path for path, field in paths.items() if field.type.holds_users]
    values = {path: found for path, field in paths.items() if (found := _values(path, field))}
    conditions: dict[str, Any] = {}
    if of_users and random.random() < 0.35:
        conditions["listed_in"] = random.choice(of_users)
    if random.random() < (0.2 if conditions else 0.9):
        tested = random.choices(list(values), k=random.choice((1, 1, 1, 2)))
        conditions["when"] = {path: random.choice(values[path]) for path in tested}
    return conditions


def _paths(schema: Schema, name: str) -> Iterator[tuple[str, Field]]:
    """Each path that a condition on this kind can take, with the field at its end."""
    kind = schema.kinds[name]
    ends = {"": [name]} | {
        f"{reference}.": list(field.type.target_kinds)
        for reference in kind.references
        if (field := kind.fields[reference]).merge == "latest" and not additive(field)
    }
    for start, (first, *others) in ends.items():
        yield start + DELETED, Field(Flag(), default=False)
        for end, field in schema.kinds[first].fields.items():
            if field.merge == "latest" and all(
                schema.kinds[other].fields.get(end) == field for other in others
            ):
                yield start + end, field


def _values(path: str, field: Field) -> list[Any]:
    """The values that `when` may ask of a field. Mostly it is one that new entities have."""
    if additive(field) or field.type.is_place or ("." in path and field.type.holds_words):
        return []
    usual = [] if field.default is REQUIRED else [field.default] * 4
    if isinstance(field.shape, Flag):
        return [*usual, False, True]
    return [*usual, *field.shape.options] if isinstance(field.shape, Choice) else usual
