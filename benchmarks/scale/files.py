"""What an upload and a download add to the server's memory, and to another board's edits.

python -m benchmarks.scale.files sqlite|postgres [--folder] [--mb 50]
"""

import argparse
import asyncio
import os
import time
from collections.abc import Awaitable
from pathlib import Path

from PIL import ExifTags, Image

from dotboard.client import Board, connect
from dotboard.crdt import ops
from dotboard.schema import Field, File, Kind, Schema, Text
from dotboard.server import BoardServer
from tests.live import ServerProcess

from .rig import Rig, resident_mb, throwaway

FIELDS = {"title": Field(Text(20), default=""), "file": Field(File(10**9), default=None)}
SCHEMA = Schema("files", {"card": Kind(FIELDS)})


async def _beside(label: str, work: Awaitable[object], pid: int, other: Board) -> object:
    """Linux's peak of the resident memory is reset first, so no short peak is missed."""
    Path(f"/proc/{pid}/clear_refs").write_text("5")
    before, began, longest = resident_mb(pid), time.monotonic(), 0.0
    task = asyncio.ensure_future(work)
    while not task.done():
        sent = time.monotonic()
        other.do(ops.Create("card", {"title": "Hello"}))
        await other.synced()
        longest = max(longest, time.monotonic() - sent)
        await asyncio.sleep(0.01)
    peak = int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6
    print(
        f"{label}: {time.monotonic() - began:.1f} s, memory {peak - before:+.0f} MB,"
        f" the other board's longest edit {longest * 1000:.0f} ms"
    )
    return task.result()


async def _measure(rig: Rig, options: list[str], mb: int) -> None:
    large, photo = rig.folder / "large.bin", rig.folder / "photo.jpg"
    large.write_bytes(os.urandom(mb * 10**6))
    (exif := Image.Exif())[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitudeRef: "N"}
    Image.effect_noise((4_000, 3_000), 8).convert("RGB").save(photo, quality=90, exif=exif)
    async with BoardServer(rig.url) as boards:
        infos = [await boards.create_board(title, schema=SCHEMA) for title in ("Files", "Other")]
    with ServerProcess(rig.url, *options) as server:
        links = [f"{server.url}/boards/{info.id}#{info.invites['owner']}" for info in infos]
        async with connect(links[0]) as board, connect(links[1]) as other:
            await board.download(await board.upload(b"This loads the libraries."))
            watch = server.process.pid, other
            await _beside("nothing", asyncio.sleep(2), *watch)
            file = await _beside(f"uploading {mb} MB", board.upload(large), *watch)
            await _beside("downloading it", board.download(file, to=rig.folder / "copy"), *watch)
            await _beside("uploading a photo of 12 megapixels", board.upload(photo), *watch)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("store", choices=["sqlite", "postgres"])
    parser.add_argument("--folder", action="store_true", help="keep the files outside the store")
    parser.add_argument("--mb", type=int, default=50)
    args = parser.parse_args()
    with throwaway(args.store) as rig:
        options = ["--files", (rig.folder / "files").as_uri()] if args.folder else []
        asyncio.run(_measure(rig, options, args.mb))
