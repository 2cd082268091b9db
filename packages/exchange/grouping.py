"""The groups of a list that has no row for a group. Each row is its cells by their roles."""

from collections import defaultdict

from .draft import as_title
from .names import folded, slug


def name_stacks(table: list[dict[str, str]]) -> None:
    """Rows that name another row as their parent form a group with it, under the parent's text."""
    by_id = {row.pop("id"): row for row in table if "id" in row and "text" in row}
    for row in table:
        id = row.get("parent", "")
        if id in by_id and by_id[id] is not row:
            group = {"stack": id, "group": as_title(by_id[id]["text"])}
            row |= group
            by_id[id].update(group | by_id[id])
        elif id.lower() not in ("null", "none"):
            row.pop("parent", None)


def take_group_votes(table: list[dict[str, str]]) -> bool:
    """Some tools put each note in a group, even alone, and repeat the group's votes on its rows."""
    groups = defaultdict(list)
    asides = [row for row in table if "type" in row and "column" not in row]  # such as tasks
    for row in table:
        if "text" in row and ("type" not in row or "column" in row):
            groups["" if "stack" in row else folded(row.get("group", ""))].append(row)
    counts = [{slug(row.get("votes", "")) for row in rows} for rows in groups.values()]
    if "" in groups or any(len(count) > 1 or "" in count for count in counts):
        return False
    if not asides and not 1 < len(groups) < sum(map(len, groups.values())):
        return False
    for row in asides:
        if rows := groups.get(folded(row.get("group", ""))):
            row |= {"votes": "0", "group": rows[0]["group" if rows[1:] else "text"]}
    for rows in groups.values():
        for row in rows:
            if rows[1:]:
                row["group votes"], row["votes"] = row["votes"], "0"
            else:
                row["alone in"] = row.pop("group")
    return bool(groups)
