"""Writes a tensor as the expression that makes it. It is handed tensors, and imports no torch."""

from typing import Any

_FEW_VALUES = 4  # so many integers are simply written out
_MAKE_INTEGERS = ("randint", "randperm", "tensor")


def made(
    factory: str, arguments: str, dtype: str = "", device: str = "cpu", requires_grad: bool = False
) -> str:
    """Returns a call of one of torch's factories, without the options that go without saying."""
    if dtype not in ("", "int64" if factory in _MAKE_INTEGERS else "float32"):
        arguments += f", dtype=torch.{dtype}"
    if device != "cpu":
        arguments += f", device={device!r}"
    if requires_grad:
        arguments += ", requires_grad=True"
    return f"torch.{factory}({arguments})"


def dtype_of(tensor: Any) -> str:
    return str(tensor.dtype).removeprefix("torch.")


def exactly(tensor: Any) -> str:
    """Returns an expression with the values of `tensor`, which must be finite."""
    return made("tensor", repr(tensor.tolist()), dtype_of(tensor), tensor.device.type)


def like(tensor: Any, requires_grad: bool) -> str:
    """Returns an expression with its shape, dtype, device, order of strides and range of values."""
    order = list(range(tensor.dim()))
    if not tensor.is_contiguous():
        order.sort(key=lambda dim: -tensor.stride(dim))
    factory, arguments = _factory(tensor.detach(), tuple(tensor.shape[dim] for dim in order))
    stored = made(factory, arguments, dtype_of(tensor), tensor.device.type, requires_grad)
    if order == sorted(order):
        return stored
    return f"{stored}.permute({', '.join(str(order.index(dim)) for dim in sorted(order))})"


def _factory(values: Any, shape: tuple[int, ...]) -> tuple[str, str]:
    sizes = ", ".join(map(str, shape)) or "()"
    if values.is_complex() or not values.numel():
        return "randn" if values.is_complex() else "zeros", sizes
    low, high = (bound.item() for bound in values.double().aminmax())
    if low == high and low in (0, 1):
        return "ones" if low else "zeros", sizes
    if values.is_floating_point():
        return "rand" if low >= 0 else "randn", sizes
    if values.numel() <= _FEW_VALUES and values.is_contiguous():
        return "tensor", repr(values.tolist())
    return "randint", f"{int(low)}, {int(high) + 1}, {shape}"
