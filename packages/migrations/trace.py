"""The simulator's traces. Release 0.1 wrote version 1, and release 0.2 wrote version 2."""

from typing import Any

VERSION = 3

_STEPS_RENAMED_IN_3 = {
    "consult": "authorize",
    "edit": "set_editing",
    "fill_tail": "fill_replay_buffer",
    "probe_tail": "probe_replay_buffer",
}


def migrate_trace(trace: dict[str, Any]) -> dict[str, Any]:
    """Today's form of a trace that has a `version` and a list of `steps`.

    Version 1 is version 2 without the keys for a schema and for hooks, whose defaults suit it.
    Version 3 renames one key and four kinds of step, and adds `thresholds`.
    """
    if trace["version"] >= VERSION:
        return trace
    migrated = trace | {"version": VERSION, "steps": list(map(_renamed, trace["steps"]))}
    migrated["async_authorize"] = migrated.pop("consults", False)
    return migrated


def _renamed(step: object) -> object:
    match step:
        case [str(kind), *rest]:
            return [_STEPS_RENAMED_IN_3.get(kind, kind), *rest]
    return step  # The reader says what is wrong with it.
