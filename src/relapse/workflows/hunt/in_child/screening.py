"""Try many mixtures in one process, and say which of them deserve the judge's time."""

import linecache
import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch

from relapse.model.failure import Item
from relapse.model.rejections import is_refusal
from relapse.model.settings import Comparison
from relapse.observe import exceptions
from relapse.observe.noise.jitter import Jitter
from relapse.observe.values.compare import compare
from relapse.observe.values.snapshot import MOST_ELEMENTS, Snapshot, take
from relapse.workflows.hunt.in_child.batched_kernels import Kernels, NotBuiltYet
from relapse.workflows.hunt.mixtures import AFTER_BACKWARD, TRYING, Mixture, Screen, Screened


def perform(task: Screen) -> list[Screened]:
    warnings.simplefilter("ignore")
    kernels, trials = Kernels(), list[_Trial]()
    for at, mixture in enumerate(task.mixtures):
        with _trying(at):
            trials.append(_Trial(mixture))
    while waiting := [at for at, trial in enumerate(trials) if not trial.ending]:
        kernels.build()
        for at in waiting:
            with _trying(at):
                trials[at].go_on()
    return [trial.ending for trial in trials if trial.ending]


@contextmanager
def _trying(place: int) -> Iterator[None]:
    """A fault on the GPU would fail every later mixture, so it ends the process as a crash does."""
    print(f"{TRYING}{place}")
    yield
    if torch.cuda.is_initialized():
        try:
            torch.cuda.synchronize()
        except RuntimeError:
            os._exit(1)


def is_steady(mixture: Mixture) -> bool:
    """Whether eager runs it, backward too, to a result that rounding does not decide."""
    return _Trial(mixture).ending is None


class _Trial:
    def __init__(self, mixture: Mixture) -> None:
        self._mixture, self._names = mixture, dict[str, Any](torch=torch)
        # Dynamo knows a function by its file, and would share what it learns among these.
        source, file = AFTER_BACKWARD + mixture.function, f"mixture_{id(self)}.py"
        linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
        exec(compile(source, file, "exec"), self._names)
        # Otherwise most half-precision mixtures would be suspects, for keeping more bits.
        self._rounds_like_eager = True
        self.ending: Screened | None = None
        self._compiled, self._graphs = eval(mixture.compiled, self._names), 0
        try:
            self._eager = self._run(self._names["f"])
            if _differ(self._eager, self._run(partial(_shaken, self._names["f"]))):
                self.ending = "not compared"  # rounding decides its result
        except Exception:
            self.ending = "not valid"

    def go_on(self) -> None:
        """It stops at the first kernel that is not built, and starts again the next time."""
        before = _graphs()
        torch._inductor.config.emulate_precision_casts = self._rounds_like_eager
        try:
            found = self._run(self._compiled)
        except NotBuiltYet:
            self._graphs += 1
        except Exception as error:
            if self._rounds_like_eager and "float16" in self._mixture.script:
                self._rounds_like_eager = False  # on older releases, that option is what raises
            else:
                refused = is_refusal(exceptions.describe(error))
                self.ending = "not compared" if refused else "raised"
        else:
            agreed: Screened = "agreed" if self._graphs or _graphs() > before else "not compared"
            self.ending = "differed" if _differ(self._eager, found) else agreed

    def _run(self, function: Callable[..., Any]) -> Snapshot:
        """What it returns, and what it leaves in its inputs and their gradients."""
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


def _shaken(function: Callable[..., Any], *args: Any) -> Any:
    with Jitter(seed=1, gently=True):
        return function(*args)


def _differ(eager: Snapshot, other: Snapshot) -> bool:
    found = compare(eager, other, Comparison())
    return bool(found.unread) or any(difference.distance > 1 for difference in found.differences)
