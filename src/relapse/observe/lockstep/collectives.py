"""This module answers the collectives of a replay, so that no rank ever waits for another.

To one rank's graph, what the others send is just more input. So each of them is taken to send this
rank's own tensor, times a weight of its own. Every element that is sent then counts in the result,
and a wrong reduction, order or group shows.
"""

from typing import Any

import torch
from torch.utils._pytree import tree_leaves

from relapse.observe.lockstep.modes import NotReplayable, is_collective, is_tracing
from relapse.observe.noise.jitter import Mode, is_for_a_subclass

_FUNCTIONAL = ("_c10d_functional", "_dtensor")
_LOCAL = ("::wait_tensor", "::_wrap_tensor_autograd")  # nothing is in flight, so these do not wait


class NoPeers(Mode):
    """This mode answers each collective itself, and refuses those that it cannot."""

    def __init__(self) -> None:
        super().__init__()
        self.met: set[tuple[str, int]] = set()  # each collective, with the number of its elements

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if is_for_a_subclass(op, types):
            return NotImplemented
        if is_tracing() or not is_collective(op) or op._schema.name.endswith(_LOCAL):
            return op(*args, **(kwargs or {}))
        result = _answer(op, args, kwargs or {})
        if result is None:
            raise NotReplayable(f"it has the collective {op._schema.name}")
        self.met |= {(_plain_name(op), one.numel()) for one in tree_leaves(result)}
        return result


def _plain_name(op: Any) -> str:
    name: str = op._schema.name.partition("::")[2]
    return name.removesuffix("_").removesuffix("_out").removesuffix("_coalesced")


def _answer(op: Any, args: Any, kwargs: Any) -> Any:
    """Returns a collective's result, or None if it is of a kind that cannot be answered here."""
    name = _plain_name(op)
    if op.namespace not in _FUNCTIONAL or name not in _ANSWERS:
        return None
    given = dict(zip((one.name for one in op._schema.arguments), args, strict=False)) | kwargs
    out, (sent, *details, group) = given.pop("out", None), given.values()
    if isinstance(group, str):
        group = torch.distributed.distributed_c10d._resolve_process_group(group)
    several = sent if isinstance(sent, list) else [sent]
    results = [_ANSWERS[name](one, _weights(one, group), *details) for one in several]
    if any(result is None for result in results):
        return None
    targets = [out] if out is not None else several if op._schema.name.endswith("_") else []
    results = [a.copy_(b) for a, b in zip(targets, results, strict=False)] or results
    return results if isinstance(sent, list) else results[0]


def _weights(sent: torch.Tensor, group: Any) -> list[float]:
    """Gives each rank's weight. Indices and counts must stay valid, so they have none."""
    if not sent.is_floating_point() or sent.element_size() == 1:
        return [1] * group.size()
    return [1 / (1 + (rank - group.rank()) % group.size()) for rank in range(group.size())]


def _scaled(parts: Any, weights: list[float]) -> list[torch.Tensor]:
    return [x if weight == 1 else x * weight for x, weight in zip(parts, weights, strict=True)]


def _reduced(parts: list[torch.Tensor], reduction: str) -> torch.Tensor | None:
    stacked, reduction = torch.stack(parts), str(reduction).lower()
    if reduction not in ("sum", "avg", "max", "min"):
        return None
    reduce = {"sum": torch.sum, "avg": torch.mean, "max": torch.amax, "min": torch.amin}[reduction]
    return reduce(stacked, 0).to(stacked.dtype)


def _all_reduce(sent: torch.Tensor, weights: list[float], reduction: str) -> torch.Tensor | None:
    return _reduced(_scaled([sent] * len(weights), weights), reduction)


def _all_gather(sent: torch.Tensor, weights: list[float], _: int) -> torch.Tensor:
    return torch.cat(_scaled([torch.atleast_1d(sent)] * len(weights), weights)).contiguous()


def _reduce_scatter(
    sent: torch.Tensor, weights: list[float], reduction: str, _: int
) -> torch.Tensor | None:
    return _reduced(_scaled(sent.chunk(len(weights)), weights), reduction)


def _all_to_all(
    sent: torch.Tensor, weights: list[float], received_rows: list[int], sent_rows: list[int]
) -> torch.Tensor:
    rows = torch.cat(_scaled(sent.split(sent_rows or len(sent) // len(weights)), weights))
    wanted = sum(received_rows) if received_rows else len(sent)
    if not len(rows):
        return rows.new_zeros(wanted, *rows.shape[1:])
    return rows[torch.arange(wanted, device=rows.device) % len(rows)]


def _broadcast(sent: torch.Tensor, weights: list[float], source: int) -> torch.Tensor:
    return _scaled([sent], [weights[source]])[0].clone(memory_format=torch.contiguous_format)


def _reshard(sent: torch.Tensor, weights: list[float], gathered: int, split: int) -> torch.Tensor:
    return torch.cat(_scaled(sent.chunk(len(weights), split), weights), gathered).contiguous()


_ANSWERS: dict[str, Any] = {
    "all_reduce": _all_reduce,
    "all_gather_into_tensor": _all_gather,
    "reduce_scatter_tensor": _reduce_scatter,
    "all_to_all_single": _all_to_all,
    "broadcast": _broadcast,
    "shard_dim_alltoall": _reshard,
}
