"""A board as Markdown. An item is one line: its text, then whatever else it has, as *(tags)*."""

import json
from collections.abc import Iterator

from ..crdt import Action, Group, Sticker, View
from ..protocol import Settings
from ..schema import RETRO
from .markdown_text import entity, escape
from .names import ids_to_state
from .walk import Entity, Walk


def write_markdown(view: View, settings: Settings) -> str:
    walk, stated = Walk(view), ids_to_state(settings.columns)
    sections = [f"# {_heading(settings.title)}"]
    for id, title in settings.columns:
        sections.append(f"## {_heading(title)}" + (f" <!-- id: {id} -->" if id in stated else ""))
        sections.append("\n".join(line for item in walk.column(id) for line in _lines(item, view)))
    if walk.actions:
        sections.append("## Actions")
        sections.append("\n".join(line for item in walk.actions for line in _lines(item, view)))
    return "\n\n".join(filter(None, sections)) + "\n"


def _heading(title: str) -> str:
    """A reader takes a bare colon at the end for decoration."""
    text = escape(title)
    return text[:-1] + entity(text[-1]) if text.endswith((":", "：")) else text


def _lines(item: Entity, view: View) -> Iterator[str]:
    indent = "  " if isinstance(item, Sticker) and item.group else ""
    text, *variants = map(escape, item.variants)
    tags = list(_tags(item))
    if item.id in view.trash:
        text, tags = text and f"~~{text}~~", [*tags, "deleted"]
    elif isinstance(item, Group):
        text = text and f"**{text}**"
    box = ("[x]" if item.done else "[ ]") if isinstance(item, Action) else ""
    tags = tags if text else ["empty", *tags]
    tagged = f"*({', '.join(tags)})*" if tags else ""
    yield f"{indent}- " + " ".join(filter(None, [box, text, tagged]))
    for variant in variants:
        yield f"{indent}  - {variant and variant + ' '}*(variant)*"


def _tags(item: Entity) -> Iterator[str]:
    if isinstance(item, Group):
        yield "group"
    if isinstance(item, Action):
        if item.assignee is not None:
            yield f"assignee: {_value(item.assignee)}"
    elif item.votes:
        yield f"{item.votes} vote{'s' * (item.votes > 1)}"
    if isinstance(item, Sticker) and item.color != RETRO.kinds["sticker"].fields["color"].default:
        yield f"color: {item.color}"
    for name, value in item.fields.items():
        yield f"{escape(name)}: {_value(json.dumps(value, ensure_ascii=False))}"


def _value(text: str) -> str:
    """With nothing in it that would end a tag."""
    return escape(text).replace(",", entity(",")).replace("\\*", entity("*"))
