"""Writes Python's tables as the browser client's `rules.js`: `python -m tests.browser.rules`."""

import json
from dataclasses import fields, is_dataclass
from pathlib import Path

from dotboard.crdt.fields import COLUMN_ID, CUSTOM, CUSTOM_NAME, FIELDS
from dotboard.crdt.order import MAX_KEY_LEN
from dotboard.crdt.register import MAX_SUPERSEDES
from dotboard.protocol import limits
from dotboard.protocol.settings import PHASES, ROLES, Settings
from dotboard.sync.permissions import LEADERS, PERMISSIONS
from dotboard.sync.sender import WINDOW_BYTES, WINDOW_MESSAGES
from dotboard.sync.undo import MAX_STEPS

ROOT = Path(__file__).parents[2]
PATH = ROOT / "packages/web/static/client/rules.js"

TEMPLATE = """\
// Generated from the Python by `python -m tests.browser.rules`. Do not edit.

/** @import {{ Kind, Phase, Role, Settings, Value }} from "./types.js" */
/** @import {{ Shape }} from "./values.js" */
/**
 * @typedef {{{{ name: string, kinds: Kind[], shape: Shape, policy: string,
 *   default: Value }}}} Field
 * @typedef {{{{ any: Phase[], own: Phase[], binds_facilitators: boolean }}}} Rule
 */

/** @type {{Field[]}} */
const ROWS = [
{rows}
];
export const FIELDS = new Map(ROWS.map((field) => [field.name, field]));
/** @type {{Field}} */
export const CUSTOM = {custom};
export const CUSTOM_NAME = {custom_name};
export const COLUMN_ID = {column_id};

/** @type {{Record<string, Record<string, Rule>>}} */
export const PERMISSIONS = {{
{permissions}
}};
/** @type {{Phase[]}} */
export const PHASES = {phases};
/** @type {{Role[]}} */
export const ROLES = {roles};
/** @type {{Role[]}} */
export const LEADERS = {leaders};

/** @type {{Settings}} */
export const DEFAULT_SETTINGS = {settings};
export const LIMITS = {limits};
"""


def as_data(row):
    """A field or a shape. A shape says which it is."""
    assert is_dataclass(row)
    parts = {part.name: getattr(row, part.name) for part in fields(row) if part.init}
    return parts if "policy" in parts else {"type": type(row).__name__, **parts}


def js(value, **options):
    return json.dumps(value, default=as_data, **options)


def rules_js():
    permissions = {
        op.__name__: {kind or "vote": rule._asdict() for kind, rule in rules.items()}
        for op, rules in PERMISSIONS.items()
    }
    numbers = {name: value for name, value in vars(limits).items() if name.isupper()} | {
        "MAX_KEY_LEN": MAX_KEY_LEN,
        "MAX_STEPS": MAX_STEPS,
        "MAX_SUPERSEDES": MAX_SUPERSEDES,
        "WINDOW_BYTES": WINDOW_BYTES,
        "WINDOW_MESSAGES": WINDOW_MESSAGES,
    }
    return TEMPLATE.format(
        rows="\n".join(f"  {js(field)}," for field in FIELDS.values()),
        custom=js(CUSTOM),
        custom_name=js(CUSTOM_NAME),
        column_id=js(COLUMN_ID),
        permissions="\n".join(f"  {op}: {js(rules)}," for op, rules in permissions.items()),
        phases=js(PHASES),
        roles=js(ROLES),
        leaders=js(LEADERS),
        settings=js(Settings().model_dump()),
        limits=js(numbers, indent=2, sort_keys=True),
    )


if __name__ == "__main__":
    PATH.write_text(rules_js(), encoding="utf-8")
