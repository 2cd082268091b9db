"""How a request fails: the statuses, and which exception gives which."""

import math

from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse
from typing_extensions import TypedDict

from ...client.errors import Refused
from ...store.base import UnknownBoard
from ...sync.room.history import Forgotten, OutsideTheLog
from ..backend import SearchOff
from ..metrics import Metrics
from ..throttle import Throttle
from .operations import Unanswered

STATUSES = {
    400: "A parameter, a header or the body is malformed or unknown. Nothing is done.",
    401: "The token or login does not open the board.",
    403: "The caller, or the origin of the caller's page, may not do this.",
    404: "There is no such thing, or the caller may not see it.",
    408: "The request did not arrive in time.",
    409: "The Idempotency-Key was used for another request. Nothing is done.",
    410: "That part of the log has been forgotten, or the cursor is of a log since replaced.",
    412: "A field that the request touches has changed since its If-Match. Nothing is done.",
    413: "The body is too large, or the board has no room for it.",
    415: "The body has the wrong Content-Type.",
    422: "An operation was refused. Unless the request is atomic, others may have been accepted.",
    428: "The request needs If-Match. Nothing is done.",
    429: "The user's rate is spent. Wait for Retry-After seconds.",
    503: "The server cannot answer now. Try again.",
}

_STATUS_OF_REFUSAL = {
    "invalid_shape": 400,
    "unknown_file": 404,
    "unavailable": 408,
    "key_reused": 409,
    "forgotten": 410,
    "too_large": 413,
    "quota": 413,
}


class Error(TypedDict):
    reason: str
    """A word for a program to test, such as `invalid_shape`."""
    message: str
    """The cause, for a person to read."""


class Failure(Exception):
    def __init__(self, status: int, reason: str, message: str, **headers: str) -> None:
        self.status, self.error = status, Error(reason=reason, message=message)
        self._headers = {name.replace("_", "-"): value for name, value in headers.items()}

    def response(self) -> JSONResponse:
        return JSONResponse(self.error, self.status, self._headers)


class Invalid(Failure):
    def __init__(self, message: str) -> None:
        super().__init__(400, "invalid_shape", message)


class Unauthorized(Failure):
    def __init__(self, message: str = "the token or login does not open this board") -> None:
        super().__init__(401, "unauthorized", message, WWW_Authenticate="Bearer")


class Unavailable(Failure):
    def __init__(self, message: str = "the server cannot answer now") -> None:
        super().__init__(503, "unavailable", message, Retry_After="1")


class Outdated(Unavailable):
    """The room ended during a read. So the answer may hold what has been erased or deleted."""

    def __init__(self) -> None:
        super().__init__("the board was closed while it was being read: ask again")


def failure_for(error: Exception, metrics: Metrics) -> Failure:
    """A fault of the server's own is logged, and the caller is told nothing of it."""
    match error:
        case Failure():
            return error
        case Refused(reason=reason, message=message):
            return Failure(_STATUS_OF_REFUSAL.get(reason, 403), reason, message)
        case Unanswered(reason="unauthorized" | "revoked"):
            return Unauthorized()
        case UnknownBoard() | Unanswered(reason="board_deleted"):
            return Failure(404, "unknown_board", str(error))
        case Unanswered(reason="changed"):
            return Failure(412, "changed", f"{error}: read the board again")
        case Unanswered(reason="too_large"):
            return Failure(403, "forbidden", str(error))
        case Unanswered():
            return Unavailable(f"{error}: send the request again, with the same Idempotency-Key")
        case SearchOff():
            return Failure(404, "unavailable", str(error))
        case ClientDisconnect():
            return Failure(408, "unavailable", "the caller has gone")
        case Forgotten():
            return Failure(410, "forgotten", str(error))
        case OutsideTheLog():
            return Invalid(str(error))
    metrics.failed("request", "*", error)
    return Unavailable()


def charge(throttle: Throttle, user: str, cost: float) -> None:
    """Fail with 429 if the user's rate is spent."""
    if wait_s := throttle.wait_s(user):
        seconds = str(math.ceil(wait_s))
        raise Failure(429, "too_fast", f"try again in {seconds} s", Retry_After=seconds)
    throttle.charge(user, cost)
