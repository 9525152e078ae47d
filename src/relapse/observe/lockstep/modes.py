"""This module has the dispatch modes under which a graph's replays can be compared."""

from collections.abc import Sequence
from typing import Any

import torch
from torch.utils._pytree import tree_leaves, tree_map, tree_map_only

from relapse.observe import whereabouts
from relapse.observe.noise import generators
from relapse.observe.noise.jitter import Mode, is_for_a_subclass, is_rounded_to_tf32, written_by
from relapse.source.operators import name_of

_OWN = ("aten", "prims", "prim", "higher_order", "inductor", "quantized_decomposed", "profiler")
_COLLECTIVE = ("c10d", "_c10d", "_dtensor", "fsdp", "symm_mem")
_RNG_WRAPPERS = ("run_and_save_rng_state", "run_with_rng_state")


class NotReplayable(Exception):
    """This is raised where a replay could change the program, or would prove nothing."""


class SameNumbers(Mode):
    """This mode makes each random draw depend on `seed` and on its size, and on nothing else.

    So neither dtype nor layout matters, nor that a compiler reorders, drops or repeats a draw.
    It also stops a replay before any operator whose effects could reach the program.
    """

    def __init__(
        self,
        seed: int,
        custom_ops: bool,
        undropped: set[torch.Size] | None = None,
        held: Sequence[torch.Tensor] = (),
    ) -> None:
        super().__init__()
        self.draws: set[tuple[str, int]] = set()
        self.met_tf32 = self.met_float8 = False
        # The attention weights whose dropout is inside a fused kernel, where it is turned off.
        self.undropped = set() if undropped is None else undropped
        self._seed, self._custom_ops = seed, custom_ops
        self._held = held  # by the graph itself, so that a replay has no copies of them

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if is_for_a_subclass(op, types):
            return NotImplemented
        kwargs, name = kwargs or {}, name_of(op)
        self._refuse_effects(op, name, kwargs)
        for written in written_by(op, args, kwargs) if self._held else ():
            if any(torch._C._is_alias_of(written, tensor) for tensor in self._held):
                raise NotReplayable("it writes to a tensor that it holds, and is not given")
        if name in _RNG_WRAPPERS:  # activation checkpointing; a second draw is the first's anyway
            if name == "run_with_rng_state":
                return self.__torch_dispatch__(args[1], types, args[2:], kwargs)
            state = torch.cuda.get_rng_state() if _is_on_gpu(args) else torch.get_rng_state()
            return state, self.__torch_dispatch__(args[0], types, args[1:], kwargs)
        if types or not hasattr(op, "_schema"):
            return op(*args, **kwargs)
        if name.startswith("_scaled_dot_product"):
            return self._without_dropout(op, args, kwargs)
        if name == "native_dropout_backward" and args[0].shape in self.undropped:
            return args[0].clone()
        if torch.Tag.nondeterministic_seeded not in op.tags:
            result = op(*args, **kwargs)
            self.met_tf32 |= is_rounded_to_tf32(result, name)
            self.met_float8 |= isinstance(result, torch.Tensor) and _is_float8(result.dtype)
            return result

        with generators.kept(generators.of_torch(), self._seed) as drawn:
            result = op(*args, **kwargs)  # for its dtype and layout
        if drawn:
            for tensor, values in zip(
                tree_leaves(result), self._draw(op, args, kwargs, result), strict=True
            ):
                tensor.copy_(values)
        return result

    def _refuse_effects(self, op: Any, name: str, kwargs: Any) -> None:
        space = getattr(op, "namespace", "aten")
        if is_collective(op):  # which `NoPeers` deals with
            return
        if name in ("_print", "print") or kwargs.get("generator") is not None:
            raise NotReplayable(f"{name} has an effect outside the graph")
        if space not in _OWN and (whereabouts.rank() or not self._custom_ops):
            raise NotReplayable(f"the custom operator {space}::{name} may have effects of its own")

    def _without_dropout(self, op: Any, args: Any, kwargs: Any) -> Any:
        """Runs fused attention with its dropout turned off.

        No fused kernel takes float64, and no other way draws the same mask.
        """
        names = [argument.name for argument in op._schema.arguments]
        given = dict(zip(names, args, strict=False)) | kwargs
        if given.get("dropout_p"):
            self.undropped.add(given["query"].shape[:-1] + given["key"].shape[-2:-1])
            self.draws.add(("attention", 0))
            given["dropout_p"] = 0.0
        return op(**given)

    def _draw(self, op: Any, args: Any, kwargs: Any, result: Any) -> list[torch.Tensor]:
        name, first = name_of(op), tree_leaves(result)[0]
        if name in ("native_dropout", "bernoulli"):  # eager's dropout is the one or the other
            generator = torch.Generator(first.device).manual_seed(self._seed + first.numel())
            uniform = torch.rand(
                first.shape, dtype=torch.float32, device=first.device, generator=generator
            )
            if name == "bernoulli":
                self.draws.add(("mask", first.numel()))
                own = args[0] if op is torch.ops.aten.bernoulli.default else 0.5
                return [uniform < (args[1] if args[1:] else kwargs.get("p", own))]
            if first.shape in self.undropped:
                return [args[0], uniform < 2]
            self.draws.add(("mask", first.numel()))
            kept = uniform < 1 - args[1]
            return [args[0] * kept * (1 / (1 - args[1]) if args[1] < 1 else 0), kept]

        def plain(value: Any) -> Any:
            if isinstance(value, torch.Tensor):
                dtype = plain(value.dtype)
                return value.to(dtype, memory_format=torch.contiguous_format, copy=True)
            return (
                torch.float32
                if isinstance(value, torch.dtype) and value.is_floating_point
                else value
            )

        self.draws.add((name.removesuffix("_like").removesuffix("_functional"), first.numel()))
        args, kwargs = tree_map(
            plain, (args, {k: v for k, v in kwargs.items() if k != "memory_format"})
        )
        with generators.kept(generators.of_torch(), self._seed + first.numel()):
            return list(tree_leaves(op(*args, **kwargs)))


class Float64(Mode):
    """This mode makes floating-point tensors double, whatever dtype the graph names.

    A cast to float8 stays, since it is the program's own arithmetic and no mere rounding.
    """

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs, name = kwargs or {}, name_of(op)
        if is_tracing() or is_collective(op):
            return op(*args, **kwargs)
        custom = getattr(op, "namespace", "aten") not in _OWN
        if custom or name.startswith("triton") or op is torch.ops.aten.view.dtype:
            raise NotReplayable(f"{name} is written for its own dtype")
        if not hasattr(op, "_schema") or op.is_view or op._schema.is_mutable:
            return op(*args, **kwargs)
        if torch.Tag.nondeterministic_seeded not in op.tags:
            args, kwargs = tree_map_only((torch.Tensor, torch.dtype), widen, (args, kwargs))
        result = op(*args, **kwargs)
        return (
            result
            if torch.Tag.nondeterministic_seeded in op.tags
            else tree_map_only(torch.Tensor, widen, result)
        )


def is_tracing() -> bool:
    """Says whether operators run on fake tensors, as when a DTensor works out its shapes."""
    return torch._C._get_dispatch_mode(torch._C._TorchDispatchModeKey.FAKE) is not None


def is_collective(op: Any) -> bool:
    """Says whether an operator, or a packet of its overloads, waits for other ranks."""
    space = getattr(op, "namespace", None) or getattr(op, "_qualified_op_name", "")
    return str(space).startswith(_COLLECTIVE)


def widen(value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        return value.to(widen(value.dtype))
    if value.is_floating_point and not _is_float8(value):
        return torch.float64
    return torch.complex128 if value.is_complex else value


def _is_float8(dtype: torch.dtype) -> bool:
    return bool(dtype.is_floating_point and dtype.itemsize == 1)


def _is_on_gpu(args: Any) -> bool:
    return any(isinstance(leaf, torch.Tensor) and leaf.is_cuda for leaf in tree_leaves(args))
