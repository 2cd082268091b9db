"""One entity of the model."""

from collections.abc import Set
from dataclasses import dataclass

import msgpack

from .entries import Write
from .rulebook import Rulebook
from .text import Text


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
        """The entity's current values as bytes, in which to search for marks."""
        texts = ["".join(text.standing.values()) for text in self.texts.values()]
        return bytes(msgpack.packb([self.fields, texts]))


def erase(entity: Entity, rulebook: Rulebook, actors: Set[str], names: Set[str]) -> None:
    """Blank what these actors typed, and each optional text that is one of these names."""
    for text in entity.texts.values():
        text.standing = {id: kept for id, kept in text.standing.items() if id[0] not in actors}
    for name, writes in entity.fields.items():
        field = rulebook.field(entity.kind, name)
        if not field or field["shape"]["type"] not in ("text", "custom"):
            continue
        is_label = field.get("default", "") is None
        blank, labels, kept = None if is_label else "", names if is_label else (), []
        for write in writes:
            items = write.value if type(write.value) is tuple else [write.value]
            goes = any(type(i) is str and (write.actor in actors or i in labels) for i in items)
            kept += [write] * (write.value == blank or not goes)
        entity.fields[name] = kept or [write._replace(value=blank) for write in writes]
