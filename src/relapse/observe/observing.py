"""One observed run, from its seeds to its end.

This module does not import torch: the program does, after whatever variables it sets first.
"""

import importlib
import os
import pickle
import random
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from relapse.model.entries import Entry, Repro
from relapse.model.trace import End, Trouble
from relapse.observe import exceptions, own_code, whereabouts
from relapse.observe.enter import entries
from relapse.observe.intercept import compiler_bisector
from relapse.observe.tasks import Observe
from relapse.process import journal
from relapse.process.child.imports import once_imported

if TYPE_CHECKING:
    from relapse.observe.observer import Observer

_TASK = "RELAPSE_OBSERVE"  # names the file from which the program's other processes read the task
_task: Observe


def perform(task: Observe) -> None:
    whereabouts.main_process = os.getpid()
    for inherited in ("PYTEST_CURRENT_TEST", "PYTEST_XDIST_WORKER"):  # of Relapse's own run
        os.environ.pop(inherited, None)
    observers = _start(task)
    _pass_on(task)
    if isinstance(task.entry, Repro):
        repros = importlib.import_module("relapse.observe.enter.repros")  # and so torch
        end = repros.run(task.entry, observers[0])
    else:
        end = End(failure=entries.run(task.entry, asserts=not task.disturbance))
    for observer in observers:
        try:
            if not end.failure:
                observer.exporting.call_the_rest()
        except Exception as error:
            end = replace(end, failure=exceptions.describe(error))
        observer.settle()
    if whereabouts.is_main():  # and not a fork of the program's that ran off its end
        write(replace(end, sources=own_code.imported()))


def join() -> None:
    """In an interpreter that the program has started."""
    if file := os.environ.get(_TASK):
        whereabouts.main_process, task = pickle.loads(Path(file).read_bytes())
        _start(task)


def write(record: object) -> None:
    journal.append(_task.journal, record)


def _pass_on(task: Observe) -> None:
    file = Path(task.journal).with_name("task")
    # A repro's keywords may be objects that only torch can unpickle.
    entry = Entry(path=task.entry.path)
    file.write_bytes(pickle.dumps((os.getpid(), replace(task, entry=entry, statements=()))))
    startup = str(Path(__file__).with_name("enter") / "startup")
    os.environ[_TASK] = str(file)
    os.environ["PYTHONPATH"] = os.pathsep.join(
        filter(None, (startup, os.environ.get("PYTHONPATH")))
    )
    plugins = (os.environ.get("PYTEST_PLUGINS"), "relapse.observe.enter.pytest_hooks")
    os.environ["PYTEST_PLUGINS"] = ",".join(filter(None, plugins))


def _start(task: Observe) -> "list[Observer]":
    """The list gets its one observer when the program imports torch."""
    global _task
    _task = task
    observers: list[Observer] = []

    def observe(torch: Any) -> None:
        try:
            observers.append(importlib.import_module(task.observer).Observer(task))
        except Exception as error:  # it must not pass for the program's own
            write(Trouble(f"Relapse cannot observe this torch: {error!r}"))

    own_code.own_files.add(task.entry.path)
    if task.settings.steering:
        compiler_bisector.start(task.settings.steering, write)
    seed_generators()
    once_imported("torch", observe)
    return observers


def seed_generators() -> None:
    def seed_numpy(numpy: Any) -> None:
        numpy.seed(0)
        numpy.bit_generator.randbits = random.Random(0).getrandbits  # for `default_rng()`

    random.seed(0)
    once_imported("numpy.random", seed_numpy)
    once_imported("torch", lambda torch: torch.manual_seed(0))
