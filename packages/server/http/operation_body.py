"""Reads the body of `POST /boards/ID/ops`. Whether a value suits the board is decided later."""

import json
from dataclasses import MISSING, fields
from typing import Any, NamedTuple

from pydantic_core import from_json

from ...crdt import ops
from ...crdt.dots import Id
from ...crdt.operation import MAX_WRITES
from ...crdt.ops._registry import OPERATIONS
from ...crdt.replacing import Replacing
from ...protocol.errors import ProtocolError
from ...protocol.limits import MAX_FRAME_MESSAGES

_CLASSES = {kind.__name__: kind for kind in OPERATIONS}


class RelativePlace(NamedTuple):
    """Stands for a place, since a caller with no client cannot make an order key."""

    column: str
    after: Id | None = None
    before: Id | None = None


class RequestedOperation(NamedTuple):
    params: ops.Params
    """Each place in the params is still a `RelativePlace`."""
    replacing: dict[Id, Replacing]


class OperationsBody(NamedTuple):
    operations: list[RequestedOperation]
    content: bytes
    """The body in a canonical form, so that spacing and the order of keys make no difference."""
    size: int


def read_operations_body(body: bytes) -> OperationsBody:
    try:
        data = from_json(body, allow_inf_nan=False)
    except ValueError as error:
        raise ProtocolError(f"the body is not JSON: {error}") from None
    if not (isinstance(data, dict) and data.keys() == {"ops"}):
        raise ProtocolError('the body must be an object with the one key "ops"')
    operations = []
    for at, raw in enumerate(_listed(data["ops"], "ops", MAX_FRAME_MESSAGES)):
        replacing: dict[Id, Replacing] = {}
        operations.append(RequestedOperation(_params(raw, f"ops[{at}]", replacing), replacing))
    return OperationsBody(operations, json.dumps(data, sort_keys=True).encode(), len(body))


def _listed(raw: object, where: str, most: int) -> list[Any]:
    if not (isinstance(raw, list) and raw):
        raise ProtocolError(f"{where} must be a list of one or more operations")
    if len(raw) > most:
        raise ProtocolError(f"{where} may hold {most} operations at most", "too_large")
    return raw


def _params(raw: object, where: str, replacing: dict[Id, Replacing], is_part: bool = False) -> Any:
    given = dict(raw) if isinstance(raw, dict) else {}
    name = given.pop("op", None)
    if not (isinstance(name, str) and name in _CLASSES):
        raise ProtocolError(f"{where} must be an object whose op is one of {', '.join(_CLASSES)}")
    kind = _CLASSES[name]
    if "replacing" in given and isinstance(id := given.get("id"), str):
        if id in replacing:
            raise ProtocolError(f"{where} gives replacing for {id!r:.60} again: use one Write")
        replacing[id] = _variants(given.pop("replacing"), where)
    known = {field.name: field.default is MISSING for field in fields(kind)}
    if strays := [key for key in given if key not in known]:
        raise ProtocolError(f"{where} has {strays[0]!r:.40}, but {name} takes {', '.join(known)}")
    if lacking := [key for key, required in known.items() if required and key not in given]:
        raise ProtocolError(f"{where} lacks {', '.join(lacking)}, which {name} needs")
    if kind is not ops.Together:
        return kind(**{key: _argument(key, given[key], where) for key in known if key in given})
    if is_part:
        raise ProtocolError(
            f"{where} is a Together inside another: list its parts in the outer one"
        )
    parts = enumerate(_listed(given["parts"], f"{where}.parts", MAX_WRITES))
    return ops.Together([_params(p, f"{where}.parts[{at}]", replacing, True) for at, p in parts])


def _variants(raw: Any, where: str) -> Replacing:
    for values in raw.values() if isinstance(raw, dict) else [raw]:
        if not isinstance(values, list) or any(isinstance(value, dict) for value in values):
            raise ProtocolError(f"{where}.replacing must be a list of variants, or lists by field")
    if isinstance(raw, dict):
        return {name: [_value(value, where) for value in values] for name, values in raw.items()}
    return [_value(value, where) for value in raw]


def _argument(key: str, raw: object, where: str) -> object:
    if key == "values" and isinstance(raw, dict):
        return {name: _value(value, f"{where}.values.{name:.40}") for name, value in raw.items()}
    return _value(raw, f"{where}.{key}")


def _value(raw: object, where: str) -> object:
    """No field holds an object, so an object is a place."""
    if not isinstance(raw, dict):
        return tuple(raw) if isinstance(raw, list) else raw
    given = {key: value for key, value in raw.items() if value is not None}
    is_spot = "column" in given and given.keys() <= set(RelativePlace._fields) and len(given) < 3
    if not (is_spot and all(isinstance(value, str) for value in given.values())):
        raise ProtocolError(
            f'{where} is an object, so it must be a place: {{"column": ID}}, perhaps with "after"'
            ' or "before"'
        )
    return RelativePlace(**given)
