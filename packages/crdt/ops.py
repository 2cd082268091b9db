"""The operations. Each is a params class and a pure `(state, params, clock) -> delta`."""

from typing import TypeAlias

from .operations.add import Add, add
from .operations.base import NEW
from .operations.create import Create, create
from .operations.delete import Delete, delete
from .operations.increment import Increment, increment
from .operations.move import Move, move
from .operations.remove import Remove, remove
from .operations.restore import Restore, restore
from .operations.set_field import SetField, set_field
from .operations.splice import Splice, splice
from .operations.together import Together, together
from .operations.unvote import Unvote, unvote
from .operations.vote import Vote, vote
from .operations.write import Write, write
from .retro.operations.assign import Assign, assign
from .retro.operations.create_action import CreateAction, create_action
from .retro.operations.create_group import CreateGroup, create_group
from .retro.operations.create_sticker import CreateSticker, create_sticker
from .retro.operations.edit_text import EditText, edit_text
from .retro.operations.rename_group import RenameGroup, rename_group
from .retro.operations.set_color import SetColor, set_color
from .retro.operations.set_done import SetDone, set_done
from .retro.operations.set_group import SetGroup, set_group

__all__ = [
    "NEW",
    "Add",
    "Assign",
    "Create",
    "CreateAction",
    "CreateGroup",
    "CreateSticker",
    "Delete",
    "EditText",
    "Increment",
    "Move",
    "Params",
    "Remove",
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
    "add",
    "assign",
    "create",
    "create_action",
    "create_group",
    "create_sticker",
    "delete",
    "edit_text",
    "increment",
    "move",
    "remove",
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
    | Add
    | Remove
    | Increment
)
