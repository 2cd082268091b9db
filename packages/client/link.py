"""One connection's frames, over a WebSocket or anything else."""

import ipaddress
import re
import ssl
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import NamedTuple, Protocol, TypeAlias
from urllib.parse import urljoin, urlsplit

from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException

from ..protocol.frames import Frame
from ..protocol.limits import MAX_SERVER_FRAME_BYTES
from .errors import Disconnected, LastingDialError, Redirected

_SCHEMES = {"ws": "ws", "wss": "wss", "http": "ws", "https": "wss"}
_PORTS = {"ws": 80, "wss": 443}
_HEADER_NAME = re.compile(r"[-!#$%&'*+.^_`|~0-9a-zA-Z]+")
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")


class Link(Protocol):
    """Both methods raise once the connection has ended."""

    async def send(self, frame: Frame, /) -> None: ...
    async def recv(self) -> Frame: ...


Dial: TypeAlias = Callable[[], AbstractAsyncContextManager[Link]]
"""Opens a link. An `OSError`, from it or from the link, means that another try may work."""


class Address(NamedTuple):
    url: str
    board: str
    token: str | None
    is_loopback: bool


def parse_address(url: str) -> Address:
    """An invite link will do: its token follows the `#`."""
    try:
        parts = urlsplit(url)
        *_, folder, board = parts.path.rstrip("/").split("/")
        if not (parts.scheme in _SCHEMES and parts.hostname and folder == "boards"):
            raise ValueError
        _ = parts.port
    except ValueError:  # the URL is left out, since it may hold a token
        raise Disconnected("invalid_url", "a board's URL is ws://HOST:PORT/boards/ID") from None
    plain = parts._replace(scheme=_SCHEMES[parts.scheme], path=parts.path.rstrip("/"), fragment="")
    return Address(plain.geturl(), board, parts.fragment or None, _is_loopback(parts.hostname))


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _origin(url: str) -> str:
    """The scheme, host and port, without a path or a login, which may hold a token."""
    parts = urlsplit(url)
    scheme = _SCHEMES.get(parts.scheme, parts.scheme)
    return f"{scheme}://{parts.hostname}:{parts.port or _PORTS.get(scheme, '')}"


def _secured(origin: str) -> str:
    """The same site under TLS, where many servers send a plain request."""
    is_usual = origin.startswith("ws:") and origin.endswith(":80")
    return f"wss{origin[2:-3]}:443" if is_usual else origin


class _ConnectWithinOrigin(connect):
    """Follows no redirect to another origin, since the headers and the hello hold secrets."""

    def process_redirect(self, exc: Exception) -> Exception | str:
        if not (isinstance(exc, InvalidStatus) and 300 <= exc.response.status_code < 400):
            return exc
        try:
            [location] = exc.response.headers.get_all("Location")
            target = _origin(urljoin(self.uri, location))
        except ValueError:
            return exc
        if target not in (_origin(self.uri), _secured(_origin(self.uri))):
            return Redirected(
                f"the server redirects to another origin, {target}, which is not sent this"
                " user's secrets: if you trust it, connect to it directly"
            )
        return super().process_redirect(exc)


@asynccontextmanager
async def dial_websocket(address: Address, headers: Mapping[str, str]) -> AsyncIterator[Link]:
    """Errors are logged, so they omit the library's messages, which can quote a header."""
    _check_headers(headers)
    try:
        async with _ConnectWithinOrigin(
            address.url,
            additional_headers=headers,
            # The library would use https_proxy even for a loopback address.
            proxy=None if address.is_loopback else True,
            compression=None,
            max_size=MAX_SERVER_FRAME_BYTES,
            close_timeout=1,
        ) as socket:
            yield socket
    except ssl.SSLCertVerificationError as error:
        raise LastingDialError(
            f"the server's certificate is refused: {error.verify_message}"
        ) from error
    except InvalidStatus as error:
        raise _status_error(error.response.status_code) from error
    except ConnectionClosed as error:
        code = f" with code {error.rcvd.code}" if error.rcvd else ""
        raise ConnectionError(f"the connection was closed{code}") from error
    except (WebSocketException, EOFError) as error:
        raise ConnectionError(f"the handshake failed with {type(error).__name__}") from error


def _check_headers(headers: Mapping[str, str]) -> None:
    """Before version 17, websockets sends a line break, and so lets a value add other headers."""
    for name, value in headers.items():
        if not _HEADER_NAME.fullmatch(name):
            raise LastingDialError("a header's name holds a character that HTTP does not allow")
        if _CONTROL.search(str(value)):
            raise LastingDialError(f"the header {name} holds a line break or a control character")


def _status_error(status: int) -> ConnectionError:
    if status >= 500 or status in (408, 429):  # what a proxy says during a restart, or under load
        return ConnectionError(f"the server answered HTTP {status}")
    return LastingDialError(f"the server answered HTTP {status}: check the URL and the headers")
