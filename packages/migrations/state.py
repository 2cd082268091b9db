"""Encoded states of versions 1 and 2, as the unpacked data of version 3.

Version 1 held no texts that merge by characters, so its columns stood alone. Its rows began with a
tag, and it had a row for a new sticker but for no other creation. Version 2 was written only for a
state with such a text, and version 3 reads that data as it is.

The data is not checked yet. Anything that is not an old form is passed on for the reader to refuse.
"""

from typing import Any

OLD_VERSIONS = (1, 2)

_NO_TEXT_COLUMNS = *[()] * 11, ""


def upgrade_state(version: int, data: Any, is_columnar: bool) -> Any:
    if version != 1:
        return data
    if is_columnar:
        return data, _NO_TEXT_COLUMNS
    match data:
        case ("vote", dot, target):
            return dot, target
        case ("sticker", lamport, actor, counter, text, place, color):
            values = {"color": color, "place": place, "text": text}
            return "sticker", lamport, actor, counter, values
    return data
