"""Receives COPY TO in a thread, so that the server works while the last chunk is written."""

import io
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from queue import Empty, Queue
from threading import Lock, Thread
from typing import IO, Any

from psycopg2.extensions import connection

# About 10,000 tweets. Larger chunks parse more slowly, as they outgrow the CPU's cache.
CHUNK_BYTES = 4 << 20


@dataclass
class Progress:
    steps: int = 0
    steps_done: int = 0
    rows: int = 0  # of the statements that have ended
    bytes: int = 0

    def expect(self, further_steps: int) -> None:
        self.steps = self.steps_done + further_steps


@contextmanager
def copy_out(
    server: connection, statements: Iterable[str], progress: Progress
) -> Iterator[Iterator[bytes]]:
    """The output in chunks of whole rows. Leaving early cancels the statement on the server.

    Each statement is asked for once the one before has ended, so making it may use `server`.
    """
    receiver = _Receiver(server, progress)
    try:
        # Within the try, since Ctrl-C can come after the thread starts and before this returns.
        # A daemon, or a reader that was left half-way would keep Python from ending.
        Thread(target=receiver.run, args=[statements], daemon=True).start()
        yield receiver.chunks()
    finally:
        receiver.stop()


class _Receiver(io.RawIOBase):
    def __init__(self, server: connection, progress: Progress) -> None:
        self._server = server
        self._progress = progress
        self._chunks: Queue[bytes | None] = Queue(maxsize=4)
        self._error: Exception | None = None
        self._is_wanted = True
        self._running = Lock()

    def chunks(self) -> Iterator[bytes]:
        yield from iter(self._chunks.get, None)
        if self._error:
            raise self._error

    def run(self, statements: Iterable[str]) -> None:
        with self._running:
            try:
                # psycopg2 writes each row by itself, and the buffer never splits a write.
                with io.BufferedWriter(self, CHUNK_BYTES) as rows:
                    self._receive(iter(statements), rows)
            except Exception as error:
                self._error = error
            finally:
                self._chunks.put(None)

    def stop(self) -> None:
        """End `run`, whether or not it has begun."""
        self._is_wanted = False
        if sys.is_finalizing():
            return  # The thread stands still for good.
        while not self._running.acquire(timeout=0.05):
            self._server.cancel()
            with suppress(Empty):
                self._chunks.get_nowait()
        self._running.release()

    def writable(self) -> bool:
        return True

    def write(self, chunk: Any) -> int:
        if self._is_wanted:
            self._progress.bytes += len(chunk)
            self._chunks.put(bytes(chunk))
        return len(chunk)

    def _receive(self, statements: Iterator[str], rows: IO[bytes]) -> None:
        while self._is_wanted and (statement := next(statements, None)):
            cursor = self._server.cursor()
            cursor.copy_expert(statement, rows)
            self._progress.rows += cursor.rowcount
