"""The embedded broker: kombu's SQLAlchemy transport on a separate SQLite file."""

from contextlib import suppress
from queue import Empty
from typing import Any

from kombu.transport import sqlalchemy
from sqlalchemy import Engine, event, text

POLL_INTERVAL_SECONDS = 0.025
SELECT_PENDING_MESSAGE_SQL = text("SELECT 1 FROM kombu_message WHERE visible LIMIT 1")
DELETE_DELIVERED_MESSAGES_SQL = text("DELETE FROM kombu_message WHERE NOT visible")


class Channel(sqlalchemy.Channel):
    def _engine_from_config(self) -> Engine:
        engine: Engine = super()._engine_from_config()
        event.listen(engine, "connect", _disable_fsync_on_commit)
        return engine

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        try:
            # Check with a read first: kombu's `_get` takes the write lock and runs several queries.
            if not self.session.scalar(SELECT_PENDING_MESSAGE_SQL):
                raise Empty
            message = super()._get(queue)
            self.session.execute(DELETE_DELIVERED_MESSAGES_SQL)
            self.session.commit()
            return message
        finally:
            self.session.rollback()

    def close(self) -> None:
        super().close()
        self.session.close()


class Transport(sqlalchemy.Transport):
    """Polls from Celery's event loop.

    Without that loop, the pool's processes share one lock. If a process is killed while holding it, the
    others receive neither tasks nor the shutdown message.
    """

    Channel = Channel
    implements = sqlalchemy.Transport.implements.extend(asynchronous=True)
    _poll_timer: Any = None

    def register_with_event_loop(self, connection: Any, loop: Any) -> None:
        def poll_messages() -> None:
            with suppress(TimeoutError):
                self.drain_events(connection, timeout=0)

        self._poll_timer = loop.call_repeatedly(POLL_INTERVAL_SECONDS, poll_messages)

    def close_connection(self, connection: Any) -> None:
        if self._poll_timer:
            self._poll_timer.cancel()
        super().close_connection(connection)


def _disable_fsync_on_commit(connection: Any, record: Any) -> None:
    """Skip fsync on commit. Workers also poll the database, so a lost message loses no submission."""
    connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL")
