"""Plain text inside Markdown, both ways.

A sticker is plain text, so emphasis, links and code stay as they were typed: `__init__` and `2*3*4`
lose nothing. Only what stands for a character is resolved: an escape, an entity, or `<br>`.
"""

import re
from html.entities import html5

from ...crdt.values import MAX_NAME_LEN

_MARKUP = re.compile(
    r"""[\\`*\[\]<|~$] | (?<![^\W_])_ | _(?![^\W_]) | &(?=\#?\w+;) | \#$ | ^[-+#>=]""",
    re.VERBOSE,
)
_NUMBERING = re.compile(r"^[0-9]+(?=[.)](?: |$))")
# White space at either end would be trimmed, and a terminal obeys control characters.
_FRAGILE = re.compile(r"^[^\S\n]|[^\S\n]\Z|[\x01-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff]|^[☐☑☒]")
_STAND_IN = re.compile(
    r"""(?<!`)(`{1,3})(?!`)[^`]++\1 | \\([!-/:-@\[-`{-~]) | (<br\s?/?>)
    | &\#([0-9]{1,7}|x[0-9a-f]{1,6}); | &(\w{2,32};)""",
    re.VERBOSE | re.IGNORECASE,
)
_EMPHASIS = re.compile(r"([^\w*\\]{0,8})(\*{1,3}|__)((?:(?!\2).)+)\2([^\w*]{0,8})")


def escape(text: str) -> str:
    """One line that any Markdown viewer shows as this text, and `unescape` gives back."""
    text = _NUMBERING.sub(r"\g<0>\\", _MARKUP.sub(r"\\\g<0>", text))
    return _FRAGILE.sub(lambda found: entity(found[0]), text).replace("\n", "<br>")


def entity(char: str) -> str:
    return f"&#{ord(char)};"


def unescape(source: str) -> str:
    return _STAND_IN.sub(_resolve, source)


def undecorated(source: str) -> str:
    """A heading's words, without emphasis around them or a colon after them."""
    if len(source) <= MAX_NAME_LEN and (emphasis := _EMPHASIS.fullmatch(source)):
        source = "".join(emphasis.group(1, 3, 4))
    if source.endswith((":", "：")) and not re.search(r":\w{1,40}:$", source[-42:]):
        source = source[:-1].rstrip()
    return unescape(source)


def _resolve(found: re.Match[str]) -> str:
    _, escaped, line_break, number, name = found.groups()
    if number:
        code = int(number[1:], 16) if number[0] in "xX" else int(number)
        is_character = 0 < code < 0xD800 or 0xE000 <= code < 0x110000
        return chr(code) if is_character else found[0]
    return "\n" if line_break else escaped or html5.get(name, found[0])
