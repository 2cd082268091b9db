"""Reads a board of Obsidian's Kanban plugin: each heading is a lane, and each item a card."""

import re

from ...protocol.limits import MAX_ENTITIES
from ..cards import Card, add_cards, add_column, split_checklist
from ..errors import ExchangeError
from ..options import Options
from ..parsed import ParsedBoard

_SETTINGS = re.compile(
    r"^[ \t]*+%% kanban:settings\s*+(?:```.*?```|\{[^\n]*)?(?:\s*+%%)?", re.MULTILINE | re.DOTALL
)
_FRONT_MATTER = re.compile(r"\s*+---[ \t]*\n.*?\n---[ \t]*(?=\n|$)", re.DOTALL)
_PLUGIN = re.compile(r"""^[ \t]*+["']?kanban-plugin["']? ?:""", re.MULTILINE)
_DATE_FORMAT = re.compile(r"""(?<![\w-])date-format"? ?: ?["']?([^"'\n]{1,40})""")
_DATE_TRIGGER = re.compile(r"""(?<![\w-])date-trigger"? ?: ?["']?([^"'\s]{1,10})""")
_HEADING = re.compile(r"(#{1,6})(?:\s+|$)")
_LIMIT = re.compile(r"\(([0-9]+)\)$")
_CARD = re.compile(r"(?:[-*+•]|[0-9]{1,9}[.)])(?:\s+|$)(?:\[(.)\](?:\s+|$))?")
_RULE = re.compile(r"([-*_])(?: *+\1){2,}+")
_COMPLETE = re.compile(r"\*\*[^*]+\*\*")  # The word is in the user's language, as is "Archive".
_BLOCK_ID = re.compile(r" \^[A-Za-z0-9-]+$")
_TAG = re.compile(r"(?<!\S)#(?![0-9]+(?![\w/-]))([\w/-]+)")
_CODE_OR_LINK = r"```.*?(?:```|\Z)|`[^`\n]*`|\[\[[^][\n]*\]\]|\[[^][\n]*\]\("


def is_obsidian(text: str) -> bool:
    """The plugin needs its key in the front matter. A copy may have kept only the settings."""
    top = _FRONT_MATTER.match(re.sub(r"\r\n?", "\n", text[:20_000]))
    return bool(_PLUGIN.search(top[0]) if top else _SETTINGS.search(text))


def read_obsidian(text: str, board: ParsedBoard, options: Options) -> None:
    options.refuse_headers()
    text, settings = _without_settings(re.sub(r"\r\n?", "\n", text), board)
    trigger = found[1] if (found := _DATE_TRIGGER.search(settings)) else "@"
    marks = re.compile(
        rf"{_CODE_OR_LINK}|[ ]?(?:{_TAG.pattern}|(?<!@){re.escape(trigger)}"
        r"(?:\{([^{}\n]{1,40})\}|\[\[([^][\n]{1,40})\]\]|\[([^][\n]{1,40})\]\([^()\s]{0,200}\))"
        r"|📅 ?([0-9-]{10}))",
        re.DOTALL,
    )
    cards = [_filled(card, lines, marks) for card, lines in _cards(text, board)]
    add_cards(board, cards, options.date_order or _date_order(settings))


def _without_settings(text: str, board: ParsedBoard) -> tuple[str, str]:
    """The lanes, in which each line keeps its number, and the settings around them."""
    top = found[0] if (found := _FRONT_MATTER.match(text)) else ""
    start, end = found.span() if (found := _SETTINGS.search(text, len(top))) else (len(text),) * 2
    if bottom := text[start:end]:
        text = text[:start] + "\n" * bottom.count("\n") + text[end:]
    if top or bottom:
        board.remarks.append("not on the board: the front matter and the plugin's settings")
    return "\n" * top.count("\n") + text[len(top) :], top + bottom


def _date_order(settings: str) -> str | None:
    """A board states its date format only if that is not the vault's."""
    stated = _DATE_FORMAT.search(settings)
    order = "".join(dict.fromkeys(re.findall("[DMY]", stated[1] if stated else ""))).lower()
    return order if order in ("dmy", "mdy", "ymd") else None


def _cards(text: str, board: ParsedBoard) -> list[tuple[Card, list[str]]]:
    """Each card, as yet with no text, and its lines."""
    cards: list[tuple[Card, list[str]]] = []
    lines: list[str] | None = None  # of the card that a line may continue
    column: str | None = None
    is_archive = is_complete = False
    previous, margin = "", 0
    rows = text.expandtabs(4).split("\n")
    for number, row in enumerate(rows, 1):
        where, line, indent = f"line {number}", row.strip(), len(row) - len(row.lstrip())
        if lines is not None and (not line or indent >= margin + 2):
            lines.append(row[min(indent, margin + 4) :])
        elif not line:
            continue
        elif heading := _HEADING.match(line):
            title, lines, is_complete = line[heading.end() :].replace("<br>", " "), None, False
            is_last = previous == "***" or title == "Archive"
            if not (is_archive := is_last and bool(_RULE.fullmatch(previous))):
                if limit := _LIMIT.search(title):
                    board.leave_out(limit[1], f"the lane's limit on {where}")
                column = add_column(board, _LIMIT.sub("", title).rstrip(), where)
        elif _RULE.fullmatch(line):
            lines = None
        elif bullet := _CARD.match(line):
            column = column or (None if is_archive else add_column(board, "No lane", where))
            card = Card(where, "", None if is_archive else column, archived=is_archive)
            if bullet[1] not in (None, " ") and not (is_complete or is_archive):
                card.others = [("Done", "true") if bullet[1] in "xX" else ("Status", bullet[1])]
            margin, lines = indent, [_BLOCK_ID.sub("", line[bullet.end() :])]
            cards.append((card, lines))
            if len(cards) > MAX_ENTITIES:
                raise ExchangeError(f"{where}: a board holds {MAX_ENTITIES:,} cards at most")
        elif lines and lines[-1].strip():
            lines.append(line)
        else:
            is_complete |= bool(_COMPLETE.fullmatch(line) and _HEADING.match(previous))
            board.leave_out(line, where)
            lines = None
        previous = line or previous
    return cards


def _filled(card: Card, lines: list[str], marks: re.Pattern[str]) -> Card:
    """The first line is the title. Tags, the date and tasks are taken out of the text."""
    first, *below = "\n".join(lines).replace("<br>", "\n").split("\n")
    below, card.checklist = split_checklist(below)
    rest = "\n".join([first, *below])

    def take(found: re.Match[str]) -> str:
        tag, *dates = found.groups()
        if tag:
            card.labels.append(tag)
            # A tag in the middle of a sentence is one of its words.
            is_word = re.match(r"[^\w\n#@📅]*+\w", rest[found.end() : found.end() + 20])
            begins_line = rest[found.start() - 1 : found.start()] in ("", "\n")
            return found[0] if is_word and not begins_line else ""
        if any(dates) and not card.due:
            card.due = next(filter(None, dates))
            return ""
        return found[0]

    title, _, description = marks.sub(take, rest).strip().partition("\n")
    card.title, card.description = title.strip() or rest.strip(), description.strip()
    return card
