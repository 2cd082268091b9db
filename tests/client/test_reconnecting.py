"""Connections that fail: what is refused, what is raised, and what the log says."""

import asyncio
import logging
import shutil
import socket
import ssl
import subprocess
from contextlib import asynccontextmanager

import pytest
from websockets import Headers, InvalidStatus, Response
from websockets.asyncio.server import serve

from dotboard.client import Disconnected, connect, connection, link, reconnecting
from dotboard.client.errors import LastingDialError, Redirected
from dotboard.client.reconnecting import DialErrorLog
from dotboard.crdt import ops
from dotboard.protocol.packing import pack
from tests.live import until

TOKEN = "a-secret-token"
PRIVATE = "a private text"


@pytest.fixture(autouse=True)
def eager(monkeypatch, caplog):
    monkeypatch.setattr(reconnecting, "_FIRST_RETRY_S", 0.001)
    monkeypatch.setattr(reconnecting, "_LAST_RETRY_S", 0.001)
    caplog.set_level(logging.DEBUG, "dotboard.client")


def logged(caplog, level):
    records = [record for record in caplog.records if record.name == "dotboard.client"]
    return [record.getMessage() for record in records if record.levelno == level]


@asynccontextmanager
async def stand_in(*, status=None, location=None, says=None, port=0, **options):
    """A server that notes each request's path. With a `status`, it refuses the board's."""

    def answer(peer, request):
        paths.append(request.path)
        if status and request.path == "/boards/b":
            response = peer.respond(status, "")
            if location:
                response.headers["Location"] = location
            return response
        return None

    async def reply(peer):
        async for _ in peer:
            if says:
                await peer.send(pack([says]))

    paths = []
    async with serve(reply, "127.0.0.1", port, process_request=answer, **options) as server:
        server.paths, server.port = paths, server.sockets[0].getsockname()[1]
        server.url = f"ws://127.0.0.1:{server.port}/boards/b"
        yield server


async def failure_of(url, **options):
    with pytest.raises(Disconnected) as caught:
        async with connect(url, token=TOKEN, **options):
            pass
    return caught.value


async def warnings_of_five_tries(caplog, url, **options):
    trying = asyncio.create_task(failure_of(url, timeout_s=60, **options))
    await until(lambda: len(logged(caplog, logging.DEBUG)) >= 5 or trying.done())
    trying.cancel()
    await asyncio.wait([trying])
    assert trying.cancelled()
    assert TOKEN not in caplog.text
    assert PRIVATE not in caplog.text
    return logged(caplog, logging.WARNING)


@pytest.mark.parametrize("scheme", ["ws:", "http:", ""])
async def test_a_redirect_to_another_origin_is_refused_before_anything_goes_there(scheme):
    last_word = {"type": "closing", "reason": "revoked", "message": "", "retry": False}
    async with stand_in(says=last_word) as other:
        location = f"{scheme}//127.0.0.1:{other.port}/boards/b?token={TOKEN}"
        async with stand_in(status=307, location=location) as first:
            error = await failure_of(first.url)

    assert (error.reason, other.paths) == ("redirected", [])
    assert f"another origin, ws://127.0.0.1:{other.port}," in error.message
    assert TOKEN not in error.message


async def test_a_redirect_within_the_origin_is_followed():
    last_word = {"type": "closing", "reason": "revoked", "message": "", "retry": False}
    async with stand_in(status=308, location="/new/boards/b", says=last_word) as server:
        error = await failure_of(server.url)

    assert (error.reason, server.paths) == ("revoked", ["/boards/b", "/new/boards/b"])


async def test_an_open_board_warns_of_a_redirect_and_waits_it_out(site, join, caplog):
    async with join() as ann, stand_in() as other:
        await site.down()
        ann.do(ops.CreateAction(PRIVATE))
        async with stand_in(status=302, location=other.url, port=site.port) as portal:
            await until(lambda: len(portal.paths) >= 3)
        await site.up()
        await ann.synced()

        assert (ann.pending, other.paths) == (0, [])
    assert sum("another origin" in line for line in logged(caplog, logging.WARNING)) == 1
    assert logged(caplog, logging.INFO) == ["board 'b' is connected again"]


@pytest.mark.parametrize(
    ("server", "cause"),
    [
        ({"status": 401}, "HTTP 401"),
        ({"status": 302}, "HTTP 302"),
        ({"status": 302, "location": "ws://127.0.0.1:port/"}, "HTTP 302"),
        ({"says": {"type": "authors", "names": {PRIVATE: 7}}}, "cannot read"),
    ],
)
async def test_a_failure_that_waiting_will_not_mend_is_one_warning(caplog, server, cause):
    async with stand_in(**server) as server:
        [warning] = await warnings_of_five_tries(caplog, f"{server.url}#{TOKEN}")

    assert "board 'b'" in warning
    assert cause in warning


async def test_a_bad_certificate_is_one_warning(caplog, tmp_path):
    openssl = shutil.which("openssl") or pytest.skip("no openssl: install it")
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test"
    command = [openssl, *request.split(), "-keyout", "key.pem", "-out", "cert.pem"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")

    async with stand_in(ssl=context) as server:
        [warning] = await warnings_of_five_tries(caplog, server.url.replace("ws:", "wss:"))

    assert "certificate is refused: self" in warning


async def test_a_proxy_that_is_briefly_without_its_server_is_no_warning(caplog):
    async with stand_in(status=502) as server:
        assert await warnings_of_five_tries(caplog, server.url) == []


async def test_a_header_that_cannot_be_sent_is_not_quoted(caplog):
    async with stand_in() as server:
        headers = {"Authorization": f"Bearer {TOKEN}\n"}
        error = await failure_of(server.url, headers=headers, timeout_s=0)

    assert "Authorization holds a line break" in error.message
    assert TOKEN not in error.message + caplog.text


async def test_a_server_that_never_answers_the_hello_is_given_up(monkeypatch):
    monkeypatch.setattr(reconnecting, "_GREETING_S", 0.01)
    async with stand_in() as server:
        error = await failure_of(server.url, timeout_s=0)

    assert "did not answer the hello" in error.message


async def test_the_timeout_cuts_a_handshake_that_hangs(monkeypatch):
    monkeypatch.setattr(connection, "_FIRST_TRY_S", 0)
    with socket.create_server(("127.0.0.1", 0)) as mute:
        port = mute.getsockname()[1]
        error = await failure_of(f"ws://127.0.0.1:{port}/boards/b", timeout_s=0.01)

    assert "did not answer in time" in error.message


def warned_at(caplog, errors, error, seconds, connects=False):
    """The seconds at which a failure gave a warning."""
    found = []
    for now_s in seconds:
        caplog.clear()
        if connects:
            errors.connected(now_s - 0.5)
        errors.failed(error, now_s)
        found += [now_s] * len(logged(caplog, logging.WARNING))
    return found


@pytest.mark.parametrize("connects", [False, True])
def test_an_outage_is_a_warning_once_it_lasts_and_then_now_and_again(caplog, connects):
    """A connection that drops again at once does not end the outage."""
    assert warned_at(caplog, DialErrorLog("b"), OSError(), range(700), connects) == [10, 310, 610]


def test_a_steady_connection_ends_an_outage(caplog):
    errors = DialErrorLog("b")
    assert warned_at(caplog, errors, OSError(), range(20)) == [10]
    errors.connected(20)
    assert warned_at(caplog, errors, OSError(), range(40, 60)) == [50]


def test_a_lasting_error_that_follows_an_outage_has_a_warning_of_its_own(caplog):
    errors = DialErrorLog("b")
    assert warned_at(caplog, errors, OSError(), range(20)) == [10]
    assert warned_at(caplog, errors, LastingDialError("HTTP 401"), range(20, 400)) == [20, 320]


@pytest.mark.parametrize(
    ("location", "followed"),
    [
        ("wss://boards.example/boards/b", True),
        ("wss://boards.example:8443/boards/b", False),
        ("wss://other.example/boards/b", False),
    ],
)
def test_a_redirect_to_the_same_site_under_tls_is_followed(location, followed):
    answer = InvalidStatus(Response(301, "Moved", Headers(Location=location)))

    outcome = link._ConnectWithinOrigin("ws://boards.example/boards/b").process_redirect(answer)

    assert isinstance(outcome, Redirected) != followed
