"""This module has the operations of Triton's IR that only turn values into values.

A value is a tensor whose first axis runs over the programs, or has length 1 if they all agree.
The IR's integers have no sign, and are held as signed. A pointer is an int64.
"""

import math
import operator
import re
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from relapse.observe.emulation import host
from relapse.observe.emulation.kernels import libdevice
from relapse.observe.emulation.kernels.errors import Uninterpretable
from relapse.observe.emulation.kernels.parsing import Operation, Type

_DTYPES = {
    "i1": torch.bool,
    "i8": torch.int8,
    "i16": torch.int16,
    "i32": torch.int32,
    "i64": torch.int64,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f32": torch.float32,
    "f64": torch.float64,
    "f8E4M3FN": torch.float8_e4m3fn,
    "f8E5M2": torch.float8_e5m2,
}
_INTEGERS = {1: torch.int8, 2: torch.int16, 4: torch.int32, 8: torch.int64}  # by their bytes
_LOW_HALF = 2**32 - 1


def dtype_of(kind: Type) -> torch.dtype:
    return torch.int64 if kind.is_pointer else element_dtype(kind)


def element_dtype(kind: Type) -> torch.dtype:
    if kind.element not in _DTYPES:
        raise Uninterpretable(f"the interpreter lacks Triton's type {kind.element}")
    return _DTYPES[kind.element]


def bits(value: Tensor) -> Tensor:
    return value.view(_INTEGERS[value.element_size()])


def select(condition: Tensor, chosen: Tensor, other: Tensor) -> Tensor:
    if chosen.is_floating_point():  # `where` lacks the smallest types
        return torch.where(condition, bits(chosen), bits(other)).view(chosen.dtype)
    return torch.where(condition, chosen, other)


def lifted(value: Tensor, rank: int) -> Tensor:
    """Adds axes at the end, so that a value of each program's goes with a block of each one's."""
    return value.reshape(*value.shape, *(1 for _ in range(rank - value.dim())))


def _signed(value: Tensor) -> Tensor:
    return -value.to(torch.int8) if value.dtype == torch.bool else value


def _unsigned(value: Tensor) -> Tensor:
    """Widens to int64 with zeros. What has 64 bits already stays as it is."""
    if value.dtype in (torch.bool, torch.int64):
        return value.long()
    return value.long() & (2 ** (8 * value.element_size()) - 1)


def ordered(value: Tensor) -> Tensor:
    """Flips the top bit, which turns the unsigned order into the signed one, and back."""
    return value if value.dtype == torch.bool else value ^ torch.iinfo(value.dtype).min


def _narrowed(value: Tensor, dtype: torch.dtype) -> Tensor:
    return (value & 1).bool() if dtype == torch.bool else value.to(dtype)


def _wrapping(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    return lambda a, b: _narrowed(function(_signed(a), _signed(b)), a.dtype)


def _quotient(a: Tensor, b: Tensor) -> Tensor:
    """Divides without trapping, since lanes that are masked off may hold anything."""
    safe = torch.where((b == 0) | (b == -1), 1, b)
    return torch.where(b == -1, -a, torch.div(a, safe, rounding_mode="trunc"))


def _unsigned_quotient(a: Tensor, b: Tensor) -> Tensor:
    if a.dtype != torch.int64:
        return _quotient(_unsigned(a), _unsigned(b)).to(a.dtype)
    estimate = torch.where(b < 0, 0, _quotient(_shifted_right(a, torch.ones_like(a)), b) << 1)
    return estimate + (ordered(a - estimate * b) >= ordered(b))


def _shifted_right(a: Tensor, by: Tensor) -> Tensor:
    if a.dtype != torch.int64:
        return (_unsigned(a) >> _unsigned(by)).to(a.dtype)
    return torch.where(by == 0, a, ((a >> 1) & (2**63 - 1)) >> (by - 1))


def _high_product(a: Tensor, b: Tensor) -> Tensor:
    if a.dtype != torch.int64:
        return (_unsigned(a) * _unsigned(b) >> 8 * a.element_size()).to(a.dtype)

    def high(value: Tensor) -> Tensor:
        return (value >> 32) & _LOW_HALF

    middle = high(a) * (b & _LOW_HALF) + high((a & _LOW_HALF) * (b & _LOW_HALF))
    other = (a & _LOW_HALF) * high(b) + (middle & _LOW_HALF)
    return high(a) * high(b) + high(middle) + high(other)


def has_huge_quotient(a: Tensor, b: Tensor) -> bool:
    """Says whether a remainder would depend on how the division was rounded."""
    return bool(((a / b).nan_to_num(0, 0, 0).abs() > 2**22).any())


def _extreme(function: Callable[..., Tensor], of_bits: Callable[..., Tensor]) -> Any:
    """Makes a minimum or maximum that takes -0.0 for less than 0.0, as the GPU's does."""
    return lambda a, b: select(a == b, of_bits(bits(a), bits(b)).view(a.dtype), function(a, b))


ELEMENTWISE: dict[str, Callable[..., Tensor]] = {
    "arith.addf": torch.add,
    "arith.subf": torch.sub,
    "arith.mulf": torch.mul,
    "arith.divf": torch.div,
    "arith.remf": torch.fmod,
    "arith.negf": torch.neg,
    "arith.maximumf": _extreme(torch.maximum, operator.and_),
    "arith.minimumf": _extreme(torch.minimum, operator.or_),
    "arith.maxnumf": _extreme(torch.fmax, operator.and_),
    "arith.minnumf": _extreme(torch.fmin, operator.or_),
    "arith.addi": _wrapping(torch.add),
    "arith.subi": _wrapping(torch.sub),
    "arith.muli": _wrapping(torch.mul),
    "arith.divsi": _wrapping(_quotient),
    "arith.remsi": _wrapping(lambda a, b: a - _quotient(a, b) * b),
    "arith.divui": _wrapping(_unsigned_quotient),
    "arith.remui": _wrapping(lambda a, b: a - _unsigned_quotient(a, b) * b),
    "arith.maxsi": _wrapping(torch.maximum),
    "arith.minsi": _wrapping(torch.minimum),
    "arith.maxui": lambda a, b: ordered(torch.maximum(ordered(a), ordered(b))),
    "arith.minui": lambda a, b: ordered(torch.minimum(ordered(a), ordered(b))),
    "arith.andi": operator.and_,
    "arith.ori": operator.or_,
    "arith.xori": operator.xor,
    "arith.shli": _wrapping(operator.lshift),
    "arith.shrsi": _wrapping(operator.rshift),
    "arith.shrui": _shifted_right,
    "math.absf": lambda a: (bits(a) & torch.iinfo(bits(a).dtype).max).view(a.dtype),
    "math.absi": lambda a: a if a.dtype == torch.bool else a.abs(),
    "math.fma": libdevice.fused_multiply_add,
    "tt.mulhiui": _high_product,
    "tt.precise_divf": torch.div,
    "tt.precise_sqrt": torch.sqrt,
    "tt.int_to_ptr": lambda a: a,
    "tt.ptr_to_int": lambda a: a,
    "tt.join": lambda a, b: torch.stack(torch.broadcast_tensors(a, b), -1),
    "tt.cat": lambda a, b: torch.cat(torch.broadcast_tensors(a, b), 1),
    "tt.unsplat": lambda a: a.reshape(len(a)),
} | {
    f"math.{name}": getattr(torch, name)
    for name in (
        "ceil",
        "cos",
        "erf",
        "exp",
        "exp2",
        "floor",
        "log",
        "log2",
        "rsqrt",
        "sin",
        "sqrt",
    )
}


def _constant(operation: Operation) -> Tensor:
    literal = operation.keyword.removeprefix("dense<").removesuffix(">")
    kind = operation.types[0] if operation.types else Type("i1")
    dtype = dtype_of(kind)
    if literal in ("true", "false"):
        value = torch.tensor([literal == "true"])
    elif literal.startswith("0x") or not dtype.is_floating_point:
        exact = (int(literal, 0) + 2**63) % 2**64 - 2**63
        value = torch.tensor([exact]).to(_INTEGERS[dtype.itemsize]).view(dtype)
    else:
        value = torch.tensor([float(literal)], dtype=torch.float64).to(dtype)
    return value.expand(1, *kind.shape)


def _compare_integers(operation: Operation, a: Tensor, b: Tensor) -> Tensor:
    view = ordered if operation.keyword.startswith("u") else _signed
    return getattr(torch, operation.keyword[-2:])(view(a), view(b))


def _compare_floats(operation: Operation, a: Tensor, b: Tensor) -> Tensor:
    a, b = (a.float(), b.float()) if a.element_size() == 1 else (a, b)
    predicate = operation.keyword
    if predicate in ("oeq", "olt", "ole", "ogt", "oge", "une"):
        return getattr(torch, predicate[1:])(a, b)
    unordered = a.isnan() | b.isnan()
    if predicate in ("ord", "uno"):
        return unordered if predicate == "uno" else ~unordered
    holds: Tensor = getattr(torch, predicate[1:])(a, b)
    return holds & ~unordered if predicate == "one" else holds | unordered


def _between_floats(operation: Operation, value: Tensor) -> Tensor:
    dtype = dtype_of(operation.types[-1])
    if dtype.itemsize == 1:  # the GPU's conversion saturates
        value = value.float().clamp(torch.finfo(dtype).min, torch.finfo(dtype).max)
    rounded = value.to(dtype)
    if operation.attribute("rounding") != "rtz":
        return rounded
    went_up = rounded.double().abs() > value.double().abs()
    return (bits(rounded) - went_up.to(torch.int8)).view(dtype)


def _to_integer(operation: Operation, value: Tensor) -> Tensor:
    dtype = dtype_of(operation.types[-1])
    if operation.name == "arith.fptoui" and dtype != torch.bool:
        return value.to(getattr(torch, f"uint{8 * dtype.itemsize}")).view(dtype)
    return host.converted(value, dtype)


def _from_unsigned(operation: Operation, value: Tensor) -> Tensor:
    wide = value.view(torch.uint64) if value.dtype == torch.int64 else _unsigned(value)
    return wide.to(dtype_of(operation.types[-1]))


def _clamp(operation: Operation, value: Tensor, low: Tensor, high: Tensor) -> Tensor:
    if operation.attribute("propagateNan") == "all":
        return value.clamp(low, high)
    return torch.fmin(torch.fmax(value, low), high)


def _dot(operation: Operation, a: Tensor, b: Tensor, start: Tensor) -> Tensor:
    is_single = start.is_floating_point() and start.dtype != torch.float64
    wide = torch.float32 if is_single else torch.float64
    product = a.to(wide) @ b.to(wide)
    return (start + (product if start.is_floating_point() else product.long())).to(start.dtype)


def _transposed(operation: Operation, value: Tensor) -> Tensor:
    order = re.findall(r"array<i32: ([\d, ]+)>", operation.text)[0].split(",")
    return value.permute(0, *(int(axis) + 1 for axis in order))


def _gather(operation: Operation, source: Tensor, indices: Tensor) -> Tensor:
    programs, axis = max(len(source), len(indices)), int(operation.attribute("axis")) + 1
    source, indices = (v.expand(programs, *v.shape[1:]) for v in (source, indices))
    return source.gather(axis, indices.long() % source.shape[axis])


def _spread(operation: Operation, value: Tensor) -> Tensor:
    shape = operation.types[-1].shape
    return lifted(value, len(shape) + 1).expand(len(value), *shape)


def _reshaped(operation: Operation, value: Tensor) -> Tensor:
    return value.reshape(len(value), *operation.types[-1].shape)


def _choice(operation: Operation, condition: Tensor, chosen: Tensor, other: Tensor) -> Tensor:
    is_of_blocks = bool(operation.types[-1].shape)
    return select(lifted(condition, chosen.dim()) if is_of_blocks else condition, chosen, other)


def _advanced(operation: Operation, pointer: Tensor, offset: Tensor) -> Tensor:
    return torch.add(pointer, _signed(offset), alpha=element_dtype(operation.types[0]).itemsize)


def _range(operation: Operation) -> Tensor:
    start, end = (int(operation.attribute(name)) for name in ("start", "end"))
    return torch.arange(start, end, dtype=torch.int32)[None]


def _histogram(operation: Operation, values: Tensor, mask: Tensor | None = None) -> Tensor:
    hits = values[..., None] == torch.arange(math.prod(operation.types[-1].shape))
    return (hits if mask is None else hits & mask[..., None]).sum(1, dtype=torch.int32)


# Each of these takes the operation itself first.
DESCRIBED: dict[str, Callable[..., Any]] = {
    "arith.constant": _constant,
    "ub.poison": lambda op: torch.zeros(1, *op.types[0].shape, dtype=dtype_of(op.types[0])),
    "arith.cmpi": _compare_integers,
    "arith.cmpf": _compare_floats,
    "arith.select": _choice,
    "arith.extf": _between_floats,
    "arith.truncf": _between_floats,
    "tt.fp_to_fp": _between_floats,
    "arith.fptosi": _to_integer,
    "arith.fptoui": _to_integer,
    "arith.extsi": lambda op, a: _signed(a).to(dtype_of(op.types[-1])),
    "arith.sitofp": lambda op, a: _signed(a).to(dtype_of(op.types[-1])),
    "arith.extui": lambda op, a: _unsigned(a).to(dtype_of(op.types[-1])),
    "arith.uitofp": _from_unsigned,
    "arith.trunci": lambda op, a: _narrowed(a, dtype_of(op.types[-1])),
    "arith.bitcast": lambda op, a: a.view(dtype_of(op.types[-1])),
    "tt.bitcast": lambda op, a: a.view(dtype_of(op.types[-1])),
    "tt.addptr": _advanced,
    "tt.broadcast": _spread,
    "tt.splat": _spread,
    "tt.expand_dims": lambda op, a: a.unsqueeze(int(op.attribute("axis")) + 1),
    "tt.reshape": _reshaped,
    "tt.trans": _transposed,
    "tt.split": lambda op, a: a.unbind(-1),
    "tt.make_range": _range,
    "tt.clampf": _clamp,
    "tt.dot": _dot,
    "tt.gather": _gather,
    "tt.histogram": _histogram,
    "tt.elementwise_inline_asm": libdevice.assembly,
}
