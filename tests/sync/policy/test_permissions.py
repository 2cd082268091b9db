import pytest

from dotboard.crdt import ops
from dotboard.crdt.operations.base import OPERATIONS
from dotboard.protocol import commands
from dotboard.schema import RETRO, Counter, Field, Kind, Schema, SetOf, Text
from dotboard.sync.policy.policy import COMMANDS
from tests.sync.table import Table

CONTRIBUTIONS = {ops.Increment, ops.Add, ops.Remove}
PLACE = ("start", "V")

EVERY_COMMAND = [
    commands.SetPhase(phase="vote"),
    commands.StartTimer(seconds=60),
    commands.StopTimer(),
    commands.PauseTimer(),
    commands.SetCurrent(entity=None),
    commands.ResetVotes(),
    commands.Configure(title="Mine"),
    commands.AddInvite(role="viewer", digest="0" * 64),
    commands.RevokeInvites(role="viewer"),
    commands.Grant(user="vic", role="owner"),
    commands.RestoreBoard(seq=1),
    commands.DeleteBoard(),
]


def furnish(table, author):
    """Every operation, on entities that `author` or the owner made."""
    sticker = author.writes("Deploys are slow")
    group = table.owner.do(ops.CreateGroup("Speed", PLACE)).id
    action = table.owner.do(ops.CreateAction("Cache the build")).id
    table.settle()
    return {
        "make sticker": ops.CreateSticker("More", PLACE),
        "edit": ops.EditText(sticker, "Slow"),
        "colour": ops.SetColor(sticker, "pink"),
        "tag": ops.SetField(sticker, "x.tag", "infra"),
        "delete": ops.Delete(sticker),
        "restore": ops.Restore(sticker),
        "move": ops.Move(sticker, PLACE),
        "group": ops.SetGroup(sticker, group),
        "make group": ops.CreateGroup("More", PLACE),
        "rename": ops.RenameGroup(group, "Pace"),
        "move group": ops.Move(group, PLACE),
        "make action": ops.CreateAction("More"),
        "edit action": ops.EditText(action, "Cache"),
        "assign": ops.Assign(action, "ann"),
        "tick": ops.SetDone(action, True),
        "vote": ops.Vote(sticker),
    }


def allowed(player, deeds):
    found = set()
    for name, params in deeds.items():
        could = player.can(params)
        assert could == (player.tries(params) == "ack"), name
        found |= {name} if could else set()
    return found


OWN = {"edit", "colour", "tag", "delete", "restore"}
GROUPING = {"make sticker", "move", "group", "make group", "rename", "move group"}
ACTING = {"make action", "edit action", "assign", "tick"}


@pytest.mark.parametrize(
    ("phase", "own", "others"),
    [
        ("collect", OWN | {"make sticker", "move"}, {"make sticker"}),
        ("group", OWN | GROUPING, GROUPING),
        ("vote", {"vote"}, {"vote"}),
        ("discuss", ACTING, ACTING),
        ("actions", ACTING, ACTING),
    ],
)
def test_what_a_participant_may_do_in_each_phase(table, ann, bob, phase, own, others):
    deeds = furnish(table, ann)
    table.enter(phase)
    seen = {name: params for name, params in deeds.items() if bob.view().stickers or "make" in name}

    assert allowed(ann, deeds) == own
    assert allowed(bob, seen) == others


@pytest.mark.parametrize("phase", RETRO.phases[1:])
def test_a_facilitator_may_do_all_but_vote_out_of_phase(table, ann, phase):
    deeds = furnish(table, ann)
    table.enter(phase)

    denied = deeds.keys() - allowed(table.seat("fay", "facilitator"), deeds)

    assert denied == (set() if phase == "vote" else {"vote"})


def test_on_an_open_board_a_participant_may_do_everything(open_table):
    deeds = furnish(open_table, open_table.owner)

    assert allowed(open_table.seat("ann"), deeds) == deeds.keys()
    assert open_table.owner.orders(commands.SetPhase(phase="vote")) == "wrong_phase"


def test_a_viewer_is_refused_every_operation_and_command(open_table):
    deeds = furnish(open_table, open_table.owner)
    deeds["unvote"] = ops.Unvote(open_table.owner.do(deeds["vote"]).id)
    sticker = deeds["edit"].id
    deeds["comment"] = ops.Create("comment", {"on": sticker, "text": "Agreed"})
    deeds["write"] = ops.Write(sticker, {"text": "Slow", "color": "pink"})
    deeds["together"] = ops.Together([deeds["make group"], ops.SetGroup(sticker, ops.NEW)])
    deeds["splice"] = ops.Splice(sticker, "notes", 0, 0, "Ask Cy")
    vic = open_table.seat("vic", "viewer")
    assert {type(params) for params in deeds.values()} == OPERATIONS.keys() - CONTRIBUTIONS
    assert set(map(type, EVERY_COMMAND)) == COMMANDS.keys() - {commands.SignIn}

    assert {vic.tries(params) for params in deeds.values()} == {"forbidden"}
    assert {vic.orders(command) for command in EVERY_COMMAND} == {"forbidden"}
    assert vic.view() == open_table.owner.view()


def test_a_viewer_is_refused_a_change_to_a_counter_or_a_set():
    idea = Kind({"likes": Field(Counter()), "tags": Field(SetOf(Text(10)))})
    table = Table(schema=Schema("ideas", {"idea": idea}))
    id = table.owner.do(ops.Create("idea", {"tags": ["old"]})).id
    table.settle()
    deeds = [ops.Increment(id, "likes"), ops.Add(id, "tags", "new"), ops.Remove(id, "tags", "old")]
    vic = table.seat("vic", "viewer")
    assert set(map(type, deeds)) == CONTRIBUTIONS

    assert {vic.tries(params) for params in deeds} == {"forbidden"}


def test_a_facilitator_cannot_raise_anybody_or_shut_them_out(table):
    fay = table.seat("fay", "facilitator")
    answers = [fay.orders(command) for command in EVERY_COMMAND]

    assert answers == ["ack"] * 8 + ["forbidden"] * 4
    for role, replace in [("owner", False), ("facilitator", False), ("viewer", True)]:
        invite = commands.AddInvite(role=role, digest="1" * 64, replace=replace)
        assert fay.orders(invite) == "forbidden"


def test_a_demoted_users_edit_is_rolled_back_and_its_text_returned(table, ann):
    sticker = ann.writes("Deploys are slow")
    table.owner.orders(commands.Grant(user="ann", role="viewer"))

    assert ann.tries(ops.EditText(sticker, "Deploys take an hour")) == "forbidden"
    assert ann.events("role")[-1] == "viewer"
    assert ann.view().stickers[sticker].text == "Deploys are slow"
    assert [r.params.text for r in ann.rejections.values()] == ["Deploys take an hour"]


def test_a_revoked_user_is_shut_out_and_keeps_their_unsent_work(table, ann):
    table.owner.orders(commands.Grant(user="ann", role=None))
    assert ann.closing["reason"] == "revoked"

    ann.do(ops.CreateSticker("Too late", PLACE))
    ann.connect()
    table.settle()

    assert ann.closing["reason"] == "unauthorized"
    assert ann.outbox.pending_count == 1
    assert not table.server.board.doc.state.entities


def test_the_reveal_cannot_be_undone(table):
    table.enter("group")

    assert table.owner.orders(commands.SetPhase(phase="collect")) == "irreversible_phase"


def test_columns_can_be_added_retitled_and_reordered_but_not_removed_while_in_use(table, ann):
    columns = {"stop": "Enough", "ideas": "Ideas", "start": "Start", "continue": "Keep"}

    assert table.owner.orders(commands.Configure(columns=columns, title="Sprint 13")) == "ack"
    table.owner.tries(ops.CreateGroup("Speed", PLACE))
    assert table.owner.orders(commands.Configure(columns=["stop"])) == "invalid_shape"
    assert table.owner.orders(commands.Configure(fields=[])) == "invalid_shape"
    assert list(ann.view().columns) == list(columns)
    assert ann.events("settings")[-1].title == "Sprint 13"


def test_the_timer_runs_by_the_servers_clock():
    table = Table()
    table.owner.orders(commands.StartTimer(seconds=60))
    table.owner.orders(commands.StopTimer())

    assert table.owner.events("timer") == [61_000, None]


def test_a_late_copy_stays_refused_in_a_phase_that_would_allow_it(table, ann):
    early = ann.do(ops.CreateAction("Cache the build"))
    table.settle()
    table.enter("actions")

    assert ann.forge(early.id, early.delta) == "wrong_phase"
    assert ann.tries(ops.CreateAction("Cache the build")) == "ack"


def test_anybody_types_in_a_retros_notes_once_it_is_discussed(table, ann, bob):
    splice = ops.Splice(ann.writes("Slow reviews"), "notes", 0, 0, "x")
    answers = []
    for phase in ("group", "vote", "discuss", "actions"):
        table.enter(phase)
        answers.append(bob.tries(splice))

    assert answers == ["wrong_phase", "wrong_phase", "ack", "ack"]
