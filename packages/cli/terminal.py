"""Prints users' text as text: a terminal must take it neither as markup nor as escape codes."""

import re
from collections.abc import Callable

from rich.console import Console
from rich.progress import Progress, ProgressColumn
from rich.text import Text

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def terminal(*, soft_wrap: bool = False) -> Console:
    return Console(highlight=False, soft_wrap=soft_wrap)


def progress_bar(*more: ProgressColumn) -> Progress:
    """It shows only on a terminal, and leaves nothing there."""
    console = Console(stderr=True)
    console.quiet = not console.is_terminal  # An older rich ends even a disabled bar with a line.
    columns = *Progress.get_default_columns(), *more
    return Progress(*columns, console=console, transient=True, disable=console.quiet)


def progress_callback(bar: Progress, description: str) -> Callable[[int, int], None]:
    """Adds a task to the bar, and gives the function that takes what is done and the total."""
    task = bar.add_task(description, total=None)
    return lambda done, total: bar.update(task, completed=done, total=total)


def literal(text: str, style: str = "") -> Text:
    return Text(_CONTROL.sub("\ufffd", re.sub(r"\r\n?", "\n", text)), style)


def one_line(text: str, style: str = "") -> Text:
    """It keeps its length, so that offsets into it still hold."""
    return literal(re.sub(r"[\t\r\n]", " ", text), style)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
