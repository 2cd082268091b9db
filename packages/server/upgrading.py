"""Upgrades every board of one type. Each is one commit, so a run can be stopped and repeated."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from ..errors import DotboardError
from ..schema import Schema, SchemaError
from ..store import UnknownBoard
from ..store.reading import load_board
from ..sync.log.entries import Upgrade
from ..sync.room.batch import checked_upgrade
from .rooms import Rooms

Progress: TypeAlias = Callable[[int, int], object]
"""It is given how many boards have been looked at, and how many the store has."""

_BOARDS_AT_ONCE = 4


@dataclass(frozen=True, slots=True)
class UpgradeReport:
    """The ids of the boards whose type has the schema's name."""

    upgraded: Sequence[str]
    """After a dry run, these are the boards that would be upgraded."""
    current: Sequence[str]
    """These had the schema already."""
    refused: Mapping[str, str]
    """Why each of the others keeps its type. A board that cannot be read is listed too."""


def asked_upgrade(schema: Schema, drop: Iterable[str]) -> Upgrade:
    if not isinstance(schema, Schema):
        raise SchemaError(f"schema must be a Schema, not {type(schema).__name__}")
    is_list = isinstance(drop, list | tuple | set | frozenset)
    if not (is_list and all(isinstance(name, str) for name in drop)):
        raise SchemaError('drop must be a list of kinds and fields, such as ["note", "card.cover"]')
    return Upgrade(schema, tuple(sorted(drop)))


async def upgrade_all(
    rooms: Rooms,
    request: Callable[[str, Upgrade], Awaitable[object]],
    upgrade: Upgrade,
    dry_run: bool,
    progress: Progress | None,
) -> UpgradeReport:
    backend = rooms.backend
    ids = sorted(await backend.run(backend.store.summaries))
    upgraded, current, refused = list[str](), list[str](), dict[str, str]()
    waiting, done = iter(ids), 0

    def rehearse(id: str) -> None:
        checked_upgrade(load_board(backend.store, id)[0], upgrade)

    async def upgrade_one(id: str) -> None:
        schema = (await rooms.outline(id)).schema
        if schema == upgrade.schema:
            current.append(id)
        elif schema.name == upgrade.schema.name:
            budget = backend.scheduler.of(id)
            await (budget.run("load", rehearse, id) if dry_run else request(id, upgrade))
            upgraded.append(id)

    async def work() -> None:
        nonlocal done
        for id in waiting:
            try:
                await upgrade_one(id)
            except UnknownBoard:
                pass  # It has been deleted meanwhile.
            except DotboardError as error:
                refused[id] = str(error)
            done += 1
            if progress:
                progress(done, len(ids))

    workers = [asyncio.create_task(work()) for _ in range(_BOARDS_AT_ONCE)]
    try:
        await asyncio.gather(*workers)
    finally:
        for worker in workers:
            worker.cancel()
    return UpgradeReport(sorted(upgraded), sorted(current), dict(sorted(refused.items())))
