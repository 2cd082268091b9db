"""What rules to read cost: 100 people with different access to 10,000 cards.

    python -m benchmarks.scale.reading sqlite|postgres [--cards 10000]

Two boards differ only in that one has rules to read. They take turns in one server, whose CPU time
is measured. It ends with status 1 if an aim is missed.
"""

import argparse
import asyncio
import multiprocessing
import random
import sys
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from itertools import count

from dotboard.crdt import Replica, ops
from dotboard.protocol import Settings
from dotboard.schema import Allow, Field, Flag, Kind, Place, Schema, SetOf, Text, User
from dotboard.store import open_store
from dotboard.store.catalog import create_board
from dotboard.sync.policy.identity import from_invite
from tests.live import ServerProcess

from .neighbour import AIM_MS, bystander
from .noises import Target
from .rig import cpu_s, throwaway
from .wire import Wire, command, op

AIM_RATIO = 2
ROLES = ["owner"] + ["facilitator"] * 4 + ["participant"] * 65 + ["viewer"] * 30
SECRETS = [f"person-number-{n:03}" for n in range(len(ROLES))]
WRITERS = range(70)
SYNC = {"type": "sync", "id": 1}

CARD = {
    "title": Field(Text(500)),
    "place": Field(Place()),
    "members": Field(SetOf(User())),
    "secret": Field(Flag(), default=False),
}
OPEN = Schema("plans", {"card": Kind(CARD)}, allow=[Allow("write", "card")])
READS = [
    Allow("read", "card", roles=["participant"], when={"secret": False}),
    Allow("read", "card", listed_in="members"),
]
RESTRICTED = replace(OPEN, allow=[*OPEN.allow, *READS])


def user_of(board: str, person: int) -> str:
    return from_invite(board, None, SECRETS[person], None).user


def cards(board: str, number: int) -> list:
    """Card n has writer n % 70 and three others as its members. Three in ten are secret."""
    seed, dice = Replica("seed", schema=OPEN), random.Random(0)

    def card(n: int) -> ops.Create:
        people = {n % len(WRITERS), *dice.sample(range(len(ROLES)), 3)}
        values = {"title": f"Card {n} on deploys", "place": ("stop", f"{n:06d}1")}
        members = [user_of(board, person) for person in people]
        return ops.Create("card", values | {"members": members, "secret": dice.random() < 0.3})

    return [seed.do(card(n)).delta for n in range(number)]


class Person:
    """A connection that is read all the time, so that the server never has to wait for it."""

    def __init__(self, wire: Wire) -> None:
        self._wire, self._answers = wire, asyncio.Queue()
        self._reading = asyncio.create_task(self._read())

    async def _read(self) -> None:
        while True:
            for answer in await self._wire.until("ack", "done", "refused"):
                self._answers.put_nowait(answer)

    async def says(self, message: dict) -> None:
        await self._wire.send(message)
        answer = await self._answers.get()
        assert answer["type"] != "refused", answer


class Crowd:
    """Everybody on one board. Each write goes to a card of the writer's that has had none."""

    def __init__(self, people: list[Person], size: int) -> None:
        self.people, self._size, self._numbers = people, size, count()

    def _write(self, field: str, value: object) -> tuple[Person, dict]:
        n = next(self._numbers)
        card, actor = n % self._size, f"w{n}"
        register = [[[10**5 + n, actor, 1, value]], [["seed", card + 1]]]
        message = op(f"{actor}:1", [{}, {field: {f"seed:{card + 1}": register}}, {}, {}])
        return self.people[card % len(WRITERS)], message

    async def one_by_one(self, field: str, value: Callable[[], object], rounds: int) -> None:
        for _ in range(rounds * len(WRITERS)):
            person, message = self._write(field, value())
            await person.says(message)

    async def all_at_once(self, field: str, value: Callable[[], object], rounds: int) -> None:
        for _ in range(rounds):
            writes = [self._write(field, value()) for _ in WRITERS]
            await asyncio.gather(*(person.says(message) for person, message in writes))

    async def catch_up(self) -> None:
        await asyncio.gather(*(person.says(SYNC) for person in self.people))


async def ratios(crowds: dict[str, Crowd], pid: int, rounds: int) -> float:
    dice, worst = random.Random(1), 0.0
    values = {"title": lambda: "Ship it on Friday", "secret": lambda: dice.random() < 0.5}
    print("| Write | How | No rule | Rules to read | Ratio |\n|---|---|---:|---:|---:|")
    for field, value in values.items():
        for how in (Crowd.one_by_one, Crowd.all_at_once):
            used = dict.fromkeys(crowds, 0.0)
            for board in [*crowds] * 3:
                began = cpu_s(pid)
                await how(crowds[board], field, value, rounds)
                await crowds[board].catch_up()
                used[board] += (cpu_s(pid) - began) * 1000 / (3 * rounds * len(WRITERS))
            ratio = used["restricted"] / used["open"]
            cells = f"{used['open']:.2f} ms | {used['restricted']:.2f} ms | {ratio:.2f}"
            print(f"| {field} | {how.__name__.replace('_', ' ')} | {cells} |", flush=True)
            worst = max(worst, ratio)
    return worst


async def change_a_role(crowd: Crowd) -> None:
    """A viewer, who reads 3 cards in 100, gains all the others and loses them, five times."""
    owner, viewer, user = crowd.people[0], crowd.people[-1], user_of("restricted", -1)
    for n, role in enumerate(["facilitator", "viewer"] * 5, 1):
        await owner.says(command(f"grants:{n}", "grant", user=user, role=role))
        await viewer.says(SYNC)
        await asyncio.sleep(0.2)


async def measure(target: Target, pid: int, rounds: int) -> tuple[float, float]:
    crowds = {}
    for board in ("open", "restricted"):
        url = f"{target.http.replace('http', 'ws')}/boards/{board}"
        logins = zip(ROLES, SECRETS, strict=True)
        people = [
            Person(await Wire.open(url, target.invites[board][role], secret, presence=False))
            for role, secret in logins
        ]
        crowds[board] = Crowd(people, target.stickers)
    ratio = await ratios(crowds, pid, rounds)

    context = multiprocessing.get_context("spawn")
    pipe, far_end = context.Pipe()
    process = context.Process(target=bystander, args=(target, pid, far_end), daemon=True)
    process.start()

    def waits() -> list[float]:
        pipe.send(None)
        return pipe.recv()["edit"]

    await asyncio.to_thread(waits)
    await change_a_role(crowds["restricted"])
    longest = max(await asyncio.to_thread(waits))
    process.kill()
    return ratio, longest


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("store", choices=["sqlite", "postgres"])
    parser.add_argument("--cards", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=3, help="of 70 writes, in each turn")
    args = parser.parse_args()
    with throwaway(args.store) as rig:
        with closing(open_store(rig.url)) as store:
            invites = {"quiet": dict(create_board(store, Settings(mode="open"), "quiet").invites)}
            for id, schema in (("open", OPEN), ("restricted", RESTRICTED)):
                settings, deltas = Settings(mode="custom"), cards(id, args.cards)
                invites[id] = dict(create_board(store, settings, id, deltas, schema).invites)
        with ServerProcess(rig.url) as server:
            target = Target(server.url, invites, args.cards, server.store)
            ratio, longest = asyncio.run(measure(target, server.process.pid, args.rounds))
    print(f"An operation cost up to {ratio:.2f} times as much. The aim is {AIM_RATIO}.")
    print(f"A change of role held another board for {longest:.0f} ms. The aim is {AIM_MS} ms.")
    sys.exit(ratio > AIM_RATIO or longest > AIM_MS)
