"""This is the parent, which makes a child for each job, watches it, and leaves nothing of it.

It never runs a case's code, so nothing that a case does can reach the next one.
"""

import ctypes
import importlib
import os
import select
import signal
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Literal, NoReturn

from relapse.process.child import worker
from relapse.process.child.files.guard import Guard
from relapse.process.child.processes import end_descendants
from relapse.process.child.standby import Standby
from relapse.process.removal import remove_tree
from relapse.process.tasks import CLOCK, WARM_UP, Exit, Job

_PR_SET_CHILD_SUBREAPER = 36
_KEPT_OUTPUT = 2**20  # bytes from each end of a flood


def main(socket: str, owner: str, scratch: str, isolation: str) -> None:
    def leave(*_: object) -> NoReturn:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        end_descendants()
        if os.getppid() != int(owner):
            remove_tree(scratch)
        os._exit(0)

    # Strays come to us when their own parent ends, even from a session of their own.
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    signal.signal(signal.SIGTERM, leave)
    signal.signal(signal.SIGALRM, lambda *_: os.getppid() == int(owner) or leave())
    signal.setitimer(signal.ITIMER_REAL, 0.25, 0.25)

    connection = Connection(int(socket))
    os.set_inheritable(connection.fileno(), False)
    standby, warming = Standby(connection), None
    if isolation == "fork":
        warming = importlib.import_module("relapse.process.child.warming")
    with suppress(EOFError, ConnectionError):
        while True:
            request = connection.recv()
            if isinstance(request, Job):
                connection.send(_supervise(request, standby))
            else:
                connection.send(warming.warm_up() if warming and request == WARM_UP else True)
    time.sleep(0.1)  # a killed owner's sockets close a moment before we are orphaned
    leave()


def _supervise(job: Job, standby: Standby) -> Exit:
    child = standby.child_for(job)
    child.line.send(job)
    guard = Guard(job.access, child.pid, child.line)

    output, sent, farewell = _Output(), bytearray(), bytearray()
    sinks = {
        child.output: output.extend,
        child.sent: sent.extend,
        child.line.fileno(): farewell.extend,
    }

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
    while not (stopped_by or farewell or guard.has_objected):
        collect(0.02)
        ended, wait_status = os.waitpid(child.pid, os.WNOHANG)
        if ended:
            status = os.waitstatus_to_exitcode(wait_status)
            break
        now = time.monotonic()
        if clock is None and sent.startswith(CLOCK):
            clock = now
        if job.deadline and clock and now > clock + job.deadline:
            stopped_by = "deadline"
        elif job.limit and now > started + job.limit:
            stopped_by = "limit"
    if stopped_by:
        os.kill(child.pid, worker.SHOW_STACK)
        time.sleep(0.1)
    end_descendants(sparing=standby.pids | ({child.pid} if farewell else set()))
    while collect(0):
        pass
    child.close()
    return Exit(
        status=status,
        stopped_by=stopped_by,
        sent=bytes(sent),
        output=bytes(output),
        incident=guard.finish(),
    )


class _Output:
    """This keeps both ends of what a child printed, however much that was."""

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
