"""`dotboard upgrade`, in a process of its own."""

import json
import os
import pty
import re
import signal
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from datetime import date

import pytest

from dotboard.crdt import Replica, ops
from dotboard.protocol import Settings
from dotboard.store import open_store
from dotboard.store.reading import load_board
from dotboard.sync.log.creation import first_records
from dotboard.sync.log.entries import START
from tests.sync.versions import V1, V2, V3


@pytest.fixture
def url(tmp_path):
    return f"sqlite:///{tmp_path}/boards.db"


@pytest.fixture
def command(url, tmp_path):
    def command(schema, *more):
        (tmp_path / "type.json").write_text(schema.to_json())
        options = "--type", tmp_path / "type.json", "--store", url
        return [sys.executable, "-m", "dotboard", "upgrade", *options, *more]

    return command


def fill(url, ids, due="2027-03-01"):
    replica = Replica("ann", schema=V1)
    card = replica.do(ops.Create("card", {"title": "Ship", "place": ("stop", "V"), "due": due}))
    records = first_records(Settings(), {}, b"secret", 0, [card.delta], V1)
    with closing(open_store(url)) as store:
        for id in ids:
            store.append(id, START, records)
    return card.id


def lengths(url, ids):
    with closing(open_store(url)) as store:
        return [head.seq for head in store.heads(ids).values()]


def test_a_run_over_1000_boards_can_be_killed_and_run_again(url, command):
    ids = [f"b{number}" for number in range(1_000)]
    card, (terminal, its_end) = fill(url, ids), pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "100"}
    with subprocess.Popen(command(V2), stderr=its_end, env=environment) as first:
        os.close(its_end)
        shown = b""
        while not re.search(rb"[1-9]\d\d/1000", shown):  # the progress bar
            shown += os.read(terminal, 4096)
        first.send_signal(signal.SIGKILL)
    os.close(terminal)
    done = lengths(url, ids).count(3)

    second = subprocess.run(command(V2, "--json"), capture_output=True, check=True)

    report = json.loads(second.stdout)
    assert 100 <= done < 1_000
    assert (len(report["current"]), len(report["upgraded"])) == (done, 1_000 - done)
    assert lengths(url, ids) == [3] * 1_000
    with closing(open_store(url)) as store:
        for id in ids[::50]:
            assert load_board(store, id)[0].doc.entity(card).values["due_on"] == date(2027, 3, 1)


def test_a_dry_run_names_the_boards_that_refuse_and_changes_none(url, command):
    fill(url, ["fits"])
    card = fill(url, ["odd"], due="soon")

    options = "--dry-run", "--drop", "card.cover", "--drop", "card.scratch"
    done = subprocess.run(command(V3, *options), capture_output=True, text=True)

    assert done.stdout == "Would upgrade 1 board of type tasks; 0 had this version already.\n"
    assert done.stderr.startswith(f"odd: kind 'card': field 'due': the value of {card} must be")
    assert (done.returncode, lengths(url, ["fits", "odd"])) == (2, [2, 2])


def test_a_mistake_in_the_type_is_printed_once_for_all_boards(url, command):
    fill(url, ["a", "b", "c"])

    done = subprocess.run(command(V3), capture_output=True, text=True)

    reason, total = done.stderr.splitlines()
    assert reason.startswith("a and 2 other boards: kind 'card': field 'cover'")
    assert total == "dotboard: 3 boards cannot be upgraded"


def test_a_type_that_no_board_has_is_pointed_out(url, command):
    fill(url, ["a"])

    done = subprocess.run(command(replace(V2, name="taks")), capture_output=True, text=True)

    assert done.returncode == 0
    assert done.stderr == "dotboard: no board in this store has a type named taks\n"
