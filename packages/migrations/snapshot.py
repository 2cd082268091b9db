"""A board's snapshot of version 1 or 2, in today's form.

A snapshot beside a log could be made again from that log. One inside a `Base` entry could not, so
every version must be converted for ever.
"""

from typing import Any, TypeAlias

from .schema import upgrade_schema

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
    """Version 2 lacks what only its log can tell, so a board that still has its log is replayed.

    Otherwise its authors are named only if they are being shown already. It kept no closed invites,
    so each user who has a grant stays in, whatever invite they hold.
    """
    makers, authors = set(parts["makers"]), set(parts["authors"])
    signed = parts["settings"]["show_authors"]
    users = {binding[:2]: None for binding in parts["actors"].values()}
    numbers = {user: number for number, user in enumerate(users)}
    granted = tuple(user for user, role in parts["grants"].items() if role)
    return parts | {
        "schema": upgrade_schema(parts["schema"]),
        "history_index": parts["trails"],
        "needs_replay": True,
        "idle_refusals": 0,
        "vote_resets": 0,
        "users": tuple(users),
        "actors": tuple(
            (actor, numbers[user, name], counter, signed, actor in makers, actor in authors)
            for actor, (user, name, counter) in parts["actors"].items()
        ),
        "closed": {"*": ("viewer", granted)} if granted else {},
        "came_by": {},
        "bans": (),
        "named": (),
        "old_proofs": b"",
        "private_removers": (),
        "origins": {},
        "uploads": {},
        "audiences": ((), {}, (), {}, {}),
        "withheld": (),
        "typed_in_private": (),
        "voting_phase": parts["phase"],
    }


_STEPS = (_from_1, _from_2)
