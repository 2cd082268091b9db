"""What each route takes in its path, its query and its headers, and a restore in its body.

One model both checks a route's parameters and describes them in `/openapi.json`. A field with an
alias is a header. A field that the route's path names comes from the path, and any other from
the query.
"""

from datetime import datetime
from typing import Annotated, Any, Literal, Self, get_origin

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    ConfigDict,
    Field,
    Strict,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)
from pydantic_core import PydanticCustomError
from starlette.requests import Request

from ...protocol.limits import MAX_HITS, MAX_NEIGHBOURS, MAX_QUERY_LEN
from ...protocol.settings import Model
from ...protocol.types import Dot, FieldName, Index, SchemaName
from .errors import Invalid

MAX_PAGE = 500
"""The most entities or changes that a caller may ask for at once."""
MAX_WAIT_S = 50
"""Many proxies give up on an answer after 60 s."""

_Limit = Annotated[int, Field(ge=1, le=MAX_PAGE, description="How many to give at most.")]


_MOMENT = "a sequence number, or a time with its zone such as 2027-03-01T09:30:00Z"


def _read_moment(raw: object, read: ValidatorFunctionWrapHandler) -> object:
    """pydantic alone would take a negative or a very large number for a time."""
    try:
        return read(datetime.fromisoformat(raw) if isinstance(raw, str) and ":" in raw else raw)
    except ValueError:
        raise PydanticCustomError("moment", f"it must be {_MOMENT}") from None


_Moment = Annotated[Index | Annotated[AwareDatetime, Strict()], WrapValidator(_read_moment)]


class Parameters(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @classmethod
    def of(cls, request: Request) -> Self:
        """Raises `Invalid`, with the name of the first parameter that is unknown or malformed."""
        fields, given = cls.model_fields, dict[str, Any](request.path_params)
        known = [name for name, field in fields.items() if not field.alias and name not in given]
        for name in request.query_params:
            if name not in known:
                takes = ", ".join(known) or "none"
                raise Invalid(f"the parameter {name!a:.60} is not known: this route takes {takes}")
            values = request.query_params.getlist(name)
            if get_origin(fields[name].annotation) is list:
                given[name] = values
            elif len(values) > 1:
                raise Invalid(f"the parameter {name} is given more than once")
            else:
                [given[name]] = values
        for field in fields.values():
            if field.alias and field.alias in request.headers:
                given[field.alias] = ", ".join(request.headers.getlist(field.alias))
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            fault = error.errors(include_url=False, include_input=False)[0]
        name = str(fault["loc"][0])
        what = f"the {'parameter' if name in fields else 'header'} {name}"
        if fault["type"] in ("missing", "string_pattern_mismatch"):
            # The description says more than a pattern would.
            [field] = (field for key, field in fields.items() if (field.alias or key) == name)
            cause = "missing" if fault["type"] == "missing" else "malformed"
            raise Invalid(f"{what} is {cause}. {field.description}")
        raise Invalid(f"{what} is not valid: {fault['msg']}")


class Caller(Parameters):
    secret: str | None = Field(
        None,
        alias="Dotboard-Secret",
        description="With an invite, this says who you are: 16 to 200 random characters that you"
        " keep. Writing needs it.",
    )


class OnBoard(Caller):
    board: str = Field(description="The board's id.")


class View(OnBoard):
    at: _Moment | None = Field(None, description=f"When: {_MOMENT}.")


class Export(OnBoard):
    format: Literal["json", "md", "csv"] = Field("json", description="Only JSON keeps everything.")


class _Cached(OnBoard):
    if_none_match: str = Field(
        "", alias="If-None-Match", description="An ETag. While it holds, the answer is 304."
    )


class OneEntity(_Cached):
    entity: Dot = Field(description="An entity's id, such as `x7Kq:1`.")


class Entities(_Cached):
    kind: SchemaName | None = Field(None, description="The name of one of the board's kinds.")
    parent: str | None = Field(
        None,
        pattern="^[A-Za-z0-9_-]{1,32}(:[0-9]{1,16})?$",
        description="The id of the column or the entity that they stand in directly.",
    )
    after: Dot | None = Field(None, description="The `next` of the previous page.")
    limit: _Limit = 100


_Cursor = Annotated[str, Field(pattern="^[0-9]{1,15}(-[0-9a-f]{16})?$")]


class Changes(OnBoard):
    after: _Cursor = Field("0", description="The `cursor` of the previous page, or a Dotboard-Seq.")
    wait: float = Field(
        0, ge=0, le=MAX_WAIT_S, description="How many seconds to wait, if there is no change yet."
    )
    limit: _Limit = 100
    last_event_id: _Cursor | None = Field(
        None, alias="Last-Event-ID", description="An event's id. It takes the place of `after`."
    )


class Activity(OnBoard):
    entity: Dot | None = Field(None, description="The id of the one entity to tell of.")
    before: Index | None = Field(None, description="The `seq` of the last change that you have.")
    limit: _Limit = 50


class History(OnBoard):
    entity: Dot = Field(description="An entity's id, such as `x7Kq:1`.")
    field: FieldName | None = Field(None, description="The name of one of its fields.")
    after: Index = Field(0, description="The `seq` of the last revision that you have.")


class _Query(Caller):
    q: Annotated[str, AfterValidator(lambda text: text[:MAX_QUERY_LEN])] = Field(
        "", description=f"What to look for. Only its first {MAX_QUERY_LEN:,} characters count."
    )
    limit: int = Field(10, ge=1, le=MAX_HITS, description="How many hits to give at most.")
    neighbours: int = Field(
        0, ge=0, le=MAX_NEIGHBOURS, description="How many chunks on each side to add to a hit."
    )


class Search(_Query, OnBoard):
    pass


class SearchBoards(_Query):
    board: list[str] = Field([], description="The boards to search. By default, all the caller's.")


class Retried(OnBoard):
    key: str | None = Field(
        None,
        alias="Idempotency-Key",
        min_length=1,
        max_length=255,
        description="A retry with the same key changes nothing, and gets the first answers.",
    )


class Operations(Retried):
    if_match: str | None = Field(
        None,
        alias="If-Match",
        pattern=r'^((W/)?"[0-9]{1,15}(-[0-9a-f]{16})?"|[0-9]{1,15})$',
        description='One ETag, or one Dotboard-Seq in quotes, such as "12". The request fails if a'
        " field that it touches has changed since.",
    )

    @property
    def since(self) -> int | None:
        """The sequence number in `If-Match`."""
        return int(self.if_match.strip('W/"').partition("-")[0]) if self.if_match else None


class RestoreBody(Model):
    at: _Moment = Field(description=f"When: {_MOMENT}.")


class Upload(OnBoard):
    # No page can send this header to another site, unless CORS has allowed it first.
    name: str = Field(
        alias="Dotboard-File-Name",
        pattern="^[ -~]+$",
        description="The file's name, percent-encoded as UTF-8.",
    )


class Download(OnBoard):
    file: str = Field(description="The `id` that the upload gave.")
