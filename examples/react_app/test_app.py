import shutil
import tarfile
from pathlib import Path

import pytest
from playwright.async_api import expect
from starlette.staticfiles import StaticFiles
from typer.testing import CliRunner

from dotboard.cli.app import app as cli
from dotboard.crdt import ops
from dotboard.schema import Schema
from dotboard.server import BoardServer, Deny, Identity
from tests.browser.chromium import Visitor, chromium, executable
from tests.browser.node import ROOT, program, run
from tests.live import serving, until

HERE = Path(__file__).parent


# It stands where React's developer tools would, and names the components that each commit rendered.
WATCH_RENDERS = """
window.rendered = [];
const walk = (fiber) => {
  for (; fiber; fiber = fiber.sibling) {
    const PERFORMED_WORK = 1;
    if (typeof fiber.type === "function" && fiber.flags & PERFORMED_WORK) {
      rendered.push(fiber.type.name);
    }
    if (fiber.child !== fiber.alternate?.child) walk(fiber.child);
  }
};
window.__REACT_DEVTOOLS_GLOBAL_HOOK__ = {
  supportsFiber: true,
  inject: () => 1,
  onCommitFiberRoot: (_, root) => walk(root.current),
};
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A copy of the app, type-checked and built on the packed client, in strict mode."""
    tmp_path = tmp_path_factory.mktemp("react")
    npm, client, app = program("npm"), tmp_path / "client", tmp_path / "app"
    executable()
    if not (HERE / "node_modules/react").exists():
        pytest.skip("no React: run `npm install` in examples/react_app")
    (tmp_path / "node_modules").symlink_to(HERE / "node_modules")

    # Packing writes files, and another test may be packing the repository at this moment.
    shutil.copytree(ROOT / "packages/web/static", client / "packages/web/static")
    for name in ("package.json", "tsconfig.json"):
        shutil.copy(ROOT / name, client)
    run(npm, "pack", cwd=client)

    shutil.copytree(HERE, app, ignore=shutil.ignore_patterns("node_modules", "dist"))
    with tarfile.open(*client.glob("*.tgz")) as packed:
        packed.extractall(app / "node_modules", filter="data")
    (app / "node_modules/package").rename(app / "node_modules/dotboard")
    # React is strict only in its development build.
    development = "--minify=false", "--keep-names", '--define:process.env.NODE_ENV="development"'
    run(npm, "run", "build", "--", *development, cwd=app)
    return app


def validate(context, params):
    if isinstance(params, ops.Create) and params.values.get("title") == "Spam":
        raise Deny("No spam, please")


async def test_the_app_shows_and_changes_a_board_on_another_origin(built):
    async with (
        serving(StaticFiles(directory=built, html=True), lifespan="off") as site,
        serving(boards := BoardServer("memory://", origins=[site], validate=validate)) as server,
        chromium() as browser,
    ):
        info = await boards.create_board("Team", mode="kanban", columns=["todo", "done"])
        link = f"{site}/#{server}/boards/{info.id}#{info.invites['participant']}"
        page = (await Visitor.open(await browser.new_context(), link)).page
        async with boards.open(info.id, Identity("bo")) as bo:
            card = bo.do(ops.Create("card", {"title": "<b>Ship it</b>", "place": bo.place("todo")}))
            await page.get_by_role("button", name="Move on").click()
            await expect(page.get_by_role("region", name="done")).to_contain_text("<b>Ship it</b>")
            await until(lambda: bo.view().entities[card.id].column == "done")

            bo.do(ops.Create("comment", {"on": card.id, "text": "At last"}))
            await expect(page.get_by_role("listitem")).to_contain_text("💬 1")

            for title in ("Spam", "Test it"):
                await page.get_by_label("Add to todo").fill(title)
                await page.keyboard.press("Enter")
                await expect(page.get_by_label("Add to todo")).to_be_empty()
            await expect(page.get_by_role("alert")).to_contain_text("No spam, please")
            await until(lambda: bo.view().columns["todo"])
            assert [card.values["title"] for card in bo.view().columns["todo"]] == ["Test it"]


async def test_moving_one_of_5000_shapes_renders_one_component(built):
    schema = Schema.from_json((HERE / "shapes.json").read_bytes())
    async with (
        serving(StaticFiles(directory=built, html=True), lifespan="off") as site,
        serving(boards := BoardServer("memory://", origins=[site])) as server,
        chromium() as browser,
    ):
        info = await boards.create_board("Shapes", schema=schema, columns=["canvas"])
        async with boards.open(info.id, Identity("bo")) as bo:
            for number in range(5_000):
                at = number % 100 * 12, number // 100 * 12
                last = bo.do(ops.Create("shape", {"place": bo.place("canvas"), "at": at})).id
            await bo.synced()
            profile = await browser.new_context()
            await profile.add_init_script(WATCH_RENDERS)
            link = f"{site}/#{server}/boards/{info.id}#{info.invites['participant']}"
            page = (await Visitor.open(profile, link)).page
            shapes = page.locator(".shape")
            await expect(shapes).to_have_count(5_000)
            await expect(page.get_by_text("Here now")).to_contain_text("a guest")
            assert (await page.evaluate("rendered.splice(0)")).count("Square") == 5_000

            bo.do(ops.Write(last, {"at": (5, 700)}))
            await expect(shapes.last).to_have_css("top", "700px")
            assert await page.evaluate("rendered.splice(0)") == ["Square"]

            box = await shapes.first.bounding_box()
            await page.mouse.move(box["x"] + 5, box["y"] + 5)
            await page.mouse.down()
            await page.mouse.move(box["x"] + 35, box["y"] + 45)
            await page.mouse.up()
            await until(lambda: bo.view().children("canvas")[0].values["at"] == (30, 40))
            assert await page.evaluate("rendered.splice(0)") == ["Square"]


@pytest.mark.parametrize(("name", "type"), [("kanban", "kanban"), ("shapes", HERE / "shapes.json")])
def test_the_generated_types_are_up_to_date(name, type):
    command = ["types", str(type), "--typescript", str(HERE / f"src/{name}-types.ts"), "--check"]

    assert CliRunner().invoke(cli, command).exit_code == 0
