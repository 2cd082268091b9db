"""Notes as a board: headings are columns, items and paragraphs are stickers, tasks are actions."""

import re
from collections import Counter
from collections.abc import Callable
from itertools import pairwise, takewhile

from ...crdt.values import MAX_NAME_LEN
from ..options import Options
from ..parsed import DEFAULT_COLUMN, ParsedBoard, ParsedEntity
from ..table.layouts import read_table
from ..titles import action_titles, folded, is_usual, means_actions
from .blocks import LABEL_LEVEL, Block, Scanner, is_date
from .escaping import undecorated
from .sections import Section, SectionReader, rows_of
from .tags import entity_of, source_of, variant_in
from .writer import TRASH_NOTE, is_as_exported

_STATED_ID = re.compile(r"(?<!\S)<!-- id: ([\w-]{1,32}) -->$")
_STATED_TYPE = re.compile(r"(?<![^\r\n])[ \t]*+<!-- board type: ([\w-]+) -->")
_TITLE_SETTING = re.compile(r"""title ?[:=] *(["']?)([^>|\s].*)\1""", re.IGNORECASE)
_SIZE = re.compile(r" \([0-9]+ (?:note|card|item|sticker)s?\)$", re.IGNORECASE)
_LINK = r"!?\[[^]]{0,200}\]\(\S+\)"
_KEY = r"[*_]{0,3}\w{1,30}(?: \w{1,30}){0,2}[*_]{0,3}[:：][*_]{0,3} "
_DETAIL = re.compile(rf"{_KEY}.{{0,59}}[^.。]|(?:{_KEY})?{_LINK}")


def read_markdown(text: str, board: ParsedBoard, options: Options) -> None:
    """An export says exactly what it holds, so nothing in a file of its form is guessed at."""
    guessing = not (_STATED_TYPE.search(text[:5_000]) or is_as_exported(text))
    top, *sections = _sections(Scanner(text, guessing).blocks(), board, guessing)
    titled = _take_title(top, sections, board)
    if "card" in board.schema.kinds:
        options.refuse_headers()
        _read_kanban(top, sections, board)
        return
    column_level = min((section.level for section in sections), default=LABEL_LEVEL)
    if len(sections) > 1 and _is_subtitle(sections[0], sections[1], column_level):
        subtitle = sections.pop(0)
        top.blocks.append(Block("paragraph", subtitle.line, [subtitle.title]))
    _drop(top, ("paragraph",), is_date, board)
    if not titled and (sections or any(block.kind == "table" for block in top.blocks)):
        _take_bare_title(top, board)
    if sections:
        _drop(top, ("paragraph", "item"), lambda line: _DETAIL.fullmatch(line) is not None, board)

    if not sections and [block.kind for block in top.blocks] == ["table"]:
        read_table(*rows_of(top.blocks[0]), board, options=options)
        return
    options.refuse_headers()
    if guessing:
        _drop_prompts(sections, board)

    repeats = Counter(folded(section.title) for section in sections)
    of_actions = action_titles([section.title for section in sections if not section.id])
    reader, level = SectionReader(board, top, guessing), LABEL_LEVEL
    reader.fill(top.blocks)
    for at, section in enumerate(sections):
        announces = section.title in of_actions and not section.id
        is_known = is_usual(section.title) or announces
        if section.level <= level or (is_known and repeats[folded(section.title)] == 1):
            level = section.level  # once a `**Start**` is a column, so are the labels after it
            reader.begin_column(section, announces)
        elif _is_prompt(section, sections[at - 1], sections[at + 1 : at + 2]):
            board.leave_out(section.title, section.where)
        elif section.level == LABEL_LEVEL and not section.blocks:  # it heads nothing after all
            section.blocks.append(Block("paragraph", section.line, [section.title]))
        else:
            reader.begin_group(section)
        reader.fill(section.blocks)
    reader.end_column()


def _read_kanban(top: Section, sections: list[Section], board: ParsedBoard) -> None:
    """A kanban's own export. What belongs to a card is nested under it."""
    for block in top.blocks if sections else ():
        board.leave_out(source_of(block), block.where)
    for section in sections or [top]:
        column = board.column(section.title, section.where, section.id)
        path: list[tuple[int, ParsedEntity]] = []
        for block in section.blocks:
            source = source_of(block)
            while path and path[-1][0] >= block.depth:
                path.pop()
            above = path[-1][1] if path else None
            if above and (variant := variant_in(source)) is not None:
                above.texts.append(variant)
            elif (entity := entity_of(source, block.where, board)) and entity.kind != "attachment":
                if not _belongs_under(entity, above, column):
                    board.leave_out(source, block.where)
                    continue
                path.append((block.depth, board.add(entity)))


def _belongs_under(entity: ParsedEntity, above: ParsedEntity | None, column: str) -> bool:
    """Gives the entity its place, if it can have one. A box in no card was added by hand."""
    if entity.kind == "item" and not (above or entity.parent):
        entity.kind = "card"
        entity.fields |= {"x.done": True} if entity.fields.pop("done", False) else {}
    if entity.kind == "card":
        entity.column = column
    elif entity.kind == "item":
        entity.parent = entity.parent or above
    elif above:
        entity.fields["on"] = above
    return entity.kind == "card" or bool(above or entity.parent)


def _drop_prompts(sections: list[Section], board: ParsedBoard) -> None:
    """A template has one sentence under each column's heading, above the list of its notes."""
    prompts = [s.blocks[0] for s in sections if s.blocks and s.blocks[0].kind == "paragraph"]
    rest = {block.kind for section in sections for block in section.blocks[1:]}
    if len(prompts) == len(sections) > 1 and rest == {"item"}:
        texts = list(map(source_of, prompts))
        are_alike = len({text.split()[0] for text in texts}) == 1
        if max(map(len, texts)) <= 120 and (are_alike or all(is_usual(s.title) for s in sections)):
            for section, text in zip(sections, texts, strict=True):
                board.leave_out(text, section.blocks.pop(0).where)


def _is_prompt(section: Section, before: Section, after: list[Section]) -> bool:
    """A question right under a column's heading, and the only label in that column."""
    is_alone = not before.blocks and all(other.level < LABEL_LEVEL for other in (before, *after))
    return is_alone and section.level == LABEL_LEVEL and section.title.endswith(("?", "？"))


def _sections(blocks: list[Block], board: ParsedBoard, guessing: bool) -> list[Section]:
    sections = [Section(1, 0, DEFAULT_COLUMN)]
    for block in blocks:
        if block.lines == [TRASH_NOTE]:
            continue
        if block.kind == "comment":
            if stated := _STATED_TYPE.fullmatch(block.lines[0].strip()):
                board.take_type(stated[1], block.where)
            else:
                board.leave_out(" ".join(block.lines).strip(), block.where)
        elif block.kind == "heading":
            sections.append(_section(block, guessing))
        else:
            sections[-1].blocks.append(block)
    return sections


def _section(heading: Block, guessing: bool) -> Section:
    source, id = heading.lines[0], None
    if stated := _STATED_ID.search(source):
        source, id = source[: stated.start()].rstrip(), stated[1]
    source = _SIZE.sub("", source) if guessing else source
    return Section(heading.line, heading.depth, undecorated(source), id, heading.is_item)


def _take_title(top: Section, sections: list[Section], board: ParsedBoard) -> bool:
    """From the front matter, or from a first heading that stands above all the others."""
    titled = False
    if top.blocks and top.blocks[0].kind == "front matter":
        block = top.blocks.pop(0)
        for number, line in enumerate(block.lines, block.line):
            if not titled and (setting := _TITLE_SETTING.fullmatch(line[: 2 * MAX_NAME_LEN])):
                board.retitle(line[setting.start(2) : len(line) - len(setting[1])], block.where)
                titled = True
            elif line:
                board.leave_out(line, f"line {number}")
    elif len(top.blocks) == 1 and sections and _is_first_line_of(sections[0], top.blocks[0]):
        board.retitle(undecorated(top.blocks.pop().lines[0]), "line 1")
        titled = True
    for _ in range(2):  # as in `# Team`, and then `## Sprint 12`
        if not (sections and _is_title(sections[0], sections[1:])):
            break
        section = sections.pop(0)
        if not titled:
            board.retitle(section.title, section.where)
        elif section.title != board.title:
            board.leave_out(section.title, section.where)
        top.blocks += section.blocks
        top.title, titled = DEFAULT_COLUMN if sections else section.title, True
    return titled


def _is_first_line_of(heading: Section, block: Block) -> bool:
    """An underline makes a heading of both lines above it."""
    is_one_line = block.kind == "paragraph" and len(block.lines) == 1
    touches = heading.level == 1 and block.line + 1 == heading.line and not heading.blocks
    return is_one_line and touches and len(block.lines[0]) <= 80 and not is_date(block.lines[0])


def _is_title(first: Section, rest: list[Section]) -> bool:
    only_tables = all(block.kind == "table" for block in first.blocks)
    has_items = any(block.kind == "item" for block in first.blocks)
    is_known = is_usual(first.title) or means_actions(first.title)
    if is_known and (first.level > 1 or has_items or not rest or rest[0].level == 1):
        return False
    if not rest:
        return first.level == 1 or (only_tables and bool(first.blocks))
    if all(section.level > first.level for section in rest):
        return first.level == 1 or not has_items
    under = len(list(takewhile(lambda section: section.level > first.level, rest)))
    has_peers = any(b.level > a.level == 1 for a, b in pairwise(rest))
    if first.level == 1 and under > has_items and not has_peers:  # a later `#` is a stray one
        return True
    return first.level in (1, LABEL_LEVEL) and all(map(_is_date, first.blocks))


def _is_subtitle(section: Section, following: Section, column_level: int) -> bool:
    is_minor = section.level > column_level and section.level > following.level
    return is_minor and not section.blocks and not is_usual(section.title)


def _is_date(block: Block) -> bool:
    return block.kind == "paragraph" and all(map(is_date, block.lines))


def _drop(
    top: Section, kinds: tuple[str, ...], is_aside: Callable[[str], bool], board: ParsedBoard
) -> None:
    """Leave out the lines above the columns that only say when and who."""
    for block in top.blocks:
        is_short = all(len(line) < 60 or is_aside(line) for line in block.lines)
        if block.kind in kinds and is_short:
            for number, line in enumerate(block.lines, block.line):
                if is_aside(line):
                    board.leave_out(line, f"line {number}")
            block.lines = [line for line in block.lines if not is_aside(line)]
    top.blocks = [block for block in top.blocks if block.lines]


def _take_bare_title(top: Section, board: ParsedBoard) -> None:
    if top.blocks and top.blocks[0].kind == "paragraph":
        first, *rest = top.blocks[0].lines
        if len(first) <= 80 and first[-1] not in ".。" and not (rest and rest[0][:1].islower()):
            board.retitle(undecorated(first), top.blocks[0].where)
            top.blocks[0].lines = rest
            if not rest:
                del top.blocks[0]
