"""What each route does, once its parameters have been checked."""

import re
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict
from typing import Any, NotRequired
from urllib.parse import unquote

from prometheus_client import CONTENT_TYPE_LATEST
from pydantic import with_config
from starlette.responses import JSONResponse, Response
from typing_extensions import TypedDict

from ...client.errors import Refused
from ...crdt.schema.parts import LEADERS
from ...protocol.answers import Moment
from ...protocol.commands import RestoreBoard
from ...protocol.errors import ProtocolError
from ...schema import SchemaError
from ...search import Hit
from ...store.catalog import BoardExists
from ...sync.policy.identity import Credentials
from ...sync.refusal import KEY_REUSED
from .. import questions, searching
from ..authentication import Authenticator
from ..driver import RoomDriver
from ..files import transfers
from ..metrics import Metrics
from ..throttle import Throttle
from . import parameters
from .call import Call
from .changes import activity_response, changes_response
from .entities import Answer, entity_page, one_entity
from .errors import Failure, Invalid, Unauthorized, Unavailable, charge
from .exports import exported
from .files import file_response
from .health import Health
from .next_board import NextBoard, StartedBoard, start_after, successor_of
from .operation_body import read_operations_body
from .operations import OperationsRequest

_LONG_BODY_BYTES = 16_000  # Reading a longer body on the loop would hold up the other boards.


class Hits(TypedDict):
    hits: list[Hit]


class Revision(TypedDict):
    seq: int
    at_ms: int
    field: str
    value: Any
    author: str | None
    """The writer's name, where the board shows authors."""


class Revisions(TypedDict):
    revisions: list[Revision]


@with_config(use_attribute_docstrings=True)
class Result(TypedDict, total=False):
    """What became of an operation. It has an `id` if it was accepted, and else the other keys."""

    id: str
    """It is also the id of the entity or the vote that the operation made."""
    reason: str
    message: str


class Results(TypedDict):
    results: list[Result]
    reason: NotRequired[str]
    """That of the first refusal."""
    message: NotRequired[str]


class About(TypedDict):
    created_ms: int
    successor: StartedBoard | None


class Healthy(TypedDict):
    ok: bool


class Handlers:
    def __init__(self, authenticator: Authenticator, metrics: Metrics) -> None:
        self._authenticator, self._metrics = authenticator, metrics
        self._health = Health()
        self._new_boards: Throttle | None = None

    # Reading

    async def view(self, call: Call, asked: parameters.View) -> Response:
        """The whole board in the form of a JSON export, now or as it was."""
        async with call.reading(asked.board) as (driver, who):
            return await call.while_wanted(exported(driver, who, "json", asked.at))

    async def export(self, call: Call, asked: parameters.Export) -> Response:
        """The whole board as a download."""
        async with call.reading(asked.board) as (driver, who):
            response = await call.while_wanted(exported(driver, who, asked.format))
        name = f"{asked.board}.{asked.format}"
        response.headers["Content-Disposition"] = f'attachment; filename="{name}"'
        return response

    async def entities(self, call: Call, asked: parameters.Entities) -> Response:
        """A page of the entities that are not in the trash, in the order of their ids."""
        async with call.reading(asked.board) as (driver, who):
            return _unless_held(await entity_page(driver, who, asked), asked.if_none_match)

    async def entity(self, call: Call, asked: parameters.OneEntity) -> Response:
        """One entity, even if it is in the trash."""
        async with call.reading(asked.board) as (driver, who):
            answer = await one_entity(driver, who, asked.entity)
        return _unless_held(answer, asked.if_none_match)

    async def changes(self, call: Call, asked: parameters.Changes) -> Response:
        """The changes past a sequence number, oldest first. With `Accept: text/event-stream`, they
        come as an event stream: each unnamed event has a `Change` as JSON, and the others are named
        `reload`, `role` and `end`.
        """
        return await changes_response(call, asked)

    async def activity(self, call: Call, asked: parameters.Activity) -> Response:
        """The latest changes, newest first."""
        async with call.reading(asked.board) as (driver, who):
            return await activity_response(driver, who, asked)

    async def history(self, call: Call, asked: parameters.History) -> Response:
        """The values that an entity's fields have had, oldest first."""
        async with call.reading(asked.board) as (driver, who):
            wanted = asked.entity, asked.field, asked.after
            found = await questions.revisions(driver, who, *wanted, as_json=True)
        return JSONResponse({"revisions": [revision._asdict() for revision in found]})

    async def search(self, call: Call, asked: parameters.Search) -> Response:
        """Search one board."""
        async with call.reading(asked.board) as (driver, who):
            hits = await searching.search(driver, who, asked.q, asked.limit, asked.neighbours)
        return JSONResponse({"hits": list(map(asdict, hits))})

    async def search_boards(self, call: Call, asked: parameters.SearchBoards) -> Response:
        """Search several boards. Those that the caller may not open are left out."""
        rooms, callers = await call.rooms(), {}
        for board in dict.fromkeys(asked.board) or await self._boards_of(call):
            with searching.passing_over(rooms, board), suppress(Unauthorized):
                async with call.reading(board) as (_, who):
                    callers[board] = who
        hits = await searching.search_boards(rooms, callers, asked.q, asked.limit, asked.neighbours)
        return JSONResponse({"hits": list(map(asdict, hits))})

    async def _boards_of(self, call: Call) -> list[str]:
        if (boards := await self._authenticator.boards_of(call.request, call.token)) is not None:
            return boards
        if self._authenticator.by_invite:
            raise Invalid("an invite opens one board: name it with ?board=")
        backend = (await call.rooms()).backend
        return list(await backend.run(backend.store.summaries))

    # Writing

    async def operate(self, call: Call, asked: parameters.Operations) -> Response:
        """Do operations, each on its own or as one transaction. The answer comes once they are on
        disk.
        """
        body = await call.body()
        async with _writing(call, asked.board) as (driver, who, request):
            cost = max(1, len(body) / 1024)
            charge(driver.writes, who.user, cost)
            try:
                if len(body) < _LONG_BODY_BYTES:
                    wanted = read_operations_body(body)
                else:
                    wanted = await driver.budget.run("load", read_operations_body, body)
            except ProtocolError as error:
                status = 413 if error.reason == "too_large" else 400
                raise Failure(status, error.reason, str(error)) from None
            if asked.since is None and wanted.removes_by_position:
                message = (
                    "the text may have changed since you read it: give the Splice find in place of"
                    ' start and remove, or send If-Match: "SEQ" with the Dotboard-Seq of your view'
                )
                raise Failure(428, "precondition_required", message)
            driver.writes.charge(who.user, max(0, len(wanted.operations) - cost))
            results = await request.run(wanted, asked.key, asked.since)
            headers = {"Dotboard-Seq": str(driver.room.head.seq)}
        causes = (one for one in results if one.get("reason") not in (None, "transaction"))
        refused = next(causes, None)
        if refused and refused["reason"] == KEY_REUSED.reason:
            raise Failure(409, *KEY_REUSED)
        return JSONResponse(
            {**(refused or {}), "results": results}, 422 if refused else 200, headers
        )

    async def restore(self, call: Call, asked: parameters.Retried) -> Response:
        """Make the board's content what it was, as one new step. It is for the owner."""
        at = Moment.of((await call.json(parameters.RestoreBody)).at)
        async with _writing(call, asked.board) as (driver, who, request):
            charge(driver.writes, who.user, 1)
            result = await request.command(RestoreBoard(**at._asdict()), asked.key)
            if "reason" in result:
                raise Refused(result["reason"], result["message"])
            return Response(status_code=204, headers={"Dotboard-Seq": str(driver.room.head.seq)})

    async def start_next(self, call: Call, asked: parameters.OnBoard) -> Response:
        """Start a board like this one, as its owner or a facilitator."""
        if not self._authenticator.next_boards:
            raise Failure(403, "forbidden", "the host does not let users start boards")
        limits, wanted = (await call.rooms()).backend.limits, await call.json(NextBoard)
        async with call.enter(asked.board) as (driver, who):
            if await driver.read(lambda board: board.access.role_of(who)) not in LEADERS:
                raise Failure(403, "forbidden", "only an owner or a facilitator starts a board")
            self._new_boards = self._new_boards or Throttle(limits.new_boards_per_s)
            self._new_boards.forget_the_idle()
            rooms, secret = await call.rooms(), self._secret_of(call)
            if wanted.successor and (found := await successor_of(rooms, driver, secret)):
                return JSONResponse(found)
            try:
                # The rate is the board's, since one invite can be used by many users.
                charge(self._new_boards, driver.id, 1)
                info = await start_after(driver, wanted, secret)
            except BoardExists:  # Another request has just started the successor.
                if found := await successor_of(rooms, driver, secret):
                    return JSONResponse(found)
                raise
            except (ProtocolError, SchemaError) as error:
                raise Invalid(str(error)) from None
        invites = dict(info.invites) if self._authenticator.by_invite else {}
        return JSONResponse(StartedBoard(id=info.id, invites=invites), 201)

    async def about(self, call: Call, asked: parameters.OnBoard) -> Response:
        """When the board was made, and its successor if one has been started."""
        async with call.reading(asked.board) as (driver, _):
            created_ms = await driver.read(lambda board: board.created_ms)
            successor = await successor_of(await call.rooms(), driver, self._secret_of(call))
        return JSONResponse(About(created_ms=created_ms, successor=successor))

    def _secret_of(self, call: Call) -> str | None:
        by_invite = self._authenticator.by_invite
        return call.request.headers.get("dotboard-secret") if by_invite else None

    # Files

    async def upload(self, call: Call, asked: parameters.Upload) -> Response:
        """Store the body as a file. Write the answer to a `File` field within a day."""
        headers = call.request.headers
        if headers.get("content-type", "").lower().startswith("multipart/form-data"):
            raise Failure(415, "invalid_shape", "send the file's bytes as the body, not in a form")
        length = headers.get("content-length", "")
        size = int(length) if re.fullmatch("[0-9]{1,20}", length) else None
        async with call.enter(asked.board) as (driver, who):
            place = await call.rooms(), driver.id, who
            file = await transfers.upload(*place, unquote(asked.name), size, call.request.stream())
        return JSONResponse(asdict(file), 201)

    async def download(self, call: Call, asked: parameters.Download) -> Response:
        """A file's bytes, if the caller may see an entity that holds it."""
        async with call.enter(asked.board) as (driver, who):
            place = await call.rooms(), driver.id, who
            return file_response(*await transfers.download(*place, asked.file))

    # The server

    async def health(self, call: Call, _: parameters.Parameters) -> Response:
        """Whether this process can write to its store."""
        if fault := await self._health.fault(await call.rooms()):
            raise Unavailable(fault)
        return JSONResponse(Healthy(ok=True))

    async def metrics(self, call: Call, _: parameters.Parameters) -> Response:
        """This process's metrics, for Prometheus."""
        return Response(self._metrics.render(), media_type=CONTENT_TYPE_LATEST)


@asynccontextmanager
async def _writing(
    call: Call, board: str
) -> AsyncIterator[tuple[RoomDriver, Credentials, OperationsRequest]]:
    rooms = await call.rooms()
    await rooms.watcher.started.wait()
    asked_at = time.monotonic()
    async with call.enter(board) as (driver, who):
        yield driver, who, OperationsRequest(rooms, driver, who, asked_at)


def _unless_held(answer: Answer, if_none_match: str) -> Response:
    """A proxy that compresses the answer marks its tag as weak, which makes no difference here."""
    headers = {"ETag": answer.etag, "Dotboard-Seq": str(answer.seq)}
    if answer.etag in if_none_match or if_none_match == "*":
        return Response(status_code=304, headers=headers)
    return Response(answer.body, headers=headers, media_type="application/json")
