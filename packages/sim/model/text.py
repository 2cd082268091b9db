"""A text that merges by character, as a tree with a node for each character."""

from collections import defaultdict
from collections.abc import Iterator

from .entries import CharId, Splice

_START = ("", 0)


class Text:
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
