"""Non-interference beyond the socket: a real server opens the logs of a run and of its twin.

The observer asks both servers the same, and must get the same answers. The twins differ in every
text that the observer has never been allowed to read, and in the bytes of such entities' files.
"""

import json
import re
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import cache
from itertools import islice
from unittest.mock import patch

import httpx
import pytest

from dotboard.crdt import ops
from dotboard.schema import Allow, Field, File
from dotboard.server import BoardServer, Identity, Limits
from dotboard.sim import simulate
from dotboard.sim.model import Asker
from dotboard.sim.model.permissions import unseen_by
from dotboard.sim.nodes.device import BOARD
from dotboard.sim.non_interference import NAME_ENDING
from dotboard.sim.world import World
from dotboard.store.copying import copy_board
from dotboard.store.memory import MemoryStore
from dotboard.sync.policy.audience import HOST
from tests.planting import wrapped
from tests.sim.schemas import restricted_schema

QUERIES = ("text", "secret", "релиз", "text релиз secret")
"""The words of the simulator's texts. Only a twin's secrets have the word "secret"."""


def with_a_file(schema):
    """Everybody who changes anything may give each entity a file, and no other rule says who."""
    kinds = {
        name: replace(kind, fields={**kind.fields, "file": Field(File(100), default=None)})
        for name, kind in schema.kinds.items()
    }
    roles = [role for role in schema.all_roles if role != "viewer"]
    rule = Allow("write", list(kinds), fields=["file"], roles=roles)
    return replace(schema, kinds=kinds, allow=[*schema.allow, rule])


@cache
def twins(seed):
    """The worlds of a run and of its twin, if they kept step to the end and had secrets."""
    worlds = []

    def kept(*arguments):
        worlds.append(World(*arguments))
        return worlds[-1]

    with patch("dotboard.sim.run.World", kept):
        schema = with_a_file(restricted_schema(seed))
        report = simulate(seed, ops=120, profile="access", schema=schema, shrink=False)
    assert report.ok, report.violation
    kept_step = report.counters.get("twin_parted", 0) < len(worlds) - 1
    return (worlds[0], worlds[-1]) if kept_step and report.counters.get("twin_unreadable") else None


def some_twins():
    return islice(filter(None, map(twins, range(20))), 3)


@asynccontextmanager
async def served(world):
    """A server on a copy of the world's log, and an HTTP client that is the observer."""
    store = MemoryStore()
    copy_board(world.store, store, BOARD)
    observer, limits = identity(world, world.observer), Limits(reads_per_s=1e9)
    async with (
        BoardServer(store, authenticate=lambda *_: observer, limits=limits) as boards,
        httpx.AsyncClient(transport=httpx.ASGITransport(boards), base_url="http://boards") as http,
    ):
        yield boards, http


def identity(world, user):
    return Identity(user, world.board.host_roles[user] or world.pool.invited_role)


async def attach_files(boards, world, unseen, secret):
    """Users give a file to some entities. Returns the file's id for each."""
    files = {}
    for user in world.pool.users:
        async with boards.open(BOARD, identity(world, user)) as board:
            free = [id for id in board.view().entities if id not in files]
            free = [id for id in free if board.can(ops.Write(id, {"file": None}))]
            for id in [*sorted(set(free) & unseen)[:2], *sorted(set(free) - unseen)[:1]]:
                words = secret if id in unseen else "for all"
                file = await board.upload(words.encode(), name=f"{words}.txt")
                board.do(ops.Write(id, {"file": file}))
                await board.synced()
                if not board.rejections:
                    files[id] = file.id
    return files


async def answers(world, first, secret):
    """All that the observer can get from a server on this world's log, by question."""
    model, user, found = first.board, first.observer, {}
    unseen = unseen_by(model, Asker(user, model.role(user)))
    async with served(world) as (boards, http):

        async def ask(path, body=None, headers=None, **query):
            method, url = (
                "POST" if body else "GET",
                path if path[0] == "/" else f"/boards/{BOARD}/{path}",
            )
            answer = await http.request(method, url, params=query, json=body, headers=headers)
            text = answer.text.replace(NAME_ENDING, "").replace(json.dumps(NAME_ENDING)[1:-1], "")
            # A cursor's proof is a keyed hash of the log, as in a resume token.
            text = re.sub(r'("cursor":"\d+)-\w+', r"\1", text)
            return answer.status_code, text + answer.headers.get("ETag", "")

        for format in ("json", "md", "csv"):
            found["export", format] = await ask("export", format=format)
        found["view", "now"] = await ask("view")
        for seq in range(1, len(model.log), 1 + len(model.log) // 12):
            found["view", seq] = await ask("view", at=seq)
            found["changes", seq] = await ask("changes", after=seq, limit=10)
        for id in model.entities:
            found["history", id] = await ask("history", entity=id)
            found["entities", id] = await ask(f"entities/{id}")
        found["entities", "a page"] = await ask("entities", limit=3)
        for query in QUERIES:
            found["search", query] = await ask("search", q=query, limit=50, neighbours=1)
            found["search", "all boards", query] = await ask("/search", q=query, board=BOARD)
        for id in sorted(unseen)[:8]:
            fields = model.schema.kinds[model.entities[id].kind]["fields"]
            splices = [{"op": "Splice", "field": n, "find": "secret", "insert": ""} for n in fields]
            for number, op in enumerate([{"op": "Delete"}, *splices[:3]]):
                real, missing = [
                    await ask("ops", {"ops": [op | {"id": target}]}, {"If-Match": '"1"'})
                    for target in (id, "nobody:1")
                ]
                found["write", id, number] = real[0]
                found["existence", id, number] = real[0] != missing[0]
        for id, file in (await attach_files(boards, first, unseen, secret)).items():
            found["file", id] = await ask(f"files/{file}")
    return found


async def differences(first, twin):
    ours, theirs = await answers(first, first, "one secret"), await answers(twin, first, "another")
    return ours, [
        question
        for question in ours | theirs
        if ours.get(question) != theirs.get(question) or ours[question] is True  # an existence
    ]


async def test_the_observer_gets_the_same_answers_from_both_servers():
    served_well = set()
    for first, twin in some_twins():
        found, different = await differences(first, twin)

        assert different == []
        served_well |= {q[0] for q, answer in found.items() if "text." in str(answer)}
        served_well |= {q[0] for q, answer in found.items() if answer == (200, "for all")}
    assert served_well == {"export", "view", "entities", "changes", "history", "search", "file"}


async def test_the_entities_and_the_sum_of_the_changes_are_what_the_observers_client_shows():
    for world, _ in some_twins():
        async with served(world) as (boards, http):
            async with boards.open(BOARD, identity(world, world.observer)) as board:
                view = board.view()

            async def get(path, **query):
                return (await http.get(f"/boards/{BOARD}/{path}", params=query)).json()

            listed = (await get("entities", limit=500))["entities"]
            assert [(e["id"], e["parent"], e["column"], e["votes"]) for e in listed] == [
                (e.id, e.parent, e.column, e.votes) for e in view.entities.values()
            ]
            for parent in [*view.columns, *view.entities]:
                found = [e["id"] for e in (await get("entities", parent=parent))["entities"]]
                assert found == sorted(child.id for child in view.children(parent))
            copy = {}
            for change in (await get("changes", limit=500))["changes"]:
                copy.setdefault(change["id"], {}).update(change["after"])
            assert copy.keys() == {*view.entities, *view.deleted}
            assert all(copy[e["id"]].items() >= e["values"].items() for e in listed)


def nothing_is_unreadable(unreadable, *arguments, **named):
    return set


def the_host_reads_for_everybody(state_for, board, reader):
    return state_for(board, HOST)


def every_upload_is_served(upload_for, board, who, file_id, now_ms):
    return board.uploads.get(file_id)


LEAKS = {
    "search": ("BoardState.unreadable", nothing_is_unreadable),
    "export": ("BoardState.state_for", the_host_reads_for_everybody),
    "history": ("BoardState.gained_seq", lambda *arguments: 0),
    "entities": ("BoardState.gained_seq", lambda *arguments: 0),
    "file": ("upload_for", every_upload_is_served),
}


@pytest.mark.parametrize("channel", LEAKS)
async def test_a_leak_is_caught_in(channel):
    for first, twin in some_twins():
        with wrapped("dotboard.sync", *LEAKS[channel]):
            _, different = await differences(first, twin)
        if channel in (question[0] for question in different):
            return
    pytest.fail("both servers gave the same answers")
