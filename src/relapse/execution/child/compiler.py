"""A stand-in for `torch.compile` that keeps proof of what it compiled.

torch's own counters will not do: torch compiles inside `cond`, `scan` and flex attention for its
own ends, and counts a graph before the back end has taken it.
"""

import functools
import os
import pkgutil
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import torch

from relapse.execution.tasks import Tuning

_REAL = torch.compile


class Compiler:
    def __init__(self, tuning: Tuning) -> None:
        self.calls = 0
        self.graphs = 0  # made through this object, by the back end that was asked for
        self._tuning = tuning
        self._backends: dict[int, object] = {}
        self._watched: set[type] = set()

    def __call__(self, model: Any = None, **options: Any) -> Any:
        if model is None:
            return functools.partial(self, **options)
        import torch._dynamo

        self.calls += 1
        self._configure()
        options = self._tuned(options)
        asked_for = options.get("backend", "inductor")
        optimize = torch._dynamo.optimize

        def watching(backend: Any, **settings: Any) -> Any:
            if not isinstance(asked_for, str) or backend.compiler_name == asked_for:
                self._watch(backend)
            return optimize(backend=backend, **settings)

        with mock.patch.object(torch._dynamo, "optimize", watching):
            return _REAL(model, **options)

    def _configure(self) -> None:
        for name, value in self._tuning.config.items():
            owner, _, setting = name.rpartition(".")
            setattr(pkgutil.resolve_name(owner), setting, value)

    def _tuned(self, options: dict[str, Any]) -> dict[str, Any]:
        """torch refuses `mode` beside `options`, and other back ends refuse either."""
        changes = dict(self._tuning.compile)
        if "mode" in changes or changes.get("backend", "inductor") != "inductor":
            options = {k: v for k, v in options.items() if k not in ("mode", "options")}
        elif isinstance(added := changes.get("options"), dict):
            mode = options.pop("mode", None) or "default"
            of_mode = torch._inductor.list_mode_options(mode)
            changes["options"] = {**of_mode, **(options.get("options") or {}), **added}
        return options | changes

    def _watch(self, backend: Any) -> None:
        self._backends[id(backend)] = backend
        kind = type(backend)
        if kind in self._watched:
            return
        self._watched.add(kind)
        compile_graph = kind.__call__

        @functools.wraps(compile_graph)
        def counting(backend: Any, *args: Any, **kwargs: Any) -> Any:
            compiled = compile_graph(backend, *args, **kwargs)
            self.graphs += id(backend) in self._backends
            return compiled

        kind.__call__ = counting


def identity(model: Any = None, **_: Any) -> Any:
    """`torch.compile` with the compiler left out."""
    return identity if model is None else model


def on_first_compile(callback: Callable[[], None]) -> None:
    """Call back when Dynamo is first handed a frame, which is at the first compiled call."""
    import torch._dynamo

    once = functools.cache(callback)
    torch._dynamo.callback_handler.register_start_callback(lambda *_: once())


def compiler_is_on() -> bool:
    """Compile a canary. Do it last, since some bugs show only in a process's first compile."""
    canary = Compiler(Tuning())
    canary(lambda x: x + 1, backend="eager")(torch.zeros(1))
    return canary.graphs > 0


def fell_back() -> bool:
    """Did tracing raise, and Dynamo answer by leaving the function to eager? Some fixes do that."""
    reasons = torch._dynamo.utils.counters["unimplemented"]
    return any(why.startswith("Observed exception") for why in reasons) and not suppresses_errors()


def suppresses_errors() -> bool:
    return bool(torch._dynamo.config.suppress_errors)


def generated_code() -> str:
    """The modules that Inductor wrote to be called, leaving out kernels that lost a benchmark."""
    files = sorted(Path(os.environ["TORCHINDUCTOR_CACHE_DIR"]).glob("*/*.py"))
    sources = (file.read_text(encoding="utf-8") for file in files)
    return "\n".join(source for source in sources if "def call(" in source)


def count_cuda_graphs() -> Callable[[], int]:
    """From now on, count the CUDA graphs that are recorded with Inductor's kernels in them."""
    from torch._inductor.cudagraph_trees import CUDAGraphTreeManager

    record, recorded = CUDAGraphTreeManager.record_function, []

    def counting(*args: Any, **kwargs: Any) -> Any:
        outputs = record(*args, **kwargs)
        recorded.append(True)
        return outputs

    CUDAGraphTreeManager.record_function = counting
    return recorded.__len__
