"""This module notes what the calls that a program would compile are made of, as they run eager.

A function mode sees what happens to tensors. What it cannot see, such as `try`, `move_to_end` or
`torch.cond`, is read from the lines that ran, in the same way as from a case's repro.
"""

import ast
import builtins
import collections
import functools
import linecache
import re
import sys
from collections import OrderedDict
from collections.abc import Callable
from contextlib import suppress
from types import FrameType
from typing import Any

import torch
from torch._dynamo.eval_frame import skip_code
from torch.utils._pytree import tree_leaves
from torch.utils.weak import WeakIdKeyDictionary

from relapse.model.trace import Call
from relapse.observe import observer, own_code
from relapse.observe.enter.repeating import Repeater
from relapse.observe.observer import Reading
from relapse.observe.session import Session
from relapse.workflows.ranking import ingredients
from relapse.workflows.ranking.ingredients import FileReader, named
from relapse.workflows.ranking.tasks import Used

_LOOKS = 4  # this many calls of each function are watched, and then the 8th, the 16th and so on
# A library's lines count for less: they use most of Python, and many compile them without harm.
_IN_A_LIBRARY = 0.4


class IngredientObserver(observer.Observer):
    def __init__(self, session: Session, repeater: Repeater) -> None:
        super().__init__(session, repeater)
        self._written: dict[str, float] = {}
        self._sizes: dict[str, list[object]] = {}

    def _is_chosen(self, call: Call, number: int, reading: Reading) -> bool:
        return False

    def _call(self, name: str, model: Any, run: Callable[[], Any], args: Any, kwargs: Any) -> Any:
        given = tree_leaves((args, kwargs))
        # Dynamo makes a size or a number dynamic once it has seen it change.
        sizes = [v if isinstance(v, (int, float)) else getattr(v, "shape", None) for v in given]
        with suppress(Exception):  # a nested tensor has no plain shape
            changed = self._sizes.setdefault(name, sizes) != sizes
            marked = any(hasattr(value, "_dynamo_dynamic_indices") for value in given)
            self._use({ingredients.DYNAMIC} if changed or marked else set())
        return super()._call(name, model, run, args, kwargs)

    def observe(self, call: Call, run: Callable[[], Any], reading: Reading, number: int = 1) -> Any:
        if call.kind == "backward":
            self._use({ingredients.BACKWARD})
        if call.kind != "call" or (number > _LOOKS and number.bit_count() > 1):
            return super().observe(call, run, reading, number)
        operators, lines, earlier = _Operators(), _Lines(), sys.gettrace()

        def watched() -> Any:
            sys.settrace(lines.trace)
            try:
                with operators:
                    return run()
            finally:
                sys.settrace(earlier)

        try:
            return super().observe(call, watched, reading, number)
        finally:
            with self._own_work():
                self._use(operators.found | lines.kinds() | lines.words(own=True) | _in_force())
                self._use(lines.words(own=False) - vars(builtins).keys(), _IN_A_LIBRARY)

    def _use(self, found: set[str], strength: float = 1) -> None:
        if new := {name for name in found if name and self._written.get(name, 0) < strength}:
            self._written |= dict.fromkeys(new, strength)
            self.write(Used(frozenset(new), strength))


class _Operators(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.found: set[str] = set()
        self._made_by = WeakIdKeyDictionary()

    def __torch_function__(self, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        if torch.compiler.is_compiling():  # even eager `torch.cond` has Dynamo trace
            return function(*args, **(kwargs or {}))
        result = None
        try:
            return (result := function(*args, **(kwargs or {})))
        finally:  # an operator that raises counts too, since compiled code may fail to
            with suppress(Exception):  # a tensor subclass may refuse to be looked at
                self._note(function, args, kwargs or {}, result)

    def _note(self, function: Any, args: Any, kwargs: dict[str, Any], result: Any) -> None:
        spelt = function.__self__.__name__ if function.__name__ == "__get__" else function.__name__
        name, in_place = ingredients.of_operator(spelt.partition(".")[0])
        operands, results = _tensors((*args, *kwargs.values())), _tensors((result,))
        self.found |= {name, *(ingredients.of_keyword(name, *pair) for pair in kwargs.items())}
        for operand in operands:
            if name and (earlier := self._made_by.get(operand)):
                self.found.add(earlier + ingredients.CHAIN + name)
        if (in_place or kwargs.get("inplace")) and operands:
            base = operands[0] if operands[0]._base is None else operands[0]._base
            self.found.add(ingredients.IN_PLACE)
            if base not in self._made_by:
                self.found.add(ingredients.MUTATES_INPUT)
        for tensor in results:
            if not any(tensor is operand for operand in operands) or tensor in self._made_by:
                self._made_by[tensor] = name
        for tensor in (*operands, *results):
            self.found |= {named(str(tensor.dtype).rpartition(".")[2]), named(tensor.device.type)}
            if tensor.dim() > 3 and tensor.stride(1) == 1 and not tensor.is_contiguous():
                self.found.add("channels_last")


def _tensors(values: tuple[Any, ...]) -> list[Any]:
    flat = (v for value in values for v in (value if isinstance(value, (list, tuple)) else [value]))
    return [value for value in flat if isinstance(value, torch.Tensor)]


class _Lines:
    """Notes the lines of the program and its libraries that ran, and their kinds of value."""

    def __init__(self) -> None:
        self._ran: dict[str, set[int]] = collections.defaultdict(set)
        self._kinds: set[type] = set()

    def trace(self, frame: FrameType, event: str, _: object) -> Any:
        code = frame.f_code
        if event == "call":
            if code.co_name == "forward":
                self._kinds.add(type(frame.f_locals.get("self")))
            if own_code.is_machinery(code.co_filename):
                return None
        elif event == "return" and own_code.is_own(code.co_filename):
            values = [*frame.f_locals.values()]
            with suppress(Exception):
                values += vars(frame.f_locals["self"]).values() if "self" in frame.f_locals else ()
            # Every module keeps its hooks in empty ones.
            self._kinds.update(type(v) for v in values if type(v) is not OrderedDict or v)
        self._ran[code.co_filename].add(frame.f_lineno)
        return self.trace

    def kinds(self) -> set[str]:
        bases = {base for kind in self._kinds for base in kind.__mro__}
        found = {named(base.__name__) for base in bases if base.__module__ != "builtins"}
        if any(issubclass(base, tuple) and hasattr(base, "_fields") for base in bases):
            found.add("namedtuple")
        if torch.autograd.function.FunctionCtx in bases:
            found.add(named("Function"))
        return found - {"tensor"}

    def words(self, *, own: bool) -> set[str]:
        files = (file for file in self._ran if own_code.is_own(file) == own)
        return {w for file in files for line in self._ran[file] for w in _by_line(file)[line]}


skip_code(_Lines.trace.__code__)


@functools.cache
def _by_line(file: str) -> dict[int, set[str]]:
    found: dict[int, set[str]] = collections.defaultdict(set)
    with suppress(SyntaxError, ValueError):
        tree = ast.parse("".join(linecache.getlines(file)))
        source = FileReader(tree)
        for node in ast.walk(tree):
            found[getattr(node, "lineno", 0)].update(source.words(node))
    return found


def _in_force() -> set[str]:
    """Returns the modes, and the compiler's settings that are not at their defaults."""
    modes = {
        "inference_mode": torch.is_inference_mode_enabled(),
        "no_grad": not torch.is_grad_enabled(),
        "autocast": any(map(torch.is_autocast_enabled, ("cpu", "cuda"))),
        "use_deterministic_algorithms": torch.are_deterministic_algorithms_enabled(),
        "set_default_dtype": torch.get_default_dtype() != torch.float32,
        "dual_level": torch.autograd.forward_ad._current_level >= 0,
    }
    found = {mode for mode, on in modes.items() if on}
    for name in ("_dynamo", "_inductor", "_functorch"):
        if config := sys.modules.get(f"torch.{name}.config"):
            found.update(re.findall(r"(\w+) = ", config.codegen_config()))
    return found
