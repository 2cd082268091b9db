"""The demo's second board type: a kanban board with a limit, and a text that two people type in."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

from ...client import Board, connect
from ...crdt import ops
from ...schema import KANBAN, AtMost
from .environment import Environment, check, sync

_ONE_AT_A_TIME = AtMost(1, "card", column="doing", message="Doing is full")
_SCHEMA = replace(KANBAN, limits=[*KANBAN.limits, _ONE_AT_A_TIME])


class Kanban:
    def __init__(self, env: Environment) -> None:
        self._env, self._link = env, ""

    @asynccontextmanager
    async def _two_people(self) -> AsyncIterator[tuple[Board, Board]]:
        self._link = self._link or self._env.add_board(_SCHEMA)
        async with connect(self._link, name="ann") as ann, connect(self._link, name="bob") as bob:
            yield ann, bob

    async def race(self) -> str:
        async with self._two_people() as (ann, bob):
            for board, title in ((ann, "Cache the build"), (bob, "Split the tests")):
                board.do(ops.Create("card", {"title": title, "place": board.place("doing")}))
            await sync(ann, bob)
            refused = ann.rejections + bob.rejections
            check(len(ann.view().columns["doing"]) == len(refused) == 1, "one card gets the place")
            (ann if ann.rejections else bob).dismiss(refused[0])
        return (
            "On a kanban board with one place in Doing, ann and bob each put a card there. One is"
            f" told “{refused[0].message}”, and gets the card's text back."
        )

    async def type_together(self) -> str:
        async with self._two_people() as (ann, bob):
            [card] = ann.view().entities
            ann.do(ops.Splice(card, "description", 0, 0, "Ship it"))
            await sync(ann, bob)
            for at, key in enumerate("Today: "):
                ann.do(ops.Splice(card, "description", at, 0, key))
            for at, key in enumerate(" after review", len("Ship it")):
                bob.do(ops.Splice(card, "description", at, 0, key))
            await sync(ann, bob)
            texts = {board.view().entities[card].values["description"] for board in (ann, bob)}
            check(texts == {"Today: Ship it after review"}, "both have all that was typed")
        return f"Both type in that card's description at once, and both end with “{texts.pop()}”."
