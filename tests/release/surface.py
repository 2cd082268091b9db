"""Describes the public surface. `python -m tests.release.surface` rewrites surface.txt.

Annotations are left out, since each Python prints them its own way.
"""

import dataclasses
import inspect
import pkgutil
from importlib import import_module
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
from dotboard.sync.events import Event

PATH = Path(__file__).with_name("surface.txt")
MADE_BY_US = {"Board", "Context", "Entity", "Index", "Report"}
"""Users get these from a function, so their constructors are not promised."""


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


def constructor(kind):
    if issubclass(kind, BaseException):
        bases = [base.__name__ for base in kind.__mro__[1:-3]]
        return f"({', '.join(base for base in bases if not base.startswith('_'))})"
    if kind.__name__ in MADE_BY_US:
        return "".join(f" .{name}" for name in inspect.get_annotations(kind) if name[0] != "_")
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
        for member, value in inspect.getmembers_static(thing):
            function = value.fget if isinstance(value, property) else value
            is_public = not member.startswith(("_", "test_"))
            if is_public and inspect.isfunction(function) and is_ours(function):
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


def surface():
    return [*names(), *commands(), *routes(), *wire()]


if __name__ == "__main__":
    PATH.write_text("\n".join(surface()) + "\n", encoding="utf-8")
