"""Tells whether bytes follow an image in its file. Pillow does not look past the image's end.

Phones put a second picture or a video there, with a location of its own.
"""

import re

_JPEG_MARKER = re.compile(rb"\xff[\xc0-\xcf\xd8-\xfe]")
"""It does not match the restart markers, which are part of a scan."""
_PNG_END = b"\0\0\0\0IEND\xaeB`\x82"
_AVIF_BOXES = (b"meta", b"moov", b"mdat")


def has_trailer(data: bytes, format: str) -> bool:
    """It is also true if the image's end cannot be found."""
    return _END_OF[format](data) != len(data)


def _end_of_jpeg(data: bytes) -> int | None:
    at = 2
    while marker := _JPEG_MARKER.search(data, at):
        at = marker.end()
        if marker[0] == b"\xff\xd9":
            return at
        at += int.from_bytes(data[at : at + 2])
    return None


def _end_of_png(data: bytes) -> int:
    return data.find(_PNG_END) + len(_PNG_END)


def _end_of_gif(data: bytes) -> int:
    def palette_len(flags_at: int) -> int:
        flags = int.from_bytes(data[flags_at : flags_at + 1])
        return 6 << (flags & 7) if flags & 0x80 else 0

    at = 13 + palette_len(10)
    while (block := data[at : at + 1]) in (b",", b"!"):  # a frame, or an extension
        at += 11 + palette_len(at + 9) if block == b"," else 2
        while at < len(data) and data[at]:
            at += 1 + data[at]
        at += 1
    return at + 1


def _end_of_webp(data: bytes) -> int:
    return 8 + int.from_bytes(data[4:8], "little")


def _end_of_avif(data: bytes) -> int:
    at = int.from_bytes(data[:4])  # A second `ftyp` box would begin another file.
    while data[at + 4 : at + 8] in _AVIF_BOXES and (size := int.from_bytes(data[at : at + 4])) >= 8:
        at += size
    return at


_END_OF = {
    "JPEG": _end_of_jpeg,
    "PNG": _end_of_png,
    "GIF": _end_of_gif,
    "WEBP": _end_of_webp,
    "AVIF": _end_of_avif,
}
