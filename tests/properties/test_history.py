"""Activity, earlier views and restores on the logs of simulated runs, against plain replays."""

from collections import Counter
from random import Random

import pytest

from dotboard.crdt.doc import Doc
from dotboard.crdt.schema.parts import DELETED
from dotboard.crdt.state import compact
from dotboard.schema import Field
from dotboard.sim.nodes.device import BOARD
from dotboard.sim.nodes.host import Host
from dotboard.sim.run import _play
from dotboard.sim.schedule import Schedule
from dotboard.sim.world import World
from dotboard.sync.log.entries import Archive, continues, is_operation
from dotboard.sync.log.past_values import PastValues
from dotboard.sync.log.snapshot import replay
from dotboard.sync.policy.audience import HOST, Reader
from dotboard.sync.policy.visibility import may_see
from dotboard.sync.room.activity import Changes
from tests.crdt.planner import PLANNER
from tests.sync.log.test_board_state import contents
from tests.sync.table import Table

RUNS = [
    ("conflicts", PLANNER, 1),
    ("conflicts", None, 2),
    ("transactions", PLANNER, 3),
    ("typing", None, 4),
    ("reveal", None, 5),
    ("votes", None, 6),
    ("host", None, 7),
    ("access", None, 8),
    ("access", None, 9),
]


@pytest.fixture(params=RUNS, ids=lambda run: f"{run[0]}-{run[2]}")
def table(request, monkeypatch):
    """It has a seat for each simulated user, and thresholds so small that the log passes each."""
    monkeypatch.setattr("dotboard.sync.log.checkpoints.CHECKPOINT_EVERY", 20)
    monkeypatch.setattr("dotboard.sync.log.past_values._FEW_WRITES", 3)
    monkeypatch.setattr("dotboard.sync.log.reverting.SLICE_IDS", 4)
    table = Table(log=simulated_log(*request.param))
    table.random = Random(request.param[2])
    table.server.request(Archive(False))
    users = {binding.user for binding in table.server.board.actors.bindings.values()}
    for user in sorted(users - {"", "olga"}):
        table.seat(user)
    return table


_logs = {}


def simulated_log(profile, schema, seed):
    if (profile, seed) not in _logs:
        schedule = Schedule(seed, profile, 150, 3, None, schema, Host())
        world = World(schedule.trace, Host(), None, False)
        _play(world, schedule.steps(world), [])
        _logs[profile, seed] = world.store.read(BOARD, 0, 10**6)
        world.close()
    return _logs[profile, seed]


def then(table, seq):
    return replay(record for record in table.log if record.seq <= seq)


def shown(board, reader, schema=None):
    """Each entity that the reader sees, with its values, variants and own place in the trash."""
    doc = Doc(board.state_for(reader), schema or board.schema)
    entities = filter(None, map(doc.entity, doc.entities))
    return {e.id: {**e.values, DELETED: doc.is_deleted(e.id), "": e.variants} for e in entities}


def ballots(board):
    votes = board.state_for(HOST).votes
    return Counter((board.author_of(vote), target) for vote, target in votes.items())


def between_transactions(table):
    """The lengths of the log at which no transaction was open."""
    return [r.seq for r in table.log if continues(r) is False or not is_operation(r)]


def test_a_restore_gives_what_was_public_then_and_can_be_restored(table):
    board = table.server.board
    for seq in table.random.sample(between_transactions(table), 3):
        earlier, now = then(table, seq), board.copy()
        for player in table.lines.values():
            player.news.clear()

        report = table.restore(seq)

        was, before = shown(earlier, HOST, board.schema), shown(now, HOST)
        expected = {id: was.get(id, values | {DELETED: True}) for id, values in before.items()}
        assert shown(board, HOST) == expected | {id: before[id] for id in report.skipped}
        assert board.hidden == now.hidden
        assert board.doc.part(now.hidden) == now.doc.part(now.hidden)
        if not (board.has_secret_ballot or report.skipped):
            assert ballots(board) == ballots(earlier)
        assert +board.votes_by_user == Counter(map(board.author_of, board.doc.votes))
        for player in table.lines.values():
            reader = board.reader(player.who)
            assert shown(board, reader).keys() >= player.view().entities.keys()
            assert Doc(board.state_for(reader), board.schema).view() == player.doc.view()
            assert player.votes_cast() == sum(
                board.author_of(vote) == reader.user for vote in player.doc.votes
            )
            assert len(player.events("change")) <= 1
            assert_nothing_new_to(reader, board, now, earlier)

        again = table.restore(seq)
        assert not any((again.changed, again.trashed, again.brought_back, again.votes_cast))
        back = table.restore(report.previous_seq)
        if not back.skipped:
            assert (shown(board, HOST), ballots(board)) == (before, ballots(now))
    assert contents(board) == contents(replay(table.log))


def assert_nothing_new_to(reader, board, now, earlier):
    known = [shown(one, reader, board.schema) for one in (now, earlier)]
    for id, values in shown(board, reader).items():
        assert any(id in one and one[id] | {DELETED: 0} == values | {DELETED: 0} for one in known)


def test_a_view_from_a_checkpoint_is_that_of_a_replay_from_the_start(table):
    seqs = between_transactions(table)
    table.state_at("olga", seqs[-1])
    assert table.store.load_checkpoint("b", seqs[-1]) or len(table.log) < 25

    for seq in table.random.sample(seqs, min(len(seqs), 8)):
        reader = table.reader("olga")
        expected = Doc(then(table, seq).state_for(Reader("olga", "*")))
        unreadable = table.server.board.unreadable(reader, since=seq + 1)()
        expected.discard(
            [*unreadable, *(v for v, to in expected.votes.items() if to in unreadable)]
        )
        assert compact(table.state_at("olga", seq)) == compact(expected.state)


def test_the_changes_are_what_a_replay_shows_and_add_up_to_the_board(table):
    table.restore(table.random.choice(between_transactions(table)))
    board, values = table.server.board, PastValues()
    for player in table.lines.values():
        reader, found, seq = board.reader(player.who), [], board.first_seq
        while seq < board.head.seq:
            page, seq = Changes(board, reader, table.past, values).after(seq, 7)
            found += [change.converted(board.schema, Field.shown) for change in page]

        assert_seen_at_the_time(found, table, reader)
        now, mirror = shown(board, reader), {}
        if board.first_seq > 1:
            mirror = shown(then(table, board.first_seq), reader, board.schema)
        for change in found:
            if change.verb in ("create", "show"):
                mirror[change.id] = {DELETED: False}
            assert all(mirror[change.id].get(name) == was for name, was in change.before.items())
            mirror[change.id] |= change.after
        if board.rewritten_seq > board.first_seq:  # An erasure may drop a variant, as no change.
            continue
        for id, held in now.items():
            assert {**held, "": None} == {name: mirror[id].get(name) for name in held} | {"": None}
        assert {change.id for change in found} <= now.keys()

        newest_first = Changes(board, reader, table.past, values).before(None, 10**6)
        told = [change.converted(board.schema, Field.shown)[1:] for change in newest_first]
        assert sorted(map(repr, told)) == sorted(repr(change[1:]) for change in found)


def assert_seen_at_the_time(changes, table, reader):
    board, records = None, iter(table.log)
    for change in changes:
        while not board or board.head.seq < change.seq:
            board = replay([next(records)], board)
        assert may_see(board, reader, change.id)
        values = board.doc.entity(change.id).values | {DELETED: board.doc.is_deleted(change.id)}
        assert all(values.get(name, value) == value for name, value in change.after.items())
