"""Takes a file in and gives it out, a piece at a time, for the HTTP routes and for `open`.

An upload goes to a temporary file, is described by what it really holds, is logged, and is then
stored. Only after that is its uploader told the file's id.
"""

import asyncio
import hashlib
import secrets
import tempfile
from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import cache
from mimetypes import MimeTypes
from pathlib import PurePosixPath
from typing import IO

from ...client.errors import Disconnected, Refused
from ...client.files import check_name, too_large
from ...crdt.fields.file import FileInfo, file_in
from ...store.base import StoreError, UnknownBoard
from ...store.catalog import now_ms
from ...sync.log.board_state import BoardState
from ...sync.log.entries import Uploaded
from ...sync.policy.identity import NOBODY, Credentials
from ...sync.refusal import ARCHIVED
from ...sync.room.file_checks import upload_for, upload_limit
from ..driver import RoomDriver
from ..rooms import Rooms

BINARY = "application/octet-stream"
_LEAST_BYTES = 100_000  # A file counts as at least this much, so the quota bounds their number too.
_READS_PER_DOWNLOAD = 0.1  # A page asks for all of its images at once.
_UNKNOWN = "unknown_file", "this board has no such file"


async def upload(
    rooms: Rooms,
    board: str,
    who: Credentials,
    name: str,
    size: int | None,
    chunks: AsyncIterable[bytes],
) -> FileInfo:
    """`size` is what the uploader has announced. It only serves to refuse a file early."""
    check_name(name)
    async with rooms.borrow(board, fresh=True) as driver:
        await driver.reads.wait(who.user)
        driver.reads.charge(who.user, 1)
        limit, room = await driver.read(lambda state: _allowance(driver, state, who))
        _check_size(size or 0, limit, room)
        with _spool(driver) as received, tempfile.TemporaryFile() as copy:
            await _receive(driver, chunks, received, limit, room)
            anonymous = await driver.read(lambda state: not state.settings.show_authors)
            file, source = await _describe(driver, name, received, copy, anonymous)
            await _keep(rooms, board, who, file, source)
    return file


def _allowance(driver: RoomDriver, board: BoardState, who: Credentials) -> tuple[int, int]:
    """The largest file that this user may upload, and what is left of the board's quota."""
    if (role := board.access.role_of(who)) is None:
        raise Refused("unauthorized", "the token or login does not open this board")
    if board.archived:
        raise Refused(*ARCHIVED)
    if not (limit := upload_limit(board, role)):
        raise Refused("forbidden", f"this board has no file field that its {role}s may write")
    now = now_ms()
    used = sum(max(u.size, _LEAST_BYTES) for u in board.uploads.values() if u.is_live(now))
    return limit, driver.backend.limits.board_file_bytes - used


def _check_size(size: int, limit: int, room: int) -> None:
    if size > limit:
        raise too_large(limit)
    if max(size, _LEAST_BYTES) > room:
        raise Refused("quota", "the board's quota for files has no room for this one")


@contextmanager
def _spool(driver: RoomDriver) -> Iterator[IO[bytes]]:
    """Uploads that are under way count together, so that many of them cannot fill the disk."""
    with tempfile.TemporaryFile() as spool:
        driver.arriving[spool] = 0
        try:
            yield spool
        finally:
            del driver.arriving[spool]


async def _receive(
    driver: RoomDriver, chunks: AsyncIterable[bytes], spool: IO[bytes], limit: int, room: int
) -> None:
    arriving, pieces = driver.arriving, aiter(chunks)
    while True:
        try:
            async with asyncio.timeout(driver.backend.limits.send_timeout_s):
                piece = await anext(pieces, None)
        except TimeoutError:
            raise Refused("unavailable", "the file did not arrive in time") from None
        if piece is None:
            return
        arriving[spool] += len(piece)
        others = sum(arriving.values()) - arriving[spool]
        _check_size(
            arriving[spool], limit, min(room, driver.backend.limits.board_file_bytes - others)
        )
        await driver.backend.run_file_job("piece", spool.write, piece)


async def _describe(
    driver: RoomDriver, name: str, received: IO[bytes], copy: IO[bytes], anonymous: bool
) -> tuple[FileInfo, IO[bytes]]:
    """While authors are hidden, an image loses its name, which its uploader may not have chosen."""

    def examine() -> tuple[FileInfo, IO[bytes]]:
        from .images import clean_image  # here, so that a server without files need not load Pillow

        image = clean_image(received, copy, anonymous)
        type, source = image or (_type_by_name(name), received)
        shown = type.replace("/", ".") if image and anonymous else name
        source.seek(0)
        digest = hashlib.file_digest(source, "sha256").hexdigest()  # type: ignore[call-overload]
        file = FileInfo(shown, type, source.tell(), digest, secrets.token_hex(16))
        source.seek(0)
        return file, source

    async with driver.uploading:
        return await driver.backend.run_file_job("image", examine)


def _type_by_name(name: str) -> str:
    """A label for a file that is no raster image. No name can make a file pass for one."""
    type = _types().get(PurePosixPath(name).suffix.lower(), BINARY).lower()
    return BINARY if is_inline(type) else type


@cache
def _types() -> dict[str, str]:
    """Python's own table, and not the machine's, so that all servers agree."""
    office = "application/vnd.openxmlformats-officedocument."
    return MimeTypes().types_map[True] | {
        ".docx": f"{office}wordprocessingml.document",
        ".pptx": f"{office}presentationml.presentation",
        ".xlsx": f"{office}spreadsheetml.sheet",
        ".md": "text/markdown",
    }


def is_inline(type: str) -> bool:
    return type.startswith("image/") and type != "image/svg+xml"


async def _keep(
    rooms: Rooms, board: str, who: Credentials, file: FileInfo, source: IO[bytes]
) -> None:
    backend, id = rooms.backend, file.id or ""
    async with rooms.borrow(board, fresh=True) as driver, driver.uploading:
        _check_size(file.size, *await driver.read(lambda state: _allowance(driver, state, who)))
        if driver.room.is_read_only or not await driver.request(
            Uploaded(id, file.stored, who.user)
        ):
            raise StoreError(f"board {board!r} cannot be written to now: try again")
        try:
            await backend.run_file_job("whole", backend.files.put_file, board, id, source)
            # An erasure or a deletion that came meanwhile has not found these bytes.
            async with rooms.borrow(board, fresh=True) as current:
                if not await current.read(lambda state: id in state.uploads):
                    raise StoreError("the upload was erased while it was being stored")
        except (StoreError, UnknownBoard):
            with suppress(StoreError):  # This gives the quota back. Otherwise the upload expires.
                await driver.request(Uploaded(id, None, NOBODY))
                await backend.run_file_job("whole", backend.files.delete_files, board, [id])
            raise


async def download(
    rooms: Rooms, board: str, who: Credentials, id: str
) -> tuple[FileInfo, AsyncGenerator[bytes, None]]:
    """A file that the user may not see is refused as one that does not exist."""
    async with rooms.borrow(board, fresh=True) as driver:
        await driver.reads.wait(who.user)
        driver.reads.charge(who.user, _READS_PER_DOWNLOAD)
        found = await driver.read(
            lambda state: state.access.role_of(who) and upload_for(state, who, id, now_ms())
        )
    if not (found and (file := file_in(found.value))):
        raise Refused(*_UNKNOWN)
    run, pieces = rooms.backend.run_file_job, rooms.backend.files.read_file(board, id)

    def next_piece() -> bytes:
        return next(pieces, b"")

    first = await run("piece", next_piece)
    if file.size and not first:
        raise StoreError("the storage lacks a file's bytes: does `files` name the right place?")

    async def all_pieces(piece: bytes) -> AsyncGenerator[bytes, None]:
        while piece:
            yield piece
            piece = await run("piece", next_piece)

    return file, all_pieces(first)


class LocalTransfer:
    """What a client in the server's own process has in place of HTTP."""

    def __init__(self, rooms: Rooms, board: str, who: Credentials) -> None:
        self._place = rooms, board, who

    async def upload(self, name: str, size: int | None, chunks: AsyncIterable[bytes]) -> FileInfo:
        with _as_a_client_is_told():
            return await upload(*self._place, name, size, chunks)

    @asynccontextmanager
    async def download(self, id: str) -> AsyncIterator[AsyncIterable[bytes]]:
        with _as_a_client_is_told():
            yield (await download(*self._place, id))[1]


@contextmanager
def _as_a_client_is_told() -> Iterator[None]:
    try:
        yield
    except StoreError as error:
        raise Disconnected("unavailable", str(error)) from error
    except UnknownBoard as error:
        raise Refused("unknown_board", str(error)) from None
