"""The commands that lead a meeting: the timer, and the current entity."""

import pytest

from dotboard.protocol import commands
from dotboard.sync.log.snapshot import decode_snapshot, encode_snapshot


def test_a_paused_timer_keeps_what_was_left_until_it_is_started_again(table, ann):
    table.owner.orders(commands.StartTimer(seconds=90))
    table.now_ms += 30_000

    table.owner.orders(commands.PauseTimer())
    table.now_ms += 30_000
    table.owner.orders(commands.PauseTimer())
    table.restart()

    assert (ann.metadata.timer_ends_ms, ann.metadata.timer_paused_ms) == (None, 60_000)
    table.owner.orders(commands.StartTimer(seconds=60))
    assert ann.metadata.timer_paused_ms is None
    assert ann.events("timer") == [91_000, None, 121_000]


@pytest.mark.parametrize(("seconds", "ends_ms"), [(10, None), (11, 12_000)])
def test_a_change_of_phase_stops_only_a_timer_that_has_run_out(table, ann, seconds, ends_ms):
    table.owner.orders(commands.StartTimer(seconds=seconds))
    table.now_ms += 10_000

    table.enter("group")

    assert (ann.metadata.phase, ann.metadata.timer_ends_ms) == ("group", ends_ms)


def test_the_current_entity_is_one_that_all_can_see_and_is_kept(table, ann):
    secret = table.owner.writes("Deploys are slow")
    for id in (secret, "nobody:1"):
        assert table.owner.orders(commands.SetCurrent(entity=id)) == "unknown_target"
    table.enter("discuss")

    assert table.owner.orders(commands.SetCurrent(entity=secret)) == "ack"

    table.restart()
    assert ann.events("current") == [secret] == [table.seat("cat").metadata.current]
    assert decode_snapshot(encode_snapshot(table.server.board)).current == secret
