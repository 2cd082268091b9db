"""What each cell of a table's header means, whichever tool or person wrote it."""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple, TypeAlias

from ..errors import ExchangeError, listed, quoted
from ..kinds import AUTHOR
from ..titles import folded, is_usual, means_actions, slug

Cells: TypeAlias = list[str | None]
"""The cells of a row. A blank cell is None."""


class Row(NamedTuple):
    where: str
    cells: Cells
    after_gap: bool = False


CARD_ROLES = {
    "title": (
        "title summary name subject task card card-title task-title issue-title",
        "item issue story user-story feature ticket text content action",
    ),
    "column": ("status state column list lane section section-column bucket", "stage"),
    "description": ("description card-description task-description", "notes body details desc"),
    "assignee": ("assignee assignees assigned-to", "members owner who responsible"),
    "labels": ("labels label tags tag",),
    "due": ("due due-date due-on deadline", "target-date end-date"),
    "checklist": ("checklist checklist-items",),
    "comments": ("comment comments",),
    "attachments": ("attachment attachments attachment-links",),
    "archived": ("archived",),
    "votes": ("votes vote-count",),
    "rank": ("custom-field-rank",),
}
"""The headers that give a cell its role in a list of cards, in groups from the likeliest."""
MAP_HINT = (
    "If each row is a card, name its headers: --map title=HEADER --map column=HEADER. "
    "For stickers, give text= in place of title="
)
STICKER_ROLES = ("text", "column", "group", "color", "votes", "assignee", "done", "deleted")
"""The roles that a user may give to headers in a list of stickers."""

_ROLES = {
    "text": "text sticker note card content comment idea item feedback message title summary "
    "description *-text *-content *-title *-description",
    "column": "column category lane list section prompt type",
    "kind": "kind",
    "type": "type item-type",
    "group": "group cluster *-group",
    "color": "color colour",
    "votes": "votes vote likes upvotes vote-count voting *-votes",
    "assignee": "assignee assigned-to",
    "done": "done completed",
    "deleted": "deleted archived",
    "board": "board",
    "id": "id note-id card-id item-id",
    "parent": "parent parent-id stack stack-id",
}
"""The headers that give a cell its role, the likeliest first. `*` stands for any words."""
_OF_ACTIONS = {"assignee": "assignee assigned-to owner who responsible", "status": "status state"}
_FOR_GUESSING = ("type", "board", "id", "parent")
EXPORTED_FIELDS = (
    "notes",
    "active",
    "about",
    "on",
    "image",
    "description",
    "labels",
    "due",
    "blocked",
    "place",
)
"""The fields of a retro or a kanban that only an export has headers for."""
_OF_AN_EXPORT = (
    *EXPORTED_FIELDS,
    "column id",
    "total votes",
    "board type",
    "level",
    "file",
    AUTHOR,
)
_VOTES_FOR = re.compile(r"votes?\b(?: for\b)?[ :(-]*(.*?)\)?|(.*?)[ :(-]+votes?\)?")


def roles_of(header: Cells, of_actions: bool = False) -> dict[str, int]:
    """Where each role is. A table with a header such as `Task, Owner` has the role "actions"."""
    names = list(map(words_of, header))
    roles = _found(_ROLES, names)
    task = next((at for at, name in enumerate(names) if means_actions(name)), None)
    if "kind" in roles:
        roles = {role: at for role, at in roles.items() if role not in _FOR_GUESSING}
        return roles | {
            c.lower(): at for at, c in enumerate(header) if c and c.lower() in _OF_AN_EXPORT
        }
    more = _found(_OF_ACTIONS, names)
    is_tracked = more or ("done" in roles and {"task", "action"} & set(names))
    if of_actions or (task is not None and is_tracked and "column" not in roles):
        roles = {role: at for role, at in roles.items() if role not in ("column", "votes")} | more
        free = (at for at, name in enumerate(names) if name and at not in roles.values())
        text = roles.get("text", next(free, 0)) if task is None else task
        return roles | {"text": text, "actions": text}
    if roles.get("type") == roles.get("column"):
        roles.pop("type", None)
    return roles


def words_of(cell: str | None) -> str:
    """`listName`, `List Name` and `list_1` are all `list`."""
    words = slug(re.sub("(?<=[a-z])(?=[A-Z])|(?=(?i:group)$)", " ", (cell or "")[:200]))
    return re.sub(r"-name$|(?<=^voting)-\d+$|(?<=^column)-title$|(?<=^group)-title$", "", words)


def _found(table: dict[str, str], names: list[str]) -> dict[str, int]:
    places: dict[str, int] = {}
    for at, name in enumerate(names):
        places.setdefault(name, at)
        if "-" in name and not name.startswith(("x-", "board-", "list-")):
            places.setdefault(f"*-{name.rpartition('-')[2]}", at)
    found = {
        role: [places[n] for n in known.split() if n in places] for role, known in table.items()
    }
    return {role: present[0] for role, present in found.items() if present}


def rival_texts(header: Cells) -> list[str]:
    """The headers that could each be the text of a list of stickers."""
    return [cell for cell in header if cell and words_of(cell) in _ROLES["text"].split()]


def places_of(
    header: Row, mapped: Mapping[str, str], roles: Collection[str]
) -> dict[str, list[int]]:
    """Where the headers are that the user has given roles. An empty name means no header."""
    places = {}
    for role, name in mapped.items():
        if role not in roles:
            raise ExchangeError(f"--map {quoted(role)}: this table's roles are {', '.join(roles)}")
        places[role] = [at for at, c in enumerate(header.cells) if c and folded(c) == folded(name)]
        if name and not places[role]:
            known = listed(filter(None, header.cells))
            raise ExchangeError(f"{header.where}: there is no header {quoted(name)}, only {known}")
    return places


def is_list(header: Cells) -> bool:
    return "text" in roles_of(header) and not is_grid(header)


def is_grid(header: Cells) -> bool:
    """Whether the header names a usual column, such as "Went well", and so is surely a grid's."""
    return any(cell and is_usual(cell) and not means_actions(cell) for cell in header)


def vote_cells(header: Cells) -> dict[int, int]:
    """In a grid, `Votes Stop` and `Stop votes` count for `Stop`, as does a `Votes` after it."""
    places, found = {folded(cell): at for at, cell in enumerate(header) if cell}, {}
    for at, cell in enumerate(header):
        if cell and (counted := _VOTES_FOR.fullmatch(folded(cell[:250]))):
            title = counted[1] or counted[2]
            if (target := places.get(title, -1) if title else at - 1) >= 0 and header[target]:
                found[target] = at
    return {target: at for target, at in found.items() if target not in found.values()}
