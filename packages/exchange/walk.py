"""A view in the order in which a page lists it. What is in the trash follows what is not."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TypeAlias

from ..crdt import Action, Group, Sticker, View

Item: TypeAlias = Sticker | Group
Entity: TypeAlias = Sticker | Group | Action


def kind_of(entity: Entity) -> str:
    return type(entity).__name__.lower()


def _order(item: Item) -> tuple[str, str]:
    return item.place[1], item.id


class Walk:
    def __init__(self, view: View) -> None:
        self._view = view
        trash = list(view.trash.values())
        self._trash: defaultdict[str, list[Item]] = defaultdict(list)
        for item in sorted((item for item in trash if not isinstance(item, Action)), key=_order):
            self._trash[getattr(item, "group", None) or item.column].append(item)
        dropped = sorted((a for a in trash if isinstance(a, Action)), key=lambda a: a.created)
        self.actions = [*view.actions.values(), *dropped]

    def column(self, id: str) -> Iterator[Item]:
        """Each group comes right before its stickers."""
        for item in (*self._view.columns.get(id, ()), *self._trash[id]):
            yield item
            if isinstance(item, Group):
                yield from (*item.stickers, *self._trash[item.id])
