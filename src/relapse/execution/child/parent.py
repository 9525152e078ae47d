"""The parent: it makes a child for each job, watches it, and leaves nothing of it behind.

It never runs a case's code, so nothing that a case does can reach the next one.
"""

import ctypes
import importlib
import os
import select
import shutil
import signal
import sys
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Literal, NoReturn

from relapse.execution.child import worker
from relapse.execution.tasks import CLOCK, TRY, WARM_UP, Job, Remains

_PR_SET_CHILD_SUBREAPER = 36
_KEPT_OUTPUT = 2**20  # bytes from each end of a flood


def main(socket: str, owner: str, scratch: str, isolation: str) -> None:
    def leave(*_: object) -> NoReturn:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        _end_descendants()
        if os.getppid() != int(owner):
            shutil.rmtree(scratch, ignore_errors=True)
        os._exit(0)

    # Strays come to us when their own parent ends, even from a session of their own.
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    signal.signal(signal.SIGTERM, leave)
    signal.signal(signal.SIGALRM, lambda *_: os.getppid() == int(owner) or leave())
    signal.setitimer(signal.ITIMER_REAL, 0.25, 0.25)

    connection = Connection(int(socket))
    os.set_inheritable(connection.fileno(), False)
    warming = None
    if isolation == "fork":
        warming = importlib.import_module("relapse.execution.child.warming")
    with suppress(EOFError, ConnectionError):
        while True:
            request = connection.recv()
            if isinstance(request, Job):
                connection.send(_supervise(request, connection))
            else:
                connection.send(warming.warm_up() if warming and request == WARM_UP else True)
    time.sleep(0.1)  # a killed owner's sockets close a moment before we are orphaned
    leave()


def _supervise(job: Job, connection: Connection) -> Remains:
    output_in, output_out = os.pipe()
    sent_in, sent_out = os.pipe()
    sys.stdout.flush()
    sys.stderr.flush()
    child = os.fork()
    if child == 0:
        try:
            for descriptor in (connection.fileno(), output_in, sent_in):
                os.close(descriptor)
            _become_child(job, output_out, sent_out)
        finally:
            os._exit(70)
    os.close(output_out)
    os.close(sent_out)

    output, sent = _Output(), bytearray()
    sinks = {output_in: output.extend, sent_in: sent.extend}

    def collect(wait: float) -> bool:
        ready, _, _ = select.select(list(sinks), [], [], wait if sinks else wait / 20)
        for descriptor in ready:
            if chunk := os.read(descriptor, 2**16):
                sinks[descriptor](chunk)
            else:
                del sinks[descriptor]
        return bool(ready)

    started, clock = time.monotonic(), None
    stopped_by: Literal["limit", "deadline"] | None = None
    status = 0
    while stopped_by is None:
        collect(0.02)
        ended, wait_status = os.waitpid(child, os.WNOHANG)
        if ended:
            status = os.waitstatus_to_exitcode(wait_status)
            break
        now = time.monotonic()
        if clock is None and sent.startswith(TRY + CLOCK):
            clock = now
        if job.deadline and clock and now > clock + job.deadline:
            stopped_by = "deadline"
        elif job.limit and now > started + job.limit:
            stopped_by = "limit"
    if stopped_by:
        os.kill(child, worker.SHOW_STACK)
        time.sleep(0.1)
    _end_descendants()
    while collect(0):
        pass
    os.close(output_in)
    os.close(sent_in)
    return Remains(status=status, stopped_by=stopped_by, sent=bytes(sent), output=bytes(output))


def _become_child(job: Job, output: int, sent: int) -> None:
    os.setpgid(0, 0)
    for number in (signal.SIGTERM, signal.SIGALRM):
        signal.signal(number, signal.SIG_DFL)
    os.dup2(output, 1)
    os.dup2(output, 2)
    os.close(output)
    os.environ.update(job.env)
    if job.spawn:
        task = os.memfd_create("task", 0)
        os.write(task, job.task)
        os.set_inheritable(sent, True)
        boot = str(Path(__file__).with_name("boot.py"))
        os.execv(sys.executable, [sys.executable, boot, "worker", str(task), str(sent)])
    worker.work(job.task, sent)
    os._exit(0)


class _Output:
    """Both ends of what a child printed, however much that was."""

    def __init__(self) -> None:
        self._kept = bytearray()
        self._dropped = 0

    def extend(self, chunk: bytes) -> None:
        self._kept += chunk
        if len(self._kept) > 3 * _KEPT_OUTPUT:
            self._dropped += len(self._kept) - 2 * _KEPT_OUTPUT
            del self._kept[_KEPT_OUTPUT:-_KEPT_OUTPUT]

    def __bytes__(self) -> bytes:
        gap = f"\n[{self._dropped} bytes left out]\n".encode() if self._dropped else b""
        return bytes(self._kept[:_KEPT_OUTPUT] + gap + self._kept[_KEPT_OUTPUT:])


def _end_descendants() -> None:
    """SIGTERM comes first: SIGKILL would leave g++ no time to remove a half-written header."""
    patience = time.monotonic() + 0.5
    while True:
        try:
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        except ChildProcessError:
            return
        for pid in _children():
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGTERM if time.monotonic() < patience else signal.SIGKILL)
        time.sleep(0.01)


def _children() -> list[int]:
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            if int(stat.read_bytes().rpartition(b")")[2].split()[1]) == os.getpid():
                found.append(int(stat.parent.name))
    return found
