import io
import struct
import zlib

import pytest
from PIL import ExifTags, Image, ImageChops, ImageCms, ImageOps, ImageStat

from dotboard.client import Refused
from dotboard.server.files import images
from dotboard.server.files.images import clean_image
from tests.server.files.samples import PLACE, encoded, photo, whiteboard

FORMATS = ["JPEG", "PNG", "GIF", "WEBP", "AVIF"]


def cleaned(data):
    type, kept = clean_image(io.BytesIO(data), io.BytesIO())
    return type, kept.getvalue()


def upright(data):
    return ImageOps.exif_transpose(Image.open(io.BytesIO(data))).convert("RGB")


def chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


@pytest.mark.parametrize("format", FORMATS)
def test_a_photo_loses_its_location_and_looks_the_same(format):
    original = photo(format)
    assert PLACE in original

    type, data = cleaned(original)

    assert type == f"image/{format.lower()}"
    assert PLACE not in data
    assert not Image.open(io.BytesIO(data)).getexif().get_ifd(ExifTags.IFD.GPSInfo)
    assert upright(data).size == upright(original).size
    change = max(ImageStat.Stat(ImageChops.difference(upright(data), upright(original))).mean)
    assert change == 0 if format in ("PNG", "GIF") else change < 2


@pytest.mark.parametrize("format", FORMATS)
def test_an_image_without_metadata_stays_byte_for_byte(format):
    data = encoded(whiteboard(), format)

    assert cleaned(data)[1] == data


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("trailer", ["a picture", "a video"])
def test_what_follows_an_image_without_metadata_goes(format, trailer):
    video = struct.pack(">I", 8 + len(PLACE)) + b"mpvd" + PLACE
    plain = encoded(whiteboard(), format)

    data = cleaned(plain + (photo(format) if trailer == "a picture" else video))[1]

    assert PLACE not in data
    assert upright(data).size == whiteboard().size


@pytest.mark.parametrize(
    ("format", "options"),
    [
        ("JPEG", {"progressive": True}),
        ("JPEG", {"restart_marker_blocks": 1}),
        ("JPEG", {"icc_profile": b"it holds the marker of the end: \xff\xd9"}),
        *((format, {"save_all": True}) for format in FORMATS[1:]),
    ],
)
def test_an_image_of_many_parts_is_not_taken_for_one_with_a_trailer(format, options):
    data = encoded(whiteboard(), format, append_images=[whiteboard().rotate(180)], **options)

    assert cleaned(data)[1] == data


def test_a_jpeg_keeps_its_quality_and_its_colour_profile():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    original = photo(quality=98, icc_profile=profile)

    before, after = (Image.open(io.BytesIO(data)) for data in (original, cleaned(original)[1]))

    assert (after.quantization, after.info["icc_profile"]) == (before.quantization, profile)


def test_a_phones_second_picture_goes_with_its_own_metadata():
    type, data = cleaned(photo("MPO", save_all=True, append_images=[whiteboard()]))

    assert (type, Image.open(io.BytesIO(data)).format, PLACE in data) == (
        "image/jpeg",
        "JPEG",
        False,
    )


@pytest.mark.parametrize("kind", [b"tEXt", b"prVt"])
def test_metadata_after_the_pixels_of_a_png_goes_too(kind):
    plain = encoded(whiteboard(), "PNG")

    assert PLACE not in cleaned(plain[:-12] + chunk(kind, b"Where\0" + PLACE) + plain[-12:])[1]


@pytest.mark.parametrize("format", ["GIF", "PNG", "WEBP"])
def test_an_animation_keeps_its_frames_and_their_times(format):
    frames = {"save_all": True, "append_images": [whiteboard().rotate(180)], "duration": [40, 90]}

    data = cleaned(photo(format, **frames))[1]

    image = Image.open(io.BytesIO(data))
    image.seek(1)
    image.load()
    assert (image.n_frames, image.info["duration"], PLACE in data) == (2, 90, False)


@pytest.mark.parametrize("side", [9_000, 60_000])
def test_a_decompression_bomb_is_refused_by_its_header(side):
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0))

    with pytest.raises(Refused, match="64,000,000 pixels"):
        cleaned(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", b""))


def test_an_animation_of_very_many_tiny_frames_is_refused(monkeypatch):
    monkeypatch.setattr(images, "MAX_FRAMES", 3)
    still = encoded(Image.new("P", (1, 1)), "GIF")
    header, frame = still[: still.rindex(b",")], still[still.rindex(b",") : -1]

    assert cleaned(header + frame * 3 + b";")[0] == "image/gif"
    with pytest.raises(Refused, match="frames at most"):
        cleaned(header + frame * 4 + b";")


def test_an_image_that_is_cut_short_is_refused():
    with pytest.raises(Refused, match="damaged"):
        cleaned(photo()[:-100])
