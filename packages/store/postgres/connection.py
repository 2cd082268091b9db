"""How the store and the search index connect to PostgreSQL.

Nothing depends on the state of a session, so a pooler in transaction mode may stand in between.
Every wait has a deadline.
"""

import re
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Self, TypeVar

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg_pool import ConnectionPool, PoolTimeout

OLDEST_VERSION = 13  # the first with the type `xid8`
MAX_CONNECTIONS = 8
ANSWER_S = 30.0
"""How long the database may stay silent over a statement."""
BULK_ANSWER_S = 600.0
"""The same, for a statement that may go through all of a board, such as its deletion."""
_CONNECT_S = 5
_CANCEL_S = 2
# After this long, the pool stops reconnecting until it is next used. Otherwise its pauses between
# attempts would grow to minutes.
_RECONNECT_S = 0.5
# Without these, a database that vanishes from the network holds a thread for a quarter of an hour.
_DEFAULTS = {
    "connect_timeout": _CONNECT_S,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "tcp_user_timeout": 30_000,
    "fallback_application_name": "dotboard",
}
# psycopg gives its prepared statements the same names on every connection. Behind a pooler, one
# process would then run a statement that another had prepared.
_FIXED = {"client_encoding": "utf8", "autocommit": True, "prepare_threshold": None}

Result = TypeVar("Result")


class Unusable(psycopg.OperationalError):
    """A failure that dotboard has found. Its message is a whole sentence."""


class Connection(psycopg.Connection[Any]):
    patience_s: float | None = None
    """Takes the place of `ANSWER_S`."""

    @classmethod
    def connect(cls, conninfo: str = "", **options: Any) -> Self:
        """Prefer a server that takes writes. Where there is none, boards can still be read."""
        try:
            writable = {"target_session_attrs": "read-write", **options}
            return super().connect(conninfo, **writable)
        except psycopg.OperationalError as error:
            if "read-only" not in str(error):
                raise
        return super().connect(conninfo, **options)

    def wait(self, gen: Generator[Any, Any, Result], *args: Any, **kwargs: Any) -> Result:
        """psycopg does all of its waiting here.

        `statement_timeout` would not do: a frozen server or a full pooler never applies it.
        """
        patience_s = self.patience_s or ANSWER_S
        try:
            return super().wait(_unless_silent(gen, patience_s), *args, **kwargs)
        except TimeoutError:
            with suppress(psycopg.Error):  # or the statement would go on waiting for its lock
                self.cancel_safe(timeout=_CANCEL_S)
            self.close()
            raise Unusable(f"PostgreSQL gave no answer in {patience_s:g} s") from None

    def begin(self, mode: str = "READ COMMITTED") -> None:
        """Start a transaction whose locks are released even if this process stalls."""
        self.execute(
            f"BEGIN ISOLATION LEVEL {mode}; SET LOCAL jit = off;"
            " SET LOCAL idle_in_transaction_session_timeout = '2min'"
        )


def _unless_silent(
    steps: Generator[Any, Any, Result], patience_s: float
) -> Generator[Any, Any, Result]:
    """psycopg resumes `steps` ten times a second, and says whether the socket is ready."""
    heard_at = time.monotonic()
    try:
        wanted = next(steps)
        while True:
            if ready := (yield wanted):
                heard_at = time.monotonic()
            elif time.monotonic() - heard_at > patience_s:
                raise TimeoutError
            wanted = steps.send(ready)
    except StopIteration as end:
        result: Result = end.value
        return result


def open_pool(url: str, prepare: Callable[[Connection], None]) -> ConnectionPool[Connection]:
    """`prepare` makes or migrates the tables, in one transaction."""
    options = _options(url)
    # The first connection is not taken from the pool, which would hide why it fails.
    with Connection.connect(**options) as connection:
        _check_version(connection)
        connection.begin()
        prepare(connection)
    return ConnectionPool(
        connection_class=Connection,
        kwargs=options,
        min_size=1,
        max_size=MAX_CONNECTIONS,
        name="dotboard",
        timeout=_CONNECT_S,
        reconnect_timeout=_RECONNECT_S,
        num_workers=1,
        open=True,
    )


def has_table(url: str, table: str) -> bool:
    """Whether the first schema of `search_path` has this table."""
    sql = "SELECT FROM pg_tables WHERE schemaname = current_schema() AND tablename = %s"
    with Connection.connect(**_options(url)) as connection:
        return connection.execute(sql, [table]).rowcount > 0


def _check_version(connection: Connection) -> None:
    if (version := connection.info.server_version // 10_000) < OLDEST_VERSION:
        raise Unusable(
            f"the server is PostgreSQL {version}, and dotboard needs {OLDEST_VERSION} or later"
        )


@contextmanager
def borrow(pool: ConnectionPool[Connection], bulk: bool = False) -> Iterator[Connection]:
    """A transaction that was begun on the connection is committed, or rolled back on an error."""
    connection = pool.getconn()
    connection.patience_s = BULK_ANSWER_S if bulk else None
    try:
        yield connection
        connection.commit()
    except BaseException as error:
        with suppress(psycopg.Error):
            connection.rollback()
        # The pool's other connections are most likely in the same state. A read-only session
        # stays so after the database takes writes again, or after another server has taken over.
        if connection.closed or isinstance(error, psycopg.errors.ReadOnlySqlTransaction):
            pool.drain()
        raise
    finally:
        connection.patience_s = None
        pool.putconn(connection)


def cause_of(error: psycopg.Error) -> str:
    """It leaves out the detail of a message, which can quote a row, and so a sticker."""
    if isinstance(error, PoolTimeout):
        return f"PostgreSQL gave no connection in {_CONNECT_S} s"
    return error.diag.message_primary or " ".join(str(error).split())


class MalformedUrl(Unusable):
    """Its message leaves out the URL, which may hold a password."""


def _options(url: str) -> dict[str, Any]:
    """Part of a password with a bare @ or / would be read as a host, and errors name the host."""
    try:
        if re.match(r"[^:]*://(?:[^@/]*@)?+[^?]*@", url):
            raise ValueError
        given = conninfo_to_dict(url)
    except (psycopg.Error, ValueError):  # its message quotes the URL
        raise MalformedUrl("the PostgreSQL URL is malformed") from None
    return {**_DEFAULTS, **given, **_FIXED}
