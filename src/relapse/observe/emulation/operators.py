"""This module has the CPU's kernels compute ATen's operators on CUDA tensors.

Everything above the kernel, from autocast to autograd, takes the path that it takes on a GPU.
"""

import functools
import numbers
import re
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import torch

from relapse.observe.emulation import gaps, host, libraries
from relapse.observe.emulation.device import Device

# These launch no kernel, so CUDA's own versions work.
_NATIVE = re.compile(
    r"empty|empty_strided|resize_|set_|is_set_to|record_stream|_local_scalar_dense|is_pinned"
    r"|_efficientzerotensor|_fused_sdp_choice|_use_(cudnn|miopen)_\w+|_resize_output_|_pin_memory"
)
# These have one kernel for every device, which goes on to launch one of CUDA's.
_SHARED = ("copy_", "convolution", "_convolution", "convolution_backward")
_TAKE_CPU_TENSORS = re.compile(
    r"copy_|_?(unsafe_)?index(_put.*)?|_foreach_.*|_fused_.*|.*(ctc_loss|attention).*"
)
_LACKS_DTYPE = re.compile(r"not implemented for '|not supported (on|for) CPU|[Uu]nsupported dtype")
_IS_THE_CPUS_OWN = re.compile(
    r"\bCPU\b|ZeroDivisionError|(?i:mkl|onednn|lapack|create a primitive)"
)
_RANDOM_STEP = 4  # by which a call moves the generator's offset
_generator_lock = threading.RLock()


def install(device: Device) -> None:
    library = torch.library.Library("aten", "IMPL")
    names = torch._C._dispatch_get_registrations_for_dispatch_key("CUDA")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that a kernel is overridden
        for name in (*names, *(f"aten::{name}" for name in _SHARED)):
            space, _, overload = name.partition("::")
            if space == "aten" and not _NATIVE.fullmatch(overload.partition(".")[0]):
                schema = torch._C._get_schema(name.partition(".")[0], overload.partition(".")[2])
                if not _is_view(schema):
                    library.m.impl(overload, "CUDA", _kernel(overload, device), False)
    device.kept.append(library)  # whose kernels last as long as it does


def _is_view(schema: Any) -> bool:
    return any(r.alias_info and not r.alias_info.is_write for r in schema.returns)


def _kernel(overload: str, device: Device) -> Callable[..., Any]:
    @host.hidden_from_dynamo
    def kernel(*args: Any, **kwargs: Any) -> Any:
        device.note_stream(torch._C._cuda_getCurrentRawStream(0))
        if overload.startswith("_fft_"):
            device.leave_out("the layout of cuFFT's results was taken on trust")
        with host.plainly():
            return _OperatorCall(device, _operator(overload), args, kwargs).run()

    return kernel


@functools.cache
def _operator(overload: str) -> Any:
    name, _, variant = overload.partition(".")
    return getattr(getattr(torch.ops.aten, name), variant or "default")


class _OperatorCall:
    """This is one call of an operator, made on CPU tensors that share the CUDA tensors' memory."""

    def __init__(
        self, device: Device, operator: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> None:
        self._device, self._operator, self._name = device, operator, operator._opname
        self._parameters = {one.name: one for one in operator._schema.arguments}
        self._given = dict(zip(self._parameters, args, strict=False)) | kwargs
        self._storages: dict[int, Any] = {}
        self._twins: dict[int, tuple[torch.Tensor, torch.Tensor]] = {}  # by the CPU tensor's id
        self._written: list[tuple[torch.Tensor, torch.Tensor]] = []

    def run(self) -> Any:
        self._check_devices()
        with self._standing_in():
            arguments = {name: self._on_cpu(value, name) for name, value in self._given.items()}
        with self._seeded():
            result = self._computed(arguments)
        with self._standing_in():
            for original, twin in self._written:
                self._follow(original, twin)
            return self._on_gpu(result)

    def _computed(self, arguments: dict[str, Any]) -> Any:
        if self._name == "copy_" and isinstance(source := arguments["src"], torch.Tensor):
            target = self._given["self"]
            if source is not self._given["src"] and target.dtype in (torch.int32, torch.int64):
                arguments["src"] = host.converted(source, target.dtype)
        if not libraries.has_own_way(self._operator, arguments):
            try:
                return libraries.call(self._operator, arguments)
            except RuntimeError as error:
                if not (isinstance(error, NotImplementedError) or _LACKS_DTYPE.search(str(error))):
                    self._pass_on(error)
        with self._standing_in():
            return libraries.compute(self._operator, self._given, arguments)

    def _pass_on(self, error: RuntimeError) -> NoReturn:
        """Raises the error of the CPU's kernel as that of CUDA's, unless only the CPU has it."""
        if _IS_THE_CPUS_OWN.search(str(error)):
            with self._standing_in():
                raise error
        self._device.leave_out(
            f"the CPU's kernel refused a call of {self._operator}, which CUDA's might accept"
        )
        raise error

    @contextmanager
    def _standing_in(self) -> Iterator[None]:
        """Takes any error for the emulation's own."""
        try:
            yield
        except Exception as error:
            torch.cuda.synchronize()  # raises a kernel's fault, if that is the cause
            why = str(error).partition("\n")[0][:200]
            raise gaps.refuse(f"the CPU cannot stand in for {self._operator}: {why}") from error

    def _check_devices(self) -> None:
        if _TAKE_CPU_TENSORS.fullmatch(self._name):
            return
        for name, value in self._given.items():
            for part in value if isinstance(value, list) else (value,):
                if isinstance(part, torch.Tensor) and part.is_cpu and part.dim() and part.numel():
                    raise RuntimeError(
                        f"Expected all tensors to be on the same device, but got {name} is on cpu, "
                        f"different from other tensors on cuda:0 (when checking {self._operator})"
                    )

    def _on_cpu(self, value: Any, name: str) -> Any:
        parameter = self._parameters[name]
        if isinstance(value, list | tuple):
            return [self._on_cpu(part, name) for part in value]
        if isinstance(value, torch.device):
            return host.CPU
        if isinstance(value, torch.Generator):
            return None
        if isinstance(value, numbers.Number) and isinstance(parameter.type, torch.TensorType):
            return self._wrapped(value)
        if not (isinstance(value, torch.Tensor) and value.is_cuda):
            return value
        twin = self._twin(value)
        self._twins[id(twin)] = value, twin
        if parameter.alias_info and parameter.alias_info.is_write:
            self._written.append((value, twin))
        return twin

    def _wrapped(self, number: Any) -> Any:
        """Gives back a number that C++ had wrapped in a tensor, in a form that Python may pass."""
        if torch._C._should_allow_numbers_as_tensors(self._name):
            return number
        others = [v for v in self._given.values() if isinstance(v, torch.Tensor)]
        other = next((v for v in others if v.dtype != torch.bool), others[0])
        exact = torch.tensor(number, dtype=torch.float64 if type(number) is float else None)
        return exact.to(torch.result_type(other, number))

    def _twin(self, tensor: torch.Tensor) -> torch.Tensor:
        if not tensor.numel():  # it may be an `out` that is yet to be resized
            return torch.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype)
        memory = tensor.untyped_storage()
        address = memory.data_ptr()
        if address not in self._storages:
            self._storages[address] = host.storage_at(address, memory.nbytes())
        layout = tensor.storage_offset(), tensor.shape, tensor.stride()
        twin = host.tensor_over(self._storages[address], tensor.dtype, *layout)
        torch._C._set_conj(twin, tensor.is_conj())
        torch._C._set_neg(twin, tensor.is_neg())
        return twin

    def _follow(self, original: torch.Tensor, twin: torch.Tensor) -> None:
        """Gives a tensor the new shape that the operator gave its twin."""
        if original.shape != twin.shape or (twin.numel() and original.stride() != twin.stride()):
            values = twin.clone()
            reach = zip(twin.shape, twin.stride(), strict=True)
            original.resize_(max(0, 1 + sum((size - 1) * stride for size, stride in reach)))
            original.as_strided_(twin.shape, twin.stride())
            self._twin(original).copy_(values)

    def _on_gpu(self, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return type(value)(map(self._on_gpu, value))
        if isinstance(value, libraries.OnHost):
            return value.tensor
        if not isinstance(value, torch.Tensor):
            return value
        if id(value) in self._twins:
            return self._twins[id(value)][0]
        if any(value is given for given in self._given.values()):
            return value
        if value.layout != torch.strided or value.is_quantized or value.is_nested:
            raise TypeError("its result is not a dense tensor")
        made = torch.empty_strided(value.shape, value.stride(), dtype=value.dtype, device="cuda")
        flat = (made.untyped_storage().nbytes() // made.element_size(),), (1,)
        self._twin(made.as_strided(*flat)).copy_(value.as_strided(*flat))
        return made

    @contextmanager
    def _seeded(self) -> Iterator[None]:
        """Has a random operator draw from the GPU's generator, and leave the CPU's as it was."""
        is_random = torch.Tag.nondeterministic_seeded in self._operator.tags
        if "attention" in self._name:
            is_random = bool(self._given.get("dropout_p")) and "philox_seed" not in self._given
        if not is_random:
            yield
            return
        own = self._given.get("generator") or torch.cuda.default_generators[0]
        if own.device.type != "cuda":
            raise RuntimeError("Expected a 'cuda' device type for generator but found 'cpu'")
        with _generator_lock:
            state, offset = torch.default_generator.get_state(), own.get_offset()
            own.set_offset(offset + _RANDOM_STEP)
            torch.default_generator.manual_seed(hash((own.initial_seed(), offset)))
            try:
                yield
            finally:
                torch.default_generator.set_state(state)
