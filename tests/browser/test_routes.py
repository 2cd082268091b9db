import re

import httpx
import pytest

from dotboard.server import BoardServer
from tests.browser.node import ROOT

PAGE = ROOT / "packages/web/static/page"


async def get(path, page=True, **headers):
    transport = httpx.ASGITransport(BoardServer("memory://", page=page))
    async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:
        return await client.get(path, headers=headers)


async def script_of_the_page():
    return re.search(r'src="\.\.(.*?)"', (await get("/boards/any")).text)[1]


@pytest.mark.parametrize("path", ["/", "/boards/any"])
async def test_the_page_runs_only_its_own_scripts(path):
    policy = (await get(path)).headers["content-security-policy"]

    assert "default-src 'none'; script-src 'self';" in policy
    assert "unsafe" not in policy
    assert policy in " ".join((ROOT / "docs/page.md").read_text(encoding="utf-8").split())


async def test_without_the_page_the_client_is_still_served():
    assert (await get("/boards/any", page=False)).status_code == 404
    assert (await get("/", page=False)).status_code == 404
    for path in (await script_of_the_page(), "/static/page/worker.js", "/saved/links"):
        assert (await get(path, page=False)).status_code == 404
    client = await get("/static/dotboard.js", page=False)
    assert client.headers["content-type"] == "text/javascript; charset=utf-8"


async def test_an_unchanged_module_is_not_sent_again():
    etag = (await get("/static/dotboard.js")).headers["etag"]

    assert (await get("/static/dotboard.js", **{"If-None-Match": etag})).status_code == 304
    assert (await get("/static/react.js", **{"If-None-Match": etag})).status_code == 200


async def test_the_pages_files_are_served_only_under_their_own_release():
    script = await script_of_the_page()

    assert "immutable" in (await get(script)).headers["cache-control"]
    assert (await get("/boards/any")).headers["cache-control"] == "no-cache"
    for other in ("/static/page/main.js", "/static/0123456789abcdef/page/main.js"):
        answer = await get(other)
        assert (answer.status_code, answer.headers["cache-control"]) == (404, "no-store")


@pytest.mark.parametrize("name", ["%2e%2e/page.py", "client", "", "a%00.js", "/dotboard.js"])
async def test_only_the_shipped_files_are_served(name):
    assert (await get(f"/static/{name}")).status_code == 404


def test_the_page_is_built_only_on_the_clients_public_names():
    """`dotboard.js` exports nothing else, and a board keeps its own parts in private fields."""
    imported = {
        (path.parent / name).resolve()
        for path in PAGE.rglob("*.js")
        for name in re.findall(r"""(?:from|import)[ (]+["']([^"']+)["']""", path.read_text("utf-8"))
    }

    outside = {path for path in imported if not (path.is_relative_to(PAGE) and path.is_file())}
    assert outside == {PAGE.parent / "dotboard.js"}


def test_the_styles_use_no_colour_that_safari_has_only_from_18_on():
    styles = "".join(path.read_text(encoding="utf-8") for path in PAGE.glob("*.css"))

    rules = re.sub(r"/\*.*?\*/", "", styles, flags=re.S)

    assert "--surface" in rules
    assert re.findall(r"light-dark\(|\(from ", rules) == []
