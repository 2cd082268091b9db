"""What the code that `dotboard types` writes stands on. The modules beside `entity` write it."""

from ..crdt.fields.file import FileInfo
from .entity import Items, TypedEntity, named

__all__ = ["FileInfo", "Items", "TypedEntity", "named"]
