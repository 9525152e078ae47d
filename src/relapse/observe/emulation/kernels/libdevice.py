"""This module has NVIDIA's mathematical functions, as torch's CPU kernels compute them.

They are exact where the GPU's are approximate, and they keep subnormal numbers.
"""

import math
import re
from collections.abc import Callable

import torch
from torch import Tensor, special

from relapse.observe.emulation.kernels.errors import Uninterpretable
from relapse.observe.emulation.kernels.parsing import Operation


def fused_multiply_add(a: Tensor, b: Tensor, c: Tensor) -> Tensor:
    return (a.double() * b.double() + c.double()).to(c.dtype)


def has_subnormals(value: Tensor) -> bool:
    """Says whether there are any of single precision, which libdevice is built to flush."""
    if value.dtype != torch.float32:
        return False
    return bool(((value != 0) & (value.abs() < torch.finfo(value.dtype).tiny)).any())


def _exponent(value: Tensor) -> Tensor:
    found = torch.where(value.isinf(), 2**31 - 1, torch.frexp(value).exponent - 1)
    return torch.where((value == 0) | value.isnan(), -(2**31), found)


def _scaled(value: Tensor, exponent: Tensor) -> Tensor:
    """Multiplies by a power of two in three steps, since the power itself may not fit."""
    exponent = exponent.clamp(-2200, 2200).double()
    third = (exponent / 3).trunc()
    return value.double() * third.exp2() * third.exp2() * (exponent - 2 * third).exp2()


def _rounded_away(value: Tensor) -> Tensor:
    whole = value.trunc()
    return torch.where((value - whole).abs() >= 0.5, whole + value.sign(), whole)


def _ones(value: Tensor) -> Tensor:
    return ((value[..., None] >> torch.arange(8 * value.element_size())) & 1).sum(-1)


_AS_IN_TORCH = (
    "abs acos acosh asin asinh atan atan2 atanh ceil copysign cos cosh erf erfc erfinv exp exp2 "
    "expm1 floor fmax fmin fmod hypot isinf isnan lgamma log log10 log1p log2 nextafter pow rsqrt "
    "signbit sin sinh sqrt tan tanh trunc add sub mul div"
)
_FUNCTIONS: dict[str, Callable[..., Tensor]] = {
    **{name: getattr(torch, name) for name in _AS_IN_TORCH.split()},
    **dict.fromkeys(("rint", "nearbyint", "llrint"), torch.round),
    **dict.fromkeys(("round", "llround"), _rounded_away),
    **dict.fromkeys(("ldexp", "scalbn"), _scaled),
    **dict.fromkeys(("finite", "isfinite"), torch.isfinite),
    **dict.fromkeys(("fabs", "llabs"), torch.abs),
    **dict.fromkeys(("popc", "popcll"), _ones),
    "cbrt": lambda x: x.double().abs().pow(1 / 3).copysign(x),
    "cospi": lambda x: (x.double() % 2 * math.pi).cos(),
    "sinpi": lambda x: (x.double() % 2 * math.pi).sin(),
    "cyl_bessel_i0": special.i0,
    "cyl_bessel_i1": special.i1,
    "divide": torch.div,
    "erfcx": special.erfcx,
    "exp10": lambda x: torch.pow(10.0, x),
    "fma": fused_multiply_add,
    "ilogb": _exponent,
    "j0": special.bessel_j0,
    "j1": special.bessel_j1,
    "y0": special.bessel_y0,
    "y1": special.bessel_y1,
    "normcdf": special.ndtr,
    "normcdfinv": special.ndtri,
    "powi": torch.pow,
    "rcp": torch.reciprocal,
}
# Eager has kernels of its own for these on a GPU, whereas here one function serves both sides.
SPECIAL = [_FUNCTIONS[name] for name in ("cyl_bessel_i0", "cyl_bessel_i1", "j0", "j1", "y0", "y1")]
_INSTRUCTIONS: dict[str, Callable[..., Tensor]] = {
    "mov": lambda x: x,
    "ex2": torch.exp2,
    "lg2": torch.log2,
    "fma": fused_multiply_add,
    **{name: _FUNCTIONS[name] for name in ("add", "sub", "mul", "div", "rcp", "sqrt", "tanh")},
}
_INSTRUCTION = re.compile(
    r"(?P<name>\w+)(\.(rn|approx|full))?\.(?P<kind>[fbs])(32|64) (?P<operands>[-$\d, ]+)"
)
_ASSEMBLY = "a kernel has inline assembly that the interpreter cannot read"


def function(symbol: str) -> Callable[..., Tensor]:
    """Finds a function by its symbol, which may have a letter for its type at either end."""
    name = symbol.removeprefix("__nv_").removeprefix("fast_").removesuffix("_rn")
    for spelling in (name, re.sub("[fd]$", "", name), re.sub("^[fd]|f$", "", name)):
        if spelling in _FUNCTIONS:
            return _FUNCTIONS[spelling]
    raise Uninterpretable(f"the interpreter lacks libdevice's {symbol}")


def assembly(operation: Operation, *values: Tensor) -> Tensor:
    """Runs inline assembly that is a list of plain instructions on one type."""
    text = re.sub(r"\\0[9A]", " ", operation.text.split('"')[1])
    steps = [_INSTRUCTION.fullmatch(step.strip()) for step in text.split(";") if step.strip()]
    is_plain = len({kind.element for kind in operation.types}) == 1 and len(operation.results) == 1
    if not (values and steps and is_plain and operation.attribute("packed_element") == "1"):
        raise Uninterpretable(_ASSEMBLY)
    registers = {f"${number}": value for number, value in enumerate(values, 1)}
    for step in steps:
        if not step or step["name"] not in _INSTRUCTIONS:
            raise Uninterpretable(_ASSEMBLY)
        if step["kind"] != "b" and (step["kind"] == "f") != values[0].is_floating_point():
            raise Uninterpretable(_ASSEMBLY)
        target, *sources = step["operands"].replace(",", " ").split()
        given = (registers[name] if name[0] == "$" else torch.tensor(int(name)) for name in sources)
        registers[target] = _INSTRUCTIONS[step["name"]](*given)
    if registers["$0"].dtype != values[0].dtype or not registers["$0"].dim():
        raise Uninterpretable(_ASSEMBLY)
    return registers["$0"]
