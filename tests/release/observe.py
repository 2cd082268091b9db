"""All that a store or an outbox shows through the public API, as JSON.

A release records this beside its golden files. Later releases must show the same.
"""

import socket
from collections.abc import Mapping
from contextlib import asynccontextmanager

from pydantic import BaseModel

from dotboard.client import Refused, connect
from dotboard.server import BoardServer, Identity
from tests.live import serving

OLGA, ANN, BOB = Identity("olga", "owner", "Olga"), Identity("ann", name="Ann"), Identity("bob")
FEEDS = ("new", "midway", "behind", "caught-up")
_ENTITY = "kind values variants votes column holder"
_BOARD = "seq settings phase current archived ballots role mine private votes_left"


def plain(value):
    if isinstance(value, BaseModel):
        return {"class": type(value).__name__, **plain(value.model_dump())}
    if names := getattr(value, "__match_args__", None):
        return {"class": type(value).__name__, **attributes(value, " ".join(names))}
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, frozenset | set):
        return sorted(value)
    return [plain(item) for item in value] if isinstance(value, list | tuple) else value


def attributes(value, names):
    return {name: plain(getattr(value, name)) for name in names.split()}


def of_view(view):
    """Lists and not dicts, so that an entity too many is a difference too."""
    return {
        "entities": [[id, attributes(e, _ENTITY)] for id, e in sorted(view.entities.items())],
        "deleted": [[id, attributes(e, _ENTITY)] for id, e in sorted(view.deleted.items())],
        "columns": [
            [id, [e.id for e in held]] for id, held in sorted(view.columns.items()) if held
        ],
    }


async def of_board(board):
    await board.synced()
    ids = sorted([*board.view().entities, *board.view().deleted])
    shown = attributes(board, _BOARD) | {"view": of_view(board.view())}
    shown["authors"] = [board.author(id) for id in ids]
    shown["history"] = [
        [id, [attributes(r, "seq at_ms field value author") for r in await board.history(id)]]
        for id in ids
    ]
    for seq in (board.seq // 2, board.seq - 2):
        try:
            shown[f"view at {seq}"] = of_view(await board.view_at(seq))
        except Refused as refusal:
            shown[f"view at {seq}"] = refusal.reason
    return shown


async def of_store(url):
    """It changes the store: it finishes what was being forgotten, and moves the bookmarks."""
    shown = {}
    async with BoardServer(url) as boards:
        listed = await boards.list_boards(newest_first=True)
        names = "id title mode metadata created_ms changed_ms archived"
        shown["listing"] = [attributes(info, names) for info in listed]
        shown["team 7"] = [info.id for info in await boards.list_boards(metadata={"team": 7})]
        for id in sorted(info.id for info in listed):
            for who in (OLGA, ANN):
                async with boards.open(id, who) as board:
                    shown[f"{id}, to {who.user}"] = await of_board(board)
            hits = await boards.search("deploy", [id])
            shown[f"{id}, search"] = sorted([hit.id, hit.text] for hit in hits)
            shown |= {f"{id}, feed {feed}": [] for feed in FEEDS}
        for feed in FEEDS:
            async for change in boards.feed(feed, follow=False, commands=feed == "new"):
                told = attributes(change, "seq at_ms user id hidden params")
                shown[f"{change.board}, feed {feed}"].append(told)
    return shown


@asynccontextmanager
async def offline(board, outbox):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"ws://127.0.0.1:{deaf.getsockname()[1]}/boards/{board}"
        async with connect(url, outbox=outbox) as client:
            yield client


def of_client(client):
    shown = attributes(client, "user phase pending mine private") | {"view": of_view(client.view())}
    return shown | {"rejections": [attributes(r, "id params reason") for r in client.rejections]}


async def of_outbox(url, board, outbox):
    """Ann's outbox while she is offline, and what she and Bob see once it has been sent."""
    async with offline(board, outbox) as ann:
        shown = {"offline": of_client(ann)}
    boards = BoardServer(url, authenticate=lambda *_: ANN)
    async with serving(boards) as base, connect(f"{base}/boards/{board}", outbox=outbox) as ann:
        await ann.synced()
        shown["sent"] = of_client(ann)
        async with boards.open(board, BOB) as bob:
            await bob.synced()
            shown["to bob"] = of_view(bob.view())
            shown["history, to bob"] = [
                [id, [attributes(r, "field value") for r in await bob.history(id)]]
                for id in sorted(bob.view().entities)
            ]
    return shown
