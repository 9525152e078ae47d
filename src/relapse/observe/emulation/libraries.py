"""This module computes the operators whose CUDA kernels the CPU lacks, or that differ from its own.

Their results get the dtypes and strides that torch's fake tensors predict for a GPU, since
generated code relies on those. So a wrong prediction about NVIDIA's libraries cannot show.
"""

import functools
import math
import re
from dataclasses import dataclass
from typing import Any

import torch
from torch.utils import _pytree as pytree

_HALVES = (torch.float16, torch.bfloat16)
_PRODUCTS = ("mm", "bmm", "addmm", "baddbmm")
_ATTENTION = re.compile(r"_scaled_dot_product_(flash|efficient|cudnn)_attention(_backward)?")
_LAID_OUT = re.compile(
    r"_?convolution(_backward)?|.*(batch|layer|group|rms)_norm(?!_[a-z]*_?(stats|elemt|reduce)).*"
    r"|_fft_.*|_?linalg_(svd|eigh?)|_weight_norm_interface.*"
)


@dataclass(frozen=True)
class OnHost:
    """This is a result that a GPU's operator leaves on the CPU."""

    tensor: torch.Tensor


def has_own_way(operator: Any, arguments: dict[str, Any]) -> bool:
    """Says whether calling the CPU's kernel as it is will not do."""
    is_widening = operator._opname in _PRODUCTS and "out_dtype" in arguments
    is_narrowing = "input_dtype" in arguments and arguments["input_dtype"] in _HALVES
    is_out = any(one.is_out for one in operator._schema.arguments)
    is_laid_out = _LAID_OUT.fullmatch(operator._opname) and not is_out
    return bool(is_laid_out or is_widening or is_narrowing or arguments.get("half_to_float"))


def call(function: Any, arguments: dict[str, Any], operator: Any = None) -> Any:
    """Passes by position what the schema allows, since Python's names may differ from its own."""
    named = {one.name for one in (operator or function)._schema.arguments if one.kwarg_only}
    positional = [value for name, value in arguments.items() if name not in named]
    return function(*positional, **{k: v for k, v in arguments.items() if k in named})


def compute(operator: Any, on_gpu: dict[str, Any], on_cpu: dict[str, Any]) -> Any:
    """Computes in single precision at least, as a GPU's kernels do."""
    if operator._opname in ("native_layer_norm", "native_group_norm"):
        dtypes = {value.dtype for value in on_cpu.values() if isinstance(value, torch.Tensor)}
        if len(dtypes) > 1:
            raise NotImplementedError("CUDA's kernel may refuse mixed dtypes")
    if operator._opname.startswith("cudnn_grid_sampler"):
        return _sampled(*on_cpu.values())
    wide = pytree.tree_map_only(torch.Tensor, _widened, on_cpu)
    values = _values(operator, wide)
    twins = {}
    for one in operator._schema.arguments:
        if one.alias_info and one.alias_info.is_write and on_cpu.get(one.name) is not None:
            pairs = (pytree.tree_leaves(side[one.name]) for side in (on_cpu, wide))
            for twin, widened in zip(*pairs, strict=True):
                twins[id(widened)] = twin.resize_(widened.shape) if not twin.numel() else twin
                twin.copy_(widened)
    if any(result.alias_info for result in operator._schema.returns) or values is None:
        return pytree.tree_map_only(torch.Tensor, lambda value: twins[id(value)], values)
    if operator._opname in _PRODUCTS and "out_dtype" in on_cpu:
        return values.to(on_cpu["out_dtype"])
    predicted = _predicted(operator, on_gpu)
    if isinstance(predicted, torch.Tensor):
        return _like(predicted, values)
    values = [*values, *(None for _ in predicted[len(values) :])]
    return tuple(_like(*pair) for pair in zip(predicted, values, strict=True))


def _widened(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.float() if tensor.dtype in _HALVES else tensor


def _values(operator: Any, arguments: dict[str, Any]) -> Any:
    if _ATTENTION.fullmatch(operator._opname):
        return _attention(operator._opname, arguments)
    if arguments.get("input_dtype") in _HALVES:
        arguments = arguments | {"input_dtype": torch.float32}
    if "half_to_float" in arguments:
        arguments = arguments | {"half_to_float": False}
    if operator._opname in _PRODUCTS and "out_dtype" in arguments:
        rest = {name: value for name, value in arguments.items() if name != "out_dtype"}
        return call(getattr(operator.overloadpacket, "out" if "out" in rest else "default"), rest)
    if torch._C._dispatch_has_computed_kernel_for_dispatch_key(operator.name(), "CPU"):
        return call(operator, arguments)
    from torch._decomp import decomposition_table

    if operator not in decomposition_table:
        raise NotImplementedError("only NVIDIA's libraries have it")
    return call(decomposition_table[operator], arguments, operator)


def _predicted(operator: Any, arguments: dict[str, Any]) -> Any:
    from torch._subclasses import FakeTensorMode
    from torch.utils._python_dispatch import _disable_current_modes

    def fake(real: torch.Tensor) -> torch.Tensor:
        return torch.empty_strided(real.shape, real.stride(), dtype=real.dtype, device=real.device)

    with _disable_current_modes(), FakeTensorMode(allow_fallback_kernels=False):
        return call(operator, pytree.tree_map_only(torch.Tensor, fake, arguments))


def _like(predicted: Any, value: torch.Tensor | None) -> Any:
    """Lays a value out as predicted. With no value, it is scratch that no later operator reads."""
    if not isinstance(predicted, torch.Tensor):
        return predicted
    made = torch.empty_strided(predicted.shape, predicted.stride(), dtype=predicted.dtype).zero_()
    if value is not None and value.numel() and made.numel():
        made.copy_(value.reshape(made.shape) if value.dim() else value)
    return made if predicted.fake_device.type == "cuda" else OnHost(made)


def _sampled(image: torch.Tensor, grid: torch.Tensor, upstream: torch.Tensor | None = None) -> Any:
    """Samples as cuDNN does: bilinearly, with zeros outside, and with the corners aligned."""
    if upstream is None:
        return torch.ops.aten.grid_sampler_2d(image, grid, 0, 0, True)
    return torch.ops.aten.grid_sampler_2d_backward(upstream, image, grid, 0, 0, True, [True, True])


def _attention(name: str, arguments: dict[str, Any]) -> tuple[torch.Tensor | None, ...]:
    """Computes fused attention, or its gradients, from the definition."""
    query, key, value = arguments["query"], arguments["key"], arguments["value"]
    bias, scale = arguments.get("attn_bias"), arguments.get("scale")
    scale = 1 / math.sqrt(query.shape[-1]) if scale is None else scale
    group = query.shape[1] // key.shape[1]
    key, value = key.repeat_interleave(group, 1), value.repeat_interleave(group, 1)
    scores = query @ key.mT * scale
    scores = scores if bias is None else scores + bias
    if arguments.get("is_causal"):
        shift = key.shape[2] - query.shape[2] if "flash" in name else 0
        scores = scores.masked_fill(torch.ones_like(scores).triu(shift + 1).bool(), -math.inf)
    weights = scores.softmax(-1).masked_fill(scores.isneginf().all(-1, keepdim=True), 0)
    seed, kept = None, torch.ones(())
    if share := arguments.get("dropout_p"):
        seed = arguments["philox_seed"] if "philox_seed" in arguments else torch.randint(2**31, ())
        generator = torch.Generator().manual_seed(seed.flatten()[0].item())
        kept = (torch.rand(weights.shape, generator=generator) >= share) / (1 - share)
    if not name.endswith("_backward"):
        unread = (None for _ in range(1 if "efficient" in name else 5))
        return (weights * kept) @ value, *unread, seed
    upstream = next(iter(arguments.values()))
    of_weights = upstream @ value.mT * kept
    of_scores = weights * (of_weights - (of_weights * weights).sum(-1, keepdim=True))
    grouped = functools.partial(torch.unflatten, dim=1, sizes=(-1, group))
    gradients = (
        of_scores @ key * scale,
        grouped(of_scores.mT @ query * scale).sum(2),
        grouped((weights * kept).mT @ upstream).sum(2),
    )
    if "efficient" not in name:
        return gradients
    return *gradients, None if bias is None else of_scores.sum_to_size(bias.shape)
