"""This module gives every run of a user's program the standard input that the command was given.

A pipe is looked into without being emptied, and is read only as far as some run has read. So a
program that reads nothing neither waits for the pipe's end nor takes what is meant for others.
"""

import ctypes
import fcntl
import functools
import hashlib
import os
import select
import socket
import stat
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from relapse.model.errors import CannotTell

LIMIT_BYTES = 256 * 2**20
_PAGE, _CHUNK = 4096, 2**16
_PATIENCE_MS = 200  # how long the writer of a pipe has to close it


class StandardInput:
    """This is one input, which any number of runs may read at once, each from its start."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor, self._mode = descriptor, 0
        with suppress(OSError):  # it may be closed
            self._mode = os.fstat(descriptor).st_mode
        self._is_file = stat.S_ISREG(self._mode)
        self._start = os.lseek(descriptor, 0, os.SEEK_CUR) if self._is_file else 0
        self._seen, self._taken, self._has_ended = bytearray(), 0, False
        self._lock = threading.Lock()

    @functools.cached_property
    def digest(self) -> str:
        """Returns a hash of the input.

        It is empty for no input or a terminal, and unlike any other while more may be written.
        """
        content, size = hashlib.sha256(), 0
        if self._is_file:
            with suppress(OSError):  # nohup leaves one that is open for writing alone
                while size <= LIMIT_BYTES and (chunk := self._read(size, _CHUNK)):
                    content.update(chunk)
                    size += len(chunk)
        elif stat.S_ISFIFO(self._mode) or stat.S_ISSOCK(self._mode):
            (closing := select.poll()).register(self._descriptor, select.POLLRDHUP)
            if not closing.poll(_PATIENCE_MS):
                return uuid.uuid4().hex
            content.update(whole := self._peek())
            size = len(whole)
        if size > LIMIT_BYTES or (size >= _CHUNK and not self._is_file):
            return uuid.uuid4().hex
        return content.hexdigest()[:16] if size else ""

    @contextmanager
    def served(self) -> Iterator[str]:
        """Yields a path from which one run can read it."""
        (reading, writing), (stopped, stop) = os.pipe(), os.pipe()
        # A pipe of one page has room only once it is empty, which shows that the run reads it.
        fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, _PAGE)
        troubles: list[str] = []

        def is_ready(descriptor: int, event: int, wait_ms: int | None = None) -> bool:
            waiting = select.poll()
            waiting.register(descriptor, event)
            waiting.register(stopped, select.POLLIN)
            return stopped not in dict(waiting.poll(wait_ms))

        def feed() -> None:
            position = 0
            try:
                while is_ready(writing, select.POLLOUT):
                    chunk = self._read(position, _PAGE)
                    if chunk is None:  # another run may take what comes, so the wait is short
                        is_ready(self._descriptor, select.POLLIN, 50)
                    elif not chunk:
                        break
                    elif position >= LIMIT_BYTES and not self._is_file:
                        troubles.append("it is over the limit of 256 MiB for a pipe")
                        break
                    else:
                        position += os.write(writing, chunk)
            except OSError as error:
                troubles.append(str(error))
            finally:
                os.close(writing)

        (feeder := threading.Thread(target=feed, daemon=True)).start()
        try:
            yield f"/proc/{os.getpid()}/fd/{reading}"
        finally:
            os.close(stop)
            feeder.join()
            os.close(stopped)
            os.close(reading)
        if troubles:
            raise CannotTell(
                f"The standard input cannot be given to each run: {troubles[0]}. "
                "Put it in a file, and give that with `<`."
            )

    def _read(self, position: int, most: int) -> bytes | None:
        """Returns None if nothing more has come yet. The caller has used all before `position`."""
        if self._is_file:
            return os.pread(self._descriptor, most, self._start + position)
        with self._lock:
            if position == len(self._seen) and not self._has_ended:
                while self._taken < position:
                    self._taken += len(os.read(self._descriptor, position - self._taken)) or _CHUNK
                (waiting := select.poll()).register(self._descriptor, select.POLLIN)
                if not waiting.poll(0):
                    return None
                self._seen += self._peek()
                self._has_ended = position == len(self._seen)
            return bytes(self._seen[position : position + most])

    def _peek(self) -> bytes:
        """Returns the start of what is waiting, and leaves it there."""
        if stat.S_ISSOCK(self._mode):
            with socket.socket(fileno=os.dup(self._descriptor)) as connection:
                return connection.recv(_CHUNK, socket.MSG_PEEK)
        reading, writing = os.pipe()
        try:
            libc = ctypes.CDLL(None, use_errno=True)
            if (size := libc.tee(self._descriptor, writing, ctypes.c_size_t(_CHUNK), 0)) < 0:
                raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
            return os.read(reading, size)
        finally:
            os.close(reading)
            os.close(writing)


@functools.cache
def of_this_process() -> StandardInput:
    """Returns the one reader of this process's standard input.

    A process has one standard input, and what has been read of it cannot be read again.
    """
    return StandardInput(0)
