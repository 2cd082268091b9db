"""What a host calls from its own code, which is trusted."""

import secrets
from collections.abc import AsyncGenerator, AsyncIterator, Iterable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager

from ..client import Board
from ..client.connecting import open_board
from ..client.session import Login
from ..exchange import Imported
from ..protocol import commands
from ..protocol.errors import ProtocolError
from ..protocol.settings import ColumnsLike, Mode, Role
from ..schema import Schema, SchemaError
from ..search import Hit
from ..store import Store, StoreError, UnknownBoard
from ..store.abilities import Rewritable, Watchable, able
from ..store.catalog import BoardInfo, create_board
from ..store.listing import list_boards
from ..store.reading import load_board, records
from ..sync.identity import Credentials, Identity, digest_of, from_host
from ..sync.log.entries import Archive, Forget, HostEvent, Metadata
from ..sync.log.erasure import Eraser
from . import feed as changes
from . import new_board as founding
from .feed import LoggedChange
from .http.next_board import template_after
from .links import dial_in_process
from .questions import search_boards
from .service import Service


class Host(Service):
    # Making and listing

    async def create_board(
        self,
        title: str,
        *,
        id: str | None = None,
        mode: Mode | None = None,
        schema: Schema | None = None,
        columns: ColumnsLike | None = None,
        vote_limit: int | None = None,
        show_authors: bool | None = None,
        fields: Sequence[str] | None = None,
        anonymous: bool | None = None,
        secret_ballot: bool | None = None,
        content: Imported | None = None,
        like: str | None = None,
        metadata: Metadata | None = None,
    ) -> BoardInfo:
        """The board's type is `schema`, or the built-in one that `mode` names; by default a retro.

        It starts with `content`, which `read_board` gives, or `like` another board: with its type,
        its settings and its open actions. Raises `BoardExists` if the id is taken.
        """
        rooms, template = await self._started(), founding.template_of(content, like)
        if like is not None:
            async with rooms.borrow(like, fresh=True) as room:
                template = await template_after(room)
        given = {
            "title": title,
            "columns": columns,
            "vote_limit": vote_limit,
            "show_authors": show_authors,
            "fields": fields,
            "anonymous": anonymous,
            "secret_ballot": secret_ballot,
        }

        def make(store: Store) -> BoardInfo:
            plan = founding.plan(mode, schema, given, template)
            return create_board(
                store, plan.settings, id, plan.deltas, plan.schema, metadata, template.sources
            )

        return await rooms.backend.commits.run(make, rooms.backend.store)

    async def list_boards(
        self,
        *,
        metadata: Metadata | None = None,
        after: str | None = None,
        limit: int | None = None,
        newest_first: bool = False,
    ) -> list[BoardInfo]:
        """The boards that have all of `metadata`, ordered by id unless `newest_first`.

        `after` is the last id of the previous page.
        """
        backend = (await self._started()).backend
        return await backend.commits.run(
            list_boards, backend.store, metadata, after, limit, newest_first
        )

    # Governing

    async def upgrade(self, board_id: str, schema: Schema) -> None:
        """Give a board a schema that adds to its own, or has other rules and limits.

        For any other schema, it raises `SchemaError` with the cause, and changes nothing.
        """
        if not isinstance(schema, Schema):
            raise SchemaError(f"schema must be a Schema, not {type(schema).__name__}")
        await self._request(board_id, schema)

    async def invite(self, board_id: str, role: Role, *, renew: bool = False) -> str:
        """A new token for this role. With `renew`, the role's earlier tokens stop working."""
        token = secrets.token_hex(16)
        await self._request(
            board_id, commands.AddInvite(role=role, digest=digest_of(token), replace=renew)
        )
        return token

    async def archive(self, board_id: str) -> None:
        """Make a board read-only for everybody."""
        await self._request(board_id, Archive(True))

    async def unarchive(self, board_id: str) -> None:
        await self._request(board_id, Archive(False))

    async def reauthenticate(self, user: str) -> None:
        """In every process, this user's connections go through `authenticate` again."""
        await (await self._started()).reauthenticate(Identity(user).user)

    async def _request(self, board_id: str, event: HostEvent) -> None:
        rooms = await self._started()
        while True:
            async with rooms.borrow(board_id, fresh=True) as room:
                if await room.request(event):
                    return

    # Forgetting

    async def forget_history(self, board_id: str) -> None:
        """Start the log again from the board as it stands. Old values and the trash are gone."""
        await self._forget(board_id, None)

    async def erase_user(self, user: str) -> None:
        """Remove a user's texts, name and id from every board. This reads each board in turn."""
        rooms, user = await self._started(), Identity(user).user
        store, run, failed = rooms.backend.store, rooms.backend.commits.run, list[str]()
        able(store, Rewritable, "erase a user")
        for board in await run(store.summaries):
            try:
                if await rooms.backend.turns.of(board).run("load", _mentions, store, board, user):
                    await self._forget(board, user)
            except UnknownBoard:
                pass
            except ProtocolError as error:
                # A damaged board must not stop the erasure on the others.
                failed.append(f"{board} ({error})")
        if isinstance(store, Watchable):
            await rooms.erase_from_signals(user)
        if failed:
            raise StoreError(f"the user is erased from all boards but these: {', '.join(failed)}")

    async def _forget(self, board_id: str, user: str | None) -> None:
        rooms = await self._started()
        able(rooms.backend.store, Rewritable, "forget")
        await self._request(board_id, Forget(user))
        async with rooms.borrow(board_id):  # Loading the board rewrites its log.
            pass

    # Reading

    def open(
        self, board_id: str, identity: Identity, *, presence: bool = True
    ) -> AbstractAsyncContextManager[Board]:
        """The client, in this process. It is held to the same rules, but not to the rates.

        With `presence=False` it is not listed among the people on the board, which suits a bot.
        """
        if not isinstance(identity, Identity):
            raise TypeError(f"identity must be an Identity, not {type(identity).__name__}")
        return self._open_board(board_id, from_host(identity), Login(presence=presence))

    @asynccontextmanager
    async def _open_board(self, id: str, who: Credentials, login: Login) -> AsyncIterator[Board]:
        rooms = await self._started()
        async with open_board(lambda: dial_in_process(rooms, id, who), login) as board:
            yield board

    def changes(
        self, board_id: str, *, after: int = 0, commands: bool = False
    ) -> AsyncGenerator[LoggedChange, None]:
        """Each accepted operation past sequence number `after`, and then each as it comes.

        With `commands=True`, commands come too: a `SetPhase` that leaves the first phase is the
        reveal. The iteration ends when the board is deleted or the server stops.
        """
        return changes.follow(self._started, board_id, after, commands)

    def feed(
        self, name: str, *, follow: bool = True, commands: bool = False
    ) -> AsyncGenerator[LoggedChange, None]:
        """The changes of all boards, at least once, from where the feed of this name left off.

        A change counts as handled when the next is asked for. Without `follow`, the feed ends once
        it has caught up.
        """
        return changes.feed(self._started, name, follow, commands)

    async def search(
        self, query: str, board_ids: Iterable[str], *, limit: int = 10, neighbours: int = 0
    ) -> list[Hit]:
        """The best chunks of these boards. The trash and what is private never show."""
        return await search_boards(await self._started(), board_ids, query, limit, neighbours)


def _mentions(store: Store, board: str, user: str) -> bool:
    board_state, _ = load_board(store, board)
    return Eraser(board_state, user).is_mentioned(records(store, board))
