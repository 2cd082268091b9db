"""The specs' tables say what the code's do."""

import re
from dataclasses import asdict
from pathlib import Path
from typing import get_args

import pytest

from dotboard.crdt.fields.set_of import MAX_ADDS
from dotboard.crdt.register import MAX_SUPERSEDES
from dotboard.crdt.validity import MAX_DELTA_BYTES, MAX_WRITES
from dotboard.crdt.values import MAX_NAME_LEN
from dotboard.protocol import client_messages, commands, limits, server_messages
from dotboard.schema import Allow
from dotboard.schema.builtin import BUILT_IN
from dotboard.server import Limits
from dotboard.sync.client.events import Event
from dotboard.sync.policy.policy import COMMANDS

DOCS = Path(__file__).parents[2] / "docs"


def rows(page, heading):
    """The cells of the table under a heading, without their backticks."""
    section = (DOCS / page).read_text(encoding="utf-8").split(f"{heading}\n")[1].split("\n## ")[0]
    lines = [line.replace("`", "") for line in section.splitlines() if line.startswith("|")]
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines[2:]]


def keys_by_type(kinds):
    hints = [kind.__annotations__ for kind in kinds]
    return {get_args(hint["type"])[0]: hint.keys() - {"type"} for hint in hints}


@pytest.mark.parametrize("name", BUILT_IN)
def test_the_permission_table(name):
    def listed(cell):
        return None if cell in ("any", "") else cell.split(", ")

    whose = {"anybody's": {}, "": {}, "own": {"own": True}}
    whose["own, strictly"] = {"own": True, "strict": True}
    table = rows("security/permissions.md", "## The rules of the built-in types")

    assert list(BUILT_IN[name].allow) == [
        Allow(verb, listed(kinds), fields=listed(fields), phases=listed(phases), **whose[owner])
        for type, verb, kinds, fields, owner, phases in table
        if type in (name, "all")
    ]


def test_who_gives_each_command():
    documented = [row[:2] for row in rows("security/permissions.md", "## Commands")]

    assert documented == [[kind.__name__, ", ".join(roles)] for kind, roles in COMMANDS.items()]


def test_every_message_with_its_keys():
    sides = {
        "## 2. From the client": [client_messages.Hello, *get_args(client_messages.ClientMessage)],
        "## 3. From the server": get_args(server_messages.ServerMessage),
    }
    for heading, kinds in sides.items():
        documented = {
            row[0]: set(re.findall(r"\w+", row[1])) for row in rows("spec/protocol.md", heading)
        }
        assert documented.keys() == keys_by_type(kinds).keys()
        for type, keys in keys_by_type(kinds).items():
            assert keys <= documented[type]


def test_every_command_with_its_keys():
    documented = dict(rows("spec/protocol.md", "## 5. Commands"))
    for kind in get_args(get_args(commands.Command)[0]):
        keys = documented.pop(kind.model_fields["name"].default)
        assert kind.model_fields.keys() - {"name"} <= set(re.findall(r"\w+", keys))
    assert not documented


def test_the_reasons_and_the_close_codes():
    reasons = {row[1] for row in rows("spec/protocol.md", "## 4. Checks")} - {""}
    codes = {row[1]: int(row[0]) for row in rows("spec/protocol.md", "## 6. Closing")}

    assert reasons == set(get_args(server_messages.Reason))
    assert codes == server_messages.CLOSE_CODES


def test_the_limits():
    documented = {
        row[0]: int(row[1].replace(",", "")) for row in rows("spec/protocol.md", "## 7. Limits")
    }
    defined = {name: value for name, value in vars(limits).items() if name.startswith("MAX_")}

    assert documented == defined | {
        "MAX_SUPERSEDES": MAX_SUPERSEDES,
        "MAX_NAME_LEN": MAX_NAME_LEN,
        "MAX_ADDS": MAX_ADDS,
        "MAX_WRITES": MAX_WRITES,
        "MAX_DELTA_BYTES": MAX_DELTA_BYTES,
    }


def test_a_servers_default_limits():
    documented = {r[0]: float(r[1].replace(",", "")) for r in rows("operations.md", "## Limits")}

    assert documented == asdict(Limits())


def test_the_kinds_of_event():
    documented = {kind for row in rows("client.md", "## Events") for kind in row[0].split(", ")}

    assert documented == set(get_args(Event.__annotations__["kind"]))
