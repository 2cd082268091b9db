"""A wrong token loads no board."""

import httpx
import pytest

from dotboard.client import Disconnected, connect
from dotboard.server import BoardServer, Identity
from dotboard.store import UnknownBoard
from dotboard.store.memory import MemoryStore
from dotboard.store.reading import load_board, load_outline
from dotboard.sync.policy.identity import from_invite
from tests.live import serving

OLGA, SECRET = Identity("olga", "owner"), "s" * 16


async def test_a_wrong_token_is_turned_away_and_a_new_invite_is_let_in():
    store = MemoryStore()
    async with BoardServer(store) as other, serving(boards := BoardServer(store)) as base:
        await other.create_board("Ideas", id="b")
        with pytest.raises(Disconnected, match="does not open"):
            async with connect(f"{base}/boards/b", token="wrong"):
                pass
        async with httpx.AsyncClient(trust_env=False) as http:
            answer = await http.get(f"{base}/boards/b/view", headers={"Authorization": "Bearer x"})
        assert (answer.status_code, boards._rooms()._rooms) == (401, {})

        async with connect(f"{base}/boards/b", token=await other.invite("b", "viewer")) as board:
            assert board.role == "viewer"


async def test_the_outline_agrees_with_the_board_through_grants_snapshots_and_rewrites():
    store, known = MemoryStore(), None

    def admits():
        nonlocal known
        board_state, _ = load_board(store, "b")
        known = load_outline(store, "b", known)
        for outline in (known, load_outline(store, "b")):
            assert (outline.head, outline.schema) == (board_state.head, board_state.schema)
            assert vars(outline.access) == vars(board_state.access)
        return known.access.role_of(granted) is not None

    async with BoardServer(store) as boards:
        info = await boards.create_board("Ideas", id="b")
        granted = from_invite("b", info.invites["participant"], SECRET, None)
        assert admits()
        async with boards.open("b", OLGA) as olga:
            await olga.grant(granted.user, "viewer")
            await olga.revoke_invites("participant")
        assert admits()
    assert store.load_snapshot("b")
    assert admits()
    async with BoardServer(store) as boards:
        await boards.forget_history("b")
        assert admits()
        await boards.erase_user(granted.user)
        assert not admits()
    with pytest.raises(UnknownBoard):
        load_outline(store, "other")
