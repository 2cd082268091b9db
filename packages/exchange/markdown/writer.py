"""A board as Markdown. An item is one line: its text, then whatever else it has, as *(tags)*."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping

from ...crdt import View
from ...protocol import Settings
from ...schema import Schema
from ..kinds import stated_type, usual_kind
from ..outline import MAX_INDENT, Entry, Outline
from ..titles import ids_to_state
from .escaping import entity, escape

TRASH_NOTE = "*This export includes the trash. What was deleted is struck through.*"
_TAGGED_BELOW = r"(?:\ +-\ .*\)\*\n)*+"
_AS_EXPORTED = re.compile(
    rf"""\#\ .*\n (?:\n{re.escape(TRASH_NOTE)}\n)?
    (?: \n\#\#\ Actions\n\n (?:-\ \[.*\n {_TAGGED_BELOW})++
      | \n\#\#\ .*\n (?:\n (?: -\ .*\*\((?:empty,\ )?group.*\n (?:\ +-\ .*\n)*+
                             | -\ (?!\[).*\n {_TAGGED_BELOW} )++ )?
    )++""",
    re.VERBOSE,
)
_UNESCAPED = re.compile(r"(?<!\\)(?:[`|]|_\(|\[(?![ x]\] ))")


def is_as_exported(text: str) -> bool:
    """Whether it has the very layout that an export has, and no markup that one would escape."""
    return bool(_AS_EXPORTED.fullmatch(text.replace("\r\n", "\n"))) and not _UNESCAPED.search(text)


def write_markdown(view: View, settings: Settings, authors: Mapping[str, str]) -> str:
    outline, stated = Outline(view, authors), ids_to_state(settings.columns)

    def listed(entries: Iterable[Entry]) -> str:
        return "\n".join(line for e in entries for line in _lines(e, view.schema, outline.holders))

    sections = [f"# {_heading(settings.title)}"]
    if name := stated_type(view.schema):
        sections.append(f"<!-- board type: {name} -->")
    if view.deleted:
        sections.append(TRASH_NOTE)
    for id, title in settings.columns:
        sections.append(f"## {_heading(title)}" + (f" <!-- id: {id} -->" if id in stated else ""))
        sections.append(listed(outline.column(id)))
    for kind, entries in outline.others().items():
        sections += [f"## {escape(_plural(kind))}", listed(entries)]
    return "\n\n".join(filter(None, sections)) + "\n"


def _plural(kind: str) -> str:
    # Other endings need more than an s.
    return kind.capitalize() + ("" if kind[-1] in "shxyz" else "s")


def _heading(title: str) -> str:
    """A reader takes a bare colon at the end for decoration."""
    text = escape(title)
    return text[:-1] + entity(text[-1]) if text.endswith((":", "：")) else text


def _lines(entry: Entry, schema: Schema, holders: set[str]) -> Iterator[str]:
    """A box marks a kind that can be done."""
    kind, indent = entry.entity.kind, "  " * min(entry.depth, MAX_INDENT)
    text, *variants = map(escape, entry.texts)
    box, tags = "", [] if kind == usual_kind(schema) else [escape(kind)]
    if entry.details.get("done") in ("yes", "no") and type(entry.entity.values["done"]) is bool:
        box, tags = "[x]" if entry.details.pop("done") == "yes" else "[ ]", []
    tags += _tags(entry, schema.kinds[kind].texts)
    if entry.deleted:
        text = text and f"~~{text}~~"
    elif kind in holders:
        text = text and f"**{text}**"
    tags = tags if text else ["empty", *tags]
    tagged = f"*({', '.join(tags)})*" if tags else ""
    yield f"{indent}- " + " ".join(filter(None, [box, text, tagged]))
    for variant in variants:
        yield f"{indent}  - {variant and variant + ' '}*(variant)*"


def _tags(entry: Entry, long_texts: tuple[str, ...]) -> Iterator[str]:
    """A comma ends a tag. A long text, such as notes, comes last, and so may keep its commas."""
    if votes := entry.entity.votes:
        yield f"{votes} vote{'s' * (votes > 1)}"
    for name, words in entry.details.items():
        if name not in entry.plain and name not in long_texts:
            yield _tag(name, words).replace(",", entity(","))
    for name, value in entry.entity.custom.items():
        yield _tag(name, json.dumps(value, ensure_ascii=False)).replace(",", entity(","))
    if entry.deleted:
        yield "deleted"
    for name in long_texts:
        if name in entry.details and name not in entry.plain:
            yield _tag(name, entry.details[name])


def _tag(name: str, words: str) -> str:
    """A star is written as an entity, since it would end the tags."""
    return f"{escape(name)}: {escape(words)}".replace("\\*", entity("*"))
