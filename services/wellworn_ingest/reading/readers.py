"""Starts readers, and keeps one that has finished for a while, since starting takes a second."""

import subprocess
import sys
import threading
from collections.abc import Generator
from contextlib import suppress
from multiprocessing import Pipe

import msgspec
import structlog

from wellworn.errors import Unavailable
from wellworn.formats.records import FailedFile
from wellworn_ingest.reading.messages import END, MAX_READER_BYTES, OUT_OF_MEMORY, Job, Part

_KEPT_FOR_S = 30
_SILENT_FOR_S = 600  # far longer than it takes to pass over 4 GiB of unrelated files

log = structlog.get_logger(__name__)


class _Reader:
    def __init__(self) -> None:
        self.connection, its_end = Pipe()
        try:
            with its_end:
                self.process = subprocess.Popen(
                    [sys.executable, "-P", "-m", __package__],
                    stdin=its_end.fileno(),
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,  # a traceback may quote positions
                )
        except OSError as error:
            raise Unavailable(f"cannot start reading the upload: {error.strerror}") from None

    def stop(self) -> int:
        self.process.kill()
        self.connection.close()
        return self.process.wait()


class Readers:
    """Every call blocks, and may be made from any thread."""

    def __init__(self) -> None:
        self._idle: dict[object, _Reader] = {}

    def read(self, job: Job) -> Generator[Part, None, None]:
        """A reader that dies or hangs shows as a failure of the file."""
        reader = self._take()
        try:
            with suppress(EOFError, OSError):
                reader.connection.send_bytes(msgspec.msgpack.encode(job))
                while reader.connection.poll(_SILENT_FOR_S):
                    if (message := reader.connection.recv_bytes()) == END:
                        self._keep(reader)
                        return
                    yield msgspec.msgpack.decode(message, type=Part)
        except BaseException:
            reader.stop()
            raise
        status = reader.stop()
        log.warning("a reader did not finish an upload", exit_status=status)
        cause = (
            f"takes over {MAX_READER_BYTES >> 30} GiB of memory to read; save it in smaller parts"
            if status == OUT_OF_MEMORY
            else "could not be read to its end; `wellworn stays` on your own machine shows why"
        )
        yield Part(failure=FailedFile(job.path, cause))

    def _take(self) -> _Reader:
        with suppress(KeyError):
            _, reader = self._idle.popitem()
            if reader.process.poll() is None:
                return reader
            reader.stop()
        return _Reader()

    def _keep(self, reader: _Reader) -> None:
        """Whichever removes it from `_idle` first, the timer or the next upload, has it."""

        def retire() -> None:
            if self._idle.pop(timer, None):
                reader.stop()

        timer = threading.Timer(_KEPT_FOR_S, retire)
        timer.daemon, self._idle[timer] = True, reader
        timer.start()
