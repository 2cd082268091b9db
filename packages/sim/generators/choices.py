"""What users can choose to do in one phase. Generators draw on this, and checkers never do."""

from typing import NamedTuple

from ...crdt.fields.base import REQUIRED
from ...crdt.schema.parts import ALL_CUSTOM, Verb
from ...schema import Kind, Schema
from ..model.markers import MARKER_LEN

_MAIN_WEIGHT = 3


class Intent(NamedTuple):
    """Something that a user may try, such as to write the field `text` of a sticker."""

    verb: Verb
    kind: str
    field: str | None = None


class PhaseChoices:
    """An intent is listed several times if it is to be drawn more often."""

    def __init__(self, schema: Schema, phase: str | None, role: str = "participant") -> None:
        self.schema = schema
        self.main_kinds = [name for name, kind in schema.kinds.items() if _stands_alone(kind)]
        """The kinds that can be created on an empty board, such as stickers but not comments."""
        self.possible = [intent for name in schema.kinds for intent in self._intents_for(name)]
        self.allowed = [one for one in self.possible if _is_allowed(schema, one, phase, role)]
        """What the rules may allow in this phase, if only on some entities."""
        self.personal = {
            kind
            for rule in schema.allow or ()
            if rule.own and (rule.phases is None or phase in rule.phases)
            for kind in rule.kinds
        }
        """The kinds that some rule lets only their author change."""
        self.counted = {(limit.kind, name) for limit in schema.limits for name in limit.per}
        """The fields by whose values a limit counts. Their values must repeat."""
        self.texts = {
            name: {
                field_name: field.type.text_len
                for field_name, field in kind.fields.items()
                if field.type.text_len >= MARKER_LEN
                if (name, field_name) not in self.counted and field_name not in kind.texts
            }
            for name, kind in schema.kinds.items()
        }
        """For each kind, the fields that get marked texts, and the length that each may have."""

    def _intents_for(self, name: str) -> list[Intent]:
        kind = self.schema.kinds[name]
        intents = [Intent("create", name), Intent("delete", name)]
        for field_name, field in kind.fields.items():
            if not field.fixed:
                intents += [Intent("write", name, field_name)] * (3 if field.keeps_variants else 1)
        intents += [Intent("write", name, ALL_CUSTOM), *[Intent("vote", name)] * kind.votable]
        return intents * (_MAIN_WEIGHT if name in self.main_kinds else 1)


def _stands_alone(kind: Kind) -> bool:
    needed = [name for name in kind.references if kind.fields[name].default is REQUIRED]
    return not needed or (needed == [kind.place] and kind.in_columns)


def _is_allowed(schema: Schema, intent: Intent, phase: str | None, role: str) -> bool:
    """Only a role of the schema's own keeps to its own rules. Others try those of any role."""
    return schema.allow is None or any(
        rule.covers(intent.field) and (rule.phases is None or phase in rule.phases)
        for rule in schema.rules(intent.verb, intent.kind)
        if role not in schema.roles or rule.is_for(role)
    )


def deciding_fields(schema: Schema, kind: str) -> set[str]:
    """The fields that may decide who reads an entity of this kind, or one that refers to it."""
    paths = [path for rule in schema.allow or () if rule.verb == "read" for path in rule.paths]
    tested = {name for path in paths for name in path.split(".")}
    fields = schema.kinds[kind].fields
    deciding = tested.union(schema.kinds[kind].cascading).intersection(fields)
    return {name for name in deciding if fields[name].merge != "characters"}
