"""This module steps between a program and its own calls of `torch.compile`, but not torch's."""

import collections
import functools
import importlib
import inspect
import sys
import threading
from collections.abc import Callable
from typing import Any

import torch

from relapse.model.trace import Compiled, Entered, Unseen
from relapse.observe import own_code, whereabouts
from relapse.observe.hooks import Hooks
from relapse.observe.intercept.compiler import Compiler

# These call torch.compile for the program: `module.compile()` and `torch.compiler.compile`.
_ON_BEHALF = ("torch.nn.modules.module", "torch.compiler")

OnCall = Callable[[str, Any, Callable[[], Any], Any, Any], Any]
OnBackward = Callable[[Callable[[], Any], Any], Any]  # it also takes the tensors to start from


class Interception:
    """Hands each outermost compiled call to `on_call`, and each backward pass to `on_backward`.

    With no `compiler`, the program's `torch.compile` does nothing.
    """

    def __init__(
        self,
        compiler: Compiler | None,
        on_call: OnCall,
        on_backward: OnBackward,
        write: Callable[[object], None] = lambda record: None,
    ) -> None:
        self.compiler, self.write = compiler, write
        self._on_call = on_call
        self._names: collections.Counter[tuple[str, str]] = collections.Counter()
        self._busy: set[int] = set()  # the threads that are inside an intercepted call
        real_compile, real_backward = torch.compile, torch.autograd._engine_run_backward

        @functools.wraps(real_compile)
        def compile(model: Any = None, **options: Any) -> Any:
            if torch.compiler.is_compiling():
                return real_compile(model, **options)
            caller = sys._getframe(1).f_globals.get("__name__", "")
            if caller.split(".")[0] == "torch" and caller not in _ON_BEHALF:
                return real_compile(model, **options)
            return self.compile(model, **options)

        torch.compile = compile
        self._backward = self._outermost(
            real_backward, lambda run, args, _: on_backward(run, args[0])
        )
        torch.autograd._engine_run_backward = self._backward
        Hooks(write).on_import("torch._dynamo", self._watch_copies)

    def _watch_copies(self, dynamo: Any) -> None:
        """Intercepts copies of a compiled module too, and those that are unpickled."""
        kind = dynamo.eval_frame.OptimizedModule
        build = kind.__init__

        @functools.wraps(build)
        def built(compiled: Any, module: Any, context: Any, *args: Any, **kwargs: Any) -> None:
            build(compiled, module, context, *args, **kwargs)
            caller = sys._getframe(1).f_globals.get("__name__")
            is_disabled = isinstance(context, dynamo.eval_frame.DisableContext)
            if not (is_disabled or caller == kind.__module__ or self.is_busy):
                self.watched(compiled, module, self.name_for(module))

        kind.__init__ = built

    @property
    def is_busy(self) -> bool:
        """Says whether this thread is inside an intercepted call, or works for a backward pass."""
        return threading.get_ident() in self._busy or torch._C._current_graph_task_id() >= 0

    def compile(self, model: Any = None, **options: Any) -> Any:
        if model is None:  # like torch's, this decorator takes no more options
            return lambda model: self.compile(model, **options)
        # Eager imports it too, since scripts lean on what torch.compile happens to import.
        eval_frame = importlib.import_module("torch._dynamo.eval_frame")
        eval_frame.skip_code(self._backward.__code__)
        said = {k: v if _is_plain(v) else type(v).__name__ for k, v in options.items()}
        self.write(Compiled(said, own_code.caller()))
        compiled = self.compiler(model, **options) if self.compiler else model
        if inspect.isclass(model):
            return compiled
        if compiled is model and isinstance(model, torch.nn.Module):
            compiled = _uncompiled(model, eval_frame)
        watched = self.watched(compiled, model, self.name_for(model))
        if inspect.isfunction(watched):
            self._complete(watched, model)
            if compiled is not model:  # as with torch's own, this leads to the uncompiled function
                watched.__wrapped__ = getattr(compiled, "__wrapped__", model)  # type: ignore[attr-defined]
        return watched

    def _complete(self, watched: Any, model: Any) -> None:
        """Gives a function the attributes that it would have from torch, whichever the run."""
        ahead_of_time = getattr(watched, "aot_compile", lambda *_, **__: model)

        def aot_compile(*args: Any, **kwargs: Any) -> Any:
            self.write(Unseen(f"aot_compile ({own_code.caller()})"))
            return ahead_of_time(*args, **kwargs)

        if hasattr(watched, "aot_compile") or not self.compiler:
            watched.aot_compile = aot_compile
        if not self.compiler:
            watched._torchdynamo_orig_callable = model
            watched.get_compiler_config = lambda: None

    def name_for(self, model: Any, template: str = "{}") -> str:
        owner = model.__self__ if inspect.ismethod(model) else model
        is_module = isinstance(owner, torch.nn.Module)
        name = str(type(owner).__name__ if is_module else getattr(model, "__name__", "a callable"))
        key = whereabouts.stage(), template.format(name)
        self._names[key] += 1
        return key[1] + (f" (number {self._names[key]})" if self._names[key] > 1 else "")

    def watched(self, compiled: Any, model: Any, name: str) -> Any:
        """Returns `compiled`, which stands for `model`, with its calls intercepted."""
        frame = own_code.caller()
        entered = functools.cache(lambda: self.write(Entered(frame)))

        def on_call(run: Callable[[], Any], args: Any, kwargs: Any) -> Any:
            return self._on_call(name, model, run, args, kwargs)

        def intercepting(function: Callable[..., Any]) -> Any:
            return functools.wraps(function)(self._outermost(function, on_call, entered))

        if not isinstance(compiled, torch.nn.Module):
            return intercepting(compiled)
        compiled.forward = intercepting(compiled.forward)
        return compiled

    def _outermost(
        self,
        function: Callable[..., Any],
        handler: Callable[..., Any],
        entered: Callable[[], None] = lambda: None,
    ) -> Any:
        """Wraps `function` so that `handler` makes each call that is not inside another."""

        def intercepted(*args: Any, **kwargs: Any) -> Any:
            # Dynamo may be tracing this very function, from an outer compiled one.
            if torch.compiler.is_dynamo_compiling():
                return function(*args, **kwargs)
            if not self.compiler:  # or Dynamo would be handed this helper too
                entered()
            thread = threading.get_ident()
            if thread in self._busy or torch._C._current_graph_task_id() >= 0:
                return function(*args, **kwargs)
            self._busy.add(thread)
            try:
                return handler(functools.partial(function, *args, **kwargs), args, kwargs)
            finally:
                self._busy.discard(thread)

        return intercepted

    def unwatched(self, run: Callable[[], Any]) -> Any:
        """Calls `run`, and intercepts nothing that it does."""
        return self._outermost(run, lambda run, *_: run())()


def _uncompiled(module: torch.nn.Module, eval_frame: Any) -> Any:
    """Puts the module in torch's own wrapper, which has a compiled one's type, keys and methods.

    The module itself would not do, since the program's direct calls to it would be recorded too.
    The wrapper's constructor is passed over: it is the compiler's work, and has had bugs.
    """
    wrapper = object.__new__(eval_frame.OptimizedModule)
    vars(wrapper).update(
        vars(torch.nn.Module()),
        _modules={"_orig_mod": module},
        _super_module_initialized=True,
        dynamo_ctx=eval_frame._NullDecorator(),
        forward=module.__call__,
    )
    return wrapper


def _is_plain(option: object) -> bool:
    parts = option.values() if isinstance(option, dict) else [option]
    return all(isinstance(part, (str, int, float, type(None))) for part in parts)
