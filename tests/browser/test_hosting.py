"""The page and the client inside somebody else's app."""

import re

import pytest
from playwright.async_api import expect
from starlette.applications import Starlette
from starlette.responses import HTMLResponse
from starlette.routing import Mount, Route

from dotboard.schema import KANBAN
from dotboard.server import BoardServer, Identity
from tests.browser.chromium import Visitor
from tests.browser.node import ROOT
from tests.live import serving

pytestmark = pytest.mark.asyncio(loop_scope="module")


def host_of(boards, prefix="/teams/7/retro"):
    home = Route("/", lambda request: HTMLResponse("<title>Host</title>"))
    return Starlette(routes=[home, Mount(prefix, boards)], lifespan=boards.lifespan)


def by_cookie(request, board_id, token):
    name = request.cookies.get("user")
    return name and Identity(name, "facilitator", name)


async def test_the_page_works_under_a_prefix_with_the_hosts_cookie(browser):
    boards = BoardServer("memory://", authenticate=by_cookie)
    async with serving(host_of(boards)) as url:
        await boards.create_board("Sprint 12", id="s12", columns={"__proto__": "<i>Odd</i>"})
        profile = await browser.new_context()
        tab = await Visitor.open(profile, f"{url}/teams/7/retro/boards/s12")
        await expect(tab.page.get_by_text("does not open the board")).to_be_visible()

        async def log_in(name):
            await profile.add_cookies([{"name": "user", "value": name, "url": url}])
            await tab.page.reload()
            await tab.saved()

        await log_in("Ann")
        await tab.add("<i>Odd</i>", "Ann's secret")
        for name in ("Invite", "Start a new board"):
            await expect(tab.button(name)).to_have_count(0)
        await tab.press("Export")
        async with tab.page.expect_download() as download:
            await tab.press("JSON")
        assert "Ann's secret" in (await (await download.value).path()).read_text(encoding="utf-8")

        await log_in("Bo")
        await expect(tab.texts()).to_have_count(0)


async def test_the_manuals_example_runs(browser):
    manual = (ROOT / "docs/browser.md").read_text(encoding="utf-8")
    example, *_ = re.findall(r"```js\n(.*?)```", manual, re.S)
    boards = BoardServer("memory://")
    async with serving(host_of(boards, "/retro")) as url:
        info = await boards.create_board("Sprint 12", id="sprint-12")
        link = f"{url}/#{info.invites['participant']}"
        tab = await Visitor.open(await browser.new_context(), link)

        await tab.page.add_script_tag(type="module", content=example)

        await expect(tab.page).to_have_title("1 on the board, 0 pending")


async def test_a_hosts_own_page_uses_the_client(browser):
    boards = BoardServer("memory://", page=False)
    async with serving(host_of(boards)) as url:
        info = await boards.create_board("Ideas", id="b", mode="open", fields=["x.size"])
        tab = await Visitor.open(await browser.new_context(), url)

        told = await tab.page.evaluate(
            """async (token) => {
              const { connect, ops } = await import("/teams/7/retro/static/dotboard.js");
              const url = "/teams/7/retro/boards/b";
              const reasonOf = (promise) => promise.catch((error) => error.reason);
              const ann = await connect(url, { token, name: "Ann" });
              const bo = await connect(`${url}#${await ann.invite("viewer")}`, { outbox: null });
              const { id } = ann.do(ops.CreateSticker("Draft", ann.place("stop")));
              await ann.synced();
              const seq = ann.seq;
              ann.do(ops.EditText(id, "Deploys lag"));
              ann.do(ops.SetField(id, "x.size", [1, true]));
              ann.do(ops.Vote(id));
              await ann.configure({ vote_limit: 5 });
              await bo.synced();
              const { text, votes, fields } = bo.view().stickers.get(id);
              return {
                sticker: [text, votes, [...fields], bo.author(id)],
                own: [ann.mine.size, ann.votesLeft, bo.mine.size, bo.can(ops.Delete(id))],
                found: (await bo.search("deploy")).map((hit) => hit.text),
                history: (await bo.history(id, "text")).map((revision) => revision.value),
                then: (await bo.viewAt(seq)).stickers.get(id).text,
                changes: (await bo.activity({ entity: id, limit: 2 })).map((one) => one.after),
                restored: await ann.restore({ at: seq }).then(async () => {
                  const past = await bo.viewAt(new Date(bo.nowMs() + 60_000));
                  return [past, bo.view()].map((view) => view.stickers.get(id).text);
                }),
                refusals: [
                  await reasonOf(bo.resetVotes()),
                  await reasonOf(ann.startTimer(-1)),
                  await reasonOf(connect(url, { token: "wrong", outbox: null })),
                  await reasonOf(connect("/elsewhere")),
                  await ann.revoke(bo.user).then(() => reasonOf(bo.synced())),
                ],
              };
            }""",
            info.invites["owner"],
        )

    assert told == {
        "sticker": ["Deploys lag", 1, [["x.size", [1, True]]], "Ann"],
        "own": [2, 4, 0, False],
        "found": ["Deploys lag"],
        "history": ["Draft", "Deploys lag"],
        "then": "Draft",
        "changes": [{"x.size": [1, True]}, {"text": "Deploys lag"}],
        "restored": ["Draft", "Draft"],
        "refusals": ["forbidden", "invalid_shape", "unauthorized", "invalid_url", "revoked"],
    }


async def test_the_manuals_example_of_another_type_runs(browser, boards):
    manual = (ROOT / "docs/browser.md").read_text(encoding="utf-8")
    _, example, *_ = re.findall(r"```js\n(.*?)```", manual, re.S)
    info = await boards.create_board("Team", schema=KANBAN)
    tab = await Visitor.open(await browser.new_context(), boards.url)

    logged = await tab.page.evaluate(
        """async ([url, token]) => {
          const { connect, ops, perform } = await import("/static/dotboard.js");
          const board = await connect(url, { token: async () => token });
          const [[[column]], logged] = [board.settings.columns, []];
          const console = { log: (line) => logged.push(line) };
        """
        + example
        + "await board.synced(); return [...logged, ...board.rejections]; }",
        [f"/boards/{info.id}", info.invites["participant"]],
    )

    assert logged == ["Bob", "Fixed"]
    async with boards.open(info.id, Identity("cy")) as board:
        assert sorted(e.kind for e in board.view().entities.values()) == ["card", "comment"]
