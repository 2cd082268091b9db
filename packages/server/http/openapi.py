"""What a route is made of, and the OpenAPI document that is written from the routes."""

import inspect
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from http import HTTPStatus
from importlib.metadata import version
from typing import Any, Generic, NamedTuple, TypeVar

from pydantic import BaseModel, TypeAdapter
from pydantic.json_schema import JsonSchemaMode
from starlette.responses import Response

from .call import Call
from .errors import STATUSES, Error
from .parameters import Caller, OnBoard, Parameters

Asked = TypeVar("Asked", bound=Parameters)

JSON = "application/json"

_HEADERS = {
    "Content-Disposition": "The name to save it under.",
    "Dotboard-Seq": "The answer has all of the board's changes up to this sequence number.",
    "ETag": "For If-None-Match, and for the If-Match of a write.",
    "Retry-After": "The seconds to wait.",
}
_SECURITY = {
    "bearer": {
        "type": "http",
        "scheme": "bearer",
        "description": "An invite, or the host's token.",
    },
    "token": {
        "type": "apiKey",
        "in": "header",
        "name": "Dotboard-Token",
        "description": "The same token, if a proxy needs Authorization for its own login.",
    },
}


class Gives(NamedTuple):
    """One of a route's answers."""

    json: Any = None
    """The type of its JSON."""
    media_types: Sequence[str] = ()
    """Its forms other than JSON."""
    headers: Sequence[str] = ()


@dataclass(frozen=True)
class Route(Generic[Asked]):
    """The handler's name and docstring are the operation's id and summary."""

    method: str
    path: str
    handler: Callable[[Call, Asked], Awaitable[Response]]
    parameters: type[Asked]
    answers: Mapping[int, Gives]
    errors: Sequence[int] = ()
    """The statuses of its own errors, beside those that any such route has."""
    body: Callable[[], type[BaseModel]] | None = None
    """Gives the model of a JSON body. A POST without one takes any bytes."""

    @property
    def all_answers(self) -> dict[int, Gives]:
        errors = {400, 503, *self.errors}
        if issubclass(self.parameters, Caller):
            errors |= {401, 404, 429} if issubclass(self.parameters, OnBoard) else {404, 429}
        if self.method == "POST":
            errors |= {403, 408, 413, 415}
        failures = {s: Gives(Error, headers=["Retry-After"] if s == 429 else []) for s in errors}
        return dict(sorted({**failures, **self.answers}.items()))


class Page(NamedTuple):
    """A route for browsers. It takes any query, since other sites add theirs to a link."""

    id: str
    summary: str
    media_type: str


def document(routes: Sequence[Route[Any]], pages: Mapping[str, Page]) -> dict[str, Any]:
    types: dict[Any, JsonSchemaMode] = {
        route.body(): "validation" for route in routes if route.body
    }
    for route in routes:
        types |= {one.json: "serialization" for one in route.all_answers.values() if one.json}
    found, shared = TypeAdapter.json_schemas(
        [(type, mode, TypeAdapter(type)) for type, mode in types.items()],
        ref_template="#/components/schemas/{model}",
    )
    schemas = {type: schema for (type, _), schema in found.items()}
    paths: dict[str, Any] = {path: {"get": _page(path, page)} for path, page in pages.items()}
    for route in routes:
        paths.setdefault(route.path, {})[route.method.lower()] = _operation(route, schemas)
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "dotboard",
            "version": version("dotboard"),
            "description": "Over HTTP, a caller sees and may do the same as a board's client."
            " The `schema` in a board's `view` lists its kinds, their fields and its rules.",
        },
        "paths": dict(sorted(paths.items())),
        "components": {"schemas": shared["$defs"], "securitySchemes": _SECURITY},
    }


def _operation(route: Route[Any], schemas: Mapping[Any, object]) -> dict[str, Any]:
    answers = route.all_answers.items()
    operation = {
        "operationId": route.handler.__name__,
        "summary": " ".join((inspect.getdoc(route.handler) or "").split()),
        "parameters": list(_parameters(route)),
        "responses": {str(status): _response(status, gives, schemas) for status, gives in answers},
    }
    if issubclass(route.parameters, Caller):
        operation["security"] = [{name: []} for name in _SECURITY]
    if route.body:
        content = {JSON: {"schema": schemas[route.body()]}}
        operation["requestBody"] = {"required": True, "content": content}
    elif route.method == "POST":
        operation["requestBody"] = {"content": _any_bytes(["application/octet-stream"])}
    return operation


def _parameters(route: Route[Any]) -> Iterable[dict[str, Any]]:
    described = route.parameters.model_json_schema()
    for name, schema in described["properties"].items():
        if "anyOf" in schema:  # A parameter is never null: it is left out.
            *forms, _ = schema.pop("anyOf")
            schema |= {"anyOf": forms} if forms[1:] else forms[0]
            del schema["default"]
        del schema["title"]
        is_header = name not in route.parameters.model_fields
        yield {
            "name": name,
            "in": "path" if f"{{{name}}}" in route.path else "header" if is_header else "query",
            "required": name in described.get("required", ()),
            "description": schema.pop("description"),
            "schema": schema,
        }


def _response(status: int, gives: Gives, schemas: Mapping[Any, object]) -> dict[str, Any]:
    content = {JSON: {"schema": schemas[gives.json]}} if gives.json else {}
    headers = {n: {"description": _HEADERS[n], "schema": {"type": "string"}} for n in gives.headers}
    response = {
        "description": STATUSES.get(status, HTTPStatus(status).phrase),
        "headers": headers,
        "content": content | _any_bytes(gives.media_types),
    }
    return {key: value for key, value in response.items() if value}


def _page(path: str, page: Page) -> dict[str, Any]:
    names = [step[1:-1] for step in path.split("/") if step.startswith("{")]
    return {
        "operationId": page.id,
        "summary": page.summary,
        "parameters": [
            {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
            for name in names
        ],
        "responses": {
            "200": _response(200, Gives(media_types=[page.media_type], headers=["ETag"]), {}),
            "304": _response(304, Gives(), {}),
            "404": _response(404, Gives(), {}),
        },
    }


def _any_bytes(media_types: Iterable[str]) -> dict[str, Any]:
    return {type: {"schema": {"type": "string", "format": "binary"}} for type in media_types}
