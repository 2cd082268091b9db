"""A hook that hangs or raises harms only the user whom it is about."""

import asyncio
import threading
from contextlib import suppress

import httpx
import pytest

from dotboard.crdt import ops
from dotboard.errors import DotboardError
from dotboard.server import BoardServer, Identity, Limits
from tests.live import until
from tests.server.test_hooks import hosted, texts


@pytest.fixture
def gate():
    gate = threading.Event()
    yield gate
    gate.set()


def get(boards, path, token):
    async def send():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(boards)) as http:
            response = await http.get(f"http://x{path}", headers={"Dotboard-Token": token})
            return response.status_code

    return asyncio.create_task(send())


async def test_a_plain_authorize_that_hangs_leaves_its_operation_pending(gate, caplog):
    hung = []

    def authorize(identity, board_id, params):
        return identity.user == "bob" or hung.append(1) or gate.wait()

    async with hosted(authorize=authorize, limits=Limits(hook_timeout_s=0.05)) as (ann, bob):
        ann.do(ops.CreateAction("Ann's"))
        await until(lambda: caplog.text.count("authorize gave no answer") > 3)
        bob.do(ops.CreateAction("Bob's"))
        await bob.synced()
        assert (texts(bob), ann.pending, len(hung)) == (["Bob's"], 1, 2)

        gate.set()

        await until(lambda: len(texts(bob)) == 2)


@pytest.mark.parametrize(("board", "threads"), [("stuck", 10), ("fine", 2)])
async def test_hung_logins_take_only_their_boards_or_callers_share_of_threads(gate, board, threads):
    hung = []

    def authenticate(request, board_id, token):
        if token != "bob":
            hung.append(1)
            gate.wait()
        return Identity("anybody")

    async with BoardServer("memory://", authenticate=authenticate) as boards:
        for id in ("stuck", "fine"):
            await boards.create_board("Team", id=id)
        tokens = map(str, range(50)) if board == "stuck" else ["ann"] * 50
        waiting = [get(boards, f"/boards/{board}/view", token) for token in tokens]
        await until(lambda: len(hung) >= threads)

        assert await get(boards, "/boards/fine/view", "bob") == 200
        assert len(hung) == threads

        gate.set()
        assert set(await asyncio.gather(*waiting)) == {200}


@pytest.mark.parametrize("path", ["/boards/b/view", "/search?q=a"])
async def test_a_hook_that_ignores_its_cancellation_still_has_a_deadline(path):
    done = asyncio.Event()

    async def hang(*_):
        while not done.is_set():
            with suppress(asyncio.CancelledError):
                await done.wait()

    limits = Limits(hook_timeout_s=0.05)
    async with BoardServer("memory://", authenticate=hang, boards_of=hang, limits=limits) as boards:
        assert await get(boards, path, "ann") == 503
        done.set()


async def test_a_lazy_answer_of_boards_of_is_read_off_the_event_loop():
    threads = []

    def boards_of(request, token):
        threads.append(threading.current_thread())
        yield "b"

    async with BoardServer("memory://", boards_of=boards_of) as boards:
        assert await get(boards, "/search?q=a", "ann") == 200

    assert len(threads) == 1
    assert threading.current_thread() not in threads


@pytest.mark.parametrize("hook", ["validate", "authorize", "async authorize"])
@pytest.mark.parametrize(
    "error", [asyncio.CancelledError, SystemExit, KeyboardInterrupt, StopIteration, GeneratorExit]
)
async def test_whatever_a_hook_raises_refuses_one_operation(hook, error):
    def plain(*args):
        if args[-1].text == "Bad":
            raise error
        return True

    async def awaited(*args):
        return plain(*args)

    async with hosted(**{hook.split()[-1]: awaited if "async" in hook else plain}) as (ann, _):
        ann.do(ops.CreateAction("Bad")), ann.do(ops.CreateAction("Good"))
        await ann.synced()

        assert (texts(ann), len(ann.rejections)) == (["Good"], 1)


async def test_a_validate_that_hangs_refuses_its_user_and_can_no_longer_read_the_board(gate):
    calls, errors = [], []

    def validate(context, params):
        if context.identity.user == "ann":
            calls.append(params.text)
            gate.wait()
            try:
                return context.view
            except DotboardError as error:
                errors.append(error)
        return True

    async with hosted(validate=validate, limits=Limits(validate_timeout_s=0.5)) as (ann, bob):
        ann.do(ops.CreateAction("First")), ann.do(ops.CreateAction("Second"))
        await ann.synced()
        bob.do(ops.CreateAction("Bob's"))
        await bob.synced()
        assert (texts(bob), len(ann.rejections), calls) == (["Bob's"], 2, ["First"])

        gate.set()

        await until(lambda: errors)
