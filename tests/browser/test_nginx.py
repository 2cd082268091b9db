"""A whole retro behind nginx, with TLS, Basic auth and a path, as docs/operations.md sets it up."""

import re
import shutil
import socket
import subprocess

import pytest
import pytest_asyncio
from playwright.async_api import expect

from tests.browser.chromium import Visitor
from tests.browser.node import ROOT
from tests.live import until

pytestmark = pytest.mark.asyncio(loop_scope="module")

OPTIONS = {
    "ignore_https_errors": True,  # the certificate is self-signed
    "http_credentials": {"username": "team", "password": "sesame"},
}
CONFIGURATION = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    access_log off;
    {temporary}
    server {{
        listen 127.0.0.1:{port} ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem;
        auth_basic team; auth_basic_user_file users;
        {location}
    }}
}}
"""


@pytest_asyncio.fixture(loop_scope="module")
async def site(boards, tmp_path):
    nginx = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
    if not (nginx and shutil.which("openssl")):
        pytest.skip("no nginx or no openssl: install them")
    request = (
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key.pem -out cert.pem"
    )
    subprocess.run(request.split(), cwd=tmp_path, check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    manual = (ROOT / "docs/operations.md").read_text(encoding="utf-8")
    [location] = re.findall(r"```nginx\n(.*?)```", manual, re.S)
    location, replaced = re.subn(r"http://127\.0\.0\.1:8000", boards.url, location)
    assert replaced == 1
    uses = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temporary = " ".join(f"{use}_temp_path {use};" for use in uses)
    text = CONFIGURATION.format(port=port, location=location, temporary=temporary)
    (tmp_path / "users").write_text("team:{PLAIN}sesame\n")
    (tmp_path / "nginx.conf").write_text(text)

    with subprocess.Popen([nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            await until(lambda: (tmp_path / "nginx.pid").exists() or process.poll() is not None)
            yield f"https://127.0.0.1:{port}/retro"
        finally:
            process.terminate()


async def test_a_whole_retro(browser, boards, info, site):
    ann = await Visitor.join(browser, boards.link(info, "owner", site), "Ann", **OPTIONS)
    await ann.press("Invite")
    await ann.press("Make a link for a participant")
    link = await ann.dialog.get_by_role("textbox").input_value()
    await ann.press("Close")
    bo = await Visitor.join(browser, link, "Bo", **OPTIONS)

    await ann.add("Stop", "Deploys are slow")
    await bo.add("Start", "Flaky tests")
    await bo.saved()
    await ann.press("Reveal")
    await ann.press("Reveal stickers")
    await expect(bo.texts()).to_have_count(2)
    await bo.drag("Flaky tests", onto=bo.card("Deploys are slow"))
    await ann.edit("Untitled group", "The pipeline")
    await ann.press("Next: Vote")
    await bo.press("Vote for: The pipeline")
    await expect(ann.page.get_by_text("1 person has voted")).to_be_visible()
    await ann.press("Next: Discuss")
    await bo.page.get_by_label("Add an action").press_sequentially("Cache the build\n")
    await expect(ann.card("Cache the build")).to_contain_text("About: The pipeline")
    await ann.press("Next: Actions")
    await ann.press("Export")
    assert "Cache the build" in await ann.download("JSON")
    await ann.press("Close")

    await ann.press("Next board")
    await ann.press("Start the board")
    await expect(ann.dialog).to_contain_text("Invite people")
    await ann.press("Close")
    await expect(ann.texts()).to_have_text(["Cache the build"])
    await ann.page.get_by_role("link", name="Your boards").click()
    await expect(ann.page.get_by_role("link")).to_have_text(["Sprint 13", "Sprint 12"])
    assert all(url.startswith(site) for url in ann.requests + bo.requests)


async def test_a_trailing_slash_stays_under_the_path(browser, info, site):
    address = f"{site}/boards/{info.id}"
    stranger = await browser.new_context(ignore_https_errors=True)
    assert (await stranger.request.get(address)).status == 401

    ann = await Visitor.join(browser, f"{address}/#{info.invites['owner']}", "Ann", **OPTIONS)

    assert ann.page.url == address
