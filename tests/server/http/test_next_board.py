"""An owner or a facilitator starts the next board over HTTP."""

import asyncio

import httpx
import pytest

from dotboard.crdt import ops
from dotboard.server import BoardServer, Identity, new_board


async def start(http, info, role="facilitator", headers=None, **body):
    login = {"Authorization": f"Bearer {info.invites.get(role, role)}", "Dotboard-Secret": "s" * 16}
    sent = {"json": {"title": "Sprint 13", **body}, "headers": login | (headers or {})}
    return await http.post(f"/boards/{info.id}/next", **sent)


@pytest.mark.parametrize(
    ("wish", "mode", "carried"),
    [
        ({}, "retro", ["Open"]),
        ({"mode": "open"}, "open", ["Open"]),
        ({"mode": "kanban"}, "kanban", []),
    ],
)
async def test_it_has_the_open_actions_and_what_was_asked_for(
    boards, http, retro, owner, wish, mode, carried
):
    owner.do(ops.CreateAction("Open"))
    owner.do(ops.SetDone(owner.do(ops.CreateAction("Done")).id, True))
    await owner.configure(vote_limit=7, show_authors=True)

    answer = await start(http, retro, columns=[["a", "Mad"]], anonymous=True, **wish)

    assert (answer.status_code, len(answer.json()["invites"])) == (201, 4)
    async with boards.open(answer.json()["id"], Identity("ann")) as board:
        settings, actions = board.settings, board.view().actions
        assert (settings.mode, settings.columns, settings.vote_limit) == (mode, (("a", "Mad"),), 7)
        assert (settings.anonymous, settings.show_authors) == (True, False)
        assert [a.text for a in actions.values() if a.id.startswith("carried:")] == carried


@pytest.mark.parametrize(
    ("asked", "status"),
    [
        ({"role": "participant"}, 403),
        ({"role": "viewer"}, 403),
        ({"role": "a-stranger"}, 401),
        ({"headers": {"Origin": "https://elsewhere.example"}}, 403),
        ({"headers": {"Content-Type": "text/plain"}}, 415),
        ({"title": "  "}, 400),
        ({"mode": "custom"}, 400),
        ({"columns": []}, 400),
        ({"id": "mine"}, 400),
        ({"anonymous": True, "show_authors": True}, 400),
    ],
)
async def test_a_bad_request_makes_nothing(boards, http, retro, asked, status):
    answer = await start(http, retro, **asked)

    assert (answer.status_code, len(await boards.list_boards())) == (status, 1)


async def test_boards_cannot_be_started_in_quick_succession(http, retro):
    answers = [await start(http, retro, role) for role in ("owner", "facilitator", "owner")]

    assert (answers[0].status_code, answers[-1].json()["reason"]) == (201, "too_fast")


@pytest.mark.parametrize(("allowed", "status", "count"), [(None, 403, 1), (True, 201, 2)])
async def test_a_host_with_its_own_login_must_allow_it(allowed, status, count):
    def authenticate(*_):
        return Identity("olga", "owner")

    async with BoardServer("memory://", authenticate=authenticate, next_boards=allowed) as boards:
        info = await boards.create_board("Sprint 12", metadata={"team": 7})
        transport = httpx.ASGITransport(boards)
        async with httpx.AsyncClient(transport=transport, base_url="http://boards") as http:
            answer = await start(http, info)

        assert (answer.status_code, answer.json().get("invites", {})) == (status, {})
        assert len(await boards.list_boards(metadata={"team": 7})) == count


async def test_erasing_a_user_reaches_their_actions_on_the_next_board(boards, http, retro, owner):
    owner.do(ops.CreateAction("Olga's words"))
    await owner.synced()
    id = (await start(http, retro)).json()["id"]

    await boards.erase_user("olga")

    async with boards.open(id, Identity("ann")) as board:
        assert [action.text for action in board.view().actions.values()] == [""]


@pytest.mark.parametrize("by_host", [False, True])
async def test_the_board_works_on_while_its_actions_are_copied(
    boards, http, retro, owner, monkeypatch, by_host
):
    loop, copy = asyncio.get_running_loop(), new_board.template_like

    async def edit():
        owner.do(ops.CreateAction("Later"))
        await owner.synced()

    def slow_copy(*args):
        asyncio.run_coroutine_threadsafe(edit(), loop).result(timeout=5)
        return copy(*args)

    monkeypatch.setattr(new_board, "template_like", slow_copy)
    await (boards.create_board("Next", like=retro.id) if by_host else start(http, retro))

    assert (len(owner.view().actions), len(await boards.list_boards())) == (1, 2)


async def test_it_has_a_secret_ballot_even_if_the_last_board_had_none(boards, http):
    last = await boards.create_board("Sprint 12", secret_ballot=False)

    async with boards.open((await start(http, last)).json()["id"], Identity("ann")) as board:
        assert board.settings.secret_ballot


async def test_a_board_has_one_successor_whose_invite_only_its_starter_gets(
    boards, http, retro, monkeypatch
):
    async def successor_for(role, secret):
        login = {"Dotboard-Token": retro.invites[role], "Dotboard-Secret": secret}
        return (await http.get(f"/boards/{retro.id}/about", headers=login)).json()["successor"]

    assert await successor_for("viewer", "v" * 16) is None

    with monkeypatch.context() as patched:  # Two processes would each have a rate of their own.
        patched.setattr("dotboard.server.http.handlers.charge", lambda *_: None)
        answers = await asyncio.gather(*(start(http, retro, successor=True) for _ in range(2)))

    again, made = sorted(answers, key=lambda answer: answer.status_code)
    id, token = made.json()["id"], made.json()["invites"]["owner"]
    assert (again.status_code, made.status_code) == (200, 201)
    assert len(await boards.list_boards()) == 2
    own = {"id": id, "invites": {"owner": token}}
    assert again.json() == await successor_for("facilitator", "s" * 16) == own
    assert (await start(http, retro, successor=True)).json() == own
    assert await successor_for("owner", "o" * 16) == {"id": id, "invites": {}}

    await boards.invite(id, "owner", renew=True)
    assert await successor_for("facilitator", "s" * 16) == {"id": id, "invites": {}}
    async with boards.open(id, Identity("host", "owner")) as board:
        await board.delete()
    assert await successor_for("facilitator", "s" * 16) is None
    monkeypatch.setattr("dotboard.server.http.handlers.charge", lambda *_: None)
    assert (await start(http, retro, successor=True)).json()["invites"]["owner"] != token
