"""Reads the body of `POST /boards/ID/ops`, with a pydantic model for each class of `ops`.

The models check the body's form, and a fault there refuses the whole request. An argument's value
is checked later by its operation, as a client's would be, so a bad value refuses only that one.
"""

import dataclasses
import json
from collections.abc import Mapping, Sequence
from functools import cache
from typing import (
    Annotated,
    Any,
    Literal,
    NamedTuple,
    Self,
    Union,
    get_args,
    get_origin,
    get_type_hints,
)

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    create_model,
    model_validator,
)
from pydantic_core import from_json

from ...crdt import ops
from ...crdt.canonical_json import frozen
from ...crdt.dots import Id, Place
from ...crdt.errors import InvalidOperation
from ...crdt.operations.base import BaseParams
from ...crdt.performing import Replacing
from ...crdt.validity import MAX_WRITES
from ...pacing import paced
from ...protocol.errors import ProtocolError
from ...protocol.limits import MAX_FRAME_MESSAGES

_CLASSES = {cls.__name__: cls for cls in get_args(ops.Params)}


class RelativePlace(NamedTuple):
    """Stands for a place, since a caller with no client cannot make an order key."""

    parent: str
    after: Id | None = None
    before: Id | None = None


class RequestedOperation(NamedTuple):
    params: ops.Params
    """Each place is still a `RelativePlace`, or among a field's `values` the object for one."""
    replacing: dict[Id, Replacing]
    find: str | None = None
    """In a `Splice`: the text to replace, which stands for `start` and `remove`."""


class OperationsBody(NamedTuple):
    operations: list[RequestedOperation]
    content: bytes
    """The body in a canonical form, so that spacing and the order of keys make no difference.

    The dots in stored logs are made from these bytes. If the form changed, the retry of an earlier
    request would pass for another request with the same key.
    """
    atomic: bool = False

    @property
    def removes_by_position(self) -> bool:
        return any(isinstance(p, ops.Splice) and p.remove for p, _, _ in self.operations)


def read_operations_body(body: bytes) -> OperationsBody:
    try:
        data = from_json(body, allow_inf_nan=False)
    except ValueError as error:
        raise ProtocolError(f"the body is not JSON: {error}") from None
    try:
        checked: Any = body_model().model_validate(data)
    except ValidationError as error:
        raise _first_fault(error) from None
    operations = []
    for at, model in paced(enumerate(checked.ops)):
        replacing: dict[Id, Replacing] = {}
        params = _params(model, replacing, f"ops[{at}]")
        operations.append(RequestedOperation(params, replacing, getattr(model, "find", None)))
    return OperationsBody(operations, json.dumps(data, sort_keys=True).encode(), checked.atomic)


def _params(model: Any, replacing: dict[Id, Replacing], where: str) -> Any:
    """The params that a model describes. What it and its parts replace is added to `replacing`."""
    arguments = {name: getattr(model, name) for name in model.model_fields_set - {"op"}}
    variants = arguments.pop("replacing", None)
    if variants is not None and isinstance(model.id, str):
        if model.id in replacing:
            raise ProtocolError(
                f"{where} gives replacing for {model.id!r:.60} again: use one Write"
            )
        replacing[model.id] = variants
    if model.op == "Splice":
        if arguments.pop("find", None) is None:
            if "start" not in arguments:
                raise ProtocolError(f"{where}.start is missing: give it, or give find")
        elif arguments.keys() & {"start", "remove"}:
            raise ProtocolError(f"{where} has find, which takes the place of start and remove")
        arguments.setdefault("start", None)
    if "parts" in arguments:
        arguments["parts"] = [_params(part, replacing, where) for part in model.parts]
    return _CLASSES[model.op](**arguments)


# The models


class _Object(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")


def _having(*keys: str) -> dict[str, Any]:
    return {"required": list(keys), "properties": {key: {"type": "string"} for key in keys}}


class RequestedPlace(_Object):
    """The end of a `column` or of a `parent`, or else a place in it `after` or `before` an item."""

    model_config = ConfigDict(
        json_schema_extra={
            "oneOf": [_having("column"), _having("parent")],
            "not": _having("after", "before"),
        }
    )

    column: str | None = None
    parent: str | None = None
    after: Id | None = None
    before: Id | None = None

    @model_validator(mode="after")
    def _has_one_neighbour_at_most(self) -> Self:
        if self.after is not None and self.before is not None:
            raise ValueError("it has both after and before")
        if (self.column is None) == (self.parent is None):
            raise ValueError("it must have either column or parent")
        return self

    def relative(self) -> RelativePlace:
        return RelativePlace(self.parent or self.column or "", self.after, self.before)


def _read_value(raw: object, read_place: ValidatorFunctionWrapHandler) -> object:
    """An argument that is an object is a place."""
    if not isinstance(raw, dict):
        return _frozen(raw)
    try:
        return read_place(raw).relative()
    except ValidationError:
        if cause := _unknown_key(raw):
            raise ValueError(cause) from None
        raise ValueError(
            'is an object, so it must be a place: {"column": ID} or {"parent": ID}, '
            'perhaps with "after" or "before"'
        ) from None


def _unknown_key(place: Mapping[str, object]) -> str | None:
    keys = ", ".join(RequestedPlace.model_fields)
    unknown = next((key for key in place if key not in RequestedPlace.model_fields), None)
    return None if unknown is None else f"has the unknown key {unknown!a:.40}: the keys are {keys}"


def place_or_value(raw: object) -> object:
    """The value that a request gives a `Place` field. The operation refuses what is no place."""
    try:
        return RequestedPlace.model_validate(raw).relative()
    except ValidationError:
        if isinstance(raw, Mapping) and (cause := _unknown_key(raw)):
            raise InvalidOperation(f"a place {cause}") from None
        return raw


def _read_replacing(raw: object, read: ValidatorFunctionWrapHandler) -> Replacing:
    try:
        variants = read(raw)
    except ValidationError:
        raise ValueError("must be a list of variants, or lists by field") from None
    if isinstance(variants, dict):
        return {name: list(map(_frozen, values)) for name, values in variants.items()}
    return list(map(_frozen, variants))


def _read_find(raw: object, read: ValidatorFunctionWrapHandler) -> object:
    try:
        return read(raw)
    except ValidationError:
        raise ValueError("must be a text that is not empty") from None


def _frozen(raw: object) -> object:
    """JSON has a list where a field holds a tuple."""
    return tuple(frozen(raw)) if isinstance(raw, list) else frozen(raw)


_LEFT_OUT = Field(default_factory=lambda: None)  # A plain default would be described as a value.
_Variants = Annotated[list[Any], Field(fail_fast=True)]
_Replacing = Annotated[
    _Variants | Annotated[dict[str, _Variants], Field(fail_fast=True)],
    WrapValidator(_read_replacing),
]
_DESCRIPTIONS = {
    "atomic": 'If true, all operations are done or none. "$0" then stands for the id that operation'
    " 0 makes, as a target, in a reference or in a place.",
    "values": 'The fields by name. A place is {"column": ID} or {"parent": ID}, and a date or a'
    " time is ISO 8601 text. A shared text takes a Splice instead. After the creation, a counter"
    " takes an Increment, and a set an Add or a Remove.",
    "replacing": 'For a field that keeps variants, the texts to replace, as in {"title": ["Old"]}.'
    " Without this, other people's texts stay beside the new one, in `concurrent`.",
    "start": "A position in code points. Give this or `find`. With `remove`, send If-Match.",
    "find": "The text that `insert` replaces. It must occur exactly once.",
}


def _model(name: str, summary: str, fields: dict[str, Any]) -> type[BaseModel]:
    for key in fields.keys() & _DESCRIPTIONS.keys():
        type, default = fields[key]
        fields[key] = Annotated[type, Field(description=_DESCRIPTIONS[key])], default
    return create_model(name, __base__=_Object, __doc__=summary, **fields)


@cache
def body_model() -> type[BaseModel]:
    """The model of a whole body. It is made at the first use, so that a server starts quickly."""
    operations = _list_of(list(_CLASSES.values()), MAX_FRAME_MESSAGES)
    return _model("OperationsBody", "", {"ops": operations, "atomic": (bool, False)})


def _list_of(classes: list[type], max_length: int) -> Any:
    models: Any = Union[tuple(map(_model_of, classes))]  # noqa: UP007
    return Annotated[
        list[Annotated[models, Field(discriminator="op")]],
        Field(min_length=1, max_length=max_length, fail_fast=True),
    ]


@cache
def _model_of(cls: type) -> type[BaseModel]:
    # The alias `Value` refers to itself, so an annotation holds its name.
    hints = get_type_hints(cls, localns={"Value": Any})
    fields: dict[str, Any] = {"op": Literal[cls.__name__]}
    for field in dataclasses.fields(cls):
        default = ... if field.default is dataclasses.MISSING else field.default
        fields[field.name] = _argument_type(hints[field.name]), default
    if cls is ops.Splice:
        fields["start"] = fields["start"][0], _LEFT_OUT
        fields["find"] = Annotated[str, Field(min_length=1), WrapValidator(_read_find)], _LEFT_OUT
    elif "id" in fields:
        fields["replacing"] = _Replacing, []
    summary = (cls.__doc__ or "").partition("\n")[0]
    # A dataclass with no docstring gets its signature as one.
    summary = "" if summary.startswith(f"{cls.__name__}(") else summary
    return _model(cls.__name__, summary, fields)


def _argument_type(hint: Any) -> Any:
    """How JSON gives an argument that the params class annotates with `hint`."""
    if hint == Sequence[BaseParams]:
        return _list_of([cls for cls in _CLASSES.values() if cls is not ops.Together], MAX_WRITES)
    if get_origin(hint) is Mapping:
        value: Any = _argument_type(get_args(hint)[1])
        return Annotated[dict[str, value], Field(fail_fast=True)]
    if hint is Any:
        return Annotated[Any, AfterValidator(_frozen)]
    described = RequestedPlace if hint == Place else hint
    return Annotated[RequestedPlace, WrapValidator(_read_value, json_schema_input_type=described)]


# The errors


def _first_fault(error: ValidationError) -> ProtocolError:
    """Name the place and the cause. The input is left out, since it may be private or huge."""
    fault = error.errors(include_url=False, include_input=False)[0]
    path, op = "", None
    for previous, step in zip((None, *fault["loc"]), fault["loc"], strict=False):
        if isinstance(previous, int):  # After an operation's index, pydantic names its model.
            op = str(step)
        else:
            path += f"[{step}]" if isinstance(step, int) else f".{step:.40}"
    where, context = path[1:] or "the body", fault.get("ctx", {})
    match fault["type"]:
        case "too_long":
            limit = context["max_length"]
            return ProtocolError(f"{where} may hold {limit} operations at most", "too_large")
        case "too_short" | "list_type":
            cause = "must be a list of one or more operations"
        case "union_tag_invalid" if context["tag"] == op:
            cause = f"is a {op} inside another: list its parts in the outer one"
        case "union_tag_invalid" | "union_tag_not_found" | "model_attributes_type":
            cause = f"must be an object whose op is one of {', '.join(_CLASSES)}"
        case "model_type" | "dict_type":
            cause = "must be an object"
        case "missing":
            cause = "is missing"
        case "extra_forbidden":
            model = _model_of(_CLASSES[op]) if op else body_model()
            cause = f"is not known: the keys are {', '.join(model.model_fields)}"
        case _:
            cause = str(context.get("error", fault["msg"]))
    return ProtocolError(f"{where} {cause}")
