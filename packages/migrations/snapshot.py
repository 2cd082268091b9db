"""A board's snapshot of version 1 or 2, in today's form.

A snapshot beside a log could be made again from that log. One inside a `Base` entry could not, so
every version must be converted for ever.
"""

from typing import Any, TypeAlias

Parts: TypeAlias = dict[str, Any]


def upgrade_snapshot(version: int, parts: Parts) -> Parts:
    for step in _STEPS[version - 1 :]:
        parts = step(parts)
    return parts


def _from_1(parts: Parts) -> Parts:
    """Version 1 had the built-in types alone, and no index of the history."""
    added: Parts = {
        "created_ms": 0,
        "metadata": {},
        "sources": {},
        "schema": None,
        "archived": False,
        "deleted": False,
        "is_resetting": False,
        "timer_paused_ms": None,
        "current": None,
        "members": {},
        "attached": (),
        "sealed": (),
        "trails": {},
        "has_trails": False,
        "refusals": 0,
        "resumable_seq": parts["head"][0],
        "first_seq": 1,
        "rewritten_seq": 0,
        "forgetting": None,
        "forgotten": ({}, {}, {}),
        "makers": tuple(parts["actors"]),
        "authors": parts["writers"],
    }
    return added | parts


def _from_2(parts: Parts) -> Parts:
    """Version 2 counted everybody's refusals together, so the count of idle ones starts anew."""
    return parts | {
        "history_index": parts["trails"],
        "has_history_index": parts["has_trails"],
        "idle_refusals": 0,
    }


_STEPS = (_from_1, _from_2)
