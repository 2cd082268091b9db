"""The events that a run records for its timeline, and their labels."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from .model import Entry
from .nodes.connection import Message


class TimelineEvent(NamedTuple):
    """A line of the timeline. If it has a `source`, it is a message from that lane."""

    step: int
    lane: str
    kind: str
    label: str
    source: str | None = None


def describe_messages(messages: Sequence[Message]) -> str:
    words = []
    for word, same in groupby(_word(m) for m in messages if m["type"] != "cursor"):
        times = len(list(same))
        words.append(word if times == 1 else f"{times} × {word}")
    return ", ".join(words) or ("cursor" if messages else "malformed bytes")


def describe_entries(entries: Sequence[Entry]) -> str:
    words = []
    for entry in entries:
        what = entry.content["name"] if entry.type == "command" else entry.type
        words.append(f"{what} {entry.dot}".strip())
    return f"commits up to {entries[-1].seq}: {', '.join(words)}"


def _word(message: Message) -> str:
    if message["type"] == "welcome":
        return "welcome with a snapshot" if message["snapshot"] else "welcome"
    parts = (message.get(key) for key in ("type", "dot", "reason", "phase"))
    return " ".join(filter(None, parts))
