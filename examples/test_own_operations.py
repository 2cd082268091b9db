"""Operations of your own, held to dotboard's five laws in your CI.

pip install "dotboard[testing]" pytest
pytest test_own_operations.py
"""

import pytest
from hypothesis import strategies as st

from dotboard.crdt import Clock, merge, ops
from dotboard.testing.gate import LawViolation, check_laws
from dotboard.testing.strategies import ids, places


def park(state, params, clock):
    """Move a sticker aside and grey it out, as one operation."""
    id, place = params
    moved = ops.move(state, ops.Move(id, place), clock)
    return merge(moved, ops.set_color(state, ops.SetColor(id, "grey"), clock))


def redact(state, id, clock):
    """Faulty: it writes as a shared bot, so two people's writes can get one dot."""
    bot = Clock("bot", clock.counter, clock.lamport)
    return ops.edit_text(state, ops.EditText(id, "[removed]"), bot)


def test_parking_keeps_the_laws():
    check_laws(operations={park: st.tuples(ids("sticker"), places())})


def test_redacting_as_a_bot_does_not():
    with pytest.raises(LawViolation) as caught:
        check_laws(operations={redact: ids("sticker")})

    print(caught.value)
    assert caught.value.law == "no-loss"
    assert [step.perform for step in caught.value.history.steps] == [ops.create_sticker, redact]
