"""What an import made, so that a misreading shows at once."""

from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from ..crdt import Entity, Replica
from .terminal import counted, one_line

if TYPE_CHECKING:
    from ..exchange import Imported

_ALWAYS_TOLD = ("sticker", "group", "action")


def summarize(board: "Imported") -> dict[str, Any]:
    """`counts` has the live entities of each kind, for the whole board and for each column."""
    replica = Replica("summary", schema=board.schema)
    for delta in board.deltas:
        replica.apply(delta)
    view = replica.view()
    by_column: dict[str | None, list[Entity]] = {}
    for entity in view.entities.values():
        by_column.setdefault(entity.column, []).append(entity)

    def by_kind(entities: Iterable[Entity], always: Iterable[str] = ()) -> dict[str, int]:
        counts = Counter(entity.kind for entity in entities)
        return {k: counts[k] for k in board.schema.kinds if counts[k] or k in always}

    return {
        "title": board.settings.title,
        "type": board.schema.name,
        "counts": by_kind(view.entities.values(), _ALWAYS_TOLD),
        "votes": len(view.votes),
        "deleted": len(view.deleted),
        "columns": [
            {
                "id": id,
                "title": title,
                "counts": by_kind(by_column.get(id, ())),
                "votes": sum(item.votes for item in view.columns.get(id, ())),
            }
            for id, title in board.settings.columns
        ],
    }


def in_words(summary: dict[str, Any]) -> str:
    total = _listed(
        {"column": len(summary["columns"]), **summary["counts"], "vote": summary["votes"]}
    )
    trash = f", {summary['deleted']:,} in the trash" if summary["deleted"] else ""
    lines = [f"{summary['title']} ({summary['type']}): {total}{trash}"]
    for column in summary["columns"]:
        counts = column["counts"] | ({"vote": column["votes"]} if column["votes"] else {})
        lines.append(f"  {column['title']}: {_listed(counts) or 'empty'}")
    return "\n".join(one_line(line).plain for line in lines)


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(counted(count, noun) for noun, count in counts.items())
