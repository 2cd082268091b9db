"""`dotboard/react` in Chromium, in strict mode, with the newest React and the oldest."""

import json

import pytest
import pytest_asyncio
from playwright.async_api import expect

from dotboard.crdt import ops
from dotboard.server import Identity
from tests.browser.chromium import Visitor
from tests.browser.node import ROOT, run
from tests.typed.board_types import PLANNER

pytestmark = pytest.mark.asyncio(loop_scope="module")

FOLDERS = {"newest": "examples/react_app", "oldest": "tests/browser/bounds"}


@pytest.fixture(scope="module", params=FOLDERS)
def bundle(request):
    for folder in ("examples/react_app", FOLDERS[request.param]):
        if not (ROOT / folder / "node_modules/react").exists():
            pytest.skip(f"no React: run `npm install` in {folder}")
    esbuild = ROOT / "examples/react_app/node_modules/.bin/esbuild"
    modules = ROOT / FOLDERS[request.param] / "node_modules"
    return run(esbuild, "--bundle", "tests/browser/react-probe.js", NODE_PATH=str(modules))


class Probe:
    def __init__(self, page):
        self.page, self.run = page, page.evaluate

    async def show(self, hook):
        await self.run(f"show(() => {hook})")

    async def shows(self, value):
        text = json.dumps(value, separators=(",", ":"))
        await expect(self.page.locator("output")).to_have_text(text)

    async def renders_after(self, bo, params):
        """How often the component's function runs for another user's operation."""
        await self.run("renders = 0")
        bo.do(params)
        await bo.synced()
        await self.run("board.synced().then(() => new Promise(requestAnimationFrame))")
        return await self.run("renders")


@pytest_asyncio.fixture(loop_scope="module")
async def info(boards):
    return await boards.create_board("Plan", schema=PLANNER, columns=["todo"])


@pytest_asyncio.fixture(loop_scope="module")
async def bo(boards, info):
    async with boards.open(info.id, Identity("bo", name="Bo")) as board:
        yield board


@pytest_asyncio.fixture(loop_scope="module")
async def probe(bundle, browser, boards, info):
    page = (await Visitor.open(await browser.new_context(), f"{boards.url}/static/react.js")).page
    warnings = []
    page.on("console", lambda line: line.type == "error" and warnings.append(line.text))
    await page.evaluate(bundle)
    connecting = "async (link) => { window.board = await connect(link, { name: 'Ann' }) }"
    await page.evaluate(connecting, boards.link(info, "participant"))
    yield Probe(page)
    assert [text for text in warnings if "404" not in text] == []  # the page has no icon


def add_list(bo):
    return bo.do(ops.Create("list", {"name": "Soon", "place": bo.place("todo")})).id


def add_card(bo, parent, title="Ship", **values):
    return bo.do(ops.Create("card", {"title": title, "place": bo.place(parent), **values})).id


async def test_an_entity_follows_its_id_and_renders_only_for_its_own_changes(probe, bo):
    soon = add_list(bo)
    one, two = add_card(bo, soon, "One"), add_card(bo, soon, "Two")
    await probe.show(f"useEntity(board, '{one}')?.values.title")
    await probe.shows("One")

    assert await probe.renders_after(bo, ops.Write(two, {"title": "Other"})) == 0
    assert await probe.renders_after(bo, ops.Write(one, {"title": "First"})) == 2  # as it is strict
    await probe.shows("First")

    await probe.show(f"useEntity(board, '{two}', typedKind('card'))?.title")
    await probe.shows("Other")
    bo.do(ops.Delete(soon))
    await probe.shows(None)
    for nothing in ("null", f"'{one}', typedKind('label')"):
        await probe.show(f"useEntity(board, {nothing}) ?? {json.dumps(nothing)}")
        await probe.shows(nothing)


async def test_lists_render_for_their_order_and_not_for_their_items(probe, bo):
    soon, bug = add_list(bo), bo.do(ops.Create("label", {"name": "bug"})).id
    one, two = add_card(bo, soon, labels=[bug]), add_card(bo, soon)
    await probe.show(f"""[
        useChildren(board, '{soon}'), useChildren(board, '{soon}', 'list'),
        useReferring(board, '{bug}', typedKind('card')),
    ]""")
    await probe.shows([[one, two], [], [one]])

    assert await probe.renders_after(bo, ops.Write(one, {"title": "First"})) == 0

    bo.do(ops.Move(two, bo.place(soon, before=one)))
    bo.do(ops.Add(two, "labels", bug))
    await probe.shows([[two, one], [], [one, two]])

    await probe.run("show(null)")
    await probe.show(f"useChildren(board, '{soon}', 'crad')")
    await expect(probe.page.locator("output")).to_contain_text("no kind 'crad'")


async def test_a_reader_may_make_a_new_object_and_an_unmounted_one_is_left_alone(probe, bo):
    await probe.run("window.reads = 0")
    await probe.show("""[
        useBoard(board, (board) => (window.reads++, { title: board.settings.title })),
        usePeople(board).map(({ name }) => name).sort(),
        useBoard(board).entities.size,
    ]""")
    add_list(bo)
    await probe.shows([{"title": "Plan"}, ["Ann", "Bo"], 1])
    assert await probe.run("reads") > 0

    await probe.run("show(null), window.reads = 0")
    assert await probe.renders_after(bo, ops.Create("label", {"name": "bug"})) == 0
    assert await probe.run("reads") == 0
