import json

import pytest

from dotboard.exchange import ExchangeError, read_board
from dotboard.schema import OPEN, RETRO


def read(**members):
    document = {"mode": "retro", "columns": [{"id": "a"}], **members}
    return read_board(json.dumps(document).encode())


def test_version_1_is_an_open_board_whatever_its_mode():
    stickers = [{"text": "One", "column": "a"}]

    old, new = read(version=1, stickers=stickers), read(version=2, stickers=stickers)

    assert (old.schema, new.schema) == (OPEN, RETRO)
    assert old.deltas == new.deltas != []


@pytest.mark.parametrize("key", ["schema", "entities", "absent"])
def test_a_key_of_version_2_is_refused_in_version_1(key):
    with pytest.raises(ExchangeError, match='need "version": 2'):
        read(version=1, **{key: []})


def test_a_mode_that_never_existed_is_refused_in_version_1():
    with pytest.raises(ExchangeError, match="not valid at mode"):
        read(version=1, mode="Retro")
