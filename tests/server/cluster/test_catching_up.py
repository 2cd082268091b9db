"""A process speaks from all that is committed, and from nothing else.

Each check runs on the real code, and then with a fault planted, to show that it can fail.
"""

import asyncio
from contextlib import asynccontextmanager

import httpx
import pytest

from dotboard.crdt import ops
from dotboard.server import BoardServer, Identity, Limits
from dotboard.store import StoreError
from dotboard.store.memory import MemoryStore
from dotboard.sync.rollback import Rollback
from dotboard.sync.room.effects import Fetched
from tests.live import until
from tests.planting import wrapped
from tests.store.boards import write

OLGA = Identity("olga", "owner")
NO_POLLING = Limits(poll_s=3600)


@asynccontextmanager
async def reading(boards):
    """Gives a function that fetches the board with a token, and gives the HTTP status."""
    async with httpx.AsyncClient(transport=httpx.ASGITransport(boards)) as http:

        async def status(token):
            headers = {"Authorization": f"Bearer {token}"}
            return (await http.get("http://boards/boards/b/view", headers=headers)).status_code

        yield status


async def an_invite_revoked_through_one_process_reads_nothing_through_another():
    store = MemoryStore()
    async with (
        BoardServer(store) as one,
        BoardServer(store, limits=NO_POLLING) as other,
        reading(other) as status,
    ):
        token = (await one.create_board("Ideas", id="b")).invites["viewer"]
        assert await status(token) == 200
        async with one.open("b", OLGA) as olga:
            await olga.revoke_invites("viewer")

        assert await status(token) == 401, "stale"


async def a_joiner_sees_all_of_a_log_that_has_grown_by_several_pages():
    store = MemoryStore()
    async with BoardServer(store, limits=NO_POLLING) as boards:
        await boards.create_board("Ideas", id="b", mode="open")
        async with boards.open("b", OLGA):
            write(store, "b", *map(str, range(2_500)))

            async with boards.open("b", Identity("bob")) as bob:
                assert len(bob.view().stickers) == 2_500, "stale"


async def a_role_is_not_taken_away_before_that_is_committed():
    class Refusing(MemoryStore):
        refusing, refused = False, False

        def append(self, *args):
            if self.refusing:
                self.refused = True
                raise StoreError("the disk is full")
            return super().append(*args)

    store = Refusing()
    boards = BoardServer(store, authenticate=lambda request, board, token: Identity(token))
    async with boards, reading(boards) as status:
        await boards.create_board("Ideas", id="b", mode="open")
        async with boards.open("b", OLGA) as olga:
            olga.do(ops.CreateAction("Cache the build"))
            await olga.synced()
            store.refusing = True
            revoking = asyncio.create_task(olga.revoke("bob"))
            await until(lambda: store.refused)
            before = await status("bob")
            store.refusing = False
            await revoking

            assert (before, await status("bob")) == (200, 401), "stale"


def without_reading_the_log(borrow, rooms, id, fresh=False):
    return borrow(rooms, id)


def taking_each_page_for_the_last(run_job, *arguments):
    result = run_job(*arguments)
    return result._replace(more=False) if isinstance(result, Fetched) else result


def with_no_way_back(apply, access, command, sender, rollback):
    apply(access, command, sender, Rollback())


FAULTS = {
    an_invite_revoked_through_one_process_reads_nothing_through_another: (
        "dotboard.server",
        "Rooms.borrow",
        without_reading_the_log,
    ),
    a_joiner_sees_all_of_a_log_that_has_grown_by_several_pages: (
        "dotboard.store",
        "run_job",
        taking_each_page_for_the_last,
    ),
    a_role_is_not_taken_away_before_that_is_committed: (
        "dotboard.sync",
        "AccessList.apply",
        with_no_way_back,
    ),
}


@pytest.fixture(autouse=True)
def long_slices(monkeypatch):
    """A slice's end also reads on, which would hide a page that is wrongly taken for the last."""
    monkeypatch.setattr("dotboard.server.scheduler.SLICE_S", 60)


@pytest.mark.parametrize("check", FAULTS)
async def test_that(check):
    await check()


@pytest.mark.parametrize("check", FAULTS)
async def test_a_planted_fault_is_caught(check):
    with wrapped(*FAULTS[check]), pytest.raises(AssertionError, match="stale"):
        await check()
