"""The planner, mounted in FastAPI.

    uvicorn examples.planner.app:create_app --factory
    curl -X POST 'http://127.0.0.1:8000/plans?title=Launch'

The answer has a link for the owner, for members and for guests. Open one in a browser, or give it
to `connect`.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI, Request

from dotboard.crdt import ops
from dotboard.server import BoardServer, Identity

from .schema import PLANNER


def create_app(store: str = "sqlite:///plans.db") -> FastAPI:
    boards = BoardServer(store)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async with boards:
            yield

    app = FastAPI(lifespan=lifespan)
    app.mount("/planner", boards)

    @app.post("/plans")
    async def new_plan(request: Request, title: str) -> dict[str, str]:
        info = await boards.create_board(title, schema=PLANNER, columns={"lists": "Lists"})
        async with boards.open(info.id, Identity("planner", "owner")) as board:
            with board.transaction():
                for name in ("Later", "Soon", "Done"):
                    board.do(ops.Create("list", {"name": name, "place": board.place("lists")}))
        page = f"{request.base_url}planner/boards/{info.id}"
        return {role: f"{page}#{info.invites[role]}" for role in ("owner", *PLANNER.roles)}

    return app
