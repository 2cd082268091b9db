"""One entity of the model, with its fields and its texts."""

from collections import defaultdict
from collections.abc import Iterator, Set
from dataclasses import dataclass

import msgpack

from .entries import CharId, Splice, Write

_START = ("", 0)


class Text:
    """A text that merges by character, as a tree with a node for each character."""

    def __init__(self) -> None:
        self.standing: dict[CharId, str] = {}
        self.letters: dict[CharId, str] = {}
        """The characters that stand, and the removed ones that an undo can still bring back."""
        self.levels: defaultdict[CharId, dict[str, int]] = defaultdict(dict)
        self.known: set[CharId] = {_START}
        """Every character that the text has ever had, including the removed ones."""
        self._hanging: defaultdict[tuple[CharId, int], list[CharId]] = defaultdict(list)

    def apply(self, splice: Splice) -> None:
        parent, side = splice.hook
        for id, character in splice.inserted.items():
            self.known.add(id)
            self.standing[id] = self.letters[id] = character
            self._hanging[parent, side].append(id)
            parent, side = id, 1
        for (id, remover), level in splice.levels.items():
            self.levels[id][remover] = max(level, self.levels[id].get(remover, 0))
            if self._is_removed(self.levels[id]) or id not in self.letters:
                self.standing.pop(id, None)
            else:
                self.standing[id] = self.letters[id]

    def growth(self, splice: Splice) -> int:
        """By how many characters the splice would lengthen what stands."""
        back = [
            id
            for (id, remover), level in splice.levels.items()
            if not (id in self.standing or self._is_removed(self.levels[id] | {remover: level}))
        ]
        return len(splice.inserted) + len(back) - len(self.standing.keys() & splice.removed)

    @staticmethod
    def _is_removed(levels: dict[str, int]) -> bool:
        return any(level % 2 for level in levels.values())

    def erase(self, actors: Set[str]) -> None:
        self.letters = {id: kept for id, kept in self.letters.items() if id[0] not in actors}
        self.standing = {id: kept for id, kept in self.standing.items() if id[0] not in actors}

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
