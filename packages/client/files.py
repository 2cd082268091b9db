"""A client's uploads and downloads. They go over HTTP, so that edits never queue behind a file."""

import asyncio
import hashlib
import io
import os
import secrets
import ssl
from collections.abc import AsyncIterable, AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager, ExitStack, asynccontextmanager
from functools import cache
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Protocol, TypeAlias
from urllib.parse import quote, urlsplit

from ..crdt.errors import InvalidOperation
from ..crdt.fields.file import MAX_FILE_NAME_LEN, FileInfo, file_in, is_file_id
from ..schema import Schema
from ..sync.log.files import file_fields
from .errors import Disconnected, LastingDialError, Refused
from .link import Address
from .reconnecting import Login, fresh_token

if TYPE_CHECKING:
    import httpx

Source: TypeAlias = (
    bytes | bytearray | memoryview | os.PathLike[str] | IO[bytes] | AsyncIterable[bytes]
)
Target: TypeAlias = os.PathLike[str] | str | IO[bytes]

_PIECE_BYTES = 2**18
_SILENCE_S = 120


class Transfer(Protocol):
    """The way to a board's files. Both methods raise `Refused` or `Disconnected`."""

    async def upload(
        self, name: str, size: int | None, chunks: AsyncIterable[bytes]
    ) -> FileInfo: ...

    def download(self, id: str) -> AbstractAsyncContextManager[AsyncIterable[bytes]]: ...


def check_name(name: object) -> None:
    if not (
        isinstance(name, str) and name and file_in(FileInfo(name, "a/b", 0, "0" * 64, None).stored)
    ):
        rule = f"1 to {MAX_FILE_NAME_LEN} characters, and no control character"
        raise Refused("invalid_shape", f"a file's name must have {rule}")


def too_large(limit: int) -> Refused:
    return Refused("too_large", f"a file may be {limit:,} bytes at most on this board")


async def upload(transfer: Transfer, schema: Schema, data: Source, name: str | None) -> FileInfo:
    with ExitStack() as stack:
        size = None
        if isinstance(data, os.PathLike):
            data = stack.enter_context(Path(data).open("rb"))
            size = os.fstat(data.fileno()).st_size or None  # A pipe has no size.
        elif isinstance(data, bytes | bytearray | memoryview):
            size, data = memoryview(data).nbytes, io.BytesIO(data)
        if hasattr(data, "read") and not isinstance(data, io.TextIOBase):
            chunks, own_name = _read(data), getattr(data, "name", None)
            name = Path(own_name).name if name is None and isinstance(own_name, str) else name
        elif isinstance(data, AsyncIterable):
            chunks = aiter(data)
        else:
            given = type(data).__name__
            raise TypeError(f"data must be bytes, a Path or a stream of bytes, not {given}")
        check_name(name := "file" if name is None else name)
        sizes = [one.max_bytes for kind in file_fields(schema).values() for one in kind.values()]
        if not sizes:
            raise Refused("forbidden", "this board's type has no file field")
        if size and size > max(sizes):
            raise too_large(max(sizes))
        return await transfer.upload(name, size, _up_to(max(sizes), chunks))


async def _up_to(limit: int, chunks: AsyncIterable[bytes]) -> AsyncIterator[bytes]:
    """The server's refusal would be read only once the whole stream had been sent."""
    size = 0
    async for piece in chunks:
        if (size := size + len(piece)) > limit:
            raise too_large(limit)
        yield piece


async def _read(stream: Any) -> AsyncIterator[bytes]:
    """The stream's `read` may block, or be async as that of Starlette's `UploadFile` is."""
    while True:
        piece = await asyncio.to_thread(stream.read, _PIECE_BYTES)
        if not (piece := await piece if asyncio.iscoroutine(piece) else piece):
            return
        yield piece


async def download(transfer: Transfer, file: FileInfo, to: Target | None) -> bytes:
    if not isinstance(file, FileInfo):
        raise InvalidOperation(f"download takes a file field's value, not {type(file).__name__}")
    if not (file.id and is_file_id(file.id)):
        raise Refused("unknown_file", "this board has the file's description, but not its bytes")
    if to is None:
        await _fetch(transfer, file, whole := io.BytesIO())
        return whole.getvalue()
    if not isinstance(to, str | os.PathLike):
        await _fetch(transfer, file, to)
        return b""
    # A download that fails must leave what the path held before.
    partial = Path(to).with_name(f".{secrets.token_hex(8)}.part")
    try:
        with partial.open("xb") as stream:
            await _fetch(transfer, file, stream)
        partial.replace(to)
    finally:
        partial.unlink(missing_ok=True)
    return b""


async def _fetch(transfer: Transfer, file: FileInfo, stream: IO[bytes]) -> None:
    digest = hashlib.sha256()
    async with transfer.download(file.id or "") as pieces:
        async for piece in pieces:
            digest.update(piece)
            await asyncio.to_thread(stream.write, piece)
    if digest.hexdigest() != file.digest:
        raise Disconnected("unavailable", "the bytes that came do not match the file's digest")


class HttpTransfer:
    def __init__(self, address: Address, headers: Mapping[str, str], login: Login) -> None:
        self._address, self._headers, self._login = address, headers, login

    async def upload(self, name: str, size: int | None, chunks: AsyncIterable[bytes]) -> FileInfo:
        headers = {"Dotboard-File-Name": quote(name, safe="")}
        headers |= {} if size is None else {"Content-Length": str(size)}
        async with self._request("POST", "", headers, chunks) as response:
            await response.aread()
            return FileInfo(*map(response.json().get, FileInfo.__slots__))

    @asynccontextmanager
    async def download(self, id: str) -> AsyncIterator[AsyncIterable[bytes]]:
        async with self._request("GET", f"/{id}", {}) as response:
            yield response.aiter_bytes(_PIECE_BYTES)

    @asynccontextmanager
    async def _request(
        self, method: str, path: str, own: dict[str, str], body: AsyncIterable[bytes] | None = None
    ) -> AsyncIterator["httpx.Response"]:
        """No redirect is followed, and no error quotes a header, since headers hold secrets."""
        import httpx  # here, so that a client without files need not load it

        parts = urlsplit(self._address.url)
        scheme, path = parts.scheme.replace("ws", "http"), f"{parts.path}/files{path}"
        url = parts._replace(scheme=scheme, path=path).geturl()
        try:
            token, secret = await fresh_token(self._login.token), self._login.secret
            login = {"Dotboard-Token": token or "", "Dotboard-Secret": secret or ""}
            headers = {**self._headers, **{k: v for k, v in login.items() if v}, **own}
            async with (
                httpx.AsyncClient(
                    verify=_tls(), trust_env=not self._address.is_loopback, timeout=_SILENCE_S
                ) as client,
                client.stream(method, url, headers=headers, content=body) as response,
            ):
                if not response.is_success:
                    await response.aread()
                    raise _error_in(response)
                yield response
        except (httpx.HTTPError, LastingDialError) as error:
            cause = type(error).__name__
            raise Disconnected("unavailable", f"the file's transfer failed with {cause}") from None


@cache
def _tls() -> ssl.SSLContext:
    """The system's certificates, which the WebSocket trusts too."""
    return ssl.create_default_context()


def _error_in(response: "httpx.Response") -> Refused | Disconnected:
    try:
        reason, message = response.json()["reason"], response.json()["message"]
    except (ValueError, KeyError, TypeError):  # It is a proxy's answer.
        reason = "too_large" if response.status_code == 413 else "unavailable"
        message = f"the server answered HTTP {response.status_code}"
    return Disconnected(reason, message) if reason == "unavailable" else Refused(reason, message)
