"""A board as JSON: the form that keeps everything, and the one that the HTTP API serves.

A retro or an open board lists its stickers, groups and actions apart, in the form of the view's
classes for them. Every other entity is under `entities`.
"""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from ...crdt import Action, Entity, Group, Sticker, View
from ...crdt.retro.schema import RETRO_FIELDS
from ...crdt.schema.parts import CUSTOM_FIELD
from ...crdt.view import by_age
from ...pacing import paced
from ...protocol import Settings
from ...schema.builtin import mode_of
from ..kinds import every_entity, variants_of

JSON_VERSION = 2


def write_json(view: View, settings: Settings) -> str:
    every, mode = every_entity(view), mode_of(view.schema)
    apart = RETRO_FIELDS if mode in ("retro", "open") else {}
    columns = {id: list(view.columns.get(id, ())) for id, _ in settings.columns}
    lists = _retro_lists(view, [i for items in columns.values() for i in items]) if apart else {}
    others = sorted((entity for entity in every.values() if entity.kind not in apart), key=by_age)
    for entry in paced(entry for entries in lists.values() for entry in entries):
        entity = every[entry["id"]]
        if names := _fields_without_a_key(entity, view):
            entry |= _values(entity, names, view)
    named = {id for entity in paced(every.values()) for id in _targets(entity, view)}
    document = {
        "version": JSON_VERSION,
        **settings.model_dump(exclude={"columns"}),
        "mode": mode,
        "columns": [
            {"id": id, "title": title, "items": [item.id for item in columns[id]]}
            for id, title in settings.columns
        ],
        **lists,
        "votes": {vote: target for vote, target in view.votes.items() if target in every},
        "schema": view.schema.data,
        "entities": [_entity(entity, view) for entity in paced(others)],
        "absent": sorted(named - every.keys()),
    }
    members = [f" {_dump(name)}: {_laid_out(value)}" for name, value in paced(document.items())]
    for entries in paced(lists.values()):
        entries.clear()  # Freeing them is a long step, which need not share a slice with others.
    return "{\n" + ",\n".join(paced(members)) + "\n}\n"


def _retro_lists(view: View, items: list[Any]) -> dict[str, list[dict[str, Any]]]:
    shown = (s for item in items for s in (item.stickers if isinstance(item, Group) else (item,)))
    return {
        "stickers": [_object(item) for item in paced(shown) if isinstance(item, Sticker)],
        "groups": [_object(item) for item in items if isinstance(item, Group)],
        "actions": [_object(action) for action in paced(view.actions.values())],
        "trash": [{"kind": view.deleted[id].kind, **_object(x)} for id, x in view.trash.items()],
    }


def _object(item: Sticker | Group | Action) -> dict[str, Any]:
    values = item._asdict() | {"fields": dict(item.fields)}
    if isinstance(item, Group):
        values["stickers"] = [sticker.id for sticker in item.stickers]
    values.pop("created", None)  # the order of the list shows which action is older
    return values


def _fields_without_a_key(entity: Entity, view: View) -> list[str]:
    """What `_object` leaves out: fields such as notes, and a group that is in the trash."""
    fields, held = view.schema.kinds[entity.kind].fields, variants_of(entity)
    keys = [name for name in RETRO_FIELDS[entity.kind] if name != "group" or entity.holder]
    others = ((name, field) for name, field in fields.items() if name not in keys)
    return [name for name, field in others if not all(map(field.is_default, held[name]))]


def _entity(entity: Entity, view: View) -> dict[str, Any]:
    found = {"id": entity.id, "kind": entity.kind, **_values(entity, entity.values, view)}
    if entity.votes:
        found["votes"] = entity.votes
    if entity.id in view.deleted:
        found["cascaded" if entity.cascaded else "deleted"] = True
    return found


def _values(entity: Entity, names: Iterable[str], view: View) -> dict[str, Any]:
    kind, held = view.schema.kinds[entity.kind], variants_of(entity)
    values, concurrent = {}, {}
    for name in names:
        values[name], *variants = map(kind.fields.get(name, CUSTOM_FIELD).to_json, held[name])
        if variants:
            concurrent[name] = variants
    return {"values": values} | ({"concurrent": concurrent} if concurrent else {})


def _targets(entity: Entity, view: View) -> Iterator[str]:
    kind, held = view.schema.kinds[entity.kind], variants_of(entity)
    for name in kind.references:
        for value in held[name]:
            yield from kind.fields[name].targets(value)


def _laid_out(value: object) -> str:
    """An entity a line, so that two exports can be compared with diff."""
    if isinstance(value, list) and value:
        return "[\n  " + ",\n  ".join(map(_dump, paced(value))) + "\n ]"
    return _dump(value)


_dump = json.JSONEncoder(ensure_ascii=False).encode
