"""A service with teams and its own login. Each sprint has a retro, whose actions become issues.

    uvicorn examples.fastapi_app.tracker:create_tracker --factory --port 8001 &
    uvicorn examples.fastapi_app.app:create_app --factory

Then open http://127.0.0.1:8000/login/ann in one browser, and /login/bob in another.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import httpx
from fastapi import FastAPI, HTTPException, Request
from fastapi.responses import RedirectResponse
from starlette.requests import HTTPConnection

from dotboard.crdt import ops
from dotboard.server import BoardServer, Deny, Identity, TryLater
from dotboard.store import BoardExists

from .directory import Directory


async def file_issues(boards: BoardServer, tracker: httpx.AsyncClient) -> None:
    """A change may come twice, after a crash. Its key lets the tracker file it only once."""
    async for change in boards.feed("tracker"):
        # An action that was carried over from the last sprint has no user, and is filed already.
        if isinstance(change.params, ops.CreateAction) and change.user and not change.hidden:
            path, issue = f"/issues/{change.board}:{change.id}", {"title": change.params.text}
            while True:  # to ask for the next change is to say that this one is handled
                with suppress(httpx.HTTPError):
                    (await tracker.put(path, json=issue)).raise_for_status()
                    break
                await asyncio.sleep(1)


def create_app(
    store: str = "sqlite:///boards.db", tracker_url: str = "http://127.0.0.1:8001"
) -> FastAPI:
    directory = Directory()

    async def member(request: HTTPConnection, team: str) -> Identity:
        user = await directory.user_of(request.cookies.get("login"))
        if not (user and (role := await directory.role_of(user, team))):
            raise HTTPException(403, "you are not in this team")
        return Identity(user, role, user.title(), claims={"team": team})

    async def authenticate(request: HTTPConnection, board_id: str, token: str | None) -> Identity:
        return await member(request, team=board_id.rpartition("-")[0])

    async def authorize(identity: Identity, board_id: str, params: ops.Params) -> bool:
        try:
            is_paid = await directory.has_paid(identity.claims["team"])
        except ConnectionError:
            raise TryLater from None  # the operation waits, and is not lost
        if not is_paid:
            raise Deny("Your team's plan has ended")
        return True

    boards = BoardServer(store, authenticate=authenticate, authorize=authorize)

    async def start_sprint(team: str) -> str:
        """The new board has the last one's settings and open actions."""
        last = await boards.list_boards(metadata={"team": team}, newest_first=True, limit=1)
        number = int(last[0].metadata["sprint"]) + 1 if last else 1
        id, like = f"{team}-{number}", last[0].id if last else None
        with suppress(BoardExists):  # two people pressed the button at once
            metadata = {"team": team, "sprint": number}
            await boards.create_board(f"Sprint {number}", id=id, like=like, metadata=metadata)
        if like:
            await boards.archive(like)
        return id

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async with boards, httpx.AsyncClient(base_url=tracker_url, trust_env=False) as tracker:
            filing = asyncio.create_task(file_issues(boards, tracker))
            yield
            filing.cancel()
            await asyncio.wait([filing])

    app = FastAPI(lifespan=lifespan)
    app.state.directory = directory
    app.mount("/retro", boards)

    async def check_leads(request: Request, team: str) -> None:
        if (await member(request, team)).role != "facilitator":
            raise HTTPException(403, "only the team's facilitator may do this")

    @app.get("/login/{user}")
    async def login(user: str) -> RedirectResponse:
        """Stands for your own login, which would ask for a password."""
        if not (team := await directory.team_of(user)):
            raise HTTPException(404, "try ann, bob or eve")
        last = await boards.list_boards(metadata={"team": team}, newest_first=True, limit=1)
        id = last[0].id if last else await start_sprint(team)
        response = RedirectResponse(f"/retro/boards/{id}")
        response.set_cookie("login", await directory.log_in(user), httponly=True)
        return response

    @app.post("/teams/{team}/sprints")
    async def next_sprint(request: Request, team: str) -> dict[str, str]:
        await check_leads(request, team)
        return {"board": await start_sprint(team)}

    @app.delete("/teams/{team}/members/{user}")
    async def remove_member(request: Request, team: str, user: str) -> None:
        await check_leads(request, team)
        await directory.remove(user, team)
        await boards.reauthenticate(user)  # or their open connections would go on

    return app
