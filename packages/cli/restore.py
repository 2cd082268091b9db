"""`dotboard restore`: make a board's content what it was. A server that is running hears of it."""

import re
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
    when = f" ({_when(moment)})" if isinstance(moment, datetime) else ""
    print(f"Restoring board {board} to entry {plan.seq:,} of {plan.previous_seq:,}{when}:")
    print("\n".join(f"  {line}" for line in _changes(plan) or ["Nothing would change."]))
    if plan.skipped:
        print(f"  Skipped, to keep secrets from new readers: {_by_kind(plan.skipped)}")
    if dry_run or not _changes(plan):
        return
    if not yes:
        typer.confirm("Restore the board?", abort=True, err=True)
    done = as_host(store, lambda boards: boards.restore(board, at=plan.seq))
    back = f"dotboard restore {board} --at {done.previous_seq}"
    print(f"Restored. To take it back, with the same --store: {back}")


def _moment(text: str) -> int | datetime:
    """It takes what the command prints, such as `1,033` and `UTC`, and an hour of one digit."""
    iso = re.sub(r"(?<=[ T])(?=\d:)", "0", text).replace(" UTC", "Z")
    try:
        if re.fullmatch(r"\d+(,\d{3})*", text):
            return int(text.replace(",", ""))
        time = datetime.fromisoformat(iso)
    except ValueError:
        raise typer.BadParameter(
            "it must be a time such as '2027-03-01 14:30' in UTC or '2027-03-01 09:30-05:00',"
            " or a sequence number",
            param_hint="--at",
        ) from None
    time, now = time if time.tzinfo else time.replace(tzinfo=UTC), datetime.now(UTC)
    if time > now:
        raise typer.BadParameter(
            f"it is in the future, since it is now {now:%Y-%m-%d %H:%M} UTC."
            " For a local time, add its offset, as in '2027-03-01 14:30+09:00'",
            param_hint="--at",
        )
    return time


def _when(time: datetime) -> str:
    """How long ago it was shows a wrong time zone at a glance."""
    ago = datetime.now(UTC) - time
    hours, minutes = divmod(ago.seconds // 60, 60)
    days = f"{counted(ago.days, 'day')} " if ago.days else ""
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC, {days}{hours} h {minutes} min ago"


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
