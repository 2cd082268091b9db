"""Encoded states of versions 1 and 2, as the unpacked data of version 3.

Version 1 held no texts that merge by characters, so its columns stood alone. Its rows began with a
tag, and it had a row for a new sticker but for no other creation. Version 2 was written only for a
state with such a text. A text was then `(runs, removed, marks)`. Its removed ranges named no
remover, so they are removed for good.

The data is not checked yet. Anything that is not an old form is passed on for the reader to refuse.
"""

from typing import Any

OLD_VERSIONS = (1, 2)

_NO_TEXT_COLUMNS = *[()] * 11, "", *[()] * 5


def upgrade_texts(texts: Any) -> Any:
    """One field's texts by entity. The number of a text's parts tells its version."""
    if not isinstance(texts, dict):
        return texts
    return {id: _upgrade_text(text) for id, text in texts.items()}


def _upgrade_text(text: Any) -> Any:
    match text:
        case (runs, tuple(removed), marks) if all(type(ids) is tuple for ids in removed):
            return runs, tuple((*ids, 1, "") for ids in removed), marks, ()
    return text


def _upgrade_version_2(data: Any, is_columnar: bool) -> Any:
    match data:
        case (str(key), str(id), actor, counter, owner, first, length) if not is_columnar:
            return {}, {key: {id: ((), ((owner, first, length),), ((actor, counter),))}}, {}, {}
        case (registers, (tuple(texts), tuple(actors), *columns, tuple(lengths), characters)) if (
            is_columnar and all(type(text) is tuple for text in texts)
        ):
            levels, removers = (1,) * len(lengths), (len(actors),) * len(lengths)
            listed = tuple((*text, 0) for text in texts)
            old = listed, (*actors, ""), *columns, lengths, characters
            return registers, (*old, levels, removers, (), (), ())
    return data


def upgrade_state(version: int, data: Any, is_columnar: bool) -> Any:
    if version == 2:
        return _upgrade_version_2(data, is_columnar)
    if is_columnar:
        return data, _NO_TEXT_COLUMNS
    match data:
        case ("vote", dot, target):
            return dot, target
        case ("sticker", lamport, actor, counter, text, place, color):
            values = {"color": color, "place": place, "text": text}
            return "sticker", lamport, actor, counter, values
    return data
