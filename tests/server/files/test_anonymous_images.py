"""An image on a sticker does not tell whose it is."""

import io

import pytest
from PIL import Image, ImageCms

from dotboard.crdt import InvalidOperation, ops
from dotboard.server import BoardServer, Identity

PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


@pytest.mark.parametrize("format", ["png", "jpeg", "webp", "avif"])
@pytest.mark.parametrize("show_authors", [False, True])
async def test_an_image_keeps_its_name_and_its_profile_only_if_authors_show(format, show_authors):
    Image.new("RGB", (8, 8), "red").save(data := io.BytesIO(), format, icc_profile=PROFILE)
    async with BoardServer("memory://") as boards:
        info = await boards.create_board("Retro", show_authors=show_authors)
        async with boards.open(info.id, Identity("ann")) as ann:
            file = await ann.upload(data.getvalue(), name="Ann's laptop")
            stored = Image.open(io.BytesIO(await ann.download(file)))

    wanted = ("Ann's laptop", PROFILE) if show_authors else (f"image.{format}", None)
    assert (file.name, stored.info.get("icc_profile") or None) == wanted


async def test_a_sticker_takes_no_svg_since_that_keeps_its_metadata():
    async with BoardServer("memory://") as boards:
        info = await boards.create_board("Retro")
        async with boards.open(info.id, Identity("ann")) as ann:
            file = await ann.upload(b"<svg/>", name="a.svg")
            with pytest.raises(InvalidOperation, match="must be a file of type"):
                ann.do(ops.Create("sticker", {"place": ann.place("stop"), "image": file}))
