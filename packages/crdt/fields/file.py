"""A file, such as a card's cover. The field holds its description, and a server holds its bytes."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

from ..values import MAX_INT, TooLarge, to_json
from .base import INVALID, REQUIRED, Annotation, Choices, Field, FieldType, NameOf, need, need_valid
from .integer import Integer

MAX_FILE_NAME_LEN = 255
_MAX_TYPES = 50
_MAX_STORED_LEN = 1_024
_WORD = "[a-z0-9][a-z0-9.+_-]{0,99}"
_TEXTS = {
    "name": rf"[^\x00-\x1f\x7f\ud800-\udfff]{{0,{MAX_FILE_NAME_LEN}}}",
    "type": f"{_WORD}/{_WORD}",
    "digest": "[0-9a-f]{64}",
}
_IMAGES = "image/jpeg", "image/png", "image/gif", "image/webp", "image/avif", "image/svg+xml"
"""A server gives no other file the type of an image."""
_SIZE = Integer(0, MAX_INT)


@dataclass(frozen=True, slots=True)
class FileInfo:
    """What `upload` gives, and what a `File` field holds."""

    name: str
    type: str
    """The media type, such as "image/png"."""
    size: int
    digest: str
    """The SHA-256 of the bytes that `download` gives, in hexadecimal."""
    id: str | None
    """None if the board has no bytes for the file, as after an import or an erasure."""

    @property
    def stored(self) -> str:
        """Internal: the form in which a state and a log hold it."""
        return to_json([self.name, self.type, self.size, self.digest, self.id])


_ERASED = FileInfo("", "application/octet-stream", 0, "0" * 64, None)


def is_file_id(id: object) -> bool:
    return isinstance(id, str) and re.fullmatch("[0-9a-f]{32}", id) is not None


def file_in(stored: object) -> FileInfo | None:
    """The file that a stored value describes, or None if it has another form."""
    if isinstance(stored, str) and len(stored) <= _MAX_STORED_LEN:
        with suppress(ValueError, TypeError, RecursionError):
            file = FileInfo(*json.loads(stored))
            is_sound = all(re.fullmatch(form, getattr(file, key)) for key, form in _TEXTS.items())
            if is_sound and not _SIZE.fault(file.size) and file.stored == stored:
                return file if file.id is None or is_file_id(file.id) else None
    return None


@dataclass(frozen=True)
class File(FieldType):
    """A file of up to `max_bytes`. `types` lists media types such as "image/png" or "image/*".

    A file's name is typed by a person, so the value counts as its writer's words.
    """

    tag = "file"
    annotation = Annotation("typed.FileInfo", "dotboard.FileInfo")
    holds_words = True
    is_convertible = False
    blank = _ERASED.stored

    max_bytes: int
    types: Sequence[str] | None = None

    def __post_init__(self) -> None:
        if isinstance(self.types, list):
            object.__setattr__(self, "types", tuple(self.types))

    def check_field(self, field: Field) -> None:
        need_valid("max_bytes", Integer(1, MAX_INT).fault(self.max_bytes))
        if (types := self.types) is not None:
            is_list = isinstance(types, tuple) and 0 < len(types) <= _MAX_TYPES
            need(is_list, f"types must be a list of 1 to {_MAX_TYPES} media types")
            for one in types:
                is_type = isinstance(one, str) and re.fullmatch(rf"{_WORD}/(\*|{_WORD})", one)
                need(is_type, "each of its types must be in lower case, like image/png or image/*")
                can_match = one in (*_IMAGES, "image/*") or not one.startswith("image/")
                need(can_match, f"no upload has the type {one}: images are {', '.join(_IMAGES)}")
        need(field.default in (REQUIRED, None), "the default of a File can only be None")
        super().check_field(field)

    def fits_in(self, new: "File") -> bool:
        takes_all = new.types is None or all(
            one in new.types or f"{one.partition('/')[0]}/*" in new.types
            for one in self.types or ["any"]
        )
        return new.max_bytes >= self.max_bytes and takes_all

    def fault(self, value: object) -> str | None:
        if not (file := file_in(value)):
            return "must be a file, as upload gives it"
        if file.size > self.max_bytes:
            return TooLarge(f"must be a file of at most {self.max_bytes:,} bytes")
        family = file.type.partition("/")[0] + "/*"
        if self.types is None or file.type in self.types or family in self.types or file == _ERASED:
            return None
        return f"must be a file of type {' or '.join(self.types):.200}, not {file.type}"

    def example(self, choices: Choices) -> FileInfo:
        """An example has no bytes, since only a server can give a file its id."""
        name, size = choices.pick([("plan.png", 0), ('"<b>\\ 🙂', self.max_bytes), ("é", 1)])
        type = choices.pick(self.types or ["text/plain"]).replace("*", "png")
        return FileInfo(name, type, size, "ab" * 32, None)

    def encode(self, value: Any) -> Any:
        with suppress(TypeError, ValueError):
            file = FileInfo(**value) if isinstance(value, Mapping) else value
            if isinstance(file, FileInfo):
                return file.stored
        return INVALID

    def decode(self, stored: str) -> FileInfo:
        return FileInfo(*json.loads(stored))

    def to_json(self, value: FileInfo) -> dict[str, Any]:
        return asdict(value)

    def words(self, value: object) -> list[str]:
        return [value] if isinstance(value, str) and value != self.blank else []

    def describe(self, value: FileInfo, name_of: NameOf) -> str | None:
        return value.name or None
