"""What a schema's data says: which values fit, who may do what, and what an upgrade may change."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from .entries import Write
from .values import BLANKS, default_of, is_contribution, is_file, is_readable, item_shape, shown

Data = Mapping[str, Any]

LEADERS = ("owner", "facilitator")

_DELETED: Data = {"shape": {"type": "flag"}, "default": False}
_CUSTOM: Data = {"shape": {"type": "custom"}, "default": None}
_NO_RULE_NEEDED: Sequence[Data] = [{}]


def _is_pair(value: Any, of: type) -> bool:
    return type(value) is tuple and [type(item) for item in value] == [of, of]


def words_in(value: Any, shape: Data) -> list[str]:
    """The strings in the value of a field that holds words."""
    if (shape["type"], value) in BLANKS.items():
        return []
    return [item for item in (value if type(value) is tuple else [value]) if type(item) is str]


def _is_place(shape: Data, value: Any) -> bool:
    if not _is_pair(value, str):
        return False
    return "kinds" in shape if ":" in value[0] else bool(shape.get("columns", "kinds" not in shape))


_FITS: dict[str, Callable[[Data, Any], object]] = {
    "text": lambda shape, value: type(value) is str and len(value) <= shape["max_len"],
    "integer": lambda shape, value: type(value) is int and shape["min"] <= value <= shape["max"],
    "flag": lambda shape, value: type(value) is bool,
    "choice": lambda shape, value: value in shape["options"],
    "color": lambda shape, value: type(value) is str and re.fullmatch("[a-z]+|#.{6}", value),
    "place": _is_place,
    "point": lambda shape, value: _is_pair(value, int),
    "ref": lambda shape, value: type(value) is str,
    "user": lambda shape, value: type(value) is str and 0 < len(value) <= 200,
    **dict.fromkeys(("number", "date", "time", "json"), is_readable),
    **dict.fromkeys(("counter", "set"), is_contribution),
    "file": is_file,
    "custom": lambda shape, value: type(value) is not str or len(value) <= 1_000,
}


class SchemaModel:
    def __init__(self, data: Data) -> None:
        self.data = data
        self.kinds: Mapping[str, Data] = data["kinds"]
        self.phases: tuple[str, ...] = data["phases"]
        has_secrets = any(kind.get("private") for kind in self.kinds.values())
        self.secret_phase = self.phases[0] if has_secrets else None
        self.required = {
            name: {n for n, field in kind["fields"].items() if "default" not in field}
            for name, kind in self.kinds.items()
        }
        self.users = self._fields_of_shape("user")
        self.places = self._fields_of_shape("place")
        self.references = {
            kind: names + [name for name in self.places[kind] if "kinds" in self.shape(kind, name)]
            for kind, names in self._fields_of_shape("ref").items()
        }
        self.cascading = {
            kind: [
                name
                for name in names
                if name in self.places[kind] or self.shape(kind, name).get("on_delete") == "cascade"
            ]
            for kind, names in self.references.items()
        }
        self.rules: Sequence[Data] = data["allow"] or ()
        self.roles: Sequence[str] = data.get("roles", ())
        self.has_read_rules = any(rule["verb"] == "read" for rule in self.rules)
        self._found: dict[tuple[object, ...], Sequence[Data]] = {}

    def _fields_of_shape(self, shape: str) -> dict[str, list[str]]:
        return {
            name: [
                n
                for n, field in kind["fields"].items()
                if item_shape(field["shape"])["type"] == shape
            ]
            for name, kind in self.kinds.items()
        }

    def field(self, kind: str, name: str) -> Data | None:
        own: Data | None = self.kinds[kind]["fields"].get(name)
        return own or (_DELETED if name == "deleted" else _CUSTOM if name[:2] == "x." else None)

    def shape(self, kind: str, name: str) -> Data:
        shape: Data = (self.field(kind, name) or _CUSTOM)["shape"]
        return shape

    def holds_words(self, kind: str, name: str) -> bool:
        field = self.field(kind, name)
        return bool(
            field and item_shape(field["shape"])["type"] in ("text", "custom", "json", "file")
        )

    def merges_characters(self, kind: str, name: str) -> bool:
        return (self.field(kind, name) or {}).get("merge") == "characters"

    @staticmethod
    def fits(field: Data, value: Any) -> bool:
        if field.get("merge") == "characters":  # only a splice changes it
            return False
        if value is None:
            return field.get("default", "required") is None
        return bool(_FITS[field["shape"]["type"]](field["shape"], value))

    def rules_for(
        self, role: str | None, verb: str, kind: str | None, field: Any, own: bool, phase: Any
    ) -> Sequence[Data]:
        """The rules that allow this, if their conditions hold.

        `kind` is None for a vote that has been taken back.
        """
        question = role, verb, kind, field, own, phase
        if question not in self._found:
            self._found[question] = self._find_rules(*question)
        return self._found[question]

    def _find_rules(
        self, role: str | None, verb: str, kind: str | None, field: Any, own: bool, phase: Any
    ) -> Sequence[Data]:
        rules = [
            rule
            for rule in self.rules
            if rule["verb"] == verb and kind in (None, *rule["kinds"])
            if "fields" not in rule or not field or _names_of(field) & set(rule["fields"])
        ]
        if verb == "read" and not rules:
            return _NO_RULE_NEEDED
        if self.data["allow"] is None and role in ("participant", *LEADERS):
            return _NO_RULE_NEEDED
        if role in LEADERS and verb != "vote" and not any(rule.get("strict") for rule in rules):
            return _NO_RULE_NEEDED
        return [
            rule
            for rule in rules
            if _is_for(rule, role) and (own or not rule.get("own"))
            if phase in rule.get("phases", [phase])
        ]

    def rules_to_set(
        self, role: str | None, kind: str, name: str, write: Write, phase: Any
    ) -> Sequence[Data]:
        """The rules that let a creation set this field with no rule to write it."""
        field = self.kinds[kind]["fields"].get(name)
        if field and (field.get("fixed") or "default" not in field):
            return _NO_RULE_NEEDED
        is_default = field and repr(default_of(field)) == repr(shown(field["shape"], write.value))
        if field and is_default and not (field["shape"]["type"] == "set" and write.value):
            return _NO_RULE_NEEDED  # A removal counts as a change, though the set stays empty.
        return [
            rule
            for rule in self.rules
            if rule["verb"] == "create" and kind in rule["kinds"] and _is_for(rule, role)
            if _names_of(name) & set(rule.get("fields", ()))
            and phase in rule.get("phases", [phase])
        ]

    def takes_votes(self, phase: Any) -> bool:
        voters = ("participant", *LEADERS, *self.roles)
        return any(self.rules_for(role, "vote", None, None, True, phase) for role in voters)

    def keeps_phases_and_roles(self, new: Data) -> bool:
        phases, roles = new["phases"], set(new.get("roles", ()))
        return (
            self.phases[:1] == phases[:1] and {*self.phases} <= {*phases} and {*self.roles} <= roles
        )

    def may_become(self, new: Data) -> bool:
        """Whether an upgrade to `new` only adds."""
        return self.keeps_phases_and_roles(new) and all(
            name in new["kinds"] and _only_adds(kind, new["kinds"][name])
            for name, kind in self.kinds.items()
        )


def _is_for(rule: Data, role: str | None) -> bool:
    usual = [role] if rule["verb"] == "read" else ["participant", *LEADERS]
    return role in rule.get("roles", usual)


def _names_of(field: str) -> set[str]:
    """The names by which a rule can list a field."""
    return {field, "x.*"} if field.startswith("x.") else {field}


def _only_adds(old: Data, new: Data) -> bool:
    if {**old, "fields": 0} != {**new, "fields": 0} or old["fields"].keys() - new["fields"].keys():
        return False
    for name, field in new["fields"].items():
        if (was := old["fields"].get(name)) is None:
            if "default" not in field:
                return False
        elif was["shape"]["type"] == "choice" == field["shape"]["type"]:
            lost = set(was["shape"]["options"]) - set(field["shape"]["options"])
            if lost or {**was, "shape": 0} != {**field, "shape": 0}:
                return False
        elif was != field:
            return False
    return True
