"""This module makes one observed run, from its seeds to its end.

It does not import torch: the program does, after whatever variables it sets first.
"""

import importlib
import os
import pkgutil
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from relapse.model.entries import Repro
from relapse.model.machine import EMULATED_GPU
from relapse.model.trace import Emulated, End
from relapse.observe import exceptions, own_code, whereabouts
from relapse.observe.enter import entries
from relapse.observe.enter.children import Children
from relapse.observe.enter.repeating import Repeater, seed_generators
from relapse.observe.hooks import Hooks
from relapse.observe.intercept import compiler_bisector
from relapse.observe.session import Session
from relapse.observe.tasks import Observe
from relapse.process.child import worker

if TYPE_CHECKING:
    from relapse.observe.observer import Observer


def begin(session: Session) -> "list[Observer]":
    """Starts a session in its main process, and returns the list that will get its observer."""
    for ours in ("PYTEST_CURRENT_TEST", "PYTEST_XDIST_WORKER", whereabouts.CELL):
        os.environ.pop(ours, None)
    session.pass_on()
    if os.environ.get(EMULATED_GPU):
        session.write(Emulated())
    return _start(session)


def perform(task: Observe) -> None:
    session = Session(task, os.getpid())
    observers = begin(session)
    if isinstance(task.entry, Repro):
        importlib.import_module("torch")
        if not observers:  # a hook is broken, and the journal says which
            return
        repros = importlib.import_module("relapse.observe.enter.repros")
        end = repros.run(task.entry, observers[0])
    else:
        end = End(failure=entries.run(task.entry, asserts=not task.disturbance))
    for observer in observers:
        try:
            if not end.failure:
                observer.exporting.call_the_rest()
        except Exception as error:
            end = replace(end, failure=exceptions.describe(error))
        observer.flush()
    if session.is_main:  # and not a fork of the program's that ran off its end
        session.write(replace(end, sources=own_code.imported()))


def join() -> None:
    """Observes an interpreter that the program has started."""
    if session := Session.inherited():
        with suppress(OSError):  # it may have no stderr
            worker.show_crashes()
        _start(session)


def _start(session: Session) -> "list[Observer]":
    """Sets the observation up, and returns a list that gets the observer once torch is imported."""
    task, hooks, repeater = session.task, Hooks(session.write), Repeater(session)
    observers: list[Observer] = []

    def observe(torch: Any) -> None:
        observers.append(pkgutil.resolve_name(task.observer)(session, repeater))

    hooks.check()
    Children(session).follow()
    if task.settings.steering:
        compiler_bisector.start(task.settings.steering, session.write)
    seed_generators()
    hooks.on_import("torch", observe)
    if task.record and not isinstance(task.entry, Repro):  # a repro is repeatable as it is
        repeater.start(hooks)
    return observers
