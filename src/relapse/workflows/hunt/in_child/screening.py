"""This module tries many mixtures in one process, and says which deserve the judge's time."""

import linecache
import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch

from relapse.model.failure import Item
from relapse.model.parsing import parse
from relapse.model.rejections import is_refusal
from relapse.model.settings import Comparison
from relapse.observe import exceptions
from relapse.observe.noise.jitter import Jitter
from relapse.observe.values.compare import compare
from relapse.observe.values.snapshot import MOST_ELEMENTS, Snapshot, take
from relapse.process import journal
from relapse.source import syntax, writer
from relapse.workflows.hunt.endings import HuntEnding
from relapse.workflows.hunt.in_child.batched_kernels import BatchedKernels, NotBuiltYet
from relapse.workflows.hunt.mixtures import Mixture
from relapse.workflows.hunt.tasks import Screen, Trying


def perform(task: Screen) -> list[HuntEnding]:
    warnings.simplefilter("ignore")
    kernels, screenings = BatchedKernels(), list[_Screening]()
    for at, mixture in enumerate(task.mixtures):
        with _trying(task, at):
            screenings.append(_Screening(mixture))
    while waiting := [at for at, screening in enumerate(screenings) if not screening.ending]:
        kernels.build()
        for at in waiting:
            with _trying(task, at):
                screenings[at].go_on()
    return [screening.ending for screening in screenings if screening.ending]


@contextmanager
def _trying(task: Screen, index: int) -> Iterator[None]:
    """Notes in the journal which mixture is running.

    A fault on the GPU would fail every later mixture, so it ends the process as a crash does.
    """
    journal.append(task.journal, Trying(index))
    yield
    if torch.cuda.is_initialized():
        try:
            torch.cuda.synchronize()
        except RuntimeError:
            os._exit(1)


def is_steady(mixture: Mixture) -> bool:
    """Says whether eager runs it, backward too, to a result that rounding does not decide."""
    return _Screening(mixture).ending is None


class _Screening:
    def __init__(self, mixture: Mixture) -> None:
        self._mixture, self._names = mixture, dict[str, Any](torch=torch)
        # Dynamo knows a function by its file, and would share what it learns among these.
        source, file = writer.AFTER_BACKWARD + mixture.function, f"mixture_{id(self)}.py"
        linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
        exec(compile(source, file, "exec"), self._names)
        # Otherwise most half-precision mixtures would be suspects, for keeping more bits.
        self._rounds_like_eager = syntax.mentions_half_precision(parse(mixture.script))
        self.ending: HuntEnding | None = None
        self._compiled, self._graphs = eval(mixture.compiled, self._names), 0
        try:
            self._eager = self._run(self._names["f"])
            if _differ(self._eager, self._run(partial(_jittered, self._names["f"]))):
                self.ending = HuntEnding.NOT_COMPARED  # rounding decides its result
        except Exception:
            self.ending = HuntEnding.NOT_VALID

    def go_on(self) -> None:
        """Runs the mixture compiled.

        It stops at the first kernel that is not built, and starts again the next time.
        """
        before = _graphs()
        torch._inductor.config.emulate_precision_casts = self._rounds_like_eager
        try:
            found = self._run(self._compiled)
        except NotBuiltYet:
            self._graphs += 1
        except Exception as error:
            if self._rounds_like_eager:
                self._rounds_like_eager = False  # on older releases, that option is what raises
            else:
                refused = is_refusal(exceptions.describe(error))
                self.ending = HuntEnding.NOT_COMPARED if refused else HuntEnding.RAISED
        else:
            if _differ(self._eager, found):
                self.ending = HuntEnding.DIFFERED
            elif not (self._graphs or _graphs() > before):
                self.ending = HuntEnding.NOT_COMPARED
            else:
                self.ending = HuntEnding.ROUNDED if self._rounds_like_eager else HuntEnding.AGREED

    def _run(self, function: Callable[..., Any]) -> Snapshot:
        """Runs the function, and records its result, its inputs and their gradients."""
        made: dict[str, Any] = {}
        exec(self._mixture.preparation, {"torch": torch}, made)
        inputs = [made[name] for name in self._mixture.parameters]
        result = function(*inputs)
        if self._mixture.backward:
            self._names["after_backward"](result)
        roles = {
            "input": inputs,
            "output": result if isinstance(result, tuple) else [result],
            "gradient": [getattr(value, "grad", None) for value in made.values()],
        }
        named: dict[str, dict[Item, Any]] = {
            role: {(role, f"[{at}]"): value for at, value in enumerate(values)}
            for role, values in roles.items()
        }
        return take(named, MOST_ELEMENTS)


def _graphs() -> int:
    return int(torch._dynamo.utils.counters["aot_autograd"]["ok"])


def _jittered(function: Callable[..., Any], *args: Any) -> Any:
    with Jitter(seed=1, gently=True):
        return function(*args)


def _differ(eager: Snapshot, other: Snapshot) -> bool:
    found = compare(eager, other, Comparison())
    return bool(found.unread) or any(
        difference.is_beyond_tolerance for difference in found.differences
    )
