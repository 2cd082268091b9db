"""Recognises a raster image by its content, and takes its metadata out, with Pillow.

An image with no metadata stays as it is. Any other is encoded again, with only its orientation and
its colour profile, since a location can be in any of EXIF, XMP, IPTC, a comment or a thumbnail.
Bytes after the image's end count as metadata.
"""

from typing import IO, Any

from PIL import ExifTags, Image, ImageFile, ImageSequence, JpegImagePlugin, UnidentifiedImageError

from ...client.errors import Refused
from .trailers import has_trailer

MAX_PIXELS = 64_000_000
"""It bounds the memory and the time that an image takes. All frames of an animation count."""
MAX_FRAMES = 5_000
"""A frame takes time however few pixels it has."""

_FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "AVIF")
_DRAWING = {"icc_profile", "transparency", "background", "loop", "dpi", "default_image"}
"""The keys of Pillow's `info` that a copy keeps."""
_HARMLESS = _DRAWING | {
    *("jfif", "jfif_version", "jfif_unit", "jfif_density", "progressive", "progression", "adobe"),
    *("adobe_transform", "gamma", "chromaticity", "srgb", "aspect", "interlace", "bbox", "blend"),
    *("disposal", "duration", "timestamp", "version"),
}
_JPEG_SEGMENTS = (b"JFIF\0", b"ICC_PROFILE\0", b"Adobe")
_TOO_LARGE = (
    "too_large",
    f"an image may have {MAX_FRAMES:,} frames at most, and {MAX_PIXELS:,} pixels in all of them",
)


def clean_image(
    source: IO[bytes], copy: IO[bytes], anonymous: bool = False
) -> tuple[str, IO[bytes]] | None:
    """The image's media type, and which of the two files to keep. None if it is no such image.

    An `anonymous` image also loses its colour profile, which may name a screen or a camera.
    """
    try:
        with Image.open(source, formats=_FORMATS) as image:
            # A phone's JPEG may have further pictures, such as a depth map. They are dropped.
            format = "JPEG" if image.format == "MPO" else image.format or ""
            has_metadata, durations = _inspect(image, format)
            has_metadata = has_metadata or (anonymous and bool(image.info.get("icc_profile")))
        source.seek(0)
        has_metadata = has_metadata or has_trailer(source.read(), format)
        if has_metadata:
            with Image.open(source, formats=_FORMATS) as image:
                _save(image, format, durations, copy, anonymous)
    except UnidentifiedImageError:
        return None
    except Refused:
        raise
    except Image.DecompressionBombError:
        raise Refused(*_TOO_LARGE) from None
    except Exception:  # Pillow's decoders raise errors of many types.
        raise Refused("invalid_shape", "the image is damaged, or has been cut short") from None
    return f"image/{format.lower()}", copy if has_metadata else source


def _inspect(image: ImageFile.ImageFile, format: str) -> tuple[bool, list[float]]:
    """Decode every frame. Returns whether there is metadata, and how long each frame shows."""
    found = any(not data.startswith(_JPEG_SEGMENTS) for _, data in getattr(image, "applist", ()))
    durations = []
    # Only reading all of a GIF tells how many frames it has, and how large they grow.
    for count, frame in enumerate(
        [image] if format == "JPEG" else ImageSequence.Iterator(image), 1
    ):
        if count > MAX_FRAMES or frame.width * frame.height * count > MAX_PIXELS:
            raise Refused(*_TOO_LARGE)
        frame.draft(None, (1, 1))  # A JPEG is decoded at an eighth of its size.
        frame.load()
        others = {key for key, value in frame.info.items() if value} - _HARMLESS
        if "extension" in others and frame.info["extension"][0] == b"NETSCAPE2.0":
            others.remove("extension")  # It only says how often a GIF loops.
        found = found or bool(others or getattr(frame, "private_chunks", None))
        durations.append(frame.info.get("duration", 0))
    return found, durations


def _save(
    image: ImageFile.ImageFile, format: str, durations: list[float], to: IO[bytes], anonymous: bool
) -> None:
    exif, turn = Image.Exif(), image.getexif().get(ExifTags.Base.Orientation)
    if turn in range(2, 9):
        exif[ExifTags.Base.Orientation] = turn
    image.load()
    if anonymous:
        image.info.pop("icc_profile", None)
    options: dict[str, Any] = {key: image.info[key] for key in _DRAWING if key in image.info}
    options |= {"exif": exif.tobytes() if exif else b"", "xmp": b"", "comment": b""}
    options.setdefault("icc_profile", None)
    if isinstance(image, JpegImagePlugin.JpegImageFile):  # Its own tables keep its quality.
        options |= {
            "qtables": image.quantization,
            "subsampling": JpegImagePlugin.get_sampling(image),
        }
    elif format in ("WEBP", "AVIF"):
        options["quality"] = 95
    if len(durations) > 1:
        options |= {"save_all": True, "duration": durations}
    image.save(to, format, **options)
