import shutil
import tarfile
from pathlib import Path

import pytest
from playwright.async_api import expect
from starlette.staticfiles import StaticFiles

from dotboard.crdt import ops
from dotboard.server import BoardServer, Deny, Identity
from tests.browser.chromium import Visitor, chromium, executable
from tests.browser.node import ROOT, program, run
from tests.live import serving, until

HERE = Path(__file__).parent


@pytest.fixture
def built(tmp_path):
    """A copy of the app, type-checked and built on the packed client."""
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
    run(npm, "run", "build", cwd=app)
    return app


def validate(context, params):
    if isinstance(params, ops.Create) and params.values["title"] == "Spam":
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

            for title in ("Spam", "Test it"):
                await page.get_by_label("Add to todo").fill(title)
                await page.keyboard.press("Enter")
                await expect(page.get_by_label("Add to todo")).to_be_empty()
            await expect(page.get_by_role("alert")).to_contain_text("No spam, please")
            await until(lambda: bo.view().columns["todo"])
            assert [card.values["title"] for card in bo.view().columns["todo"]] == ["Test it"]
