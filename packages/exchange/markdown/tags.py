"""One item as an entity, with the *(tags)* that an export writes after its text."""

import re
from functools import cache

from ...schema import Schema
from ..kinds import AUTHOR, usual_kind
from ..parsed import ParsedBoard, ParsedEntity
from ..values import split_task
from .blocks import Block
from .escaping import unescape

_VARIANT = "*(variant)*"


@cache
def _patterns(schema: Schema) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """One tag, and one entry of a list of tags. A long text comes last, and keeps its commas."""
    kinds = "|".join(name for name in schema.kinds if name not in (usual_kind(schema), "action"))
    every = (pair for kind in schema.kinds.values() for pair in kind.fields.items())
    fields = {name for name, field in every if field.type.target_kinds or not field.type.is_place}
    names = "|".join(sorted(fields - {"text", "title", "group", "on", "emoji", "done", "active"}))
    long = "|".join({name for kind in schema.kinds.values() for name in kind.texts})
    tag = (
        rf"(?P<kind>{kinds})|deleted|empty|(?P<votes>[0-9]{{1,9}}) votes?"
        rf"|(?P<name>{names}|{AUTHOR}|active(?=: no$)|x\.\S+): (?P<value>.*)"
    )
    return re.compile(tag), re.compile(rf"((?:{long}): .*|.*?), ", re.DOTALL)


def source_of(block: Block) -> str:
    """Wrapped lines are joined. A blank line, or a backslash at a line's end, is a line break."""
    parts = []
    for line, following in zip(block.lines, [*block.lines[1:], None], strict=True):
        if following is None:
            parts.append(line)
        elif (len(line) - len(line.rstrip("\\"))) % 2:
            parts.append(f"{line[:-1].rstrip()}\n")
        else:
            parts.append(line + (" " if line and following else "\n"))
    return "".join(parts).strip()


def variant_in(source: str) -> str | None:
    return unescape(source[: -len(_VARIANT)].rstrip()) if source.endswith(_VARIANT) else None


def entity_of(source: str, where: str, board: ParsedBoard) -> ParsedEntity | None:
    """None for an item that a template left blank."""
    done, source = split_task(source)
    if not source:
        return None
    ticked = "action" if "action" in board.schema.kinds else "item"
    entity = ParsedEntity(usual_kind(board.schema) if done is None else ticked, where, [])
    entity.fields = {"done": True} if done else {}
    one_tag, one_entry = _patterns(board.schema)
    text, opened, rest = source.rpartition("*(")
    entries = one_entry.findall(f"{rest[:-2]}, ") if opened and rest[-2:] == ")*" else []
    tags = list(map(one_tag.fullmatch, entries))
    if tags and all(tags) and text[-1:] in ("", " "):
        for tag in filter(None, tags):
            entity.kind = tag["kind"] or entity.kind
            entity.deleted |= tag[0] == "deleted"
            if tag["votes"]:
                entity.votes = int(tag["votes"])
            elif tag["name"]:
                board.put(entity, unescape(tag["name"]), unescape(tag["value"]))
        source = text.rstrip()
        marks = "~~" if entity.deleted else "**" if entity.kind == "group" else ""
        if marks and source.startswith(marks) and source.endswith(marks):
            source = source[2:-2]
    entity.texts.append(unescape(source))
    return entity
