"""Whatever a room sends is decided by `audience_of`: make that show all, and the secret is out.

`tests/server/test_audience_of.py` does the same for the answers that need the index or the log.
"""

import pytest

from dotboard.crdt import Replica, ops
from dotboard.sync.policy.audience import EVERYBODY
from tests.planting import wrapped
from tests.sync.table import Table

SECRET = "Deploys are slow"


def live_delivery(table, ann, bob):
    ann.writes(SECRET)
    return bob.has_heard(SECRET)


def a_resume(table, ann, bob, meanwhile=lambda: None):
    bob.cut()
    ann.writes(SECRET)
    meanwhile()
    bob.heard.clear()
    bob.connect()
    table.settle()
    assert not bob.messages()[0]["snapshot"]
    return bob.has_heard(SECRET)


def a_resume_after_a_restart(table, ann, bob):
    return a_resume(table, ann, bob, table.restart)


def a_snapshot(table, ann, bob):
    ann.writes(SECRET)
    table.server.free_caches(10**9)
    return table.seat("cat").has_heard(SECRET)


def presence(table, ann, bob):
    withheld = ann.writes(SECRET)
    ann.tries(ops.Delete(withheld))
    table.enter("group")
    ann.say({"type": "editing", "entity": withheld})
    return any(person.editing for person in bob.people)


def a_refusal(table, ann, bob):
    sticker = ann.writes(SECRET)
    guess = Replica("guess", ann.doc.state).do(ops.EditText(sticker, "Mine now"))
    return bob.forge(guess.id, guess.delta) != "unknown_target"


def leaks(way_out):
    table = Table(show_authors=True)
    return way_out(table, table.seat("ann"), table.seat("bob"))


@pytest.mark.parametrize(
    "way_out", [live_delivery, a_resume, a_resume_after_a_restart, a_snapshot, presence, a_refusal]
)
def test_no_way_out_decides_for_itself(way_out):
    assert not leaks(way_out)

    with wrapped("dotboard.sync", "audience_of", lambda sound, board, id: EVERYBODY):
        assert leaks(way_out)
