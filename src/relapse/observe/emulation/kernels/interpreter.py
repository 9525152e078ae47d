"""This module runs one launch of a kernel, with many of its programs in step.

Where programs take different branches, each branch runs with the others masked off.
"""

import math
import re
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from relapse.observe.emulation import host
from relapse.observe.emulation.kernels import arithmetic, libdevice
from relapse.observe.emulation.kernels.arithmetic import dtype_of, element_dtype, lifted, select
from relapse.observe.emulation.kernels.errors import ASSERTION, KernelFault, Uninterpretable
from relapse.observe.emulation.kernels.memory import Descriptor, Memory
from relapse.observe.emulation.kernels.parsing import (
    BasicBlock,
    Kernel,
    Operation,
    Region,
    symbol_in,
    types_in,
    values_in,
)
from relapse.observe.emulation.kernels.races import Accesses, has_race
from relapse.observe.noise.jitter import allows_tf32

# Work is counted in elements, so that what is too large is so on every machine.
MOST_WORK = 2 * 10**10  # in one process, which is about half a minute's
_LEAST_WORK = 10_000  # that an operation counts for
_MOST_WAITING = 5_000  # turns of a loop that may be waiting for a later program
_ELEMENTS_AT_ONCE = 2**18
_IGNORED = ("gpu.barrier", "ttg.barrier", "ttg.local_barrier", "llvm.intr.assume", "tt.print")
_ENDINGS = ("scf.yield", "scf.condition", "tt.return", "tt.reduce.return", "tt.scan.return")
_APPROXIMATE = "a kernel rounds a quotient that a GPU would only approximate"
_FLUSHED = "a kernel met subnormal numbers that a GPU may flush to zero"
_EDGE = "a special function met an infinity or NaN, at which a GPU's two versions may differ"
_TF32 = "a kernel multiplies in TF32, which torch's settings forbid and the CPU did not do"
_RACE = "the programs of a kernel read or overwrite what others write, and ran in only one order"
# Triton has libdevice compute these too, and a flushed operand changes their results entirely.
_FLUSHING = ("math.log", "math.log2", "math.sqrt", "math.rsqrt", "math.floor", "math.ceil")
Values = Sequence[Any]


class Launch:
    """This is one launch. Afterwards, `left_out` says where a GPU could have differed."""

    def __init__(self, kernel: Kernel, grid: tuple[int, int, int], start: int, size: int) -> None:
        self._kernel, self._grid, self._memory = kernel, grid, Memory(start, size)
        self.left_out: set[str] = {_APPROXIMATE} if kernel.rounds_a_quotient else set()
        if kernel.multiplies_in_tf32 and _forbids_tf32(kernel):
            self.left_out.add(_TF32)
        self._work, self._reads, self._writes = 0, Accesses(), Accesses()
        self._values: dict[str, Any] = {}
        self._programs = self._active = torch.empty(0)
        self._own: dict[str, Callable[..., Any]] = {
            "scf.for": self._for,
            "scf.if": self._if,
            "scf.while": self._while,
            "tt.call": self._call,
            "tt.reduce": self._reduce,
            "tt.scan": self._scan,
            "tt.get_program_id": self._program_id,
            "tt.get_num_programs": self._program_count,
            "tt.extern_elementwise": self._library_call,
            "tt.assert": self._assert,
            "tt.load": self._load,
            "tt.store": self._store,
            "tt.atomic_rmw": self._atomic,
            "tt.atomic_cas": self._compare_and_swap,
            "tt.make_tensor_descriptor": self._descriptor,
            "tt.descriptor_load": self._load_block,
            "tt.descriptor_store": self._store_block,
        }

    def run(self, parameters: Sequence[int], work: int) -> int:
        """Takes the address of each parameter, and adds what it does to the work done so far."""
        kernel, count, self._work = self._kernel, math.prod(self._grid), work
        entry = kernel.functions[kernel.name]
        if "tensordesc" in entry.bare:
            raise Uninterpretable(f"{kernel.name} takes a tensor descriptor made on the host")
        kinds = types_in(re.sub(r"\{[^}]*\}|%[\w$.-]+", "", entry.bare).partition("(")[2])
        given = [host.read(parameters[at], dtype_of(kind)) for at, kind in enumerate(kinds)]
        # Programs in step would wait for each other for ever.
        together = 1 if kernel.may_wait else max(1, _ELEMENTS_AT_ONCE // kernel.largest_block)
        for first in range(0, count, together):
            self._programs = torch.arange(first, min(first + together, count))
            self._active = torch.tensor([True])
            self._function(entry, given)
            if not first and (self._work - work) * (count // together) > 2 * MOST_WORK:
                raise self._too_large()
        if count > 1 and has_race(self._reads, self._writes, self._memory):
            self.left_out.add(_RACE)
        return self._work

    def _too_large(self) -> Uninterpretable:
        return Uninterpretable(f"the work is too large to interpret, at {self._kernel.name}")

    def _spend(self, work: int) -> None:
        self._work += work
        if self._work > MOST_WORK:
            raise self._too_large()

    def _library_call(self, operation: Operation, *given: Tensor) -> Tensor:
        function = libdevice.function(operation.attribute("symbol"))
        made = function(*given).to(dtype_of(operation.types[-1]))
        if any(map(libdevice.has_subnormals, (*given, made))):
            self.left_out.add(_FLUSHED)
        if function in libdevice.SPECIAL and not given[0].isfinite().all():
            self.left_out.add(_EDGE)
        return made

    # Control flow

    def _function(self, function: Operation, given: Values) -> Values:
        outer, self._values = self._values, dict(zip(function.operands, given, strict=True))
        returned = self._region(function.regions[0])
        self._values = outer
        return returned

    def _call(self, operation: Operation, *given: Tensor) -> Values:
        return self._function(self._kernel.functions[symbol_in(operation.text)], given)

    def _region(
        self, region: Region, given: Values = (), block: BasicBlock | None = None
    ) -> Values:
        block, values = block or next(iter(region.values())), self._values
        values.update(zip(block.arguments, given, strict=True))
        for operation in block.operations:
            if operation.name in _ENDINGS:
                return [values[name] for name in operation.operands]
            if operation.name in ("cf.br", "cf.cond_br"):
                return self._branch(region, operation)
            if operation.name not in _IGNORED:
                made = self._perform(operation)
                made = made if isinstance(made, list | tuple) else [made]
                values.update(zip(operation.results, made, strict=False))
                first = made[0] if made else None
                self._spend(_LEAST_WORK + (first.numel() if isinstance(first, Tensor) else 0))
        return ()

    def _perform(self, operation: Operation) -> Any:
        name = operation.name
        if name in ("scf.for", "scf.while"):  # they name their own variables among the operands
            return self._own[name](operation)
        operands = [self._values[operand] for operand in operation.operands]
        if name == "arith.remf" and arithmetic.has_huge_quotient(*operands):
            self.left_out.add(_APPROXIMATE)
        if name in _FLUSHING and libdevice.has_subnormals(operands[0]):
            self.left_out.add(_FLUSHED)
        if name in arithmetic.ELEMENTWISE:
            return arithmetic.ELEMENTWISE[name](*operands)
        if perform := arithmetic.DESCRIBED.get(name) or self._own.get(name):
            return perform(operation, *operands)
        raise Uninterpretable(f"the interpreter lacks Triton's operation {name}")

    def _only(self, chosen: Tensor, run: Callable[[], Values]) -> Values | None:
        """Runs something for the chosen programs. Returns None if none of them is active."""
        before = self._active
        self._active = before & chosen
        made = run() if self._active.any() else None
        self._active = before
        return made

    def _either(self, condition: Tensor, *ways: Callable[[], Values]) -> Values:
        taken, other = self._only(condition, ways[0]), self._only(~condition, ways[1])
        if taken is None or other is None:
            return taken or other or ()
        return _merged(condition, taken, other)

    def _if(self, operation: Operation, condition: Tensor) -> Values:
        then, otherwise, *_ = *operation.regions, {"": BasicBlock()}
        return self._either(condition, lambda: self._region(then), lambda: self._region(otherwise))

    def _branch(self, region: Region, operation: Operation) -> Values:
        def way(label: str, given: str) -> Callable[[], Values]:
            values = [self._values[name] for name in values_in(given)]
            return lambda: self._region(region, values, region[label])

        ways = [way(*target) for target in re.findall(r"(\^\w+)([^^]*)", operation.bare)]
        if operation.name == "cf.br":
            return ways[0]()
        return self._either(self._values[operation.operands[0]], *ways)

    def _for(self, operation: Operation) -> Values:
        counter, *names = operation.operands
        index, end, step = (self._values[name] for name in names[:3])
        carried: Values = [self._values[name] for name in names[4::2]]
        dtype, index = index.dtype, index.long()
        while True:
            self._values.update(zip(names[3::2], carried, strict=True))
            self._values[counter], going = index.to(dtype), index < end
            made = self._only(going, lambda: self._region(operation.regions[0]))
            if made is None:
                return carried
            carried, index = _merged(going, made, carried), index + step
            self._spend(_LEAST_WORK)

    def _while(self, operation: Operation) -> Values:
        names, (test, body) = operation.operands, operation.regions
        carried: Values = [self._values[name] for name in names[1::2]]
        results: Values | None = None
        before, turns = self._active, 0
        while self._active.any():
            if self._kernel.may_wait and (turns := turns + 1) > _MOST_WAITING:
                raise Uninterpretable(f"the programs of {self._kernel.name} must run at once")
            self._values.update(zip(names[::2], carried, strict=True))
            going, *passed = self._region(test)
            results = passed if results is None else _merged(self._active, passed, results)
            self._active = self._active & going
            carried = self._region(body, passed) if self._active.any() else ()
            self._spend(_LEAST_WORK)
        self._active = before
        return results or ()

    # Reductions and scans. The programs' axis goes last, where a value of each program's meets it.

    def _along(self, operation: Operation, blocks: Values) -> list[Tensor]:
        axis = int(operation.attribute("axis"))
        return [b.movedim(0, -1).movedim(axis, 0) for b in torch.broadcast_tensors(*blocks)]

    def _combined(self, operation: Operation, left: Values, right: Values) -> Values:
        made = self._region(operation.regions[0], [*left, *right])
        return torch.broadcast_tensors(*made, left[0])[:-1]  # type: ignore[no-any-return]

    def _reduce(self, operation: Operation, *blocks: Tensor) -> Values:
        parts: Values = self._along(operation, blocks)
        while len(parts[0]) > 1:
            parts = self._combined(operation, [p[::2] for p in parts], [p[1::2] for p in parts])
        return [part[0].movedim(-1, 0) for part in parts]

    def _scan(self, operation: Operation, *blocks: Tensor) -> Values:
        def turned(part: Tensor) -> Tensor:
            return part.flip(0) if operation.attribute("reverse") == "true" else part

        parts, reach = [turned(part) for part in self._along(operation, blocks)], 1
        while reach < len(parts[0]):
            left, right = [part[:-reach] for part in parts], [part[reach:] for part in parts]
            later = self._combined(operation, left, right)
            parts = [
                torch.cat([part[:reach].expand(reach, *rest.shape[1:]), rest])
                for part, rest in zip(parts, later, strict=True)
            ]
            reach *= 2
        axis = int(operation.attribute("axis"))
        return [turned(part).movedim(0, axis).movedim(-1, 0) for part in parts]

    # The grid and the memory

    def _program_id(self, operation: Operation) -> Tensor:
        axis = "xyz".index(operation.keyword)
        ids = self._programs // math.prod(self._grid[:axis]) % self._grid[axis]
        return ids.int() if self._grid[axis] > 1 else ids[:1].int()

    def _program_count(self, operation: Operation) -> Tensor:
        return torch.tensor([self._grid["xyz".index(operation.keyword)]], dtype=torch.int32)

    def _lanes(self, like: Tensor, mask: Tensor | None) -> Tensor:
        active = lifted(self._active, like.dim())
        return active if mask is None else active & mask

    def _assert(self, operation: Operation, holds: Tensor) -> None:
        if self._lanes(holds, holds == 0).any():
            said = operation.text.partition('"')[2].rpartition('"')[0]
            raise KernelFault(ASSERTION, f"{self._kernel.name}: Assertion `{said}` failed.")

    def _load(
        self,
        operation: Operation,
        pointers: Tensor,
        mask: Tensor | None = None,
        other: Tensor | None = None,
    ) -> Tensor:
        if "ptr<tensor" in operation.bare or "ptr<!tt" in operation.bare:
            raise Uninterpretable("a kernel loads through a pointer to a block or to a pointer")
        dtype = element_dtype(operation.types[0])
        other = torch.zeros(1, dtype=dtype) if other is None else other
        return self._read(dtype, pointers, mask, other)

    def _read(
        self, dtype: torch.dtype, pointers: Tensor, mask: Tensor | None, other: Tensor
    ) -> Tensor:
        lanes = self._lanes(pointers, mask)
        self._reads.note(pointers, lanes, self._programs)
        return self._memory.load(dtype, pointers, lanes, other)

    def _store(
        self, operation: Operation, pointers: Tensor, values: Tensor, mask: Tensor | None = None
    ) -> None:
        lanes = self._lanes(pointers, mask)
        self._writes.note(pointers, lanes, self._programs, values)
        self._memory.store(pointers, values, lanes)

    def _of_each(self, pointers: Tensor) -> Tensor:
        """Gives each program its own copy, since an atomic counts once for each."""
        return pointers.expand(len(self._programs), *pointers.shape[1:])

    def _atomic(
        self, operation: Operation, pointers: Tensor, values: Tensor, mask: Tensor | None = None
    ) -> Tensor | None:
        pointers, lanes = self._of_each(pointers), self._lanes(pointers, mask)
        self._writes.note(pointers, lanes, self._programs)
        if operation.keyword in ("add", "fadd") and self._kernel.used.isdisjoint(operation.results):
            self._memory.add(pointers, values, lanes)
            return None
        found, turns = self._memory.update(operation.keyword, pointers, lanes, values)
        self._spend(5 * turns * _LEAST_WORK)
        return found

    def _compare_and_swap(self, operation: Operation, pointers: Tensor, *given: Tensor) -> Tensor:
        lanes = self._lanes(pointers, None)
        return self._memory.update("cas", self._of_each(pointers), lanes, *given)[0]

    def _descriptor(self, operation: Operation, base: Tensor, *layout: Tensor) -> Descriptor:
        rank, is_nan = len(layout) // 2, operation.attribute("padding") in ("2", "nan")
        return Descriptor(base, layout[:rank], layout[rank:], math.nan if is_nan else 0)

    def _load_block(self, operation: Operation, source: Descriptor, *starts: Tensor) -> Tensor:
        kind = operation.types[-1]
        dtype = dtype_of(kind)
        pointers, inside = source.block(kind.shape, dtype.itemsize, *starts)
        padding = torch.tensor([source.padding]).to(dtype)
        return self._read(dtype, pointers, inside, padding)

    def _store_block(self, operation: Operation, target: Descriptor, *operands: Tensor) -> None:
        *starts, values = operands
        pointers, inside = target.block(tuple(values.shape[1:]), values.element_size(), *starts)
        self._store(operation, pointers, values, inside)


def _forbids_tf32(kernel: Kernel) -> bool:
    """Says whether a kernel is Inductor's, and stands for an operator that may not use TF32."""
    operator = "convolution" if "convolution" in kernel.name else "mm"
    return kernel.name.startswith("triton_") and not allows_tf32(operator)


def _merged(condition: Tensor, chosen: Values, other: Values) -> Values:
    if condition.all():
        return chosen
    pairs = zip(chosen, other, strict=True)
    return [
        a if a is b else select(lifted(condition, max(a.dim(), b.dim())), a, b) for a, b in pairs
    ]
