"""Wakes other processes with NOTIFY, on a channel for each schema.

A notification is a statement of its own: a commit that notifies holds a lock on the whole server
until it is on disk.
"""

import logging
import threading
from collections.abc import Callable, Mapping
from typing import Any

import psycopg
from psycopg.sql import SQL, Identifier

from .connection import Connection, cause_of

RECONNECT_S = 1.0
_STOP_S = 0.1

_CHANNEL = "'dotboard_' || left(encode(sha256(textsend(current_schema())), 'hex'), 32)"
NOTIFY = f"SELECT pg_notify({_CHANNEL}, '')::text, set_config('synchronous_commit', 'off', true)"

logger = logging.getLogger("dotboard.store")


class Listener:
    """Calls `wake` after each notification, and on connecting, since some may have been missed."""

    def __init__(self, options: Mapping[str, Any], wake: Callable[[], None]) -> None:
        self._options, self._wake = options, wake
        self._stopped = threading.Event()
        self._waking = threading.RLock()
        threading.Thread(target=self._run, name="dotboard-listener", daemon=True).start()

    def stop(self) -> None:
        """`wake` is not called after this. The connection closes a moment later."""
        with self._waking:
            self._stopped.set()

    def _run(self) -> None:
        while not self._stopped.is_set():
            try:
                with Connection.connect(**self._options) as connection:
                    self._listen(connection)
                    return
            except psycopg.Error as error:
                logger.debug("not listening for other processes, since %s", cause_of(error))
                self._stopped.wait(RECONNECT_S)

    def _listen(self, connection: Connection) -> None:
        [(pid, channel)] = connection.execute(f"SELECT pg_backend_pid(), {_CHANNEL}")
        if pid != connection.info.backend_pid:
            # The LISTEN would stay with a session that the pooler lends to others.
            logger.info("behind a pooler, other processes are heard only by polling")
            return
        connection.execute(SQL("LISTEN {}").format(Identifier(channel)))
        notified = True
        while True:
            with self._waking:
                if self._stopped.is_set():
                    return
                if notified:
                    self._wake()
            notified = bool(list(connection.notifies(timeout=_STOP_S, stop_after=1)))
