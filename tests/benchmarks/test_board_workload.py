"""The benchmark times dotboard on the same work as its plain model describes."""

import random

import pytest

from benchmarks.board.on_dotboard import Dotboard, DotboardClient, group_id, sticker_id
from benchmarks.board.workload import MIX, plain_model, workload
from dotboard.crdt import Sticker

OPS = workload(100)


@pytest.fixture(scope="module")
def written():
    writer = Dotboard()
    return writer, [writer.do(op) for op in OPS]


def test_the_workload_has_every_kind_of_operation():
    assert {op.kind for op in OPS} == {"new group", "create", *MIX}


def test_the_writer_a_reader_and_a_reopened_board_show_the_plain_model(written):
    writer, updates = written
    reader = Dotboard(1)
    reader.receive_all(random.Random(0).sample(updates, len(updates)))
    reopened = Dotboard(2, writer.save())

    assert writer.shown() == reader.shown() == reopened.shown() == plain_model(OPS)


def test_a_client_that_is_sent_the_frames_shows_the_plain_model(written):
    client = DotboardClient()

    client.receive_all([client.frame(*numbered) for numbered in enumerate(written[1], 1)])

    assert client.shown() == plain_model(OPS)


def test_the_view_itself_has_the_model_s_order_and_groups(written):
    view = written[0].read()

    for column, rows in plain_model(OPS).items():
        loose = [item.id for item in view.columns[column] if isinstance(item, Sticker)]
        assert loose == [sticker_id(row[1]) for row in rows if row[4] is None]
        for _, number, _, _, group, _ in rows:
            if group is not None:
                assert view.stickers[sticker_id(number)] in view.groups[group_id(group)].stickers
