"""`dotboard restore`: make a board's content what it was. A server that is running hears of it."""

from collections import Counter
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from ..store.urls import DEFAULT_URL
from .admin import as_host
from .options import StoreUrl
from .terminal import counted

if TYPE_CHECKING:
    from ..server import RestoreReport


def restore(
    board: str,
    at: Annotated[
        str,
        typer.Option(
            metavar="TIME",
            help="A time such as '2027-03-01 14:30', in UTC unless it names an offset."
            " Or a sequence number.",
        ),
    ],
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would change.")] = False,
    store: StoreUrl = DEFAULT_URL,
) -> None:
    """Make a board's content what it was at an earlier time. The restore can be taken back."""
    moment = _moment(at)
    plan = as_host(store, lambda boards: boards.restore(board, at=moment, dry_run=True))
    print(f"Restoring board {board} to entry {plan.seq:,} of {plan.previous_seq:,}:")
    print("\n".join(f"  {line}" for line in _changes(plan) or ["Nothing would change."]))
    if plan.skipped:
        print(f"  Left alone, or new readers would see secrets: {_by_kind(plan.skipped)}")
    if dry_run or not _changes(plan):
        return
    if not yes:
        typer.confirm("Restore the board?", abort=True, err=True)
    done = as_host(store, lambda boards: boards.restore(board, at=plan.seq))
    print(f"Restored. To take it back: dotboard restore {board} --at {done.previous_seq}")


def _moment(text: str) -> int | datetime:
    try:
        if text.isdecimal():
            return int(text)
        time = datetime.fromisoformat(text)
    except ValueError:
        raise typer.BadParameter(
            "it must be a time such as '2027-03-01 14:30', or a sequence number", param_hint="--at"
        ) from None
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def _changes(report: "RestoreReport") -> list[str]:
    lines = {
        "Changed": _by_kind(report.changed),
        "Into the trash": _by_kind(report.trashed),
        "Out of the trash": _by_kind(report.brought_back),
        "Cast again": report.votes_cast and counted(report.votes_cast, "vote"),
        "Taken back": report.votes_taken_back and counted(report.votes_taken_back, "vote"),
        "Columns that come back": ", ".join(report.columns),
    }
    return [f"{what}: {which}" for what, which in lines.items() if which]


def _by_kind(kinds: Mapping[str, str]) -> str:
    counts = sorted(Counter(kinds.values()).items())
    return ", ".join(f"{count:,} of kind {kind}" for kind, count in counts)
