"""Turn hits into the context of a prompt."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from operator import attrgetter

from ..text import split_markdown
from .hit import Hit

_source = attrgetter("board", "id", "field", "variant", "path")
_BLANK_LINE = re.compile(r"\n[ \t\r]*+\n")  # it ends a table
_LIKE_A_LABEL = re.compile(r"\s*+\[\d++\]")


def build_context(hits: Iterable[Hit], budget: int, *, length: Callable[[str], int] = len) -> str:
    """Numbered passages, each under a line that names its source, the best first.

    The whole is at most `budget` long, as `length` counts. Hits that touch become one passage. A
    hit that does not fit is left out, except the first, which is shortened to its match.
    """
    passages: list[Hit] = []
    for hit in hits:
        extended = _with(passages, hit)
        if length(_render(extended)) <= budget:
            passages = extended
        elif not passages:
            passages = _shortened(hit, budget, length)
    return _render(passages)


def _with(passages: list[Hit], hit: Hit) -> list[Hit]:
    """A merged passage stands where its best hit did."""
    touching = [passage for passage in passages if _touch(passage, hit)]
    if not touching:
        return [*passages, hit]
    merged, *rest = sorted([*touching, hit], key=lambda part: part.start)
    for part in rest:
        text = merged.text + part.text[merged.end - part.start :]
        merged = replace(merged, text=text, end=max(merged.end, part.end))
    return [merged if p is touching[0] else p for p in passages if p not in touching[1:]]


def _touch(one: Hit, other: Hit) -> bool:
    return _source(one) == _source(other) and one.start <= other.end and other.start <= one.end


def _shortened(hit: Hit, budget: int, length: Callable[[str], int]) -> list[Hit]:
    """The part that holds the match. In a hit with neighbours, that is seldom the first part."""

    def labelled(text: str) -> int:
        return length(_render([replace(hit, text=text)]))

    if labelled(hit.text[:1]) > budget:
        return []
    at = _matched_at(hit)
    for part in split_markdown(hit.text, chunk_len=budget, overlap=0, length=labelled):
        if part.end > at and labelled(part.text) <= budget:
            start, end = hit.start + part.start, hit.start + part.end
            header = "" if _BLANK_LINE.search(hit.text, 0, part.start) else hit.header
            return [replace(hit, start=start, end=end, text=part.text, header=header)]
    return []


def _matched_at(hit: Hit) -> int:
    """Where the first highlight stands in `text`. A snippet differs from it only in white space."""
    at = hit.highlights[0][0] if hit.highlights else 0
    before, after = (
        r"\s+".join(map(re.escape, half.strip("…").split()))
        for half in (hit.snippet[:at], hit.snippet[at:])
    )
    found = re.search(rf"{before}\s*+({after})", hit.text)
    return found.start(1) if found else 0


def _render(passages: list[Hit]) -> str:
    return "\n\n".join(f"[{n}] {_label(hit)}\n{_body(hit)}" for n, hit in enumerate(passages, 1))


def _body(hit: Hit) -> str:
    text = "\n".join(filter(None, [hit.header, hit.text.strip("\r\n")]))
    lines = text.splitlines(keepends=True)
    return "".join(f"\\{line}" if _LIKE_A_LABEL.match(line) else line for line in lines)


def _label(hit: Hit) -> str:
    source = f"{hit.board}/{hit.id}" + (f", variant {hit.variant + 1}" if hit.variant else "")
    # On one line, so that a title cannot pose as the label of another passage.
    return " ".join(f"{' › '.join(hit.path)} ({source})".split())
