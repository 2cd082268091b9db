"""The empty groups that the page does not show, and that Markdown and CSV therefore leave out.

The page does not delete a group that it merges or dissolves. It empties the group, and places it
right behind one of its cards, the *heir*, with which it then shows the group's discussion.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ..crdt import Entity, View
from ..crdt.fields.base import REQUIRED
from ..crdt.view import parent_of
from ..pacing import paced
from ..schema import Kind, Schema

_BEHIND = "1"
"""What the page adds to the key of the heir's place."""


class EmptyGroups(NamedTuple):
    heirs: dict[str, str | None]
    """The heir of each group that is left out, or None if the group has no discussion."""
    notes: dict[tuple[str, str], str]
    """By an heir's id and a field's name, its shared text with those of its groups."""


def empty_groups(view: View, entities: Mapping[str, Entity]) -> EmptyGroups:
    """A group stays if it has votes, or a discussion that no heir can take."""
    found, kinds, group_kinds = EmptyGroups({}, {}), view.schema.kinds, _group_kinds(view.schema)
    live = list(view.entities.values()) if group_kinds else []
    groups = [e for e in paced(live) if e.kind in group_kinds and not (e.members or e.votes)]
    if not groups:
        return found
    parents = {parent_of(entity) for entity in paced(entities.values())}
    targets = {id for e in paced(entities.values()) for id in _targets(e, kinds[e.kind])}
    cards = (e for e in paced(live[::-1]) if e.kind not in group_kinds)
    before = {(e.place[0], e.place[1] + _BEHIND): e for e in cards if e.place}
    for group in paced(groups):
        if group.id in parents:  # Its cards are in the trash, which an export includes.
            continue
        names = [name for name in kinds[group.kind].texts if group.values[name]]
        if not names and group.id not in targets:
            found.heirs[group.id] = None
        elif heir := group.place and before.get(group.place):
            _hand_over(group, names, heir, kinds[heir.kind], found)
    return found


def _hand_over(group: Entity, names: list[str], heir: Entity, kind: Kind, to: EmptyGroups) -> None:
    """Nothing is handed over unless all the notes fit, since the export must import again."""
    notes = {}
    for name in names:
        own = to.notes.get((heir.id, name), heir.values.get(name))
        notes[heir.id, name] = text = "\n\n".join(filter(None, [own, group.values[name]]))
        if name not in kind.texts or len(text) > kind.fields[name].type.text_len:
            return
    to.heirs[group.id] = heir.id
    to.notes.update(notes)


def _group_kinds(schema: Schema) -> set[str]:
    """The kinds that hold others, and need nothing but a place and a text."""
    holders = {name for kind in schema.kinds.values() for name in kind.holder_kinds}
    return {name for name in holders if _only_gathers(schema.kinds[name])}


def _only_gathers(kind: Kind) -> bool:
    required = {name for name, field in kind.fields.items() if field.default is REQUIRED}
    return kind.place is not None and required <= {kind.place, *kind.text_fields[:1]}


def _targets(entity: Entity, kind: Kind) -> Iterator[str]:
    for name in kind.references:
        yield from kind.fields[name].targets(entity.values[name])
