"""This module runs the script of a slice, and says whether it shows the fault of its graph."""

import copy
import linecache
import uuid
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, NamedTuple

import torch
from torch.utils._python_dispatch import _disable_current_modes, _get_current_dispatch_mode_stack

from relapse.observe.lockstep import saving
from relapse.observe.lockstep.accuracy import MANY_JITTERS, Fault
from relapse.observe.lockstep.replay import ReplayThread
from relapse.observe.lockstep.sample import Function, Sample
from relapse.observe.lockstep.saving import ScriptParts, Showing
from relapse.observe.noise import generators


class _Judged(Exception):
    """This ends a script's `run` once its call of the function has been looked at."""


class Verified(NamedTuple):
    showing: Showing
    text: str


class SliceJudge:
    """This tries scripts with the back end that got `fault` wrong, in the program's own process."""

    def __init__(self, backend: Any, sample: Sample, fault: Fault) -> None:
        self._backend, self._sample, self._fault = backend, sample, fault

    def works(self, draft: ScriptParts) -> bool:
        """Says whether the script runs in eager."""

        def run_through(script: dict[str, Any]) -> bool:
            self._at_the_call(script, script["graph"])
            return True

        return bool(self._apart(draft, run_through))

    def shown_by(self, draft: ScriptParts) -> Verified | None:
        """Returns the finished script, if lockstep proves a like fault and its own check fails."""

        def judge(script: dict[str, Any]) -> Verified | None:
            found = self._at_the_call(script, lambda *given: self._compare(draft, script, given))
            if not found:
                return None
            showing, compiled = found
            if check := saving.check_of(showing):
                exec(saving.run_of(draft, showing), script)
                script["eager"], script["compiled"] = map(
                    script["run"], (script["graph"], compiled)
                )
                try:
                    exec(check, script)
                except AssertionError:
                    pass
                else:
                    return None
            return Verified(showing, saving.script_of(draft, showing, self._backend))

        return self._apart(draft, judge)  # type: ignore[no-any-return]

    def _compare(
        self, draft: ScriptParts, script: dict[str, Any], given: Any
    ) -> tuple[Showing, Function] | None:
        graph, wanted = script["graph"], self._fault
        sample = self._sample.another(graph, given, backward=wanted.is_backward)
        eager = sample.eager(graph)
        function = _compiled(graph, self._backend, draft.dynamic, sample.is_random)
        compiled = sample.compiled(function, eager)
        faults = sample.faults(graph, eager, compiled, jitters=MANY_JITTERS)
        # Of the wrong gradients, that of the input which is read last lies nearest to the fault.
        for fault in reversed(faults) if wanted.is_backward else faults:
            if fault.proven and is_like(fault, wanted):
                heads = len(eager.differentiable)
                return Showing(fault, sample.is_random, heads == draft.outputs), function
        return None

    def _at_the_call(self, script: dict[str, Any], look: Function) -> Any:
        """Returns what `look` makes of the inputs, in the modes in which the script has them."""

        def function(*given: Any) -> None:
            raise _Judged(look(*given))

        try:
            script["run"](function)
        except _Judged as judged:
            return judged.args[0]

    def _apart(self, draft: ScriptParts, work: Callable[[dict[str, Any]], Any]) -> Any:
        """Defines the script's functions, and works on them in none of the program's modes."""
        source = "\n".join(
            ["import torch", *draft.imports, *draft.definitions, saving.run_of(draft)]
        )
        # Dynamo takes functions for one and the same if they have one file, or if their source is
        # not to be found. It would see their sizes change, and soon stop compiling them.
        file = f"<slice {uuid.uuid4().hex}>"
        linecache.cache[file] = len(source), None, source.splitlines(keepends=True), file
        code = compile(source, file, "exec")

        def run() -> Any:
            with torch.inference_mode(False), torch.enable_grad(), torch._C._DisableAutocast():
                script: dict[str, Any] = {"saved": _Fresh(draft.saved)}
                exec(code, script)
                return work(script)

        try:
            with generators.kept(generators.in_use()):
                return ReplayThread()(run)
        except Exception:  # a slice need not be a valid program, nor one that compiles
            return None


class _Fresh(dict[str, torch.Tensor]):
    """This gives a copy of a tensor each time, as loading it from its file would."""

    def __getitem__(self, name: str) -> torch.Tensor:
        return super().__getitem__(name).clone()


def is_like(fault: Fault, other: Fault) -> bool:
    """Says whether both are in the same pass, and both or neither are in what shares memory."""
    return (fault.is_backward, bool(fault.other)) == (other.is_backward, bool(other.other))


def _compiled(graph: Function, backend: Any, dynamic: bool, is_random: bool) -> Function:
    """Compiles as the script will. Dynamo passes over what runs under a replay's modes.

    So those are taken off while it traces, and are put on again around each graph.
    """
    if isinstance(backend, torch._TorchCompileInductorWrapper):
        backend = copy.copy(backend)
        draws = {"fallback_random": True} if is_random else {}
        backend.config = {**backend.config, **draws, "triton.cudagraphs": False}
    modes: list[Any] = []

    def under_the_modes(module: Any, examples: Any) -> Function:
        compiled = backend(module, examples)

        def run(*inputs: Any) -> Any:
            with ExitStack() as stack:
                for mode in modes:
                    stack.enter_context(mode)
                return compiled(*inputs)

        return run

    optimize = torch._dynamo.optimize(under_the_modes, nopython=is_random, dynamic=dynamic or None)
    optimized = optimize(graph)

    def function(*inputs: Any) -> Any:
        modes[:] = _get_current_dispatch_mode_stack()
        with _disable_current_modes():
            return optimized(*inputs)

    return function
