import pytest

from dotboard.crdt import Clock, Replica, State, merge, ops
from dotboard.protocol import commands
from dotboard.protocol.limits import MAX_FRAME_BYTES, MAX_LAMPORT_JUMP, MAX_VARIANTS
from dotboard.protocol.packing import pack
from dotboard.sync.policy import policy
from tests.sync.table import Table

PLACE = ("stop", "V")


@pytest.fixture
def table(open_table):
    return open_table


def made(actor, counter, lamport=1, text="Deploys are slow"):
    return ops.create_sticker(
        State(), ops.CreateSticker(text, PLACE), Clock(actor, counter, lamport)
    )


def edit(id, lamport, covered=(), text="mine now", counter=1):
    return {}, {"text": {id: (((lamport, "m", counter, text),), covered)}}, {}, {}


def test_an_actor_belongs_to_its_first_user(ann, bob):
    assert ann.forge("x:1", made("x", 1)) == "ack"
    assert bob.forge("x:2", made("x", 2)) == "forbidden"
    assert ann.forge("x:2", made("x", 2)) == "ack"  # and the try did not use up her counter


def test_nobody_speaks_as_the_server(table):
    assert table.owner.forge("_server:1", made("_server", 1)) == "forbidden"


def test_a_resend_gets_the_same_answer_and_is_logged_once(table, ann):
    ann.forge("x:1", made("x", 1))
    length = len(table.log)
    table.restart()

    assert ann.forge("x:1", made("x", 1)) == "ack"
    assert len(table.log) == length


def test_a_resend_within_one_batch_is_logged_once(table, ann):
    op = {"type": "op", "dot": "x:1", "delta": made("x", 1)}

    assert [answer["type"] for answer in ann.say(op, op)] == ["ack", "ack"]
    assert len(table.log) == 2


def test_a_dot_cannot_be_reused_or_filled_in_later(ann):
    ann.forge("x:2", made("x", 2))

    assert ann.forge("x:2", made("x", 2, text="other")) == "dot_reused"
    assert ann.forge("x:1", made("x", 1)) == "stale_dot"


@pytest.mark.parametrize(
    "delta",
    [
        State(),
        None,
        "text",
        merge(made("m", 1), made("m", 2)),
        made("m", 2),
        made("m", 1)._replace(votes={"m:1": "m:1"}),
        made("m", 1)._replace(entities={"m:1": ("group", 1)}),
        made("m", 1)._replace(entities={"m:1": ("sticker", 2)}),
        edit("a:1", 5, covered=(("m", 9),)),
        edit("a:1", 5, text="NUL \0"),
        edit("a:1", True),
        ({}, {"future": {"a:1": (((1, "m", 1, 1),), ())}}, {}, {}),
    ],
)
def test_a_delta_that_no_operation_makes_is_refused(table, ann, delta):
    assert ann.forge("m:1", delta) == "invalid_shape"
    assert table.server.board.doc.state == State()


def test_a_delta_past_a_limit_is_too_large(ann):
    sticker = ann.writes("Deploys are slow")
    crowd = tuple((f"z{n:03}", 1) for n in range(65))

    assert ann.forge("m:1", edit(sticker, 5, text="x" * 20_001)) == "too_large"
    assert ann.forge("m:2", edit(sticker, 5, crowd, counter=2)) == "too_large"


def test_a_full_board_takes_no_more_entities(monkeypatch, ann):
    monkeypatch.setattr(policy, "MAX_ENTITIES", 1)
    sticker = ann.writes("one")

    assert ann.tries(ops.CreateAction("two")) == "too_large"
    assert ann.tries(ops.EditText(sticker, "still fine")) == "ack"


def test_a_stamp_must_pass_what_it_replaces_and_stay_near_the_board(ann, bob):
    ann.forge("x:1", made("x", 1, lamport=7))

    assert bob.forge("m:1", edit("x:1", 7, (("x", 1),))) == "invalid_stamp"
    assert bob.forge("m:2", edit("x:1", 8 + MAX_LAMPORT_JUMP, counter=2)) == "invalid_stamp"
    assert bob.forge("m:3", edit("x:1", 7 + MAX_LAMPORT_JUMP, counter=3)) == "ack"
    assert bob.forge("m:4", edit("x:1", 8, counter=4)) == "invalid_stamp"  # below his own


def test_an_inflated_stamp_wins_but_removes_no_variant(ann, bob):
    sticker = ann.writes("Deploys are slow")
    bob.forge("m:1", edit(sticker, 90_000))

    assert ann.view().stickers[sticker].variants == ("mine now", "Deploys are slow")


def test_a_write_cannot_supersede_the_future(ann, bob):
    ann.forge("x:1", made("x", 1))

    assert bob.forge("m:1", edit("x:1", 5, (("x", 2),))) == "unjustified_supersede"
    assert bob.forge("m:2", edit("x:1", 5, (("y", 1),), counter=2)) == "unjustified_supersede"


def test_targets_columns_and_custom_fields_must_exist(ann):
    sticker = ann.writes("Deploys are slow")
    group = ann.do(ops.CreateGroup("Speed", PLACE)).id

    assert ann.forge("m:1", edit("nobody:1", 5)) == "unknown_target"
    assert ann.forge("m:2", edit(group, 5, counter=2)) == "unknown_target"
    assert ann.tries(ops.Move(sticker, ("nowhere", "V"))) == "unknown_target"
    assert ann.tries(ops.SetField(sticker, "x.due", "Friday")) == "unknown_target"
    assert ann.tries(ops.SetField(sticker, "x.tag", ("infra", 1))) == "ack"


@pytest.mark.parametrize(
    ("frame", "reason"),
    [
        (b"\xc1", "invalid_shape"),
        (b"\x91" * 2000, "invalid_shape"),
        (pack([7]), "invalid_shape"),
        (pack([{"type": "hello", "version": 1}]), "invalid_shape"),
        (pack([{"type": "sync", "id": 1}] * 501), "too_large"),
        (b"\0" * (MAX_FRAME_BYTES + 1), "too_large"),
        ("[" * 100_000, "too_large"),
        ("{", "invalid_shape"),
        ('[{"type":"op","dot":"m:1","delta":[{"\\ud800":1},{},{},{}]}]', "invalid_shape"),
        ('[{"type":"search","id":1,"query":"\\ud800"}]', "invalid_shape"),
        ('[{"type":"command","dot":"m:1","command":{"name":"\\ud800"}}]', "invalid_shape"),
    ],
    ids=range(11),
)
def test_a_bad_frame_is_refused_and_the_connection_goes_on(ann, frame, reason):
    assert [answer["reason"] for answer in ann.say_frame(frame)] == [reason]
    assert ann.tries(ops.CreateAction("Cache the build")) == "ack"


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize(
    "message", [{"type": "DEEP"}, {"type": "command", "dot": "m:1", "command": {"name": "DEEP"}}]
)
def test_a_deeply_nested_tag_is_refused_without_overflowing_the_stack(ann, message):
    frame = pack([message]).replace(pack("DEEP"), b"\x91" * 1_000 + b"\x01")

    assert [answer["reason"] for answer in ann.say_frame(frame)] == ["invalid_shape"]


def test_the_hosts_hook_sees_params_and_refuses_by_false_or_by_raising():
    def authorize(identity, params):
        assert identity.role == "participant"
        return params.text != "no"  # raises for params without a text

    ann = Table(authorize, mode="open").seat("ann")
    sticker = ann.writes("yes")

    assert ann.tries(ops.EditText(sticker, "no")) == "forbidden"
    assert ann.tries(ops.Delete(sticker)) == "forbidden"
    assert ann.view().stickers[sticker].text == "yes"


def test_a_malformed_command_is_refused_under_its_dot(table):
    [answer] = table.owner.say({"type": "command", "dot": "c:1", "command": {"name": "explode"}})

    assert (answer["dot"], answer["reason"]) == ("c:1", "invalid_shape")
    assert table.owner.orders(commands.StopTimer()) == "ack"


def test_a_field_that_is_full_of_variants_takes_only_writes_that_replace_some(open_table):
    ann = open_table.seat("ann")
    action = ann.do(ops.CreateAction("Plan"))

    def blind_edit(number):
        replica = Replica(f"blind{number}", action.delta)
        change = replica.do(ops.EditText(action.id, f"Plan {number}"))
        return ann.forge(change.id, change.delta)

    answers = [blind_edit(number) for number in range(MAX_VARIANTS + 1)]

    assert answers == ["ack"] * MAX_VARIANTS + ["too_large"]
    assert ann.tries(ops.EditText(action.id, "One plan")) == "ack"
