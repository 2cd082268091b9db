"""A board type with files, and generated images that say where they were taken."""

import io

from PIL import ExifTags, Image, PngImagePlugin

from dotboard.crdt import ops
from dotboard.schema import Field, File, Kind, Place, Schema, SetOf, Text

CARD = {
    "title": Field(Text(50), default="Plan"),
    "place": Field(Place(), default=None),
    "cover": Field(File(100_000, types=["image/*"]), default=None),
    "paper": Field(File(2_000_000), default=None),
    "extras": Field(SetOf(File(1_000))),
}
ALBUM = Schema("album", {"card": Kind(CARD, private=True)}, phases=["draft", "work"])
PLACE = b"Kew Gardens"


def whiteboard():
    image = Image.linear_gradient("L").resize((64, 48)).convert("RGB")
    image.paste("red", (0, 0, 16, 16))
    return image


def encoded(image, format, **options):
    image.save(data := io.BytesIO(), format, **options)
    return data.getvalue()


def photo(format="JPEG", **options):
    """It was taken on its side, and has its place in each kind of metadata that the format has."""
    exif, text = Image.Exif(), PngImagePlugin.PngInfo()
    exif[ExifTags.Base.Orientation] = 6
    exif[ExifTags.IFD.GPSInfo] = {
        ExifTags.GPS.GPSLatitude: (51.0, 28.0, 42.0),
        ExifTags.GPS.GPSMapDatum: PLACE.decode(),
    }
    text.add_text("Location", PLACE.decode())
    metadata = {"exif": exif, "xmp": b"<x>%s</x>" % PLACE, "comment": PLACE, "pnginfo": text}
    return encoded(whiteboard(), format, **metadata, **options)


async def attach(board, data, name="notes.txt", field="paper"):
    """A new card with this file, once the server has it."""
    file = await board.upload(data, name=name)
    card = board.do(ops.Create("card", {field: file, "place": board.place("all")})).id
    await board.synced()
    assert not board.rejections
    return card, file
