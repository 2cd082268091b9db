"""A schema as maps and lists, for a file, the log and the wire.

Each part is a map with the names of its class's arguments. Default values are left out.
"""

from collections.abc import Mapping, Sequence
from dataclasses import MISSING, fields
from typing import Any

from .errors import SchemaError
from .parts import Allow, AtMost, Field, Kind
from .shapes import SHAPES, Ref
from .soundness import located

VERSION = 1


def to_data(
    name: str,
    kinds: Mapping[str, Kind],
    phases: Sequence[str],
    allow: Sequence[Allow] | None,
    limits: Sequence[AtMost],
) -> dict[str, Any]:
    return {
        "version": VERSION,
        "name": name,
        "kinds": {name: _kind_data(kind) for name, kind in kinds.items()},
        "phases": phases,
        "allow": None if allow is None else tuple(map(_arguments, allow)),
        "limits": tuple(map(_arguments, limits)),
    }


def _kind_data(kind: Kind) -> dict[str, Any]:
    return _arguments(kind) | {"fields": {name: _field_data(f) for name, f in kind.fields.items()}}


def _field_data(field: Field) -> dict[str, Any]:
    shape = {"type": type(field.shape).__name__.lower(), **_arguments(field.shape)}
    return _arguments(field) | {"shape": shape}


def _arguments(part: Any) -> dict[str, Any]:
    values = [(field, getattr(part, field.name)) for field in fields(part)]
    return {field.name: value for field, value in values if value != field.default}


def from_data(data: object) -> dict[str, Any]:
    """The arguments of a `Schema`, which checks their values."""
    given = _as_map(data, "a schema")
    version = given.pop("version", VERSION)
    if type(version) is not int or version != VERSION:
        found = version if type(version) is int else "unknown"
        raise SchemaError(f"the schema is of version {found}, and this dotboard reads {VERSION}")
    _check_keys(given, ["name", "kinds"], ["phases", "allow", "limits"])
    given["kinds"] = _each(given["kinds"], "kind", _kind)
    for key, what, part in (("allow", "rule", Allow), ("limits", "limit", AtMost)):
        if isinstance(listed := given.get(key), list | tuple):
            given[key] = [_numbered(n, what, part, item) for n, item in enumerate(listed, 1)]
    return given


def _numbered(number: int, what: str, part: type, data: object) -> Any:
    with located(f"{what} {number}"):
        return part(**_arguments_for(part, data))


def _each(data: object, what: str, read: Any) -> dict[str, Any]:
    found = _as_map(data, f"{what}s")
    for name, item in found.items():
        with located(f"{what} {name!a:.40}"):
            found[name] = read(item)
    return found


def _kind(data: object) -> Kind:
    given = _arguments_for(Kind, data)
    return Kind(_each(given.pop("fields"), "field", _field), **given)


def _field(data: object) -> Field:
    given = _arguments_for(Field, data)
    shape = _as_map(given.pop("shape"), "its shape")
    name = shape.pop("type", None)
    if not (isinstance(name, str) and name in SHAPES):
        raise SchemaError(f"the type of its shape must be one of {', '.join(SHAPES)}")
    arguments = _arguments_for(SHAPES[name], shape)
    if SHAPES[name] is Ref:
        kinds = arguments["kinds"]
        return Field(Ref(*kinds) if isinstance(kinds, tuple) else Ref(kinds), **given)
    return Field(SHAPES[name](**arguments), **given)


def _arguments_for(part: Any, data: object) -> dict[str, Any]:
    given = _as_map(data, "it")
    required = [field.name for field in fields(part) if field.default is MISSING]
    _check_keys(given, required, [field.name for field in fields(part)])
    return {key: tuple(value) if isinstance(value, list) else value for key, value in given.items()}


def _as_map(data: object, what: str) -> dict[str, Any]:
    if not isinstance(data, Mapping):
        raise SchemaError(f"{what} must be a JSON object, not {type(data).__name__}")
    return dict(data)


def _check_keys(given: Mapping[str, Any], required: list[str], optional: list[str]) -> None:
    known = dict.fromkeys([*required, *optional])
    for key in given:
        if key not in known:
            raise SchemaError(f"the key {key!a:.40} is not one of: {', '.join(known) or 'type'}")
    for key in required:
        if key not in given:
            raise SchemaError(f"the key {key!r} is missing")
