"""Log entries of versions 1 and 2, in today's form.

An entry is converted each time that it is read, after its hash has been checked. Its stored bytes
are never rewritten, since the hashes of all later entries depend on them.
"""

from typing import Any

from .schema import upgrade_schema

CREATED_FIELDS = {
    "sticker": ("text", "place", "color"),
    "group": ("title", "place"),
    "action": ("text", "assignee"),
}
"""In version 2, a creation of a kind with one of these names held only these fields, in any type.

Each other first value was a part of its own, and took a sequence number.
"""

# Version 2 named the Python class of each part of an operation. These names tell which kind of
# entity the part wrote to. `EditText` may have been an action's, which reads the same.
_KIND_BY_CLASS = {
    "EditText": "sticker",
    "SetColor": "sticker",
    "SetGroup": "sticker",
    "RenameGroup": "group",
    "Assign": "action",
    "SetDone": "action",
}
# An entry that named no class was a single operation of the retro.
_KIND_BY_FIELD = {
    "text": "sticker",
    "color": "sticker",
    "group": "sticker",
    "title": "group",
    "assignee": "action",
    "done": "action",
}


def upgrade_entry(version: int, items: list[Any]) -> list[Any]:
    """`items` follow an entry's dot. Today they are an invite, a tag and the tag's own items."""
    if version >= 3:
        return items
    match items:
        case ["op", *rest]:
            items = _operation(*rest)
        case ["created", settings, invites, secret]:  # It had no schema, metadata or sources.
            items = ["created", settings, invites, secret, None, {}, {}]
        case ["created", settings, invites, secret, schema, *rest]:
            items = ["created", settings, invites, secret, upgrade_schema(schema), *rest]
        case ["schema", schema]:
            items = ["schema", upgrade_schema(schema)]
        case ["command", {"name": "add_invite"} as command]:  # A grant outlasted a renewal.
            items = ["command", {**command, "keep": None}]
    return ["", *items]


def _operation(
    delta: Any, hidden: bool, held: tuple[str, ...] | None = None, classes: tuple[str, ...] = ()
) -> list[Any]:
    """An entry without `held` kept all of its entities hidden or none, and revealed no others."""
    entities, fields, _, _ = delta
    writes = sorted((id, field) for field, ids in fields.items() for id in ids)
    reveals = held is not None
    if held is None:
        held = tuple(sorted({*entities, *(id for id, _ in writes)})) if hidden else ()
    kinds = _kinds(entities, writes, classes)
    # Each part took a sequence number, so the number of classes must be kept.
    return ["op", delta, hidden, held, reveals, kinds, len(classes) or 1, None, None]


def _kinds(entities: Any, writes: list[tuple[str, str]], classes: tuple[str, ...]) -> Any:
    """The kinds of the entities that were written to, as far as the entry tells."""
    others = [(id, field) for id, field in writes if id not in entities]
    if not classes:
        return {id: _KIND_BY_FIELD[field] for id, field in others if field in _KIND_BY_FIELD}
    # The classes are the creation's, if there is one, and then one for each write, sorted by
    # entity and field. The new entity has a class only for the values that its creation left out.
    names = list(classes[len(entities) :])
    first = sum(id < made for id, _ in others for made in entities)
    del names[first : first + len(names) - len(others)]
    # `EditText` goes first, so that another class of the same entity overrules it.
    pairs = sorted(zip(others, names, strict=True), key=lambda pair: pair[1] != "EditText")
    return {id: _KIND_BY_CLASS[name] for (id, _), name in pairs if name in _KIND_BY_CLASS}
