"""A file as an HTTP response. No browser may run it, whatever it holds."""

from collections.abc import AsyncIterable
from urllib.parse import quote

from starlette.responses import Response, StreamingResponse

from ...crdt.fields.file import FileInfo
from ..files.transfers import BINARY, is_inline


def file_response(file: FileInfo, pieces: AsyncIterable[bytes]) -> Response:
    type, how = (file.type, "inline") if is_inline(file.type) else (BINARY, "attachment")
    headers = {
        "Content-Disposition": f"{how}; filename*=UTF-8''{quote(file.name, safe='')}",
        "Content-Length": str(file.size),
        "Content-Security-Policy": "default-src 'none'; sandbox",
        "Cross-Origin-Resource-Policy": "same-origin",
    }
    return StreamingResponse(pieces, headers=headers, media_type=type)
