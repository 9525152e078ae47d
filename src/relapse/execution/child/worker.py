"""A child's life: perform one task and send the answer to the parent."""

import ctypes
import faulthandler
import importlib
import os
import pickle
import resource
import signal
import sys
import tempfile
import traceback
from contextlib import suppress

from relapse.execution.child.imports import once_imported
from relapse.execution.tasks import ANSWER, Observe, RunPlainly
from relapse.model.errors import RelapseError

SHOW_STACK = signal.SIGUSR2

_channel = -1


def send(message: bytes) -> None:
    """Tell the parent something that it must know even if this process dies."""
    with open(_channel, "wb", closefd=False) as channel:
        channel.write(message)


def _reclaim_signals(_: object) -> None:
    """What torch imports may hide a crash behind its own, as gmpy2 turns SIGFPE into SIGABRT."""
    faulthandler.disable()
    for number in (signal.SIGFPE, signal.SIGSEGV, signal.SIGBUS, signal.SIGILL):
        ctypes.CDLL(None).signal(number, None)
    faulthandler.enable(2)


def work(pickled_task: bytes, channel: int) -> object:
    global _channel
    _channel, pid = channel, os.getpid()
    tempfile.tempdir = None
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    once_imported("torch._dynamo", _reclaim_signals)
    faulthandler.enable()
    faulthandler.register(SHOW_STACK)
    task = None
    try:
        task = pickle.loads(pickled_task)
        answer = importlib.import_module(f"relapse.execution.child.{task.module}").perform(task)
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
        send(ANSWER + pickle.dumps(answer))
    return task


def main(task: str, channel: str) -> None:
    os.set_inheritable(int(channel), False)
    with os.fdopen(int(task), "rb") as file:
        file.seek(0)
        pickled_task = file.read()
    done = work(pickled_task, int(channel))
    # A compiled program's interpreter shuts down as usual, since a corrupt heap may show only then.
    if not (isinstance(done, RunPlainly) or (isinstance(done, Observe) and done.compiled)):
        os._exit(0)
