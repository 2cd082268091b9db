"""What a client is sent, and what a server keeps, does not grow with a board's past."""

from dotboard.crdt import ops
from dotboard.protocol.limits import MAX_IDLE_REFUSALS, MAX_UNVOTES
from tests.sync.table import Player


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
    assert len(ann.mine()) == len(ann.standing.authors) == 201


def test_after_a_restart_a_client_that_missed_little_gets_a_tail_with_its_names(open_table):
    ann, bob = open_table.seat("ann"), open_table.seat("bob")
    ann.writes("Seen already")
    bob.cut()
    theirs, own = open_table.seat("cat").writes("Missed"), open_table.seat("bob").writes("Mine")

    open_table.restart()
    bob.heard.clear()
    bytes_to_join(open_table, bob)

    assert (bob.view(), bob.has_heard("Seen already")) == (ann.view(), False)
    assert (bob.mine(), bob.standing.authors[theirs.split(":")[0]]) == ({own}, "Cat")


def test_a_crowd_shares_one_encoded_snapshot_and_each_gets_what_came_since(open_table):
    open_table.owner.writes("First")
    open_table.server.rest(10**9)
    ann = open_table.seat("ann")
    open_table.owner.writes("Second")
    bob = Player(open_table, "bob", "participant")

    bytes_to_join(open_table, bob)

    [page] = [frame for frame in ann.heard if b"First" in frame]
    assert any(frame is page for frame in bob.heard)
    assert bob.view() == ann.view()


def test_a_viewers_refusals_stop_growing_the_board(open_table):
    vic = open_table.seat("vic", "viewer")

    for page in range(3):
        junk = [{"type": "op", "dot": f"x{page}-{n}:1", "delta": None} for n in range(500)]
        assert len(vic.say(*junk)) == 500

    assert len(open_table.log) == 1 + MAX_IDLE_REFUSALS


def test_a_history_reads_only_the_entitys_own_records(open_table, monkeypatch):
    owner, store, read = open_table.owner, open_table.store, []
    sticker = owner.writes("First")
    for _ in range(50):
        owner.writes("Another")
    owner.tries(ops.EditText(sticker, "Second"))
    plain = store.read
    monkeypatch.setattr(store, "read", lambda *args: read.extend(plain(*args)) or plain(*args))

    assert open_table.history("bob", sticker, "text") == ["First", "Second"]
    assert len(read) == 2


def test_a_vote_is_taken_back_only_so_many_times(open_table):
    ann = open_table.seat("ann")
    vote = {"type": "op", "dot": "v:1", "delta": [{}, {}, {"v:1": ann.writes("Slow reviews")}, {}]}
    dots = [f"v:{n}" for n in range(2, MAX_UNVOTES + 4)]

    ann.say(vote, *({"type": "op", "dot": d, "delta": [{}, {}, {}, {"v:1": [d]}]} for d in dots))

    assert len(open_table.server.board.doc.unvotes("v:1")) == MAX_UNVOTES
    assert open_table.server.decided["too_large"] == 2


def test_a_new_actor_costs_its_user_more_than_a_known_one(open_table):
    ann, costs = open_table.seat("ann"), open_table.server.surcharges
    ann.writes("First")
    first = costs.pop("ann")
    ann.writes("Second")

    assert (first, costs["ann"]) == (10, 0)


def test_work_on_one_hidden_sticker_looks_at_no_other(table, monkeypatch):
    ann, bob, board_state, asked = table.seat("ann"), table.seat("bob"), table.server.board, set()
    for _ in range(20):
        bob.writes("Another")
    own, owner_of = ann.writes("Mine"), board_state.actors.owner_of
    monkeypatch.setattr(board_state.actors, "owner_of", lambda id: asked.add(id) or owner_of(id))

    ann.tries(ops.EditText(own, "Still mine"))
    ann.cut()
    bytes_to_join(table, ann)

    assert (board_state.secrets_of("ann"), asked & board_state.hidden) == ([own], {own})


def test_what_is_public_is_kept_up_as_drafts_show_and_commits_fail(table, ann):
    id = ann.writes("Deploys are slow")
    ann.tries(ops.Delete(id))
    table.enter("group")
    server, board_state = table.server, table.server.board
    public, trails = board_state.public(), board_state.trails.copy()
    ann.do(ops.Restore(id))
    ann.speak()

    server.next_job(0)
    assert id in public.view().stickers
    server.fail()
    assert (public.state, board_state.trails) == (board_state.state_for(None), trails)
    assert id not in public.view().stickers
    table.settle()

    assert board_state.public() is public
    assert id in public.view().stickers
    assert public.state == board_state.state_for(None)
