from dotboard.sync.log import history_index


def test_the_positions_of_many_writes_lie_in_pages():
    held = history_index.EMPTY
    for seq in range(1, 2_500):
        held = history_index.with_write(held, seq)

    assert len(held) == 3
    assert list(history_index.writes_in(history_index.whole(held))) == list(range(1, 2_500))
    assert (
        history_index.disclosure_in(history_index.whole(history_index.with_disclosure(held, 7)))
        == 7
    )
