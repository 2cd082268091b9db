"""The client and the page, with a server in between that redirects or refuses."""

import pytest
from playwright.async_api import expect
from starlette.responses import PlainTextResponse, RedirectResponse

from dotboard.server import BoardServer
from tests.browser.chromium import Visitor
from tests.live import serving

pytestmark = pytest.mark.asyncio(loop_scope="module")

CONNECT = """async (link) => {
  const { connect } = await import("/static/dotboard.js");
  return connect(link, { outbox: null, timeoutMs: 1000 }).catch((error) => error.message);
}"""


class Proxy:
    """Passes requests on to the boards, unless `answer(scope)` gives a response of its own."""

    def __init__(self, answer):
        self.boards, self.answer, self.paths = BoardServer("memory://"), answer, []

    async def __call__(self, scope, receive, send):
        response = None
        if scope["type"] != "lifespan":
            self.paths.append(scope["path"])
            response = self.answer(scope)
        await (response or self.boards)(scope, receive, send)


def elsewhere():
    """Another origin, which would welcome any header."""
    welcoming = {"Access-Control-Allow-Origin": "*", "Access-Control-Allow-Headers": "*"}
    return Proxy(lambda scope: PlainTextResponse("", headers=welcoming))


async def test_an_export_follows_no_redirect_to_another_origin(browser):
    other = elsewhere()
    proxy = Proxy(lambda scope: scope["path"].endswith("/export") and RedirectResponse(other_url))
    async with serving(other) as other_url, serving(proxy) as url:
        info = await proxy.boards.create_board("Sprint 12")
        link = f"{url}/boards/{info.id}#{info.invites['owner']}"
        # The page's policy forbids it too, but a proxy may replace the policy.
        ann = await Visitor.join(browser, link, "Ann", bypass_csp=True)

        await ann.press("Export")
        await ann.press("JSON")

        await expect(ann.dialog).to_contain_text("cannot be reached")
    assert other.paths == []


async def test_the_client_follows_no_redirect_and_says_so(browser):
    other = elsewhere()

    def redirect(scope):
        return scope.get("method") != "GET" and RedirectResponse(other_url + scope["path"])

    proxy = Proxy(redirect)
    async with serving(other) as other_url, serving(proxy) as url:
        tab = await Visitor.open(await browser.new_context(), f"{url}/static/dotboard.js")

        assert "the server redirects" in await tab.page.evaluate(CONNECT, "/boards/b#token")

    assert "/boards/b" in proxy.paths
    assert other.paths == []


async def test_a_proxys_refusal_is_named(browser):
    proxy = Proxy(lambda scope: scope.get("method") != "GET" and PlainTextResponse("", 403))
    async with serving(proxy) as url:
        tab = await Visitor.open(await browser.new_context(), f"{url}/static/dotboard.js")

        assert "HTTP 403" in await tab.page.evaluate(CONNECT, "/boards/b#token")
