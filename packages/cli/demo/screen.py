"""What the demo prints: its steps, and the board. Every text of the notes is printed literally."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from rich.color import Color, ColorParseError
from rich.console import RenderableType
from rich.panel import Panel
from rich.style import Style
from rich.table import Column, Table
from rich.text import Text

from ...crdt import Action, Group, Sticker, View
from ...protocol import Settings
from ..terminal import counted, literal, terminal

_MAX_WIDTH = 120
_MIN_COLUMN_WIDTH = 24
_MAX_ROWS = 40  # of one list
_MAX_TEXT_LEN = 800
_PROSE_LEN = 200  # longer texts read badly in a narrow column


def excerpt(text: str, max_len: int = 40) -> str:
    return f'"{_clipped(" ".join(text.split()), max_len)}"'


def _clipped(text: str, max_len: int) -> str:
    return text if len(text) <= max_len else f"{text[: max_len - 3].rstrip()}..."


class Screen:
    def __init__(self) -> None:
        self._console = terminal()
        self._console.width = min(self._console.width, _MAX_WIDTH)
        plain = self._console.options.ascii_only
        self._ok, self._failed, self._note, self._group = "+x->" if plain else "✓✗▪▾"

    def step(self, name: str, description: str) -> None:
        self._line(Text(self._ok, "green"), name, description)

    def failure(self, name: str, why: str) -> None:
        self._line(Text(self._failed, "bold red"), name, f"FAILED: {why}.")

    def _line(self, mark: Text, name: str, description: str) -> None:
        grid = Table.grid(Column(), Column(width=9, style="bold"), _folding(), padding=(0, 1))
        grid.add_row(mark, name, literal(description))
        self._console.print(grid)

    def result(self, text: str) -> None:
        self._console.print(Text(f"{self._ok} {text}", "bold green"))

    def links(self, links: dict[str, str]) -> None:
        self._console.print("\nThe board is running. Ctrl-C stops it, and removes it.")
        for role, link in links.items():
            self._console.print(Text(f"  {role:<12} {link}"), soft_wrap=True)

    def board(self, view: View, settings: Settings) -> None:
        self._console.print()
        self._console.print(literal(settings.title, "bold"), justify="center")
        columns = [(title, view.columns.get(id, ())) for id, title in settings.columns]
        is_prose = any(len(sticker.text) > _PROSE_LEN for sticker in view.stickers.values())
        fitting = 1 if is_prose else max(self._console.width // _MIN_COLUMN_WIDTH, 1)
        row_count = -(-len(columns) // fitting)
        per_row = -(-len(columns) // row_count)
        for at in range(0, len(columns), per_row):
            self._console.print(self._panel_row(columns[at : at + per_row]))
        if view.actions:
            self._console.print(self._actions(list(view.actions.values())))

    def _panel_row(self, columns: list[tuple[str, Sequence[Sticker | Group]]]) -> RenderableType:
        """Panels of one height, side by side."""
        lists = [self._list(items) for _, items in columns]
        width = self._console.width // len(columns)
        inside = self._console.options.update_width(max(width - 4, 1))
        height = 2 + max(len(self._console.render_lines(each, inside)) for each in lists)
        spare = self._console.width % len(columns)
        row = Table.grid(*(Column(width=width + (at < spare)) for at in range(len(columns))))
        row.add_row(*(_panel(t, each, height) for (t, _), each in zip(columns, lists, strict=True)))
        return row

    def _list(self, items: Sequence[Sticker | Group]) -> Table:
        rows = _rows()
        for item in items[:_MAX_ROWS]:
            if isinstance(item, Sticker):
                rows.add_row(self._mark(item), self._text(item))
                continue
            rows.add_row(Text(self._group, "bold"), self._text(item))
            if item.stickers:
                rows.add_row("", self._list(item.stickers))
        return _with_rest(rows, len(items))

    def _mark(self, sticker: Sticker) -> Text:
        with suppress(ColorParseError):  # a terminal has fewer names for colours than CSS
            color = Color.parse({"pink": "#ff87af"}.get(sticker.color, sticker.color))
            return Text(self._note, Style(color=color))
        return Text(self._note)

    def _text(self, item: Sticker | Group) -> Text:
        text, *variants = _variants(item)
        if isinstance(item, Group):
            text.stylize("bold")
        if item.votes:
            text.append(f" [{counted(item.votes, 'vote')}]", "bold magenta")
        for variant in variants:
            text.append("\nor ", "cyan").append(variant)
        return text

    def _actions(self, actions: list[Action]) -> Panel:
        rows = _rows()
        for action in actions[:_MAX_ROWS]:
            text = next(_variants(action))
            if action.assignee:
                text.append(literal(f" @{action.assignee}", "cyan"))
            rows.add_row(Text("[x]", "green") if action.done else Text("[ ]"), text)
        return _panel("Actions", _with_rest(rows, len(actions)))


def _variants(entity: Sticker | Group | Action) -> Iterator[Text]:
    return (literal(_clipped(variant, _MAX_TEXT_LEN)) for variant in entity.variants)


def _folding() -> Column:
    """A word that is too long, such as a link or a line of Chinese, is broken and not cut."""
    return Column(overflow="fold", ratio=1)


def _rows() -> Table:
    return Table.grid(Column(no_wrap=True), _folding(), padding=(0, 1), expand=True)


def _with_rest(rows: Table, count: int) -> Table:
    if count > _MAX_ROWS:
        rows.add_row("", Text(f"and {count - _MAX_ROWS:,} more", "dim"))
    return rows


def _panel(title: str, body: Table, height: int | None = None) -> Panel:
    heading = literal(title, "bold not dim")
    return Panel(body, title=heading, title_align="left", border_style="dim", height=height)
