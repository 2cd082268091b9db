"""A view of any type as an outline, in words. Markdown and CSV are two layouts of it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from ..crdt import Entity, View
from ..crdt.dots import actor_of
from ..crdt.fields.additive import additive
from ..crdt.values import Value
from ..crdt.view import by_age, parent_of, sort_key
from ..pacing import paced
from ..schema import Field
from .empty_groups import empty_groups
from .kinds import AUTHOR, every_entity, excerpt, text_fields, variants_of
from .values import spell_list

MAX_INDENT = 8
"""A viewer drops a list that is nested much deeper. So a deeper entry names the one above it."""


class Entry(NamedTuple):
    entity: Entity
    depth: int
    deleted: bool
    texts: list[str]
    """Its text, and then that text's variants."""
    details: dict[str, str]
    """Its other fields in words, and its author. Empty fields and custom fields are left out."""
    plain: set[str]
    """The details that an outline omits: a default, or a reference to the entry above."""


class Outline:
    """An entity stands under its parent, or under what it was made for, as a comment does.

    What is in the trash follows what is not. What refers to an emptied group refers to its heir.
    """

    def __init__(self, view: View, authors: Mapping[str, str]) -> None:
        self._authors = authors
        self._all, self._deleted = every_entity(view), set(view.deleted)
        self._heirs, self._notes = empty_groups(view, self._all)
        self._kinds = kinds = view.schema.kinds
        self._texts = text_fields(view.schema)
        self.holders = _targets(kind.fields[kind.inside] for kind in kinds.values() if kind.inside)
        """The kinds that hold others."""
        self._parents = self.holders.union(*(kind.parent_kinds for kind in kinds.values()))
        self._referable = _targets(f for kind in kinds.values() for f in kind.fields.values())
        self._children: defaultdict[str, list[Entity]] = defaultdict(list)
        self._loose: dict[str, list[Entity]] = {name: [] for name in kinds}
        ordered = sorted((self._order(entity), entity) for entity in paced(self._all.values()))
        for _, entity in paced(ordered):
            if entity.id in self._heirs:
                continue
            parent = parent_of(entity) or self._subject(entity)
            (self._children[parent] if parent else self._loose[entity.kind]).append(entity)

    def column(self, id: str) -> Iterable[Entry]:
        return paced(self._outline(self._children.get(id, [])))

    def others(self) -> dict[str, Iterable[Entry]]:
        """What stands in no column, by kind."""
        return {kind: paced(self._outline(loose)) for kind, loose in self._loose.items() if loose}

    def _order(self, entity: Entity) -> tuple[object, ...]:
        """Under one entity come its reactions, then its comments, and then its members."""
        place = sort_key(entity) if entity.place else ""
        is_referable = not place and entity.kind in self._referable
        return bool(place), is_referable, entity.id in self._deleted, place, by_age(entity)

    def _subject(self, entity: Entity) -> str | None:
        """What the entity was made for, such as a comment's sticker.

        A subject must be older, and a parent has no subject, so that no circle can form.
        """
        kind = self._kinds[entity.kind]
        for name in () if entity.kind in self._parents else kind.references:
            field = kind.fields[name]
            for id in field.targets(entity.values[name]) if field.fixed else ():
                if id in self._all and by_age(self._all[id]) < by_age(entity):
                    return self._shown(id)
        return None

    def _shown(self, id: str) -> str:
        return self._heirs.get(id) or id

    def _outline(self, entities: list[Entity]) -> Iterator[Entry]:
        stack = [(entity, 0, "") for entity in reversed(entities)]
        while stack:
            entity, depth, above = stack.pop()
            yield self._entry(entity, depth, above)
            if below := self._children.get(entity.id):
                stack += [(each, depth + 1, entity.id) for each in reversed(below)]

    def _entry(self, entity: Entity, depth: int, above: str) -> Entry:
        kind, held = self._kinds[entity.kind], variants_of(entity)
        text_field = self._texts[entity.kind]
        texts = [str(value or "") for value in held[text_field]] if text_field else [entity.id]
        # What only went into the trash with the entry above must come back with it.
        deleted = entity.id in self._deleted and not (entity.cascaded and above in self._deleted)
        entry = Entry(entity, depth, deleted, texts, {}, set())
        for name, field in kind.fields.items():
            notes = self._notes.get((entity.id, name))
            values = (notes,) if notes else held[name]
            if name == text_field or values == (None,):
                continue
            if name == kind.inside:
                if entity.holder:
                    entry.details[name] = self._text(entity.holder)
                    entry.plain.add(name)
            elif words := self._words(field, values):
                entry.details[name] = " / ".join(words)
                [value, *variants] = values
                targets = [self._shown(id) for id in field.targets(value)]
                is_below = targets == [above] and depth <= MAX_INDENT
                is_usual = field.is_default(value) or is_below
                if is_usual and not variants:
                    entry.plain.add(name)
        if author := self._authors.get(actor_of(entity.id)):
            entry.details[AUTHOR] = author
        return entry

    def _words(self, field: Field, values: tuple[Value, ...]) -> list[str]:
        if (shared := additive(field)) and shared.argument.text_len:
            return [spell_list(texts) for texts in values if isinstance(texts, tuple) and texts]
        described = (field.describe(value, self._excerpt) for value in values)
        return [words for words in described if words is not None]

    def _excerpt(self, id: str) -> str | None:
        return excerpt(self._text(self._shown(id))) if id in self._all else None

    def _text(self, id: str) -> str:
        """An entity whose kind has no text goes by its id."""
        name = self._texts[self._all[id].kind]
        return (self._all[id].values[name] or "") if name else id


def _targets(fields: Iterable[Field]) -> set[str]:
    """The kinds that these fields can refer to."""
    return {kind for field in fields for kind in field.type.target_kinds}
