"""`dotboard import` and `dotboard export`."""

import json
import sys
from collections import Counter
from collections.abc import Iterable
from contextlib import closing, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..collector import collector_paused
from ..crdt import Entity, Replica, State, materialize
from ..store import UnknownBoard, open_store
from ..store.catalog import create_board, is_board_id, settings_for
from ..store.reading import load_board, records
from ..store.urls import DEFAULT_URL
from ..sync.log.forgetting import rewritten
from ..sync.log.snapshot import replay
from ..sync.policy.audience import HOST
from ..sync.room.updates import authors_seen_by, names_of
from .options import DEFAULT_BASE_URL, AsJson, BaseUrl, StoreUrl, existing_store, print_new_board
from .terminal import counted, literal, one_line, progress_bar, progress_callback

if TYPE_CHECKING:
    from ..exchange import Imported


@collector_paused()
def import_(
    file: Annotated[
        Path, typer.Argument(help="JSON, Markdown, CSV or .xlsx; - for standard input.")
    ],
    store: StoreUrl = DEFAULT_URL,
    format: Annotated[
        str | None,
        typer.Option(metavar="json|md|csv|xlsx|obsidian", help="Told from the file if not given."),
    ] = None,
    id: Annotated[str | None, typer.Option(help="The board's id; random if not given.")] = None,
    encoding: Annotated[
        str | None, typer.Option(help="Such as windows-1250. Detected if not given.")
    ] = None,
    headers: Annotated[
        list[str] | None,
        typer.Option("--map", metavar="ROLE=HEADER", help="For a table, such as title=Summary."),
    ] = None,
    date_order: Annotated[
        str | None, typer.Option(metavar="dmy|mdy|ymd", help="How to read 03/04/2025.")
    ] = None,
    sheet: Annotated[str | None, typer.Option(help="For a workbook with several.")] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print what would be made, and store nothing.")
    ] = False,
    base_url: BaseUrl = DEFAULT_BASE_URL,
    as_json: AsJson = False,
) -> None:
    """Make a board from a file, and print what it holds, its id and its invites.

    It reads notes, tables, and the exports of Trello, Jira, GitHub Projects and Obsidian Kanban.
    """
    options = {"encoding": encoding, "date_order": date_order, "sheet": sheet}
    board = read_file(file, format, headers=_roles(headers or []), **options)
    with progress_bar() as bar:
        summary = summarize(board, bar.track(board.deltas, description="Counting"))
    if dry_run:
        print(json.dumps(summary) if as_json else f"{in_words(summary)}\nNothing was stored.")
        return
    # A file may turn the secret ballot on, but not off.
    is_secret = board.settings.secret_ballot or settings_for(board.schema).secret_ballot
    settings = board.settings.model_copy(update={"secret_ballot": is_secret})
    with closing(open_store(store)) as opened, progress_bar() as bar:
        deltas = bar.track(board.deltas, description="Storing")
        info = create_board(opened, settings, id, deltas, board.schema)
    if as_json:
        print(json.dumps({"id": info.id, "invites": dict(info.invites), **summary}))
    else:
        print(in_words(summary))
        print_new_board(info, as_json, base_url)


def _roles(pairs: list[str]) -> dict[str, str]:
    roles = {
        role.lower(): name for role, is_pair, name in (p.partition("=") for p in pairs) if is_pair
    }
    if len(roles) < len(pairs):
        message = "give each role once, as in --map title=Summary"
        raise typer.BadParameter(message, param_hint="--map")
    return roles


def read_file(file: Path, format: str | None = None, **options: Any) -> "Imported":
    """The reader's remarks go to standard error."""
    from ..exchange import ExchangeError, read_board
    from ..exchange.limits import MAX_FILE_BYTES

    piped = str(file) == "-"
    if piped and sys.stdin is None:
        raise ExchangeError("standard input is closed: name a file")
    with nullcontext(sys.stdin.buffer) if piped else file.open("rb") as stream:
        data = stream.read(MAX_FILE_BYTES + 1)
    shown = "standard input" if piped else literal(str(file)).plain
    try:
        with progress_bar() as bar:
            show = progress_callback(bar, "Reading")
            imported = read_board(
                data, "" if piped else file.name, format, progress=show, **options
            )
    except ExchangeError as error:
        raise ExchangeError(f"{shown}: {error}") from None
    for remark in imported.remarks:
        print(f"dotboard: {shown}: {remark}", file=sys.stderr)
    return imported


def export(
    board: str,
    store: StoreUrl = DEFAULT_URL,
    format: Annotated[str, typer.Option(metavar="json|md|csv")] = "json",
) -> None:
    """Print a board as a viewer sees it, in UTF-8. Unrevealed stickers never show."""
    from ..exchange import export_board

    if not is_board_id(board):
        raise UnknownBoard(board)
    with existing_store(store) as opened:
        board_state, _ = load_board(opened, board)
        if board_state.forgetting:  # An erasure is under way, or was cut short.
            log = list(records(opened, board))
            board_state = replay(log)
            board_state = replay(rewritten(log)) if board_state.forgetting else board_state
    if board_state.deleted:
        raise UnknownBoard(board)
    text = export_board(
        materialize(board_state.state_for(HOST), schema=board_state.schema),
        board_state.settings,
        format,
        authors=names_of(board_state, authors_seen_by(board_state, HOST))["names"],
    )
    sys.stdout.buffer.write((literal(text).plain if sys.stdout.isatty() else text).encode())
    sys.stdout.buffer.flush()


# What an import made, so that a misreading shows at once.

_ALWAYS_COUNTED = ("sticker", "group", "action")


def summarize(board: "Imported", deltas: Iterable[State]) -> dict[str, Any]:
    """`counts` has the live entities of each kind, for the whole board and for each column."""
    replica = Replica("summary", schema=board.schema)
    for delta in deltas:
        replica.apply(delta)
    view = replica.view()
    by_column: dict[str | None, list[Entity]] = {}
    for entity in view.entities.values():
        by_column.setdefault(entity.column, []).append(entity)

    def by_kind(entities: Iterable[Entity], always: Iterable[str] = ()) -> dict[str, int]:
        counts = Counter(entity.kind for entity in entities)
        return {k: counts[k] for k in board.schema.kinds if counts[k] or k in always}

    return {
        "title": board.settings.title,
        "type": board.schema.name,
        "counts": by_kind(view.entities.values(), _ALWAYS_COUNTED),
        "votes": len(view.votes),
        "deleted": len(view.deleted),
        "columns": [
            {
                "id": id,
                "title": title,
                "counts": by_kind(by_column.get(id, ())),
                "votes": sum(item.votes for item in view.columns.get(id, ())),
            }
            for id, title in board.settings.columns
        ],
    }


def in_words(summary: dict[str, Any]) -> str:
    total = _listed(
        {"column": len(summary["columns"]), **summary["counts"], "vote": summary["votes"]}
    )
    trash = f", {summary['deleted']:,} in the trash" if summary["deleted"] else ""
    lines = [f"{summary['title']} ({summary['type']}): {total}{trash}"]
    for column in summary["columns"]:
        counts = column["counts"] | ({"vote": column["votes"]} if column["votes"] else {})
        lines.append(f"  {column['title']}: {_listed(counts) or 'empty'}")
    return "\n".join(one_line(line).plain for line in lines)


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(counted(count, noun) for noun, count in counts.items())
