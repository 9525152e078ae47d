"""This module takes one step of a search with PyTorch's CompilerBisector, and notes its choices.

Its own loop, `do_bisect`, runs every step in one process and knows only pass and fail: a crash ends
it, and another failure misleads it. So Relapse does the searching, and each step is a new child.
This module does not import torch, which a script must do for itself.
"""

import functools
import os
from collections.abc import Callable
from typing import Any

from relapse.model.settings import Steering
from relapse.model.trace import Pattern, Step
from relapse.observe.hooks import Hooks

Write = Callable[[object], None]


def start(steering: Steering, write: Write) -> None:
    for module, patch in (
        ("compiler_bisector", _take_over_bisector),
        ("pattern_matcher", _watch_patterns),
    ):
        Hooks(write).on_import(
            f"torch._inductor.{module}", functools.partial(patch, steering, write)
        )


def _take_over_bisector(steering: Steering, write: Write, module: Any) -> None:
    """Tells the bisector which steps to leave out, and writes down each that it is asked about."""
    os.environ["TORCH_BISECT_BACKEND"] = steering.backend
    if steering.subsystem:
        os.environ["TORCH_BISECT_SUBSYSTEM"] = steering.subsystem
        os.environ["TORCH_BISECT_MAX"] = str(steering.steps - 1)
    module.get_env_val.cache_clear()  # a warm parent has read them already
    bisector = module.CompilerBisector
    bisector.bisection_enabled = True
    disable = bisector.disable_subsystem

    def noting(backend: str, subsystem: str, debug_info: Callable[[], str] | None = None) -> Any:
        if backend != steering.backend:
            return False
        name = _step_name(debug_info) if debug_info else subsystem
        write(Step(subsystem, name))
        return disable(backend, subsystem, debug_info) or name in steering.without

    bisector.disable_subsystem = staticmethod(noting)


def _step_name(debug_info: Callable[[], str]) -> str:
    """Returns the name of the operator or pass that a step is about.

    The bisector knows a lowering by its node's name, such as "add_3", and an op by its repr.
    """
    if node := _captured(debug_info, "n"):
        return str(node.target)
    return str(_captured(debug_info, "op") or debug_info())


def _watch_patterns(steering: Steering, write: Write, module: Any) -> None:
    """Writes down each pattern that is applied, and skips those that are to be left out.

    To the bisector, a whole list of patterns is one step with a name like "pass_pattern_1".
    """

    def noting(apply: Callable[..., None]) -> Callable[..., None]:
        def apply_unless_left_out(entry: Any, *args: Any) -> None:
            name = _pattern_name(entry)
            if name not in steering.without:
                write(Pattern(name))
                apply(entry, *args)

        return apply_unless_left_out

    for kind in module.PatternEntry.__subclasses__():
        kind.apply = noting(kind.apply)


def _pattern_name(entry: Any) -> str:
    function = getattr(entry, "handler", None) or _captured(entry.extra_check, "search_fn")
    while isinstance(function, functools.partial):
        function = function.func
    return str(getattr(function, "__name__", type(entry).__name__))


def _captured(function: Any, variable: str) -> Any:
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
    return cells[variable].cell_contents if variable in cells else None
