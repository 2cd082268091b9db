"""A schema as maps and lists, for a file, the log and the wire.

Each part is a map with the names of its class's arguments. Default values are left out. This module
checks which keys a map has. `Schema` checks their values, as it does for parts made in Python.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import MISSING, fields
from functools import cache
from typing import Annotated, Any, NotRequired

from pydantic import AfterValidator, TypeAdapter, ValidationError, WrapValidator, with_config
from pydantic_core import ErrorDetails
from typing_extensions import TypedDict

from ..errors import SchemaError
from ..fields import FIELD_TYPES, Field, FieldType
from ..fields.base import need
from .parts import Allow, AtMost, Kind, fields_at

VERSION = 1

# Writing

_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def to_data(
    name: str,
    kinds: Mapping[str, Kind],
    phases: Sequence[str],
    allow: Sequence[Allow] | None,
    limits: Sequence[AtMost],
    roles: Sequence[str],
) -> dict[str, Any]:
    return {
        "version": VERSION,
        "name": name,
        "kinds": {name: _kind_data(kind) for name, kind in kinds.items()},
        "phases": phases,
        "allow": None if allow is None else tuple(_rule_data(rule, kinds) for rule in allow),
        "limits": tuple(map(_dumped, limits)),
    } | ({"roles": roles} if roles else {})


def _rule_data(rule: Allow, kinds: Mapping[str, Kind]) -> dict[str, Any]:
    when = {}
    for path, value in (rule.when or {}).items():
        field = fields_at(kinds, rule.kinds[0], path)[0]
        when[path] = _with_tuples(field.to_json(field.decode(field.encode(value))))
    return _dumped(rule, "when") | ({"when": when} if when else {})


def _kind_data(kind: Kind) -> dict[str, Any]:
    own = {name: _field_data(field) for name, field in kind.fields.items()}
    return {"fields": own, **_dumped(kind, "fields")}


def _field_data(field: Field) -> dict[str, Any]:
    data = {"shape": _shape_data(field.shape), **_dumped(field, "shape", "convert")}
    if pairs := tuple((old, _with_tuples(new)) for old, new in field.conversions):
        data["convert"] = dict(pairs) if all(isinstance(old, str) for old, _ in pairs) else pairs
    return data | (
        {"default": _with_tuples(field.to_json(field.default))} if "default" in data else {}
    )


def _with_tuples(value: Any) -> Any:
    """The JSON as the wire and the log give it back."""
    if isinstance(value, dict):
        return {key: _with_tuples(item) for key, item in value.items()}
    return tuple(map(_with_tuples, value)) if isinstance(value, list) else value


def _shape_data(shape: FieldType) -> dict[str, Any]:
    """A shape's argument may be a shape."""
    given = [(one.name, getattr(shape, one.name), one.default) for one in fields(shape)]  # type: ignore[arg-type]
    return {"type": shape.tag} | {
        name: _shape_data(value) if isinstance(value, FieldType) else value
        for name, value, default in given
        if value != default
    }


def _dumped(part: object, *but: str) -> dict[str, Any]:
    return dict(_adapter(type(part)).dump_python(part, exclude_defaults=True, exclude=set(but)))


# Reading

_Argument = Annotated[Any, AfterValidator(lambda v: tuple(v) if isinstance(v, list) else v)]
_ITEM_NAMES = {"kinds": "kind", "fields": "field", "allow": "rule", "limits": "limit"}


def from_data(schema_class: type, data: object) -> Any:
    given = _as_map(data, "a schema")
    version = given.pop("version", VERSION)
    if type(version) is not int or version != VERSION:
        found = version if type(version) is int else "unknown"
        raise SchemaError(f"the schema is of version {found}, and this dotboard reads {VERSION}")
    return _read(_schema_form(schema_class), given)


@cache
def _schema_form(schema_class: type) -> Any:
    field = _form(Field, shape=Annotated[Any, AfterValidator(_read_shape)])
    kind = _form(Kind, fields=dict[Any, field])  # type: ignore[valid-type]
    rules, limits = list[_form(Allow)], list[_form(AtMost)]  # type: ignore[misc]
    return _form(schema_class, kinds=dict[Any, kind], allow=rules | None, limits=limits)  # type: ignore[valid-type]


def _read_shape(data: object) -> Any:
    arguments = _as_map(data, "its shape")
    tag = arguments.pop("type", None)
    is_known = isinstance(tag, str) and tag in FIELD_TYPES
    need(is_known, f"the type of its shape must be one of {', '.join(FIELD_TYPES)}")
    if isinstance(inner := arguments.get("shape"), Mapping):
        need("shape" not in inner, "shapes may nest only one deep")
        arguments["shape"] = _read_shape(inner)
    return _read(_form(FIELD_TYPES[tag]), arguments)


@cache
def _form(part: Any, **nested: Any) -> Any:
    """The pydantic type that reads a map of a dataclass's arguments, and makes the dataclass."""
    keys = {}
    for field in fields(part):
        form = nested.get(field.name, _Argument)
        keys[field.name] = form if field.default is MISSING else NotRequired[form]
    make = part.from_arguments if issubclass(part, FieldType) else part

    def read(data: object, validate: Callable[[object], Any]) -> Any:
        try:
            return make(**validate(data))
        except ValidationError as error:
            raise SchemaError(_explained(error.errors()[0], list(keys))) from None

    typed_dict: Any = TypedDict
    return Annotated[with_config(extra="forbid")(typed_dict("Part", keys)), WrapValidator(read)]


def _read(form: Any, data: object) -> Any:
    try:
        return _adapter(form).validate_python(data)
    except ValidationError as error:
        raise SchemaError(_explained(error.errors()[0], [])) from None


def _explained(error: ErrorDetails, keys: list[str]) -> str:
    """The fault of one map. An item's own fault comes after the item's name or number."""
    match error["type"], error["loc"]:
        case "value_error", (str(key), item):
            name = f"{item + 1}" if isinstance(item, int) else f"{item!a:.40}"
            return f"{_ITEM_NAMES[key]} {name}: {error['ctx']['error']}"
        case "value_error", _:
            return str(error["ctx"]["error"])
        case "missing", (key,):
            return f"the key {key!r} is missing"
        case "list_type", (key,):
            return f"{key} must be a list, not {type(error['input']).__name__}"
        case "dict_type", where:
            return _not_a_map(error["input"], str(where[0]) if where else "it")
    key = error["loc"][0] if error["loc"] else error["input"]
    return f"the key {key!a:.40} is not one of: {', '.join(keys) or 'type'}"


def _as_map(data: object, what: str) -> dict[Any, Any]:
    if not isinstance(data, Mapping):
        raise SchemaError(_not_a_map(data, what))
    return dict(data)


def _not_a_map(data: object, what: str) -> str:
    return f"{what} must be a JSON object, not {type(data).__name__}"
