"""The indexing chunker: the plain rule's two steps, with Markdown's and prose's own boundaries.

Some stretches are *atoms*, inside which no chunk begins or ends: a grapheme, a code block or
table that fits in a chunk, and otherwise each of its lines that does.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from typing import NamedTuple

import regex

from .boundaries import CLAUSE, LINE, PARAGRAPH, SENTENCE, WORD, grapheme_end, is_grapheme_edge
from .outline import Outline, Section, Span, read_outline
from .ruler import Ruler
from .split import check_sizes

_VISIBLE = re.compile(r"\S")
_LOOK_AROUND = 8  # characters outside a window that can decide on a boundary inside it


class Passage(NamedTuple):
    """A chunk, with `start`, `mid`, `end` and `text` as in `Chunk`, and its place in a document."""

    start: int
    mid: int
    end: int
    text: str
    headings: tuple[str, ...] = ()  # from the outermost in
    section: int = 0  # the offset at which its section begins
    header: str = ""  # the header of the table that it begins in, if that lies before `start`


def split_markdown(
    text: str, *, chunk_len: int = 800, overlap: int = 120, length: Callable[[str], int] = len
) -> list[Passage]:
    """Split Markdown or plain prose for an index, along its sections, blocks and sentences.

    `chunk_len` and `overlap` are counted by `length`. Offsets are always code points.
    """
    check_sizes(chunk_len, overlap)
    outline = read_outline(text)
    cutter = _Cutter(Ruler(text, length), outline, chunk_len, overlap)
    return [passage for section in outline.sections for passage in cutter.passages(section)]


class _Cutter:
    def __init__(self, ruler: Ruler, outline: Outline, chunk_len: int, overlap: int) -> None:
        self.text = ruler.text
        self.ruler = ruler
        self.chunk_len = chunk_len
        self.overlap = overlap
        self.breaks = outline.breaks
        self.tables = [block for block in outline.blocks if block.is_table]
        self.atoms: list[Span] = []
        for block in outline.blocks:
            if ruler.fits(*block.span, chunk_len):
                self.atoms.append(block.span)
            else:
                self.atoms += [line for line in block.lines if ruler.fits(*line, chunk_len)]

    def passages(self, section: Section) -> Iterator[Passage]:
        start = mid = section.start
        while visible := _VISIBLE.search(self.text, mid, section.end):
            first = self._first_atom(mid, visible.start())
            if not self.ruler.fits(mid, first.end, self.chunk_len):
                start = mid = first.start  # the white space before it would crowd it out
            elif start < mid:
                start = self._start(start, mid, first.end)
            end = self._end(start, first.end, section.end)
            text, header = self.text[start:end], self._header(start)
            yield Passage(start, mid, end, text, section.headings, section.start, header)
            mid = end

    def _start(self, previous: int, mid: int, needed: int) -> int:
        """Repeat as much of the previous chunk as leaves room to reach `needed`."""
        low = max(
            self.ruler.reach_left(mid, previous, self.overlap),
            self.ruler.reach_left(needed, previous, self.chunk_len),
        )
        sentences = self._breaks(low, mid) + self._after(SENTENCE, low, mid)
        for places in (sentences, self._after(LINE, low, mid) + self._after(WORD, low, mid)):
            for start in sorted(places):
                if (
                    self.text[start:mid].strip()
                    and self._may_cut(start, previous)
                    # Fewer characters can make more tokens, so each start is measured again.
                    and self.ruler.fits(start, mid, self.overlap)
                    and self.ruler.fits(start, needed, self.chunk_len)
                ):
                    return start
        return mid

    def _end(self, start: int, needed: int, bound: int) -> int:
        limit = self.ruler.reach_right(start, bound, self.chunk_len)
        if limit == bound:
            return bound
        for places in self._endings(start, limit):
            for end in sorted(places, reverse=True):
                if (
                    end >= needed
                    and self._may_cut(end, start)
                    and self.ruler.fits(start, end, self.chunk_len)
                ):
                    return end
        return needed  # one grapheme, longer than a chunk

    def _endings(self, start: int, limit: int) -> Iterator[list[int]]:
        """Places to end at, the best kind of boundary first.

        A good boundary is passed over if it would make the chunk very short.
        """
        half, quarter = (start + limit) // 2, (3 * start + limit) // 4
        yield self._breaks(half, limit)
        yield self._after(PARAGRAPH, half, limit)
        yield self._breaks(quarter, limit) + self._after(SENTENCE, quarter, limit)
        yield self._after(LINE, half, limit)
        yield self._after(CLAUSE, half, limit)
        yield self._after(WORD, half, limit)
        yield self._after(LINE, start, limit) + self._after(WORD, start, limit)
        yield list(range(start, limit + 1))

    def _breaks(self, low: int, high: int) -> list[int]:
        return self.breaks[bisect_left(self.breaks, low) : bisect_right(self.breaks, high)]

    def _after(self, pattern: "regex.Pattern[str]", low: int, high: int) -> list[int]:
        found = pattern.finditer(self.text, max(low - _LOOK_AROUND, 0), high + _LOOK_AROUND)
        return [match.end() for match in found if low <= match.end() <= high]

    def _first_atom(self, mid: int, visible: int) -> Span:
        """The least that the next chunk must hold."""
        if atom := self._atom_at(visible):
            return atom
        # An accent on a space makes one grapheme with it.
        if visible > mid and grapheme_end(self.text, visible - 1) > visible:
            visible -= 1
        return Span(visible, grapheme_end(self.text, visible))

    def _atom_at(self, at: int) -> Span | None:
        begun = bisect_right(self.atoms, at, key=lambda atom: atom.start)
        return self.atoms[begun - 1] if begun and at < self.atoms[begun - 1].end else None

    def _may_cut(self, at: int, earlier_cut: int) -> bool:
        atom = self._atom_at(at)
        return (atom is None or atom.start == at) and is_grapheme_edge(self.text, at, earlier_cut)

    def _header(self, start: int) -> str:
        begun = bisect_right(self.tables, start, key=lambda table: table.lines[0].end)
        if not begun or start >= self.tables[begun - 1].span.end:
            return ""
        header = self.tables[begun - 1].lines[0]
        fits = self.ruler.fits(*header, self.chunk_len)
        return self.text[header.start : header.end] if fits else ""
