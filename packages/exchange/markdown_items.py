"""One block of notes as a card, with an export's *(tags)*, or what people write in their place."""

import re

from .draft import Card, Draft
from .markdown_blocks import Block
from .markdown_text import split_task, unescape
from .names import DONE

_TAG = re.compile(
    r"(?P<kind>group|comment|reaction)|deleted|empty|(?P<votes>[0-9]{1,9}) votes?"
    r"|(?P<name>color|assignee|about|notes|active(?=: no$)|x\.\S+): (?P<value>.*)"
)
_LISTED = re.compile(r"(notes: .*|.*?), ", re.DOTALL)  # notes come last, and keep their commas
_VARIANT = "*(variant)*"
_COUNT = re.compile(
    r"(?<!\S)([_*]?)[(\[](?:(?P<author>[^()]{1,100}),\s)?"
    r"(?:(?P<votes>[0-9]{1,9})\s(?:vote|like)s?|\+(?P<plus>[0-9]{1,2}))[)\]]\1$",
    re.IGNORECASE,
)
_PREFIX = re.compile(r"\[([^\W\d][^][\d]{0,39})\]:?\s+(?=\S)|@(\w[\w.-]{0,39}):?\s+(?=\S)")
_NOBODY = ("todo", "to do", "wip", "open", "in progress", "blocked", "new", "tbd", "urgent")
_STRUCK = re.compile(r"~~([^~]+)~~")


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


def card_of(source: str, where: str, draft: Draft) -> Card | None:
    """None for an item that a template left blank."""
    done, source = split_task(source)
    if not source:
        return None
    card = Card("sticker" if done is None else "action", where, [])
    card.fields = {"done": True} if done else {}
    text, opened, rest = source.rpartition("*(")
    listed = _LISTED.findall(f"{rest[:-2]}, ") if opened and rest[-2:] == ")*" else []
    tags = list(map(_TAG.fullmatch, listed))
    if tags and all(tags) and text[-1:] in ("", " "):
        for tag in filter(None, tags):
            card.kind = tag["kind"] or card.kind
            card.deleted |= tag[0] == "deleted"
            if tag["votes"]:
                card.votes = int(tag["votes"])
            elif tag["name"]:
                draft.put(card, unescape(tag["name"]), unescape(tag["value"]))
        source = text.rstrip()
        marks = "~~" if card.deleted else "**" if card.kind == "group" else ""
        if marks and source.startswith(marks) and source.endswith(marks):
            source = source[2:-2]
    card.texts.append(unescape(source))
    return card


def take_count(card: Card) -> None:
    """`Slow builds (3 votes)` or `Slow builds _(Ann, 3 Votes)_`."""
    text = card.texts[0]
    if card.votes is None and (count := _COUNT.search(text, max(0, len(text) - 130))):
        card.texts[0] = text[: count.start()].rstrip()
        card.votes = int(count["votes"] or count["plus"])
        if count["author"]:
            card.fields["x.author"] = count["author"]


def make_action(card: Card, draft: Draft) -> None:
    """`[Ann] Book a room`, `@ann Book a room`, `[done] Book a room` or `~~Book a room~~`."""
    if card.votes:
        draft.leave_out(f"{card.votes} votes", f"part of {card.where}")
    card.kind, card.votes, text = "action", None, card.texts[0]
    if struck := _STRUCK.fullmatch(text):
        card.fields["done"], text = True, struck[1]
    while prefix := _PREFIX.match(text):
        word = prefix[1] or prefix[2]
        name, value = ("done", True) if word.lower() in DONE else ("assignee", word)
        if name in card.fields or word.lower() in _NOBODY:
            break
        card.fields[name], text = value, text[prefix.end() :]
    card.texts[0] = text
