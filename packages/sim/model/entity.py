"""One entity of the model, with its fields and its texts."""

from collections import defaultdict
from collections.abc import Iterator, Set
from dataclasses import dataclass

import msgpack

from .entries import CharId, Splice, Write
from .schema import SchemaModel

_START = ("", 0)


class Text:
    """A text that merges by character, as a tree with a node for each character."""

    def __init__(self) -> None:
        self.standing: dict[CharId, str] = {}
        self.known: set[CharId] = {_START}
        """Every character that the text has ever had, including the removed ones."""
        self._hanging: defaultdict[tuple[CharId, int], list[CharId]] = defaultdict(list)

    def apply(self, splice: Splice) -> None:
        parent, side = splice.hook
        for id, character in splice.inserted.items():
            self.known.add(id)
            self.standing[id] = character
            self._hanging[parent, side].append(id)
            parent, side = id, 1
        for id in splice.removed:
            self.standing.pop(id, None)

    def order(self) -> Iterator[CharId]:
        """What hangs to a character's left, then the character, then what hangs to its right."""
        stack = [(_START, False)]
        while stack:
            id, is_due = stack.pop()
            if is_due:
                yield id
                continue
            left, right = (sorted(self._hanging.get((id, side), ()))[::-1] for side in (0, 1))
            stack += [*((c, False) for c in right), (id, True), *((c, False) for c in left)]

    def position_after(self, id: CharId) -> int | None:
        position = 0
        for other in self.order():
            position += other in self.standing
            if other == id:
                return position
        return None

    def __str__(self) -> str:
        return "".join([self.standing.get(id, "") for id in self.order()])


@dataclass(slots=True)
class Entity:
    kind: str
    author: str
    fields: dict[str, list[Write]]
    """The writes that nothing has replaced, the winner first."""
    texts: dict[str, Text]
    """The fields that merge by character."""

    @property
    def deleted(self) -> bool:
        return "deleted" in self.fields and self.fields["deleted"][0].value

    def text(self, name: str) -> Text:
        return self.texts.get(name) or Text()

    def content(self) -> bytes:
        """The entity's current values as bytes, in which to search for markers."""
        texts = ["".join(text.standing.values()) for text in self.texts.values()]
        return bytes(msgpack.packb([self.fields, texts]))


def erase(entity: Entity, schema: SchemaModel, actors: Set[str], names: Set[str]) -> None:
    """Blank what these actors typed, and each optional text that is one of these names."""
    for text in entity.texts.values():
        text.standing = {id: kept for id, kept in text.standing.items() if id[0] not in actors}
    for name, writes in entity.fields.items():
        field = schema.field(entity.kind, name)
        if not field or field["shape"]["type"] not in ("text", "custom"):
            continue
        is_label = field.get("default", "") is None
        blank, labels, kept = None if is_label else "", names if is_label else (), []
        for write in writes:
            items = write.value if type(write.value) is tuple else [write.value]
            goes = any(type(i) is str and (write.actor in actors or i in labels) for i in items)
            kept += [write] * (write.value == blank or not goes)
        entity.fields[name] = kept or [write._replace(value=blank) for write in writes]
