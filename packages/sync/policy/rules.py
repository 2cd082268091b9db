"""What a schema's `Allow` rules say of one operation. What no rule allows is denied.

Conditions are judged on the board as it is before the operation, so a write cannot allow itself.
A new entity is judged as the operation makes it. A condition never holds on an entity that the user
cannot see, so a client, which lacks that entity, comes to the server's answer.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from ...crdt.canonical_json import canonical
from ...crdt.conditions import holds
from ...crdt.doc import Doc
from ...crdt.dots import Id
from ...crdt.fields.base import REQUIRED
from ...crdt.operation import Operation, Part
from ...crdt.schema.parts import Verb
from ...crdt.state import State, name_in, only
from ...protocol.settings import Phase, Role
from ...schema import Allow, Schema
from ..refusal import Refusal


@dataclass
class Rules:
    operation: Operation
    doc: Doc
    user: str
    role: Role
    phase: Phase | None
    made_in: Phase | None
    """The rules of this phase count as well, except for a creation."""
    owns: Callable[[Id], bool]
    may_see: Callable[[Id], bool]

    def check(self, parts: Iterable[Part]) -> Refusal | None:
        made, dot = self.operation.made, self.operation.dot
        for part in parts:
            verb, subject, field = part.verb, part.subject, part.field
            if verb == "vote":
                subject = self.operation.vote_for or self.doc.votes.get(subject, "")
            if not (made and subject == dot) or verb == "delete":
                refusal = self._by_allow(verb, subject, field)
            elif verb == "write":
                refusal = self._by_first_value(made, field or "")
            else:
                refusal = self._by_creation(made)
            if refusal:
                return refusal
        return None

    # Creating

    def _by_creation(self, kind: str) -> Refusal | None:
        if refusal := self._by_allow("create", self.operation.dot):
            return refusal
        declared = self.doc.schema.kinds[kind].fields
        for name in filter(declared.__contains__, self._first_values):
            if refusal := self._by_first_value(kind, name):
                return refusal
        if refusal := self._by_allow("read", self.operation.dot):
            why = f"nobody may create what they could not read, and {refusal.message}"
            return refusal._replace(message=why)
        return None

    def _by_first_value(self, kind: str, name: str) -> Refusal | None:
        """A creation may also set what the user could write on the entity afterwards."""
        if self._comes_with_creation(kind, name):
            return None
        if (refusal := self._by_allow("write", self.operation.dot, name)) is None:
            return None
        why = f"{refusal.message}, so a new {kind} cannot have it set"
        return refusal._replace(message=f"{why}; {self._needed('create', kind, name)}")

    def _comes_with_creation(self, kind: str, name: str) -> bool:
        """Whether the field is required, fixed, left at its default, or listed in a rule."""
        field = self.doc.schema.kinds[kind].fields.get(name)
        if field and (field.fixed or field.stored_default in (REQUIRED, self._first_values[name])):
            return True
        return any(
            rule.fields
            and rule.covers(name)
            and rule.is_for(self.role)
            and (rule.phases is None or self.phase in rule.phases)
            and self._holds(rule, self.operation.dot)
            for rule in self.doc.schema.rules("create", kind)
        )

    @cached_property
    def _first_values(self) -> dict[str, object]:
        return self.operation.first_values

    @cached_property
    def _new(self) -> Doc:
        return Doc(only(self.operation.delta, [self.operation.dot]), self.doc.schema)

    @cached_property
    def _bare(self) -> Doc:
        """The new entity, without the values that need a rule to write."""
        entities, fields, _, _ = self._new.state
        kind, values = self.operation.made or "", self._first_values
        given = {name for name in values if self._comes_with_creation(kind, name)}
        kept = {key: held for key, held in fields.items() if name_in(key) in given}
        return Doc(State(entities, kept), self.doc.schema)

    # One verb

    def _by_allow(self, verb: Verb, subject: Id, field: str | None = None) -> Refusal | None:
        schema, role = self.doc.schema, self.role
        is_new = subject == self.operation.dot
        # A vote that has been taken back already has no target, and so no kind.
        kind = (self.operation.made if is_new else self.doc.kind_of(subject)) or ""
        if schema.is_exempt(role, verb, kind, field):
            return None
        rules: Sequence[Allow] = schema.rules(verb, kind) if kind else schema.allow or ()
        rules = [r for r in rules if r.verb == verb and r.covers(field) and r.is_for(role)]
        if not rules:
            why = f"{with_article(role)} may not {_describe(verb, kind, field)}"
            if kind and role != "viewer" and not (is_new and verb == "write"):
                why += f"; {self._needed(verb, kind, field)}"
            return Refusal("forbidden", why)
        if not (is_new or self.owns(subject)):
            rules = [rule for rule in rules if not rule.own]
        if not rules:
            return Refusal("forbidden", f"only its author may {_describe(verb, kind, field)}")
        if not (met := [rule for rule in rules if not kind or self._holds(rule, subject)]):
            wanted = ", or if ".join(dict.fromkeys(_conditions(rule, schema) for rule in rules))
            why = f"{with_article(role)} may {_describe(verb, kind, field)} only if {wanted}"
            return Refusal("forbidden", why)
        phase, made_in = self.phase, None if is_new else self.made_in
        if any(r.phases is None or phase in r.phases or made_in in r.phases for r in met):
            return None
        phases = [name for name in schema.phases if any(name in (r.phases or ()) for r in met)]
        needs = f"the {' or '.join(phases)} phase, and the board is in {phase}"
        return Refusal("wrong_phase", f"to {_describe(verb, kind, field)} needs {needs}")

    def _holds(self, rule: Allow, subject: Id) -> bool:
        if rule.when is None and rule.listed_in is None:
            return True

        def find(id: Id) -> Doc | None:
            if id == self.operation.dot:
                return self._bare if rule.verb == "write" else self._new
            return self.doc if self.may_see(id) else None

        doc = find(subject)
        return doc is not None and holds(rule, doc, subject, self.user, find)

    def _needed(self, verb: Verb, kind: str, field: str | None) -> str:
        roles = "" if self.role == "participant" else f', roles=["{self.role}"]'
        fields = f', fields=["{field}"]' if field and verb != "delete" else ""
        return f'Allow("{verb}", "{kind}"{roles}{fields}) would allow that'


def _conditions(rule: Allow, schema: Schema) -> str:
    when = schema.data["allow"][(schema.allow or ()).index(rule)].get("when", {})
    wanted = [f"its {path} is {canonical(value)}" for path, value in when.items()]
    return " and ".join(wanted + [f"they are in its {rule.listed_in}"] * bool(rule.listed_in))


def _describe(verb: Verb, kind: str, field: str | None) -> str:
    if verb == "write":
        return f"change the {field} of {with_article(kind)}"
    doing = "delete or restore" if verb == "delete" else verb
    return verb if verb == "vote" else f"{doing} {with_article(kind)}"


def with_article(noun: str) -> str:
    return f"{'an' if noun[:1].lower() in 'aeiou' else 'a'} {noun}"
