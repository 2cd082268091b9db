"""Opens a board, and closes it again."""

import asyncio
import os
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, closing, nullcontext
from functools import partial

from ..protocol.client_messages import parse_hello
from ..protocol.limits import PROTOCOL_VERSION
from .board import Board
from .link import Dial, dial_websocket, parse_address
from .outbox import Outbox, new_secret
from .session import Login, Session, Token

CONNECT_TIMEOUT_S = 10.0


@asynccontextmanager
async def connect(
    url: str,
    *,
    token: Token = None,
    outbox: str | os.PathLike[str] | None = None,
    name: str | None = None,
    headers: Mapping[str, str] | None = None,
    timeout_s: float = CONNECT_TIMEOUT_S,
    presence: bool = True,
) -> AsyncIterator[Board]:
    """Join the board at `ws://HOST/boards/ID`, and stay connected until the block ends.

    With an `outbox` file, work and identity outlive the process, and a board that was opened before
    opens at once, even offline. Otherwise this waits for the board, and raises `Disconnected` if it
    is turned away or reaches no server in `timeout_s`. `headers` are for the host's `authenticate`.
    A `token` that expires can be a function, sync or async, which is called before each dial.
    """
    address = parse_address(url)
    token = token or address.token
    fixed = None if callable(token) else token
    parse_hello({"type": "hello", "version": PROTOCOL_VERSION, "token": fixed, "name": name})
    file = None if outbox is None else await asyncio.to_thread(Outbox, outbox, address.board)
    with closing(file) if file else nullcontext():
        login = Login(token, file.secret if file else new_secret(), name, presence)
        dial = partial(dial_websocket, address, headers or {})
        async with open_board(dial, login, file, timeout_s, f"board {address.board!r}") as board:
            yield board


@asynccontextmanager
async def open_board(
    dial: Dial,
    login: Login,
    outbox: Outbox | None = None,
    timeout_s: float = CONNECT_TIMEOUT_S,
    label: str = "a board",
) -> AsyncIterator[Board]:
    """`label` is what the log calls the board."""
    saved = await asyncio.to_thread(outbox.load) if outbox else None
    session = Session(dial, login, outbox, saved, label)
    linger = False
    try:
        await session.ready(timeout_s)
        yield Board(session)
        linger = True
    except Exception:
        # What was done before the error is still sent. Only a cancelled task closes at once.
        linger = True
        raise
    finally:
        await session.close(linger)
