"""What a client is sent when it joins or resumes. It does not grow with the board's past."""

import pytest

from dotboard.crdt import ops
from dotboard.store.reading import run_job
from dotboard.sync.room.effects import Fetch
from tests.sync.table import Player, next_job


def bytes_to_join(table, player):
    before = len(player.heard)
    player.connect()
    table.settle()
    return sum(map(len, player.heard[before:]))


def test_neither_a_resume_nor_a_join_grows_with_the_visits(open_table):
    ann = open_table.seat("ann")
    sticker = ann.writes("Deploys are slow")
    resume = bytes_to_join(open_table, ann)
    ann.cut()

    for _ in range(200):
        visitor = open_table.seat("ann")
        visitor.tries(ops.SetColor(sticker, "pink"))
        visitor.writes("Another")
        visitor.cut()
    bytes_to_join(open_table, ann)

    assert bytes_to_join(open_table, ann) < resume + 20
    assert len(ann.mine()) == len(ann.metadata.authors) == 201


def test_after_a_restart_a_client_that_missed_little_gets_only_that_with_its_names(open_table):
    ann, bob = open_table.seat("ann"), open_table.seat("bob")
    ann.writes("Seen already")
    bob.cut()
    theirs, own = open_table.seat("cat").writes("Missed"), open_table.seat("bob").writes("Mine")

    open_table.restart()
    bob.heard.clear()
    bytes_to_join(open_table, bob)

    assert (bob.view(), bob.has_heard("Seen already")) == (ann.view(), False)
    assert (bob.mine(), bob.metadata.authors[theirs.split(":")[0]]) == ({own}, "Cat")


def test_a_crowd_shares_one_encoded_snapshot_and_each_gets_what_came_since(open_table):
    open_table.owner.writes("First")
    open_table.server.free_caches(10**9)
    ann = open_table.seat("ann")
    open_table.owner.writes("Second")
    bob = Player(open_table, "bob", "participant")

    bytes_to_join(open_table, bob)

    [page] = [frame for frame in ann.heard if b"First" in frame]
    assert any(frame is page for frame in bob.heard)
    assert bob.view() == ann.view()


def test_a_join_begins_no_transaction_and_commits_nothing(open_table, monkeypatch):
    sticker, room, jobs = open_table.owner.writes("Deploys are slow"), open_table.server, []
    monkeypatch.setattr(room.board, "checkpoint", lambda: pytest.fail("a transaction began"))
    crowd = [Player(open_table, f"user{n}", "participant").connect() for n in range(20)]
    open_table.owner.connect()

    while job := next_job(room):
        jobs.append(job)
        room.finish(run_job(open_table.store, "b", job))
    open_table.deliver(room)

    assert {type(job) for job in jobs} == {Fetch}
    assert all(sticker in player.view().entities for player in crowd)
