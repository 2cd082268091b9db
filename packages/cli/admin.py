"""`dotboard list`, `invite`, `archive` and `erase`. A server that is running hears of each."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from dataclasses import asdict
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from ..store.listing import list_boards
from ..store.urls import DEFAULT_URL
from .options import DEFAULT_BASE_URL, AsJson, BaseUrl, FilesUrl, StoreUrl, existing_store, link_to
from .terminal import one_line

if TYPE_CHECKING:
    from ..server import BoardServer

Result = TypeVar("Result")


def list_(store: StoreUrl = DEFAULT_URL, as_json: AsJson = False) -> None:
    """Print each board's id, type, last change in UTC, and title. The newest board is first."""
    with existing_store(store) as opened:
        boards = list_boards(opened, newest_first=True)
    if as_json:
        rows = [{key: held for key, held in asdict(b).items() if key != "invites"} for b in boards]
        print(json.dumps(rows))
        return
    width = max((len(info.id) for info in boards), default=0)
    mode_width = max([6, *(len(info.mode) for info in boards)])
    for info in boards:
        changed = datetime.fromtimestamp(info.changed_ms / 1000, UTC)
        title = f"{'(archived) ' * info.archived}{one_line(info.title).plain}"
        print(f"{info.id:<{width}}  {info.mode:<{mode_width}}  {changed:%Y-%m-%d %H:%M}  {title}")


def invite(
    board: str,
    role: Annotated[
        str, typer.Option(help="owner, facilitator, participant, viewer, or one of the type's own.")
    ] = "participant",
    renew: Annotated[
        bool, typer.Option("--renew", help="End the role's other invites, as for a leaked link.")
    ] = False,
    keep: Annotated[
        list[str] | None,
        typer.Option(metavar="USER", help="With --renew: a user's id who stays in. Repeatable."),
    ] = None,
    store: StoreUrl = DEFAULT_URL,
    base_url: BaseUrl = DEFAULT_BASE_URL,
    as_json: AsJson = False,
) -> None:
    """Print a new link to a board. It also replaces an owner's link that was lost."""
    token = as_host(store, lambda boards: boards.invite(board, role, renew=renew, keep=keep or ()))
    link = link_to(base_url, board, token)
    print(
        json.dumps({"id": board, "role": role, "token": token, "link": link}) if as_json else link
    )


def archive(
    board: str,
    undo: Annotated[bool, typer.Option("--undo", help="Let it take changes again.")] = False,
    store: StoreUrl = DEFAULT_URL,
) -> None:
    """Make a board read-only for everybody."""
    as_host(store, lambda boards: boards.unarchive(board) if undo else boards.archive(board))
    print(f"Board {board} {'takes changes again' if undo else 'is archived'}.")


def erase(
    user: Annotated[str, typer.Argument(help="The user's id, not their name.")],
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    store: StoreUrl = DEFAULT_URL,
    files: FilesUrl = None,
) -> None:
    """Remove a user's texts, files, name and id from every board, for good."""
    shown = one_line(user).plain
    if not yes:
        typer.confirm(f"Erase {shown} from every board? It cannot be undone.", abort=True, err=True)
    if as_host(store, lambda boards: boards.erase_user(user), files):
        print(f"No board holds anything of {shown} now. Backups and devices are not reached.")
    else:
        print(f"No board knows a user with the id {shown}, so nothing was erased. A name is no id.")


def as_host(
    store: str, call: Callable[["BoardServer"], Awaitable[Result]], files: str | None = None
) -> Result:
    from ..server import BoardServer

    async def run() -> Result:
        async with BoardServer(store, search=False, files=files) as boards:
            return await call(boards)

    with existing_store(store):
        return asyncio.run(run())
