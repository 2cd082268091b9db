"""A role of one's own, wherever the four roles work."""

import httpx
import pytest

from dotboard.client import Disconnected, Refused, connect
from dotboard.crdt import ops
from dotboard.protocol import ProtocolError
from dotboard.schema import Allow, Field, Kind, Schema, Text
from dotboard.server import BoardServer, Identity
from tests.live import serving

TEAM = Schema(
    "team",
    {"card": Kind({"title": Field(Text(99))})},
    roles=["member", "guest"],
    allow=[Allow("create", "card", roles="member")],
)
CARD = ops.Create("card", {"title": "Ship it"})
UNKNOWN = "no role 'boss': take one of owner, facilitator, participant, viewer, member, guest"


async def test_invites_grants_and_the_next_board_know_the_role():
    boards = BoardServer("memory://")
    async with serving(boards) as base:
        info = await boards.create_board("Team", schema=TEAM)
        link = f"{base}/boards/{info.id}#"
        async with (
            connect(link + info.invites["owner"]) as ann,
            connect(link + info.invites["guest"]) as gus,
        ):
            await gus.sign_in()
            assert (gus.role, gus.can(CARD)) == ("guest", False)

            await ann.grant(gus.user, "member")
            await gus.synced()
            assert (gus.role, gus.can(CARD)) == ("member", True)
            assert [(m.role, m.invited_as) for m in await ann.members()] == [("member", "guest")]

            assert list(await ann.revoke(gus.user)) == ["guest"]
        assert "member" in (await boards.create_board("Next", like=info.id)).invites


async def test_a_role_that_the_type_lacks_is_refused_by_name():
    boards = BoardServer("memory://", authenticate=lambda _, board, role: Identity("ann", role))
    async with serving(boards) as base, httpx.AsyncClient(base_url=base, trust_env=False) as http:
        id = (await boards.create_board("Team", schema=TEAM)).id
        with pytest.raises(ProtocolError, match=UNKNOWN):
            await boards.invite(id, "boss")
        with pytest.raises(Disconnected, match=UNKNOWN):
            async with boards.open(id, Identity("bob", "boss")):
                pass
        async with boards.open(id, Identity("olga", "owner")) as owner:
            with pytest.raises(Refused, match=UNKNOWN):
                await owner.grant("bob", "boss")

        async def post(role):
            body = {"ops": [{"op": "Create", "kind": "card", "values": {"title": "Hi"}}]}
            return await http.post(f"/boards/{id}/ops", json=body, headers={"Dotboard-Token": role})

        assert [(await post(role)).status_code for role in ("member", "guest")] == [200, 422]
        assert UNKNOWN in (await post("boss")).json()["message"]
