"""This module makes one metered run. It does not import torch: the program does."""

import importlib
import inspect
import os
from typing import TYPE_CHECKING, Any

from relapse.model.entries import Repro
from relapse.model.failure import Failure
from relapse.model.trace import End
from relapse.observe import exceptions, observing
from relapse.observe.costs.tasks import MeasureCost
from relapse.observe.enter import entries
from relapse.observe.enter.repeating import seed_generators
from relapse.observe.session import Session

if TYPE_CHECKING:
    from relapse.observe.costs.meter import Meter


def perform(task: MeasureCost) -> None:
    session = Session(task, os.getpid())
    meters: list[Any] = observing.begin(session)
    if isinstance(task.entry, Repro):
        importlib.import_module("torch")
        failure = _run_repro(task.entry, task, meters[0]) if meters else None
    else:
        failure = entries.run(task.entry)
    for meter in meters:
        meter.flush()
    if session.is_main:
        session.write(End(failure=failure))


def _run_repro(repro: Repro, task: MeasureCost, meter: "Meter") -> Failure | None:
    import torch

    try:
        function = entries.load(repro)
        parameters, keywords = inspect.signature(function).parameters, dict(repro.keywords)
        keywords |= {} if task.compiled else repro.eager_keywords
        keywords |= {"device": task.settings.device} if "device" in parameters else {}
        exports = next(iter(parameters), "") == "export"
        seed_generators()
        function(torch.export.export if exports else meter.interception.compile, **keywords)
    except BaseException as error:
        return exceptions.describe(error)
    return None
