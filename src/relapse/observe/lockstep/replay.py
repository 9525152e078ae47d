"""This module replays a graph on copies of its inputs, out of the program's sight."""

import collections
import contextvars
import functools
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any, NamedTuple, TypeVar

import torch
from torch.utils._pytree import tree_leaves

from relapse.observe import whereabouts
from relapse.observe.lockstep import subclasses
from relapse.observe.lockstep.modes import NotReplayable, widen
from relapse.observe.noise.generators import accelerator

T = TypeVar("T")
_HANDLES = ("torch.distributed", "torch._C._distributed")  # the modules of meshes and groups
_WHOLE_STORAGE = 2**26  # bytes; of a larger one, only the part that the inputs span is copied


class Key(NamedTuple):
    role: str  # "output", "input" (as it is afterwards), or an input's "gradient" or "change"
    index: int  # type: ignore[assignment]


class Values(dict[Key, torch.Tensor]):
    differentiable: frozenset[Key] = frozenset()  # the outputs that require a gradient


class ReplayThread:
    """Runs work on a thread of its own, in the modes that are in force now.

    Whatever else the program has in force, such as checkpointing's hooks, belongs to its thread,
    and so does whatever a failed replay leaves behind.
    """

    def __init__(self) -> None:
        self._gradients, self._inference = (
            torch.is_grad_enabled(),
            torch.is_inference_mode_enabled(),
        )
        self._casts = {
            d: (torch.is_autocast_enabled(d), torch.get_autocast_dtype(d)) for d in _devices()
        }
        self._stream = None
        if (kind := accelerator()) and getattr(
            torch.get_device_module(kind), "is_initialized", bool
        )():
            self._stream = torch.accelerator.current_stream()

    def __call__(self, work: Callable[[], T]) -> T:
        with ThreadPoolExecutor(1, thread_name_prefix=whereabouts.OWN_THREAD) as thread:
            return thread.submit(contextvars.copy_context().run, self._begin, work).result()

    def _begin(self, work: Callable[[], T]) -> T:
        if self._stream:
            torch.accelerator.set_stream(self._stream)
        # The GPU's autograd thread may be the very one that waits for us.
        with (
            torch.inference_mode(self._inference),
            torch.autograd.set_multithreading_enabled(False),
        ):
            torch.set_grad_enabled(self._gradients)
            torch.set_autocast_cache_enabled(False)
            for device, (enabled, dtype) in self._casts.items():
                torch.set_autocast_enabled(device, enabled)
                torch.set_autocast_dtype(device, dtype)
            return work()


def _devices() -> set[str]:
    """Gives the kinds of device whose modes and generators a replay knows how to carry."""
    return {"cpu", "cuda", accelerator() or "cpu"}


def replay(
    function: Callable[..., Any],
    inputs: Sequence[Any],
    modes: Sequence[Any],
    *,
    backward: bool,
    like: Values | None = None,
    wide: bool = False,
    shared: bool = False,
) -> Values:
    """Runs a function on copies of `inputs`, and returns its outputs, inputs and gradients.

    The gradients are for fixed random cotangents, of the outputs that have one in `like`. With
    `wide`, the copies are in double precision.

    `shared` says that the program calls this very function too.
    """
    given, leaves = copies(inputs, wide)
    with _under(modes):
        outputs = enumerate(map(_as_tensor, tree_leaves(function(*given))))
        found = {Key("output", at): output for at, output in outputs if output is not None}
    heads = [key for key, output in found.items() if output.requires_grad]
    heads = [key for key in heads if like is None or key in like.differentiable]
    if backward and leaves:
        cotangents = [
            _cotangent(found[key], key.index, (like or found)[key].dtype) for key in heads
        ]
        with _under(modes), torch._C._DisableAutocast():
            gradients = _gradients([found[key] for key in heads], leaves, cotangents, shared)
        found |= {Key("gradient", at): gradient for at, gradient in gradients.items()}
    found |= {Key("input", at): x for at, x in enumerate(given) if isinstance(x, torch.Tensor)}
    values = Values((key, subclasses.values_of(tensor)) for key, tensor in found.items())
    values.differentiable = frozenset(heads)
    return values


def _under(modes: Sequence[Any]) -> ExitStack:
    stack = ExitStack()
    for mode in modes:
        stack.enter_context(mode)
    return stack


def _as_tensor(output: Any) -> torch.Tensor | None:
    if isinstance(output, (int, float)):
        return torch.tensor(output, dtype=torch.float32 if type(output) is float else torch.int64)
    if not isinstance(output, torch.Tensor):
        return None
    if output.layout != torch.strided and not output.is_nested:
        return output.to_dense()
    _refuse_odd(output, "returns")
    return output


def _cotangent(output: torch.Tensor, seed: int, dtype: torch.dtype) -> torch.Tensor:
    def drawn(like: torch.Tensor) -> torch.Tensor:
        if not (like.is_floating_point() or like.is_complex()):
            return like
        generator = torch.Generator(like.device).manual_seed(seed)
        noise = torch.randn(
            like.shape, dtype=torch.float32, device=like.device, generator=generator
        )
        return noise.to(dtype).to(like.dtype)

    if subclasses.is_wrapper(output):
        output = subclasses.like_its_gradient(output)
    return subclasses.rebuilt(output, drawn)


def _gradients(
    outputs: list[torch.Tensor], leaves: dict[int, torch.Tensor], cotangents: Any, shared: bool
) -> dict[int, torch.Tensor]:
    # On its way into `.grad`, a DTensor may or may not be redistributed.
    arrived: dict[int, torch.Tensor] = {}
    for at, leaf in leaves.items():
        if subclasses.is_wrapper(leaf):
            leaf.register_hook(functools.partial(arrived.__setitem__, at))

    def run(retain: bool) -> Any:
        # `torch.autograd.grad` would be taken for one of the program's own backward passes.
        engine = torch.autograd.Variable._execution_engine
        # They are left in `.grad`, since only that shows whether two leaves would share theirs.
        engine.run_backward(
            tuple(outputs), tuple(cotangents), retain, False, tuple(leaves.values()), True, True
        )
        return [arrived.get(at, leaf.grad) for at, leaf in leaves.items()]

    try:
        # The first backward decides for good whether a graph may be retained, so leave that open.
        found = run(shared) if outputs else [None] * len(leaves)
    except RuntimeError as error:
        if not (shared and "donated buffers" in str(error)):
            raise
        found = run(False)
    return {
        at: torch.zeros_like(leaf) if gradient is None else gradient.to_dense()
        for (at, leaf), gradient in zip(leaves.items(), found, strict=True)
    }


class _Computed(torch.autograd.Function):  # type: ignore[misc]
    """This gives a leaf's memory as a tensor that may be written to."""

    forward = staticmethod(lambda ctx, leaf: leaf.detach())
    backward = staticmethod(lambda ctx, gradient: gradient)


def copies(inputs: Sequence[Any], wide: bool = False) -> tuple[list[Any], dict[int, torch.Tensor]]:
    """Copies the inputs, with their strides and their sharing of memory.

    It also returns the leaves that get the copies' gradients, by the input's index.
    """
    by_storage = collections.defaultdict(list)
    for at, given in enumerate(inputs):
        for part in subclasses.parts_of(given) if isinstance(given, torch.Tensor) else ():
            by_storage[part.untyped_storage()._cdata, part.dtype].append((at, part))
    copied: dict[tuple[int, int], torch.Tensor] = {}
    for members in by_storage.values():
        tensors = [part for _, part in members]
        widens = wide and not any(subclasses.is_wrapper(inputs[at]) for at, _ in members)
        first, size = tensors[0], tensors[0].untyped_storage().nbytes()
        start, stop = 0, size // first.element_size()
        if size > _WHOLE_STORAGE:
            start = min(tensor.storage_offset() for tensor in tensors) // 64 * 64
            stop = max(map(_end, tensors))
        flat = first.detach().as_strided((stop - start,), (1,), start)
        flat = flat.to(widen(flat.dtype) if widens else flat.dtype, copy=True)
        for at, part in members:
            offset = part.storage_offset() - start
            copied[at, id(part)] = flat.as_strided(part.shape, part.stride(), offset)
    made, leaves = list(inputs), {}
    for at in sorted({at for at, _ in copied}):
        given = inputs[at]
        made[at] = subclasses.rebuilt(given, lambda part: copied[at, id(part)])  # noqa: B023
        made[at] = widen(made[at]) if wide else made[at]
        if given.requires_grad:
            leaves[at] = made[at] = made[at].detach().requires_grad_()
            made[at] = made[at] if given.is_leaf else _Computed.apply(made[at])
    # Written to through one of them, such inputs would not have the history that they really have.
    entangled = (len(m) > 1 and any(inputs[at].grad_fn for at, _ in m) for m in by_storage.values())
    return made, {} if any(entangled) else leaves


def _end(tensor: torch.Tensor) -> int:
    reach = sum((size - 1) * step for size, step in zip(tensor.shape, tensor.stride(), strict=True))
    return int(tensor.storage_offset() + (reach + 1 if tensor.numel() else 0))


def refuse_odd_inputs(inputs: Sequence[Any]) -> None:
    if torch.autograd.forward_ad._current_level >= 0 or torch._C._are_functorch_transforms_active():
        raise NotReplayable("it runs inside a torch.func transform or forward-mode differentiation")
    for given in inputs:
        if isinstance(given, torch.Tensor):
            _refuse_odd(given, "takes")
        elif type(given).__module__.startswith(_HANDLES):
            continue
        elif not isinstance(given, (int, float, str, type(None))):
            raise NotReplayable(f"it takes a {type(given).__name__}")


def _refuse_odd(whole: torch.Tensor, verb: str) -> None:
    for tensor in subclasses.parts_of(whole):
        if type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
            raise NotReplayable(f"it {verb} a {type(tensor).__name__}")
        unusual = tensor.is_nested or tensor.is_meta or tensor.is_quantized
        if unusual or tensor._is_zerotensor() or tensor.layout != torch.strided:
            raise NotReplayable(f"it {verb} a tensor that has no plain values")
        if tensor.device.type not in _devices():
            raise NotReplayable(f"it {verb} a tensor on {tensor.device.type}")
