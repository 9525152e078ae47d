"""This module lists the private names of torch that a run depends on, and checks them.

Any release may rename one. The error that follows is ours, and must not pass for the compiler's.
"""

import functools
import operator
import os
from collections.abc import Callable
from typing import Any

from relapse.model.trace import BrokenHook
from relapse.process.child.imports import once_imported

# Each module, with the names in it. Those that lockstep alone uses are not here: where one is
# missing a graph is not replayed, which never counts for or against the compiler.
HOOKS = {
    "torch": (
        "_C._current_graph_task_id",
        "_C._DisableAutocast",
        "_C._DisableFuncTorch",
        "_C._DisableTorchDispatch",
        "_C._functorch.get_unwrapped",
        "_C._functorch.is_batchedtensor",
        "_C._functorch.is_gradtrackingtensor",
        "_C._functorch.maybe_get_bdim",
        "_TorchCompileInductorWrapper",
        "_TorchCompileWrapper",
        "autograd._engine_run_backward",
        "autograd.forward_ad._current_level",
        "overrides._get_current_function_mode_stack",
        "overrides._pop_mode",
        "overrides._push_mode",
    ),
    "torch._dynamo": (
        "convert_frame._compile",
        "decorators.set_stance",
        "eval_frame._NullDecorator",
        "eval_frame._stance",
        "eval_frame.DisableContext",
        "eval_frame.OptimizedModule",
        "eval_frame.skip_code",
        "exc.Unsupported",
        "optimize",
        "output_graph.OutputGraph.install_global_unsafe",
        "utils.counters",
    ),
    "torch._inductor.codecache": ("_precompile_header",),
    "torch._inductor.cpu_vec_isa": ("_get_isa_dry_compile_fingerprint", "VecISA.check_build"),
}


class Hooks:
    """Steps into torch's modules as they are imported, and writes down what no longer fits."""

    def __init__(self, write: Callable[[object], None]) -> None:
        self._write = write

    def check(self) -> None:
        for module in HOOKS:
            once_imported(module, functools.partial(self._check, module))

    def _check(self, name: str, module: Any) -> None:
        for hook in HOOKS[name]:
            try:
                operator.attrgetter(hook)(module)
            except AttributeError:
                self.broken(f"it has no {name}.{hook}")
                os._exit(0)  # nothing that the program goes on to do could be judged

    def on_import(self, name: str, step_in: Callable[[Any], None]) -> None:
        def guarded(module: Any) -> None:
            try:
                step_in(module)
            except Exception as error:
                self.broken(f"stepping into {name} raised {error!r}")

        once_imported(name, guarded)

    def broken(self, why: str) -> None:
        self._write(BrokenHook(f"Relapse cannot observe this torch: {why}. Upgrade Relapse"))
