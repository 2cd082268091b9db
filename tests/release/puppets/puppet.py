"""A program on release 0.1's Python client, which does what tests/release/old_clients.py asks.

Its arguments are a board's URL, a name and an outbox file. It uses only 0.1's public names.
"""

import asyncio
import dataclasses
import inspect
import json
import sys
from collections.abc import Mapping, Sequence, Set

from dotboard import DotboardError
from dotboard.client import connect
from dotboard.crdt import ops


def plain(value):
    if dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    elif hasattr(value, "model_dump"):
        value = value.model_dump()
    elif hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, Sequence | Set) and not isinstance(value, str):
        return [plain(item) for item in value]
    return value


def frozen(value):
    return tuple(value) if isinstance(value, list) else value


async def perform(board, name, args, options):
    if name == "sources":
        modules = [module for key, module in sys.modules.items() if key.split(".")[0] == "dotboard"]
        return [module.__file__ for module in modules]
    if name == "do":
        return board.do(getattr(ops, args[0])(*map(frozen, args[1:]))).id
    if name in ("undo", "redo"):
        return (change := getattr(board, name)()) and change.id
    if name == "dismiss":
        return board.dismiss(*(held for held in board.rejections if held.id == args[0]))
    member = getattr(board, name)
    result = member(*args, **options) if callable(member) else member
    return await result if inspect.isawaitable(result) else result


async def main(url, name, outbox):
    async with connect(url, name=name, outbox=outbox) as board:
        while line := await asyncio.to_thread(sys.stdin.readline):
            try:
                answer = {"result": plain(await perform(board, *json.loads(line)))}
            except DotboardError as error:
                answer = {"error": f"{type(error).__name__}: {getattr(error, 'reason', error)}"}
            print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
