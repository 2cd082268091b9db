"""A board's state is just what its log gives, also after a failed commit and from a snapshot."""

from dataclasses import replace

from dotboard.crdt import ops
from dotboard.protocol import commands
from dotboard.schema import RETRO, Field, Flag, Kind
from dotboard.store.reading import run_job
from dotboard.sync.log.entries import Archive, Commit
from dotboard.sync.log.snapshot import decode_snapshot, encode_snapshot, replay
from tests.sync.table import Table, next_job


def contents(board_state):
    """Every attribute, so that one which is added later is compared too."""
    doc, parts = board_state.doc, vars(board_state) | vars(board_state.actors)
    return {name: part for name, part in parts.items() if not name.startswith("_")} | {
        "actors": None,
        "audiences": (board_state.audiences.now, board_state.audiences.dump()),
        "access": vars(board_state.access),
        "doc": (tuple(doc.state), doc.lamport, doc.schema),
    }


def hold_a_retro(table):
    """It has each kind of entry that a meeting logs."""
    olga, ann, bob = table.owner, table.seat("ann"), table.seat("bob")

    def order(*given):
        assert {olga.orders(command) for command in given} == {"ack"}

    assert ann.orders(commands.SignIn()) == "ack"
    kept, withdrawn = ann.writes("Deploys are slow"), table.seat("ann").writes("Too harsh")
    ann.makes("comment", on=withdrawn, text="But true")
    assert ann.tries(ops.Delete(withdrawn)) == "ack"
    assert ann.orders(commands.StopTimer()) == "forbidden"
    order(commands.StartTimer(seconds=60), commands.PauseTimer(), commands.StopTimer())
    table.enter("group")
    assert ann.tries(ops.Restore(withdrawn)) == "ack"
    bob.writes("Reviews wait")
    order(commands.Configure(secret_ballot=True, show_authors=True))
    table.enter("vote")
    assert bob.tries(ops.Vote(kept)) == "ack"
    order(commands.ResetVotes())
    assert ann.tries(ops.Vote(kept)) == "ack"
    table.enter("discuss")
    order(commands.SetCurrent(entity=kept), commands.Grant(user="bob", role="facilitator"))
    assert bob.tries(ops.Splice(kept, "notes", 0, 0, "Ask Cy")) == "ack"
    pin = Kind({"open": Field(Flag(), default=True)})
    for event in (replace(RETRO, kinds={**RETRO.kinds, "pin": pin}), Archive(True)):
        table.server.request(event)
        table.settle()
    assert ("pin" in bob.schema.kinds, bob.metadata.archived) == (True, True)


def test_a_commit_that_fails_leaves_nothing_in_the_state():
    class EachCommitFailsOnce(Table):
        failed_after = None

        def work(self, server):
            while server.has_work:
                job = server.step(self.now_ms)
                if isinstance(job, Commit) and job.after != self.failed_after:
                    self.failed_after = job.after
                    server.fail()
                    assert contents(server.board) == contents(replay(self.log))
                elif job:
                    server.finish(run_job(self.store, "b", job))

    hold_a_retro(table := EachCommitFailsOnce())

    assert table.failed_after == table.log[-2].head


def test_a_snapshot_holds_all_of_the_state_at_each_point_of_a_meeting():
    hold_a_retro(table := Table())

    for end in range(1, len(table.log) + 1):
        board_state = replay(table.log[:end])
        assert contents(decode_snapshot(encode_snapshot(board_state))) == contents(board_state)


def test_work_on_one_hidden_sticker_looks_at_no_other(table, monkeypatch):
    ann, bob, board_state, asked = table.seat("ann"), table.seat("bob"), table.server.board, set()
    for _ in range(20):
        bob.writes("Another")
    own, author_of = ann.writes("Mine"), board_state.author_of
    monkeypatch.setattr(board_state, "author_of", lambda id: asked.add(id) or author_of(id))

    ann.tries(ops.EditText(own, "Still mine"))
    ann.connect()
    table.settle()

    assert (board_state.secrets_of(table.reader("ann")), asked & board_state.hidden) == (
        [own],
        {own},
    )


def test_what_is_public_is_kept_up_as_drafts_show_and_commits_fail(table, ann):
    id = ann.writes("Deploys are slow")
    ann.tries(ops.Delete(id))
    table.enter("group")
    server, board_state = table.server, table.server.board
    with board_state.seen_by(table.reader("bob")) as public:
        index = board_state.history_index.copy()
    ann.do(ops.Restore(id))
    ann.speak()

    next_job(server)
    assert id in public.entities
    server.fail()
    assert (public.state, board_state.history_index) == (board_state.state_for(None), index)
    assert id not in public.entities
    table.settle()

    assert [*board_state._copies.values()] == [public]
    assert id in public.entities
    assert public.state == board_state.state_for(None)
