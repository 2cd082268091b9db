"""Writes a board type as Python classes."""

import keyword
import re
import sys
from collections.abc import Iterable

from ..crdt.fields import REQUIRED
from ..schema import Field, Kind, Schema
from .entity import TypedEntity
from .source import (
    NOTICE,
    WIDTH,
    changes,
    creatable,
    distinct,
    heading,
    indented,
    quoted,
    type_names,
    writable,
)

_ARGUMENTS = {
    "Add": ["item: {}"],
    "Remove": ["item: {}"],
    "Increment": ["by: {} = 1"],
    "Splice": ["start: int", "remove: int = 0", 'insert: {} = ""'],
}
"""What follows the id and the field in each operation."""

_RESERVED = {
    *keyword.kwlist,
    *dir(TypedEntity),
    *TypedEntity.__dataclass_fields__,
    *("int", "mro", "ops", "self", "staticmethod", "str", "typed", "typing"),
}
"""An attribute of such a name would hide something that its class needs."""


def python_source(schema: Schema) -> str:
    classes, options = type_names(schema, keyword.kwlist)
    body: list[str] = []
    for name, kind in schema.kinds.items():
        body += _aliases(kind, options[name])
        body += ["", "", f'class {classes[name]}(typed.TypedEntity, kind="{name}"):']
        body += indented(_members(name, kind, options[name]), 4)
    lines = [f'"""{heading(schema)}', "", NOTICE, '"""', "", "# fmt: off", *_imports(schema)]
    # After the imports, linters want two empty lines only before a class.
    return "\n".join([*lines, *body[0 if body[2].startswith("class ") else 1 :], ""])


def _names_in(kinds: Iterable[Kind], pattern: str) -> set[str]:
    """The names with which the types of these kinds' fields begin, if `pattern` follows them."""
    annotations = [field.shape.annotation for kind in kinds for field in kind.fields.values()]
    types = " ".join(f"{one.python} {one.given or ''}" for one in annotations)
    return set(re.findall(rf"(?<![\w.])(\w+){pattern}", types))


def _imports(schema: Schema) -> list[str]:
    modules = {"typed", "typing", *_names_in(schema.kinds.values(), r"\.")}
    return [
        *(f"import {name}" for name in sorted(modules & sys.stdlib_module_names)),
        "",
        f"from dotboard import {', '.join(sorted(modules - sys.stdlib_module_names))}",
        "from dotboard.crdt import ops",
    ]


def _aliases(kind: Kind, aliases: dict[str, str]) -> list[str]:
    lines = []
    for name, field in kind.fields.items():
        if options := field.shape.annotation.options:
            literals = quoted(options, "\\U{:08x}")
            lines += _wrapped(f"{aliases[name]} = typing.Literal[", literals, "]", WIDTH)
    return ["", "", *lines] if lines else []


def _members(kind_name: str, kind: Kind, aliases: dict[str, str]) -> list[str]:
    wanted = {name: name.replace("-", "_") for name in kind.fields}
    attributes = distinct(wanted, _RESERVED | _names_in([kind], ""), f"kind {kind_name!r}: ")

    def declared(name: str, field: Field, is_given: bool) -> str:
        annotation = field.shape.annotation
        type = ((is_given and annotation.given) or annotation.python).format(aliases[name])
        return f"{attributes[name]}: {type}{' | None' if field.default is None else ''}"

    lines = [
        declared(name, field, False)
        + ("" if attributes[name] == name else f' = typed.named("{name}")')
        for name, field in kind.fields.items()
    ]
    created = [
        declared(name, field, True) + ("" if field.default is REQUIRED else " = ...")
        for name, field in creatable(kind).items()
    ]
    stubs = _stub("Create", ["*", *created] if created else [])
    if written := [f"{declared(n, field, True)} = ..." for n, field in writable(kind).items()]:
        stubs += _stub("Write", ["id: str", "/", "*", *written])
    for operation, fields in changes(kind).items():
        for name, annotation in fields.items():
            type = annotation.python.format(aliases[name])
            rest = [argument.format(type) for argument in _ARGUMENTS[operation]]
            parameters = ["id: str", f'field: typing.Literal["{name}"]', *rest]
            stubs += _stub(operation, parameters, is_overload=len(fields) > 1)
        if len(fields) > 1:  # mypy wants an implementation after overloads
            stubs += _stub(operation, ["*args: typing.Any", "**kwargs: typing.Any"])
    return [*lines, "", "if typing.TYPE_CHECKING:", *indented(stubs, 4)]


def _stub(operation: str, parameters: list[str], is_overload: bool = False) -> list[str]:
    start, end = f"def {operation.lower()}(", f") -> ops.{operation}: ..."
    decorators = ["@typing.overload", "@staticmethod"] if is_overload else ["@staticmethod"]
    return ["", *decorators, *_wrapped(start, parameters, end, WIDTH - 8)]


def _wrapped(start: str, items: list[str], end: str, width: int) -> list[str]:
    """On one line if it fits, or else with the items on one line, or else with a line for each."""
    joined = ", ".join(items)
    if len(start + joined + end) <= width:
        return [start + joined + end]
    inner = [joined] if len(joined) + 4 <= width else [f"{item}," for item in items]
    return [start, *indented(inner, 4), end]
