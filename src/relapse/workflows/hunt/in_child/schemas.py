"""This module turns the schema of each public operator into calls with holes for arguments."""

import re
from collections.abc import Iterator
from itertools import cycle
from keyword import iskeyword
from typing import Any

import torch

from relapse.workflows.hunt.mixtures import HOLES
from relapse.workflows.hunt.tasks import ListOperators

_NAMESPACES = ("torch.nn.functional", "torch", "torch.linalg", "torch.special", "torch.fft")
_INNER_WORKINGS = re.compile(
    r"^_(?!foreach)|_copy$(?<!index_copy)|cudnn|miopen|mkldnn|fbgemm|native_|^q_|^sym_|_stats$"
)
_HOLE_OF_TYPE = {
    "number": "_number",
    "float": "_number",
    "int": "_whole",
    "bool": "_flag",
    "List[int]": "_wholes",
    "List[Tensor]": f"[{HOLES[0]}, {HOLES[1]}]",
    "List[number]": "[_number, _number]",
    "ScalarType": "_dtype",
    "MemoryFormat": "_memory_format",
    "Device": "device",
}
# These say more by their names than by their types.
_NAMED = ("approximate", "interpolation", "mode", "norm", "reduce", "reduction", "rounding_mode")


def perform(task: ListOperators) -> list[str]:
    calls = set()
    for schema in torch._C._jit_get_all_schemas():
        space, _, name = schema.name.partition("::")
        gives_tensors = schema.is_mutable or any("Tensor" in str(r.type) for r in schema.returns)
        if space == "aten" and gives_tensors and not _INNER_WORKINGS.search(name):
            calls |= set(_calls(name, schema.arguments))
    return sorted(calls)


def _calls(name: str, arguments: list[Any]) -> Iterator[str]:
    """Yields calls with the required arguments alone, with each optional one, and with them all."""
    tensors = cycle(HOLES)
    holes = {argument.name: _hole(argument, tensors) for argument in arguments}
    required = [
        f"{a.name}={holes[a.name]}" if a.kwarg_only else holes[a.name]
        for a in arguments
        if not a.has_default_value()
    ]
    optional = [f"{a.name}={holes[a.name]}" for a in arguments if a.has_default_value()]
    optional = [given for given in optional if not given.endswith("=")]
    if where := [given for given in optional if given == "device=device"]:
        optional.remove(where[0])
    spelled = _public_name(name)
    if spelled.startswith("."):
        spelled = "".join(required[:1]) + spelled
        required = required[1:]
    is_fit = all(holes[a.name] and not a.is_out for a in arguments if not a.has_default_value())
    for chosen in ([], *([one] for one in optional), optional) if spelled and is_fit else ():
        yield f"{spelled}({', '.join((*required, *chosen, *where))})"


def _public_name(name: str) -> str:
    """Returns an operator's public name, or "" if it has none. A method's starts with a dot."""
    if name.endswith("_") and hasattr(torch.Tensor, name):
        return f".{name}"
    for space in _NAMESPACES:
        prefix = space.rpartition(".")[2] + "_"
        own = name.removeprefix(prefix)
        if callable(getattr(eval(space), own, None)) and (own != name or space in _NAMESPACES[:2]):
            return f"{space}.{own}"
    return f".{name}" if callable(getattr(torch.Tensor, name, None)) else ""


def _hole(argument: Any, tensors: Iterator[str]) -> str:
    """Returns the hole for an argument, or "" for a type that cannot be filled in."""
    name, kind = argument.name, re.sub(r"^Optional\[(.*)\]$", r"\1", str(argument.real_type))
    kind = kind.replace("SymInt", "int")
    if kind == "Tensor":
        if name in ("index", "indices"):
            return "_index"
        if name == "target":  # of a loss, which may be values or classes
            return "_target"
        return "_mask" if name in ("mask", "condition") else next(tensors)
    if name in _NAMED and kind in ("str", "int"):
        return f"_{name}"
    if re.search(r"dim|axis", name) and kind in ("int", "List[int]"):
        return "_dim" if kind == "int" else "_dims"
    if kind == "List[int]" and (argument.N or 0) > 1:
        return f"[{', '.join(['_whole'] * argument.N)}]"
    return "" if name == "pin_memory" or iskeyword(name) else _HOLE_OF_TYPE.get(kind, "")
