"""What the generated files of both languages need: names, strings, and what each field takes."""

import re
from collections.abc import Container, Iterable

from ..crdt.fields.additive import additive
from ..crdt.fields.base import Annotation
from ..schema import Field, Kind, Schema, SchemaError

NOTICE = "`dotboard types` wrote this file, so do not edit it."
WIDTH = 88


def heading(schema: Schema) -> str:
    return f"The kinds of the board type {schema.name}."


def changes(kind: Kind) -> dict[str, dict[str, Annotation]]:
    """For each operation that changes a counter, a set or a shared text: the fields that take it.

    Each field comes with the type of what the operation is given.
    """
    found: dict[str, dict[str, Annotation]] = {}
    for name, field in kind.fields.items():
        if (shared := additive(field)) and not field.fixed:
            for operation in shared.operations:
                found.setdefault(operation, {})[name] = shared.argument.annotation
        elif not field.takes_writes:
            found.setdefault("Splice", {})[name] = field.shape.annotation
    return found


def creatable(kind: Kind) -> dict[str, Field]:
    return {name: field for name, field in kind.fields.items() if field.takes_writes}


def writable(kind: Kind) -> dict[str, Field]:
    return {n: f for n, f in creatable(kind).items() if not (f.fixed or n in kind.additive)}


def type_names(
    schema: Schema, reserved: Container[str]
) -> tuple[dict[str, str], dict[str, dict[str, str]]]:
    """The name of each kind's type, and by kind and field, that of each field's options."""
    wanted = {}
    for kind_name, kind in schema.kinds.items():
        wanted[kind_name] = _capitalised(kind_name)
        for name, field in kind.fields.items():
            if field.shape.annotation.options:
                wanted[f"{kind_name}.{name}"] = _capitalised(f"{kind_name}_{name}")
    # The options give way to a kind, since `card.type` beside `card_type` is a natural schema.
    kinds = {wanted[name] for name in schema.kinds}
    for key in wanted.keys() - schema.kinds.keys():
        wanted[key] += "Option" if wanted[key] in kinds else ""
    names = distinct(wanted, reserved)
    options = {
        kind_name: {name: names.get(f"{kind_name}.{name}", "") for name in kind.fields}
        for kind_name, kind in schema.kinds.items()
    }
    return {name: names[name] for name in schema.kinds}, options


def _capitalised(name: str) -> str:
    return "".join(word[:1].upper() + word[1:] for word in re.split("[-_]", name))


def distinct(wanted: dict[str, str], reserved: Container[str], where: str = "") -> dict[str, str]:
    """The wanted identifier for each name, with an underscore after it if it is reserved."""
    owners: dict[str, str] = {}
    for name, identifier in wanted.items():
        identifier += "_" if identifier in reserved else ""
        if (owner := owners.setdefault(identifier, name)) != name:
            raise SchemaError(
                f"{where}{owner!r} and {name!r} would both be named {identifier} in the code:"
                " rename one of them"
            )
    return {name: identifier for identifier, name in owners.items()}


def quoted(texts: Iterable[str], escape: str) -> list[str]:
    """String literals. `escape` formats the code point of a character that does not print."""

    def spelt(character: str) -> str:
        if character in '"\\':
            return f"\\{character}"
        return character if character.isprintable() else escape.format(ord(character))

    return [f'"{"".join(map(spelt, text))}"' for text in texts]


def indented(lines: Iterable[str], by: int) -> list[str]:
    return [line and " " * by + line for line in lines]
