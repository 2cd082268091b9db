"""The operations. Each is a params class and a pure `(state, params, clock) -> delta`."""

from typing import TypeAlias

from ._registry import OPERATIONS
from ._write import NEW
from .assign import Assign, assign
from .create import Create, create
from .create_action import CreateAction, create_action
from .create_group import CreateGroup, create_group
from .create_sticker import CreateSticker, create_sticker
from .delete import Delete, delete
from .edit_text import EditText, edit_text
from .move import Move, move
from .rename_group import RenameGroup, rename_group
from .restore import Restore, restore
from .set_color import SetColor, set_color
from .set_done import SetDone, set_done
from .set_field import SetField, set_field
from .set_group import SetGroup, set_group
from .splice import Splice, splice
from .together import Together, together
from .unvote import Unvote, unvote
from .vote import Vote, vote
from .write import Write, write

__all__ = [
    "NEW",
    "Assign",
    "Create",
    "CreateAction",
    "CreateGroup",
    "CreateSticker",
    "Delete",
    "EditText",
    "Move",
    "Params",
    "RenameGroup",
    "Restore",
    "SetColor",
    "SetDone",
    "SetField",
    "SetGroup",
    "Splice",
    "Together",
    "Unvote",
    "Vote",
    "Write",
    "assign",
    "create",
    "create_action",
    "create_group",
    "create_sticker",
    "delete",
    "edit_text",
    "move",
    "rename_group",
    "restore",
    "set_color",
    "set_done",
    "set_field",
    "set_group",
    "splice",
    "together",
    "unvote",
    "vote",
    "write",
]

Params: TypeAlias = (
    CreateSticker
    | CreateGroup
    | CreateAction
    | EditText
    | RenameGroup
    | SetColor
    | Move
    | SetGroup
    | Delete
    | Restore
    | Assign
    | SetDone
    | Vote
    | Unvote
    | SetField
    | Create
    | Write
    | Together
    | Splice
)

OPERATIONS.update(
    {
        CreateSticker: create_sticker,
        CreateGroup: create_group,
        CreateAction: create_action,
        EditText: edit_text,
        RenameGroup: rename_group,
        SetColor: set_color,
        Move: move,
        SetGroup: set_group,
        Delete: delete,
        Restore: restore,
        Assign: assign,
        SetDone: set_done,
        Vote: vote,
        Unvote: unvote,
        SetField: set_field,
        Create: create,
        Write: write,
        Together: together,
        Splice: splice,
    }
)
