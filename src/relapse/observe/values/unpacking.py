"""This module takes unusual tensors apart into the ordinary ones that hold their values."""

from typing import Any

import torch

from relapse.model.failure import Item
from relapse.observe.values.walking import NamedValues, Outline


def plain_tensors(item: Item, tensor: torch.Tensor) -> NamedValues:
    """Gives a sparse, nested, quantized or wrapped tensor as an outline and its parts."""
    functorch = torch._C._functorch
    while functorch.is_batchedtensor(tensor) or functorch.is_gradtrackingtensor(tensor):
        batched = functorch.is_batchedtensor(tensor) and [functorch.maybe_get_bdim(tensor)]
        tensor = functorch.get_unwrapped(tensor)
        with torch._C._DisableFuncTorch():
            tensor = tensor.movedim(batched[0], 0) if batched else tensor
    if type(tensor).__name__ == "AsyncCollectiveTensor":
        tensor = tensor.wait()

    parts: dict[str, Any]
    if tensor.is_nested:
        parts = {f"[{index}]": part for index, part in enumerate(tensor.detach().unbind())}
        outline = f"a nested tensor of {len(parts)}"
    elif type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        inner = getattr(tensor, "__tensor_flatten__", lambda: [list(vars(tensor))])()[0]
        held = ((f".{name}", getattr(tensor, name)) for name in inner)
        parts = {step: part for step, part in held if issubclass(type(part), torch.Tensor)}
        outline = f"a {type(tensor).__name__} of {tensor.dtype}, {tuple(tensor.shape)}"
        if not parts:
            yield item, tensor  # it may keep its values as any tensor does
            return
    elif tensor.layout == torch.strided and not tensor.is_quantized:
        yield item, tensor
        return
    else:
        outline, parts = f"a {tensor.layout} tensor, {tuple(tensor.shape)}", _unpacked(tensor)
    yield item, Outline(outline)
    for step, part in parts.items():
        yield from plain_tensors((*item, step), part)


def _unpacked(tensor: torch.Tensor) -> dict[str, torch.Tensor]:
    tensor = tensor.detach()
    if tensor.is_quantized:
        return {".dequantize()": tensor.dequantize()}
    if tensor.is_mkldnn or tensor.numel() <= 2**24:
        return {".to_dense()": tensor.to_dense()}
    listed = tensor.to_sparse_coo().coalesce()
    return {".indices()": listed.indices(), ".values()": listed.values()}
