"""This module has the stand-in for `torch.compile`, which keeps proof of what it compiled.

torch's own counters will not do: torch compiles inside `cond`, `scan` and flex attention for its
own ends, and counts a graph before the back end has taken it.
"""

import functools
import os
import pkgutil
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any
from unittest import mock

import torch

from relapse.model.settings import Settings
from relapse.source import writer

_REAL_COMPILE = torch.compile  # taken now, since `Interception` then replaces it
_BUILT_IN = ("inductor", "eager", "aot_eager", "aot_eager_decomp_partition", "cudagraphs")

# Takes a back end, a graph, and the function that has the one compile the other.
OnGraph = Callable[[Any, Any, Callable[..., Any]], Any]


class Compiler:
    """This compiles as `torch.compile` does, under a run's settings, and counts the graphs."""

    def __init__(self, settings: Settings) -> None:
        self.graphs = 0  # made through this object, by the back end that was asked for
        self.on_graph: OnGraph = lambda backend, graph, compile_graph: compile_graph(backend)
        self.around_own_backend: Callable[[], AbstractContextManager[None]] = nullcontext
        self._settings = settings
        self._watched: set[type] = set()

    def __call__(self, model: Any, **options: Any) -> Any:
        import torch._dynamo

        self.configure()
        if self._settings.route:
            return functools.partial(self._through_export, model)
        options = self._overruled(options)
        default = getattr(torch.compiler, "get_default_backend", lambda: "inductor")
        asked_for = options.get("backend") or default()
        optimize = torch._dynamo.optimize

        def watching(backend: Any, **settings: Any) -> Any:
            if not isinstance(asked_for, str) or backend.compiler_name == asked_for:
                self._watch(backend)
            return optimize(backend=backend, **settings)

        with mock.patch.object(torch._dynamo, "optimize", watching):
            return _REAL_COMPILE(model, **options)

    def configure(self) -> None:
        config = dict(self._settings.config)
        if self._settings.wrapper:
            config["torch._inductor.config.cpp_wrapper"] = self._settings.wrapper == "cpp"
        for name, value in config.items():
            owner, _, setting = name.rpartition(".")
            setattr(pkgutil.resolve_name(owner), setting, value)

    def _overruled(self, options: dict[str, Any]) -> dict[str, Any]:
        """Returns the program's options of `torch.compile`, with the settings applied.

        torch refuses `mode` beside `options`, and a back end other than Inductor refuses both.
        """
        changes = dict(self._settings.compile)
        if "mode" in changes or changes.get("backend", "inductor") != "inductor":
            options = {k: v for k, v in options.items() if k not in ("mode", "options")}
        elif isinstance(added := changes.get("options"), dict):
            options = dict(options)
            of_mode = torch._inductor.list_mode_options(options.pop("mode", None) or "default")
            changes["options"] = {**of_mode, **(options.get("options") or {}), **added}
        return options | changes

    def _through_export(self, model: Any, *args: Any, **kwargs: Any) -> Any:
        exported = torch.export.export(writer.as_module(torch, model), args, kwargs)
        self.graphs += 1
        if self._settings.route == "export":
            return exported.module()(*args, **kwargs)
        package = torch._inductor.aoti_compile_and_package(exported)
        return torch._inductor.aoti_load_package(package)(*args, **kwargs)

    def watch_forced_backends(self, dynamo: Any) -> None:
        """Counts the graphs of a back end that `set_stance` puts in the place of the program's."""
        kind = dynamo.decorators.set_stance
        build = kind.__init__

        @functools.wraps(build)
        def built(*args: Any, force_backend: Any = None, **kwargs: Any) -> None:
            if force_backend == "inductor":
                force_backend = self._watch(torch._TorchCompileInductorWrapper(None, None, None))
            elif force_backend is not None:
                force_backend = self._watch(
                    torch._TorchCompileWrapper(force_backend, None, None, None)
                )
            build(*args, force_backend=force_backend, **kwargs)

        kind.__init__ = built

    def _watch(self, backend: Any) -> Any:
        def counting(backend: Any, graph: Any, compile_graph: Callable[..., Any]) -> Any:
            if getattr(backend, "_relapse_compiler", None) != id(self):
                return compile_graph(backend)
            with nullcontext() if backend.compiler_name in _BUILT_IN else self.around_own_backend():
                compiled = self.on_graph(backend, graph, compile_graph)
            self.graphs += 1
            return compiled

        backend._relapse_compiler = id(self)  # which a deep copy of a compiled module keeps
        if type(backend) not in self._watched:
            self._watched.add(type(backend))
            intercept_graphs(type(backend), counting)
        return backend


def intercept_graphs(kind: type, on_graph: OnGraph) -> Callable[[], None]:
    """Steps between Dynamo and each back end of this kind. Returns what undoes it."""
    original = kind.__call__

    @functools.wraps(original)
    def intercepted(backend: Any, graph: Any, *args: Any, **kwargs: Any) -> Any:
        return on_graph(backend, graph, lambda chosen: original(chosen, graph, *args, **kwargs))

    kind.__call__ = intercepted  # type: ignore[method-assign]
    return lambda: setattr(kind, "__call__", original)


def compiler_is_on() -> bool:
    """Compiles a canary. Do it last, since some bugs show only in a process's first compile."""
    canary = Compiler(Settings())
    canary(lambda x: x + 1, backend="eager")(torch.zeros(1))
    return canary.graphs > 0


def fallbacks() -> int:
    """Counts how often tracing raised and Dynamo fell back to eager, as some fixes have it do."""
    reasons = torch._dynamo.utils.counters["unimplemented"]
    return sum(reasons[why] for why in reasons if why.startswith("Observed exception"))


def generated_code() -> str:
    """Gives the modules that Inductor wrote to be called, without kernels that lost a benchmark."""
    files = sorted(Path(os.environ["TORCHINDUCTOR_CACHE_DIR"]).glob("*/*.py"))
    sources = (file.read_text(encoding="utf-8") for file in files)
    return "\n".join(source for source in sources if "def call(" in source)


def count_cuda_graphs() -> Callable[[], int]:
    """Starts to count the CUDA graphs that are recorded with Inductor's kernels in them.

    It returns the function that gives the count so far.
    """
    from torch._inductor.cudagraph_trees import CUDAGraphTreeManager

    record, recorded = CUDAGraphTreeManager.record_function, []

    def counting(*args: Any, **kwargs: Any) -> Any:
        outputs = record(*args, **kwargs)
        recorded.append(True)
        return outputs

    CUDAGraphTreeManager.record_function = counting
    return lambda: len(recorded)
