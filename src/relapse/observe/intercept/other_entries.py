"""This module notices a program that reaches the compiler by another way than `torch.compile`.

Such code is compiled in the eager run too, so comparing the runs says nothing about it.
"""

import functools
import sys
from collections.abc import Callable
from typing import Any

from relapse.model.trace import Unseen
from relapse.observe import own_code, whereabouts
from relapse.observe.hooks import Hooks

# A release need not have them all.
_ENTRIES = {
    "torch._dynamo": ("optimize", "optimize_assert"),
    "torch._dynamo.eval_frame": ("optimize", "optimize_assert"),
    "torch._dynamo.aot_compile": ("aot_compile_fullgraph", "aot_compile_module"),
    "torch._export": ("aot_compile", "aot_load"),
    "torch._functorch.aot_autograd": ("aot_function", "aot_module", "aot_module_simplified"),
    "torch._inductor": ("compile", "aot_compile", "standalone_compile"),
    "torch._inductor.compile_fx": ("compile_fx", "compile_fx_aot", "compile_fx_inner"),
    "torch._inductor.package": ("load_package",),
    "torch._inductor.standalone_compile": ("standalone_compile", "CompiledArtifact.load"),
    "torch.compiler": ("load_compiled_function",),
    "functorch.compile": ("aot_function", "aot_module", "memory_efficient_fusion"),
}


def notice_other_entries(write: Callable[[object], None], is_busy: Callable[[], bool]) -> None:
    def noticing(name: str, real: Any) -> Any:
        @functools.wraps(real)
        def entry(*args: Any, **kwargs: Any) -> Any:
            is_the_programs = not own_code.is_machinery(sys._getframe(1).f_code.co_filename)
            # The program's own back end may well call one of them.
            if is_the_programs and not (is_busy() or whereabouts.is_own_thread()):
                write(Unseen(f"{name} ({own_code.caller()})"))
            return real(*args, **kwargs)

        return entry

    def step_in(module: Any) -> None:
        for path in _ENTRIES[module.__name__]:
            holder, _, name = path.rpartition(".")
            owner = getattr(module, holder, None) if holder else module
            if callable(real := getattr(owner, name, None)):
                setattr(owner, name, noticing(f"{module.__name__}.{path}", real))

    for module in _ENTRIES:
        Hooks(write).on_import(module, step_in)
