"""A connected board, which is what an application holds, and `connect`, which opens one."""

import asyncio
import os
import secrets
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping, Sequence
from contextlib import (
    AbstractContextManager,
    asynccontextmanager,
    closing,
    contextmanager,
    nullcontext,
)
from datetime import datetime
from functools import partial
from typing import Any

from pydantic import TypeAdapter

from ..crdt import Change, View
from ..crdt.anchors import Anchor, anchor_at, locate
from ..crdt.doc import Doc
from ..crdt.dots import Id, Place, actor_of
from ..crdt.fields import Field
from ..crdt.fields.file import FileInfo
from ..crdt.performing import Doable, Replacing
from ..crdt.retro.view import view_of
from ..protocol import commands
from ..protocol.answers import Activity, Member, Moment, Revision, length_of
from ..protocol.columns import column_edits
from ..protocol.errors import ProtocolError
from ..protocol.limits import MAX_HISTORY_LEN, MAX_QUERY_LEN, MAX_REVISIONS
from ..protocol.settings import ColumnsLike, Phase, Role, Settings
from ..protocol.types import parse_state
from ..schema import Schema
from ..search import Hit, Suggestion
from ..sync.client.client import Client, checked_hello
from ..sync.client.events import Event, Person, Rejection
from ..sync.client.undo import Reversal
from ..sync.policy.identity import digest_of
from . import files
from .connection import Connection, new_actor
from .errors import Disconnected
from .link import Dial, dial_websocket, parse_address
from .outbox_file import OutboxFile, new_secret
from .reconnecting import Login, Token
from .transactions import PlainBlock, TransactionGuard

CONNECT_TIMEOUT_S = 10.0

_HITS = TypeAdapter(list[Hit])
_SUGGESTIONS = TypeAdapter(list[Suggestion])


class Board:
    """Made by `connect`, or by a server's `open`. Use it from the event loop that made it.

    Operations show at once and never wait. Whatever is awaited needs the server, and waits through
    an outage: put it under `asyncio.timeout` to give up.
    """

    def __init__(self, connection: Connection, transfer: files.Transfer) -> None:
        self._connection, self._transfer = connection, transfer
        self._guard = TransactionGuard(connection.client, connection.dispatch)

    @property
    def _client(self) -> Client:
        self._guard.check()
        return self._connection.client

    # What the board is now

    def view(self) -> View:
        """The confirmed board with this client's pending operations. Empty columns are listed."""
        return self._client.view()

    @property
    def schema(self) -> Schema:
        """The board's type, as the server has sent it."""
        return self._client.schema

    @property
    def settings(self) -> Settings:
        return self._client.metadata.settings

    @property
    def phase(self) -> Phase | None:
        """None on a board that has no phases."""
        return self._client.metadata.phase

    @property
    def timer_ends_ms(self) -> int | None:
        """By the server's clock, in milliseconds since 1970."""
        return self._client.metadata.timer_ends_ms

    @property
    def timer_paused_ms(self) -> int | None:
        """The time that is left on a paused timer. `timer_ends_ms` is None meanwhile."""
        return self._client.metadata.timer_paused_ms

    @property
    def current(self) -> Id | None:
        """The entity that a facilitator has asked everybody to look at."""
        return self._client.metadata.current

    @property
    def archived(self) -> bool:
        """The host has made the board read-only."""
        return self._client.metadata.archived

    @property
    def ballots(self) -> int | None:
        """How many votes stand in all, while a secret ballot hides the others'. Otherwise None."""
        return self._client.ballots

    @property
    def voters(self) -> int | None:
        """How many people have a standing vote, during a secret ballot. Otherwise None."""
        return self._client.voters

    @property
    def seq(self) -> int:
        """How far into the board's log this client has been told."""
        return (self._client.metadata.resume or (0,))[0]

    @property
    def connected(self) -> bool:
        return self._client.connected

    @property
    def people(self) -> tuple[Person, ...]:
        return self._client.people

    def author(self, id: Id) -> str | None:
        """The name of whoever made this entity, where the board shows authors."""
        return self._client.metadata.authors.get(actor_of(id))

    def events(self) -> AsyncIterator[Event]:
        """What happens from this call on. Raises `Disconnected` if the server ends it for good."""
        return self._connection.events()

    # This user

    @property
    def user(self) -> str:
        return self._client.metadata.user or ""

    @property
    def role(self) -> Role:
        return self._client.metadata.role

    @property
    def mine(self) -> frozenset[Id]:
        """The entities that this user made, and their standing votes."""
        return self._client.mine()

    @property
    def private(self) -> frozenset[Id]:
        """The entities of this user's that nobody else can see yet."""
        return self._client.private()

    @property
    def votes_left(self) -> int:
        return max(self.settings.vote_limit - self._client.votes_cast(), 0)

    @property
    def pending(self) -> int:
        """How many operations await the server's answer."""
        return self._client.outbox.pending_count

    @property
    def rejections(self) -> list[Rejection]:
        """Refused operations, oldest first. Each stays until it is dismissed."""
        return list(self._client.rejections.values())

    # Operations

    def place(self, parent: str, *, after: Id | None = None, before: Id | None = None) -> Place:
        """A place at the end of a column or an entity, or right beside one of its items."""
        return self._client.place(parent, after, before)

    def anchor(self, id: Id, field: str, position: int) -> Anchor:
        """A position in a text that merges by characters. It stays after the same character."""
        return anchor_at(self._client.doc, id, field, position)

    def locate(self, anchor: Anchor) -> int | None:
        """Where an anchor is now. None if the character that it follows is not here."""
        return locate(self._client.doc, anchor)

    def can(self, params: Doable, argument: Any = None) -> bool:
        """Whether the board's rules allow this now. A host's `authorize` is not asked."""
        return self._client.can(params, argument)

    def do(
        self, params: Doable, argument: Any = None, *, replacing: Replacing | None = None
    ) -> Change:
        """Show it at once and queue it. If the server refuses it, it turns into a rejection.

        `params` is one of `ops`, or a pure function of your own, which is given `argument`. An
        editor passes the variants that it was opened on as `replacing`. A text that has arrived
        since then stays beside the new one.
        """
        self._check_open()
        change = self._client.do(params, argument, replacing=replacing)
        self._connection.dispatch()
        return change

    def transaction(self) -> AbstractContextManager[None]:
        """The block's operations are accepted or refused together, and are one step for undo.

        An exception takes them all back. So does an `await`, and the block then raises.
        """
        self._check_open()
        return PlainBlock("transaction", self._guard.block())

    def undo_step(self) -> AbstractContextManager[None]:
        """All that this client does during the block is one step for undo, as for a drag."""
        return PlainBlock("undo_step", self._client.undo_step())

    def undo(self) -> Change | None:
        """Take back this client's last step that nobody has built on, if there is one."""
        self._check_open()
        change = self._client.undo()
        self._connection.dispatch()
        return change

    def redo(self) -> Change | None:
        self._check_open()
        change = self._client.redo()
        self._connection.dispatch()
        return change

    def next_undo(self) -> Reversal:
        """What `undo` would take back, or why it would do nothing."""
        return self._client.next_undo()

    def next_redo(self) -> Reversal:
        return self._client.next_redo()

    def dismiss(self, rejection: Rejection) -> None:
        self._client.dismiss(rejection.id)
        self._connection.dispatch()

    def set_editing(self, id: Id | None) -> None:
        """Tell the others what this user is editing, unless the board hides its authors."""
        self._client.set_editing(id)
        self._connection.dispatch()

    def set_caret(self, start: Anchor | None, end: Anchor | None = None) -> None:
        """Show the others a caret or a selection, as `person.carets`. None takes it away."""
        self._client.set_caret(start, end)
        self._connection.dispatch()

    def set_presence(self, data: object) -> None:
        """Share up to 1 kB of JSON, such as a cursor. The others read it as `person.data`."""
        self._client.set_presence(data)
        self._connection.dispatch()

    async def saved(self) -> None:
        """Wait until all that was done is in the outbox file. This needs no server."""
        if error := await self._connection.flush():
            raise error

    async def synced(self) -> None:
        """Wait until all that was done is answered, and all that the server had is here."""
        await self._ask("sync")
        await self._connection.flush()

    # Questions

    async def search(self, query: str, *, limit: int = 10, neighbours: int = 0) -> list[Hit]:
        """Chunks of text, best first, each widened by `neighbours` chunks on both sides."""
        query = query[:MAX_QUERY_LEN].encode(errors="replace").decode()
        hits = await self._ask("search", query=query, limit=limit, neighbours=neighbours)
        return _HITS.validate_python(hits)

    async def suggest_groups(self) -> list[Suggestion]:
        """Groups of similar loose items, the largest first. `do` one's `operation` to accept it."""
        return _SUGGESTIONS.validate_python(await self._ask("suggest_groups"))

    async def members(self) -> list[Member]:
        """For the owner: those who have signed in or have been granted a role, by name."""
        return [Member(*map(item.get, Member._fields)) for item in await self._ask("members")]

    async def name_of(self, user: str) -> str | None:
        """The name of one of the `members` or the `people`, such as a `User` field's. Else None."""
        present = (person.name for person in self.people if person.user == user)
        return next(present, None) or next(iter(await self._ask("name_of", user=user)), None)

    def _revision(self, id: Id, item: dict[str, Any]) -> Revision:
        revision = Revision(*(item[name] for name in Revision._fields))
        field = self.schema.field_at(self._client.doc.kind_of(id), revision.field)
        return revision._replace(value=field.shown(revision.value))

    async def history(self, id: Id, field: str | None = None) -> list[Revision]:
        """Each value that an entity's field has had, oldest first. `None` is all fields."""
        found: list[Revision] = []
        while True:
            page = await self._ask(
                "history", entity=id, field=field, after=found[-1].seq if found else 0
            )
            found += [self._revision(id, item) for item in page]
            characters = sum(length_of(item["value"]) for item in page)
            if len(page) < MAX_REVISIONS and characters < MAX_HISTORY_LEN:
                return found

    async def activity(
        self, *, entity: Id | list[Id] | None = None, before: int | None = None, limit: int = 50
    ) -> list[Activity]:
        """The latest changes that this user may see, of some entities or of all, newest first.

        For the next page, pass the last `seq` as `before`. Changes that share a `seq` come
        together, so a page may be longer than `limit`. A shorter page is the last, unless its
        values are very long.
        """
        named = {"entities": tuple(entity)} if isinstance(entity, list) else {"entity": entity}
        items = await self._ask("activity", **named, before=before, limit=limit)
        found = (Activity(*(item[name] for name in Activity._fields)) for item in items)
        return [change.converted(self.schema, Field.shown) for change in found]

    async def view_at(self, at: int | datetime) -> View:
        """The board as this user could see it at a time, or when its log was `at` entries long."""
        pages = await self._ask("state_at", **Moment.of(at)._asdict())
        past = Doc(schema=self.schema)
        for page in pages:
            past.join(parse_state(page))
        return view_of(past)

    # Files

    async def upload(self, data: files.Source, *, name: str | None = None) -> FileInfo:
        """Store bytes, a `Path` or a stream. Write the result to a `File` field within a day."""
        await self.synced()
        return await files.upload(self._transfer, self.schema, data, name)

    async def download(self, file: FileInfo, *, to: files.Target | None = None) -> bytes:
        """The file's bytes. With `to`, they stream to that path or open file, and none return."""
        if self.pending or not self.connected:  # The write that holds the file must come first.
            await self.synced()
        return await files.download(self._transfer, file, to)

    # Commands. Each applies once, and raises `Refused` if it is not this user's to give.

    async def set_phase(self, phase: Phase) -> None:
        command = commands.SetPhase(phase=phase)
        if self.schema.phases and phase not in self.schema.phases:
            if self.connected:
                await self.synced()  # the board may just have been upgraded
            if phase not in self.schema.phases:
                raise ProtocolError(f"the phase must be one of {', '.join(self.schema.phases)}")
        await self._command(command)

    async def start_timer(self, seconds: int) -> None:
        await self._command(commands.StartTimer(seconds=seconds))

    async def stop_timer(self) -> None:
        await self._command(commands.StopTimer())

    async def pause_timer(self) -> None:
        """To go on, start the timer with what `timer_paused_ms` says is left."""
        await self._command(commands.PauseTimer())

    async def set_current(self, id: Id | None) -> None:
        await self._command(commands.SetCurrent(entity=id))

    async def sign_in(self) -> None:
        """Put this user among the `members`, where the owner finds them while they are away."""
        await self._command(commands.SignIn())

    async def reset_votes(self) -> None:
        await self._command(commands.ResetVotes())

    async def configure(
        self,
        *,
        title: str | None = None,
        columns: ColumnsLike | None = None,
        vote_limit: int | None = None,
        show_authors: bool | None = None,
        fields: Sequence[str] | None = None,
        secret_ballot: bool | None = None,
        column_limits: Mapping[str, int | None] | None = None,
    ) -> None:
        """`columns` and `fields` list all that the board is to have. An empty column may go.

        Only the difference from `settings.columns` is sent, so others' changes to columns stay.
        `column_limits` changes only the columns that it names, and None takes a limit away.
        """
        changes: dict[str, Any] = {
            "title": title,
            "columns": columns,
            "vote_limit": vote_limit,
            "show_authors": show_authors,
            "fields": fields,
            "secret_ballot": secret_ballot,
            "column_limits": column_limits or (),
        }
        command = commands.Configure(**changes)
        columns_now = dict(command.columns or self.settings.columns)
        if unknown := dict(command.column_limits).keys() - columns_now.keys():
            raise ProtocolError(f"there is no column {min(unknown)!r} to limit")
        if command.columns:
            edits = column_edits(self.settings.columns, command.columns)
            command = command.model_copy(update={"columns": None, "edit_columns": edits})
        await self._command(command)

    async def grant(self, user: str, role: Role) -> None:
        await self._command(commands.Grant(user=user, role=role))

    async def revoke(self, user: str) -> dict[Role, str]:
        """Shut a user out, until they are granted a role. Their link then admits nobody new.

        Returns a fresh token for each role that is left without an open invite.
        """
        await self._command(commands.Grant(user=user, role=None))
        if user == self.user:
            return {}
        return {role: await self.invite(role) for role in await self._ask("closed_roles")}

    async def invite(self, role: Role, *, renew: bool = False, keep: Iterable[str] = ()) -> str:
        """A new token for this role.

        With `renew`, the role's other tokens admit only this user, and the users in `keep`.
        """
        if isinstance(keep, str):
            raise ProtocolError("keep must be a list of users' ids, and not one string")
        token, kept = secrets.token_hex(16), tuple(keep)
        if kept and not renew:
            raise ProtocolError("keep names those who stay in at a renewal, so it needs renew=True")
        digest = digest_of(token)
        await self._command(commands.AddInvite(role=role, digest=digest, replace=renew, keep=kept))
        return token

    async def revoke_invites(self, role: Role) -> None:
        await self._command(commands.RevokeInvites(role=role))

    async def restore(self, *, at: int | datetime) -> None:
        """Make the board's content what it was at a time, or when its log was `at` entries long.

        It is for the owner. To bring one entity out of the trash, do `ops.Restore`.
        """
        await self._command(commands.RestoreBoard(**Moment.of(at)._asdict()))

    async def delete(self) -> None:
        """Remove the board from the server, with its log and its index."""
        await self._command(commands.DeleteBoard())

    async def _ask(self, type: str, **question: object) -> list[Any]:
        return await self._connection.reply(self._client.ask(type, **question))

    async def _command(self, command: commands.Command) -> None:
        await self._connection.reply(self._client.command(command))

    def _check_open(self) -> None:
        """A board that the server has disconnected still takes work, but a closed one does not."""
        if self._connection.is_closed:
            raise Disconnected("closed", "the board has been closed")


@contextmanager
def unguarded_transaction(board: Board) -> Iterator[None]:
    """A transaction that may span many tasks. The caller keeps all others off the board."""
    board._check_open()
    try:
        with board._client.transaction():
            yield
    finally:
        board._connection.dispatch()


@asynccontextmanager
async def connect(
    url: str,
    *,
    token: Token = None,
    outbox: str | os.PathLike[str] | None = None,
    name: str | None = None,
    headers: Mapping[str, str] | None = None,
    timeout_s: float = CONNECT_TIMEOUT_S,
    presence: bool = True,
) -> AsyncIterator[Board]:
    """Join the board at `ws://HOST/boards/ID`, and stay connected until the block ends.

    With an `outbox` file, work and identity outlive the process, and a board that was opened before
    opens at once, even offline. Otherwise this waits for the board, and raises `Disconnected` if it
    is turned away or reaches no server in `timeout_s`. `headers` are for the host's `authenticate`.
    A `token` that expires can be a function, sync or async, which is called before each dial.

    Leaving the block raises `Disconnected` if work is neither on the server nor in an outbox file.
    """
    address = parse_address(url)
    token = token or address.token
    fixed = None if callable(token) else token
    checked_hello(token=fixed, name=name)  # so that a bad argument raises here, and not at a dial
    file = None if outbox is None else await asyncio.to_thread(OutboxFile, outbox, address.board)
    with closing(file) if file else nullcontext():
        login = Login(token, file.secret if file else new_secret(), name, presence)
        dial = partial(dial_websocket, address, headers or {})
        transfer = files.HttpTransfer(address, headers or {}, login)
        label = f"board {address.board!r}"
        async with open_board(dial, transfer, login, file, timeout_s, label) as board:
            yield board


@asynccontextmanager
async def open_board(
    dial: Dial,
    transfer: files.Transfer,
    login: Login,
    file: OutboxFile | None = None,
    timeout_s: float = CONNECT_TIMEOUT_S,
    label: str = "a board",
) -> AsyncIterator[Board]:
    """`label` is what the log calls the board."""
    stored = await asyncio.to_thread(file.load) if file else None
    connection = Connection(Client(new_actor, stored), dial, login, file, label)
    try:
        await connection.ready(timeout_s)
        yield Board(connection, transfer)
    except BaseException as error:
        # What was done before an error is still sent. Only a cancelled task closes at once.
        if loss := await connection.close(linger=isinstance(error, Exception)):
            error.add_note(str(loss))
        raise
    if loss := await connection.close(linger=True):
        raise loss
