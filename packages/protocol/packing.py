"""msgpack with its safe settings, and the seal that stored bytes carry."""

import zlib
from collections.abc import Iterator
from typing import Any

import msgpack

from .errors import ProtocolError

_SHORT_LEN = 512
_CHECKSUM_LEN = 4
_RESIDUE = 0x2144DF1C  # the CRC-32 of any bytes followed by their own CRC-32


def pack(data: object) -> bytes:
    packed: bytes = msgpack.Packer(buf_size=512).pack(data)
    return packed


def array_header(length: int) -> bytes:
    header: bytes = msgpack.Packer(buf_size=8).pack_array_header(length)
    return header


def pack_in_pieces(data: object) -> Iterator[bytes]:
    """The bytes of `pack`, cut between the items of each tuple. A list stays in one piece."""
    if isinstance(data, tuple):
        yield array_header(len(data))
        for item in data:
            yield from pack_in_pieces(item)
    else:
        yield pack(data)


def unpack(data: bytes) -> Any:
    """Arrays come back as tuples."""
    try:
        if len(data) > _SHORT_LEN:
            _skim(data)
        return msgpack.unpackb(data, use_list=False, max_ext_len=0)
    except (ValueError, TypeError, OverflowError, msgpack.UnpackException) as error:
        raise ProtocolError(f"the bytes are not msgpack ({type(error).__name__})") from None


def _skim(data: bytes) -> None:
    """Raise unless each array is as long as it says, without building any.

    msgpack reserves an array's memory from the length that the array claims. So 1,024 nested arrays
    with false lengths would cost 8 kB for each byte of input.
    """
    unpacker = msgpack.Unpacker(max_buffer_size=len(data))
    unpacker.feed(data)
    unpacker.skip()


def seal(header: bytes, body: bytes) -> bytes:
    """`header` is a format's magic letters and, as its last byte, the version."""
    data = header + body
    return data + zlib.crc32(data).to_bytes(_CHECKSUM_LEN, "little")


def unseal(header: bytes, data: bytes, what: str) -> bytes:
    """The body of what `seal` made under this header."""
    if type(data) is not bytes:
        data = bytes(data) if isinstance(data, bytes | bytearray | memoryview) else b""
    size = len(header)
    whole = zlib.crc32(data) == _RESIDUE and len(data) >= size + _CHECKSUM_LEN
    if whole and data[:size] == header:
        return data[size:-_CHECKSUM_LEN]
    if not data.startswith(header[:-1]):
        raise ProtocolError(f"this is not {what}")
    if not whole:
        raise ProtocolError(f"{what} is damaged or cut short: its checksum does not match")
    raise ProtocolError(
        f"{what} is of version {data[size - 1]}, and this dotboard reads {header[-1]}: upgrade it",
        "unsupported_version",
    )
