"""Writes a board type as TypeScript. All that runs is `typedKind`, in the client's `typed.js`."""

from ..crdt.fields import REQUIRED
from ..schema import Kind, Schema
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

_GLOBALS = """
Array ArrayBuffer Atomics BigInt Boolean DataView Date Error Function Infinity Intl Iterator JSON
Map Math NaN Number Object Promise Proxy Reflect RegExp Set String Symbol WeakMap WeakRef WeakSet
"""
"""A kind of such a name would hide JavaScript's own wherever it is imported."""

_RESERVED = "id", "entity"
"""`typed.js` puts the same underscore after a field of such a name."""


def typescript_source(schema: Schema) -> str:
    types, options = type_names(schema, _GLOBALS.split())
    lines = [
        f"// {heading(schema)}",
        f"// {NOTICE}",
        "// biome-ignore-all format: `dotboard types --check` compares the text.",
        "",
        'import * as dotboard from "dotboard";',
    ]
    for name, kind in schema.kinds.items():
        lines += _aliases(kind, options[name])
        lines += _declarations(name, kind, types[name], options[name])
    return "\n".join([*lines, ""])


def _aliases(kind: Kind, aliases: dict[str, str]) -> list[str]:
    lines = []
    for name, field in kind.fields.items():
        if options := field.shape.annotation.options:
            start, literals = f"export type {aliases[name]} =", quoted(options, "\\u{{{:x}}}")
            line = f"{start} {' | '.join(literals)};"
            lines.append(line if len(line) <= WIDTH else "\n  | ".join([start, *literals]) + ";")
    return ["", *lines] if lines else []


def _declarations(kind_name: str, kind: Kind, type: str, aliases: dict[str, str]) -> list[str]:
    properties = distinct({name: name for name in kind.fields}, _RESERVED, f"kind {kind_name!r}: ")
    types = {
        name: field.shape.annotation.typescript.format(aliases[name])
        + (" | null" if field.default is None else "")
        for name, field in kind.fields.items()
    }
    takes = {
        "create": [
            f"{_key(name)}{'' if field.default is REQUIRED else '?'}: {types[name]};"
            for name, field in creatable(kind).items()
        ],
        "write": [f"{_key(name)}?: {types[name]};" for name in writable(kind)],
    }
    for operation, fields in changes(kind).items():
        takes[operation.lower()] = [
            f"{_key(name)}: {annotation.typescript.format(aliases[name])};"
            for name, annotation in fields.items()
        ]
    blocks = [line for verb, members in takes.items() for line in _block(verb, members)]
    return [
        "",
        f"export interface {type} extends dotboard.TypedEntity {{",
        *(f"  readonly {_key(properties[name])}: {types[name]};" for name in kind.fields),
        "}",
        "",
        f"export const {type} = dotboard.typedKind<{type}, {{",
        *indented(blocks, 2),
        f'}}>("{kind_name}");',
    ]


def _block(verb: str, members: list[str]) -> list[str]:
    if not members:
        return [f"{verb}: {{ [field: string]: never }};"]
    line = f"{verb}: {{ {' '.join(members).removesuffix(';')} }};"
    return [line] if len(line) + 2 <= WIDTH else [f"{verb}: {{", *indented(members, 2), "};"]


def _key(name: str) -> str:
    return f'"{name}"' if "-" in name else name
