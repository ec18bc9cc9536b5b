"""Keeps this process's pool of connections to each PostgreSQL server."""

import socket
from contextlib import suppress
from functools import cache
from typing import Any
from weakref import WeakSet

from sqlalchemy import create_engine, event, make_url

_CONNECT_TIMEOUT = 10  # seconds; `postgres_lease.TAKEOVER_DELAY` allows for it
# With these, the server drops the lock of a vanished machine within a minute, and never that of an idle engine.
_KEEP_ALIVE = (
    "-c tcp_keepalives_idle=30 -c tcp_keepalives_interval=10 -c tcp_keepalives_count=3 -c synchronous_commit=on"
)


class PostgresServer:
    def __init__(self, url: str) -> None:
        options = " ".join([_KEEP_ALIVE, *make_url(url).normalized_query.get("options", ())])
        arguments = {"connect_timeout": _CONNECT_TIMEOUT, "options": options}
        self.engine = create_engine(
            url, paramstyle="format", pool_size=2, max_overflow=-1, pool_pre_ping=True, connect_args=arguments
        )
        self._connections: WeakSet[Any] = WeakSet()
        event.listen(self.engine, "connect", self._prepare)

    def disconnect(self) -> None:
        """Breaks every connection, from any thread. Whoever waits on one gets an error."""
        for connection in list(self._connections):
            with (
                suppress(OSError, self.engine.dialect.loaded_dbapi.Error),  # it is closed already
                socket.socket(fileno=socket.dup(connection.fileno())) as duplicate,
            ):
                duplicate.shutdown(socket.SHUT_RDWR)

    def _prepare(self, connection: Any, _: object) -> None:
        self._connections.add(connection)
        # A server could otherwise drop the run's lock during a long task. Before version 14 it has no such setting.
        connection.execute("SELECT set_config(name, '0', false) FROM pg_settings WHERE name = 'idle_session_timeout'")
        connection.commit()


@cache
def server_at(url: str) -> PostgresServer:
    return PostgresServer(url)
