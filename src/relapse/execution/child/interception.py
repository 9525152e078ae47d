"""Step between a script and its own calls of `torch.compile`, leaving torch's inner ones alone."""

import collections
import functools
import importlib
import inspect
import sys
import threading
from collections.abc import Callable
from typing import Any

import torch

from relapse.execution.child.compiler import Compiler, identity
from relapse.execution.tasks import RunScript

# These call torch.compile for the script: `module.compile()` and `torch.compiler.compile`.
_ON_BEHALF = ("torch.nn.modules.module", "torch.compiler")

OnCall = Callable[[str, Any, Callable[[], Any], Any, Any], Any]
OnBackward = Callable[[Callable[[], Any]], Any]


class Interception:
    """Hands each outermost compiled call to `on_call`, and each backward pass to `on_backward`."""

    def __init__(self, task: RunScript, on_call: OnCall, on_backward: OnBackward) -> None:
        self._compiled = task.compiled
        self._compiler = Compiler(task.tuning)
        self._on_call = on_call
        self._names: collections.Counter[str] = collections.Counter()
        self._busy: set[int | None] = set()  # the threads that are inside an intercepted call
        real_compile, real_backward = torch.compile, torch.autograd._engine_run_backward

        @functools.wraps(real_compile)
        def compile(model: Any = None, **options: Any) -> Any:
            if torch.compiler.is_compiling():
                return real_compile(model, **options)
            caller = sys._getframe(1).f_globals.get("__name__", "")
            if caller.split(".")[0] == "torch" and caller not in _ON_BEHALF:
                return real_compile(model, **options)
            if model is None:
                return functools.partial(self._compile, **options)
            return self._compile(model, **options)

        torch.compile = compile
        self._backward = self._outermost(real_backward, lambda run, *_: on_backward(run))
        torch.autograd._engine_run_backward = self._backward

    @property
    def graphs(self) -> int:
        return self._compiler.graphs

    def _compile(self, model: Any, **options: Any) -> Any:
        # Eager imports it too, since scripts lean on what torch.compile happens to import.
        eval_frame = importlib.import_module("torch._dynamo.eval_frame")
        eval_frame.skip_code(self._backward.__code__)
        compiled = (self._compiler if self._compiled else identity)(model, **options)
        if inspect.isclass(model):
            return compiled

        owner = getattr(model, "__self__", model) if inspect.ismethod(model) else model
        is_module = isinstance(owner, torch.nn.Module)
        name = str(type(owner).__name__ if is_module else getattr(model, "__name__", "a callable"))
        self._names[name] += 1
        if self._names[name] > 1:
            name += f" (number {self._names[name]})"

        def on_call(run: Callable[[], Any], args: Any, kwargs: Any) -> Any:
            return self._on_call(name, model, run, args, kwargs)

        if not isinstance(model, torch.nn.Module):
            return functools.wraps(compiled)(self._outermost(compiled, on_call))
        if compiled is model:
            compiled = Uncompiled(model)
        compiled.forward = functools.wraps(compiled.forward)(
            self._outermost(compiled.forward, on_call)
        )
        return compiled

    def _outermost(self, function: Callable[..., Any], handler: Callable[..., Any]) -> Any:
        busy, main = self._busy, threading.main_thread().ident

        def intercepted(*args: Any, **kwargs: Any) -> Any:
            # Dynamo may be tracing this very function, from an outer compiled one.
            if torch.compiler.is_compiling():
                return function(*args, **kwargs)
            thread = threading.get_ident()
            if thread in busy or main in busy:
                return function(*args, **kwargs)
            busy.add(thread)
            try:
                return handler(functools.partial(function, *args, **kwargs), args, kwargs)
            finally:
                busy.remove(thread)

        return intercepted


class Uncompiled(torch.nn.Module):  # type: ignore[misc]
    """A wrapper that has a compiled module's attributes and keys, and none of its machinery.

    The module itself would not do: the script's direct calls to it would be recorded too.
    """

    def __init__(self, module: torch.nn.Module) -> None:
        super().__init__()
        self._modules["_orig_mod"] = module
        self.__dict__["training"] = module.training

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        return self._orig_mod(*args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        module = self._modules["_orig_mod"]
        if name.startswith("__"):
            raise AttributeError(name)
        return module if name == "_orig_mod" else getattr(module, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in ("forward", "training"):
            self.__dict__[name] = value
        else:
            setattr(self._orig_mod, name, value)

    def __reduce__(self) -> Any:
        return Uncompiled, (self._orig_mod,)
