"""From a file's bytes to its text, in whichever encoding an editor or a spreadsheet chose."""

import re

import chardet

from .errors import ExchangeError, quoted
from .limits import MAX_LINES

# Among all the encodings that it knows, chardet often mistakes a short file's.
_ENCODINGS = "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1252 cp1251 cp932 gb18030"
_REMEDY = "save it as UTF-8, or name its encoding with --encoding"
_NOT_TEXT = {
    b"\xd0\xcf\x11\xe0": "an old Excel or Word file, or has a password",
    b"%PDF-": "a PDF",
    b"{\\rtf": "rich text (RTF)",
    b"\x1f\x8b": "compressed with gzip",
}
_PAGE = re.compile(r"\s*<(?:!doctype html|html|\?xml)", re.IGNORECASE)


def decode(data: bytes, encoding: str | None, remarks: list[str]) -> str:
    for magic, what in _NOT_TEXT.items():
        if data.startswith(magic):
            raise ExchangeError(f"the file is {what}: save it as CSV or Markdown")
    text = _as_text(data, encoding, remarks).lstrip("\ufeff")
    text = text.removesuffix("\x1a")  # DOS's end of file
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise ExchangeError(f"line {line} holds a NUL character: the file is damaged, or not text")
    if _PAGE.match(text):
        raise ExchangeError("the file is HTML or XML: save it as CSV or Markdown")
    if max(text.count("\n"), text.count("\r")) > MAX_LINES:
        raise ExchangeError(f"the file has more than {MAX_LINES:,} lines")
    if not text.strip():
        raise ExchangeError("the file is empty")
    return text


def _as_text(data: bytes, given: str | None, remarks: list[str]) -> str:
    name = given or _detected(data)
    try:
        text = data.decode(name)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ExchangeError(f"line {line} is not valid {name.upper()}: {_REMEDY}") from None
    except (LookupError, ValueError):
        raise ExchangeError(f"{quoted(name)} is not an encoding that reads this file") from None
    if not (given or data.endswith(text.encode(errors="replace"))):
        remarks.append(f"the file was read as {name.upper()}. If that garbles it, {_REMEDY}")
    return text


def _detected(data: bytes) -> str:
    """One accented letter fits several encodings about as well. The commonest wins such a tie."""
    found = chardet.detect_all(
        data,
        include_encodings=_ENCODINGS.split(),
        max_bytes=len(data) + 1,
        compat_names=False,
        no_match_encoding="utf-8",
    )
    best = max(found, key=lambda f: f["confidence"] * (1.1 if f["encoding"] == "cp1252" else 1))
    return best["encoding"] or "utf-8"
