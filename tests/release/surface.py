"""Describes the public surface. `python -m tests.release.surface` rewrites surface.txt.

Annotations are left out, since each Python prints them its own way.
"""

import dataclasses
import inspect
import pkgutil
import re
from importlib import import_module
from importlib.resources import files
from pathlib import Path
from typing import get_args

import pydantic
import typer

import dotboard
from dotboard.cli.app import app
from dotboard.protocol import client_messages, server_messages
from dotboard.protocol.settings import ROLES
from dotboard.schema import RETRO
from dotboard.server import BoardServer
from dotboard.sync.client.events import Event

PATH = Path(__file__).with_name("surface.txt")
MADE_BY_US = {"BlockingBoard", "Board", "Context", "Entity", "Index", "Report", "Suggestion"}
"""Users get these from a function, so their constructors are not promised."""

SHAPES = ["Choice", "Color", "Flag", "Integer", "Place", "Point", "Ref", "Text"]
INTERNAL = {
    **dict.fromkeys([*SHAPES, "Field"], "fault"),
    "Allow": "covers",
    "Entity": "custom form lamport row",
    "Kind": "field named place plain_checks references texts",
    "Schema": "counted_kinds data from_data is_before_reveal private_phase rules takes_votes",
    "Suggestion": "field kind values",
    "View": "schema",
}
"""These members are not promised. They have no underscore, because other packages use them."""


def signature(function):
    found = inspect.signature(function)
    params = [
        param.replace(annotation=param.empty)
        for param in found.parameters.values()
        if param.name not in ("self", "cls")
    ]
    return str(inspect.Signature(params))


def is_ours(thing):
    return getattr(thing, "__module__", "").startswith("dotboard")


def is_public(kind, member):
    internal = INTERNAL.get(kind.__name__, "").split()
    return not member.startswith(("_", "test_")) and member not in internal


def members(kind):
    """A class's methods and properties, and the attributes that a tuple has beside its items."""
    for name, value in inspect.getmembers_static(kind):
        if isinstance(value, classmethod):
            value = value.__func__
        function = getattr(value, "fget", None) or getattr(value, "func", value)
        if inspect.isfunction(function) and is_ours(function):
            yield name, value
        elif name in inspect.get_annotations(kind) and name not in getattr(kind, "_fields", [name]):
            yield name, None


def constructor(kind):
    if issubclass(kind, BaseException):
        bases = [base.__name__ for base in kind.__mro__[1:-3]]
        return f"({', '.join(base for base in bases if not base.startswith('_'))})"
    if kind.__name__ in MADE_BY_US:
        names = inspect.get_annotations(kind)
        return "".join(f" .{name}" for name in names if is_public(kind, name))
    if issubclass(kind, pydantic.BaseModel):
        fields = kind.model_fields.items()
        keys = [name if f.is_required() else f"{name}={f.default!r}" for name, f in fields]
        return f"(*, {', '.join(keys)})"
    if dataclasses.is_dataclass(kind) or issubclass(kind, tuple):
        return signature(kind)
    return signature(kind.__init__) if is_ours(kind.__init__) else "()"


def describe(name, thing):
    if inspect.ismodule(thing):
        for member in sorted(thing.__all__):
            yield from describe(f"{name}.{member}", getattr(thing, member))
    elif inspect.isclass(thing) and thing is not str:
        yield f"class {name}{constructor(thing)}"
        for member, value in members(thing):
            if is_public(thing, member):
                yield from describe(f"{name}.{member}", value)
    elif inspect.isfunction(thing):
        yield f"{'async ' * inspect.iscoroutinefunction(thing)}def {name}{signature(thing)}"
    else:
        yield name


def packages():
    inner = [found.name for found in pkgutil.iter_modules(dotboard.__path__) if found.ispkg]
    return [dotboard, *(import_module(f"dotboard.{name}") for name in inner)]


def names():
    for package in packages():
        yield from describe(package.__name__, package)


def commands():
    group = typer.main.get_command(app)
    yield from (f"dotboard {param.opts[0]}" for param in group.params)
    context = typer.Context(group)
    for name in sorted(group.list_commands(context)):
        for param in group.get_command(context, name).params:
            is_option = param.opts[0].startswith("-")
            shown = "/".join(param.opts + param.secondary_opts) if is_option else param.name.upper()
            default = "" if param.required else f" = {param.default}"
            yield f"dotboard {name} {shown}{default}{f' ${param.envvar}' if param.envvar else ''}"


def routes():
    for route in BoardServer("memory://")._router.routes:
        [method] = getattr(route, "methods", {"WebSocket"}) - {"HEAD"}
        yield f"{method} {route.path}"


def wire():
    sides = {
        "client": [client_messages.Hello, *get_args(client_messages.ClientMessage)],
        "server": get_args(server_messages.ServerMessage),
    }
    for side, kinds in sides.items():
        for kind in kinds:
            keys = kind.__annotations__.keys() - {"type"}
            shown = [key + "?" * (key in kind.__optional_keys__) for key in sorted(keys)]
            yield f"{side} says {get_args(kind.__annotations__['type'])[0]}({', '.join(shown)})"
    yield from (f"refusal {reason}" for reason in sorted(get_args(server_messages.Reason)))
    yield from (f"close {code} {reason}" for reason, code in server_messages.CLOSE_CODES.items())
    yield from (f"event {kind}" for kind in get_args(Event.__annotations__["kind"]))
    yield from (f"phase {phase}" for phase in RETRO.phases)
    yield from (f"role {role}" for role in ROLES)


def javascript():
    source = files("dotboard.web").joinpath("static/dotboard.js").read_text(encoding="utf-8")
    exports = re.findall(r"\w+", " ".join(re.findall(r"export {(.*?)}", source, flags=re.S)))
    yield from (f"dotboard.js exports {name}" for name in sorted(exports))
    types = re.findall(r"@typedef {.*} (\w+)", source)
    yield from (f"dotboard.js exports type {name}" for name in sorted(types))


def surface():
    return [*names(), *javascript(), *commands(), *routes(), *wire()]


if __name__ == "__main__":
    PATH.write_text("\n".join(surface()) + "\n", encoding="utf-8")
