"""This module makes the parent's children, and ends each with all that it started."""

import os
import signal
import sys
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from pathlib import Path

from relapse.process.child import worker
from relapse.process.child.files import guard
from relapse.process.tasks import Job


class Child:
    """This is a fork that runs `prepare`, waits for one job on `line`, and does it.

    `output` and `sent` are the pipes that it writes to. It closes `private`, which is the parent's.
    If `prepare` says that it may, it tells `line` when it is done, so that no one awaits its exit.
    """

    def __init__(self, private: Connection, prepare: Callable[[], bool] = lambda: False) -> None:
        self.output, output = os.pipe()
        self.sent, sent = os.pipe()
        self.line, line = Pipe()
        sys.stdout.flush()
        sys.stderr.flush()
        self.pid = os.fork()
        if self.pid == 0:
            try:
                private.close()
                self.close()
                _settle(output)
                may_linger = prepare()
                job = line.recv()
                _surround(job, line)
                if not may_linger:
                    line.close()
                _do(job, line, sent)
            finally:
                os._exit(70)
        os.close(output)
        os.close(sent)
        line.close()

    def close(self) -> None:
        os.close(self.output)
        os.close(self.sent)
        self.line.close()


def _settle(output: int) -> None:
    os.setpgid(0, 0)
    for number in (signal.SIGTERM, signal.SIGALRM):
        signal.signal(number, signal.SIG_DFL)
    os.dup2(output, 1)
    os.dup2(output, 2)
    os.close(output)


def _surround(job: Job, line: Connection) -> None:
    os.environ.update(job.env)
    if job.input:
        os.dup2(given := os.open(job.input, os.O_RDONLY), 0)
        os.close(given)
        # The parent's own object has found that its input can seek, which a pipe cannot.
        encoding, errors = sys.stdin.encoding, sys.stdin.errors
        stream = open(0, encoding=encoding, errors=errors, newline="\n", closefd=False)  # noqa: SIM115
        sys.stdin = sys.__stdin__ = stream  # type: ignore[misc]
    if job.access:
        guard.submit(job.access, line)


def _do(job: Job, line: Connection, sent: int) -> None:
    if job.spawn:
        task = os.memfd_create("task", 0)
        os.write(task, job.task)
        os.set_inheritable(sent, True)
        boot = str(Path(__file__).with_name("boot.py"))
        os.execv(sys.executable, [sys.executable, boot, "worker", str(task), str(sent)])
    pid = os.getpid()
    worker.work(job.task, sent)
    if not line.closed and os.getpid() == pid and not _has_children():
        line.send("done")
    os._exit(0)


def _has_children() -> bool:
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True


def end_descendants(sparing: Collection[int] = ()) -> None:
    """Ends every process below this one, but for those in `sparing`.

    SIGTERM comes first: SIGKILL would leave g++ no time to remove a half-written header.
    """
    patience = time.monotonic() + 0.5
    while _has_children() and (found := _children().difference(sparing)):
        for pid in found:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGTERM if time.monotonic() < patience else signal.SIGKILL)
        time.sleep(0.01)


def _children() -> set[int]:
    found = set()
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            if int(stat.read_bytes().rpartition(b")")[2].split()[1]) == os.getpid():
                found.add(int(stat.parent.name))
    return found
