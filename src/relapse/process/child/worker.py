"""This module has a child perform one task, and send the answer to the parent."""

import ctypes
import faulthandler
import fcntl
import functools
import importlib
import os
import pickle
import resource
import signal
import sys
import tempfile
import traceback
from contextlib import suppress

from relapse.model.errors import RelapseError
from relapse.process.child.imports import once_imported
from relapse.process.tasks import ANSWER, Task

SHOW_STACK = signal.SIGUSR2


def send(channel: int, message: bytes) -> None:
    """Tells the parent something that it must know even if this process dies."""
    with open(channel, "wb", closefd=False) as stream:
        stream.write(message)


def _reclaim_signals(output: int, _: object) -> None:
    """Takes back the signals of a crash from torch's imports: gmpy2 turns SIGFPE into SIGABRT."""
    faulthandler.disable()
    for number in (signal.SIGFPE, signal.SIGSEGV, signal.SIGBUS, signal.SIGILL):
        ctypes.CDLL(None).signal(number, None)
    faulthandler.enable(output)


def show_crashes() -> int:
    """Has a crash print its stack, and returns the descriptor that it would print to.

    That is a copy of stderr, since pytest sends the original to a file that a crash would lose.
    """
    output = fcntl.fcntl(2, fcntl.F_DUPFD_CLOEXEC, 100)
    once_imported("torch._dynamo", functools.partial(_reclaim_signals, output))
    faulthandler.enable(output)
    return output


def work(pickled_task: bytes, channel: int) -> Task[object] | None:
    pid = os.getpid()
    tempfile.tempdir = None
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    faulthandler.register(SHOW_STACK, show_crashes())
    task = None
    try:
        task = pickle.loads(pickled_task)
        answer = importlib.import_module(task.module).perform(task.on_channel(channel))
    except RelapseError as error:
        answer = error
    except OSError as error:
        answer = RelapseError(f"The run could not be recorded: {error}. Is the disk full?")
    except Exception as error:
        answer = RelapseError(f"The harness broke: {error!r}\n{traceback.format_exc()}")
    for stream in (sys.stdout, sys.stderr):
        with suppress(ValueError, OSError, AttributeError):  # the program may have replaced it
            stream.flush()
    if os.getpid() == pid:  # and not a fork of the program's that ran off its end
        send(channel, ANSWER + pickle.dumps(answer))
    return task


def main(task: str, channel: str) -> None:
    os.set_inheritable(int(channel), False)
    with os.fdopen(int(task), "rb") as file:
        file.seek(0)
        pickled_task = file.read()
    done = work(pickled_task, int(channel))
    if not (done and done.exits_as_usual):
        os._exit(0)
