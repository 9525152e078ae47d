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
_WAITS = ("wait_tensor", "wait_tensors")


class NoPeers(Mode):
    """This mode answers each collective itself, and refuses those that it cannot.

    With `late`, a result arrives only once it is waited for, so that a missing wait shows.
    """

    def __init__(self, *, late: bool) -> None:
        super().__init__()
        self.met: set[tuple[str, int]] = set()  # each collective, with the number of its elements
        self._late = late
        self._in_flight: list[tuple[torch.Tensor, torch.Tensor]] = []  # each buffer, and its result

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if is_for_a_subclass(op, types):
            return NotImplemented
        if is_tracing() or not is_collective(op):
            return op(*args, **(kwargs or {}))
        if _plain_name(op) in _WAITS:
            self.deliver(tree_leaves(args))
        if _plain_name(op) in (*_WAITS, "_wrap_tensor_autograd"):  # which contact no other rank
            return op(*args, **(kwargs or {}))
        answered = _answer(op, args, kwargs or {})
        if answered is None:
            raise NotReplayable(f"it has the collective {op._schema.name}")
        self.met |= {(_plain_name(op), result.numel()) for _, result in answered}
        self._in_flight += answered
        if not self._late:
            self.deliver()
        buffers = [buffer for buffer, _ in answered]
        return buffers if isinstance(args[0], list) else buffers[0]

    def deliver(self, awaited: list[torch.Tensor] | None = None) -> None:
        """Puts in place the results that are awaited, or else all of them."""
        in_flight, self._in_flight = self._in_flight, []
        for buffer, result in in_flight:
            if awaited is None or any(torch._C._is_alias_of(buffer, one) for one in awaited):
                buffer.data.copy_(result)
            else:
                self._in_flight.append((buffer, result))


def _plain_name(op: Any) -> str:
    name: str = op._schema.name.partition("::")[2]
    return name.removesuffix("_").removesuffix("_out").removesuffix("_coalesced")


def _answer(op: Any, args: Any, kwargs: Any) -> list[tuple[Any, Any]] | None:
    """Lists each buffer of a collective with its result, or gives None if it cannot be answered."""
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
    if out is not None or op._schema.name.endswith("_"):
        return list(zip(several if out is None else [out], results, strict=True))
    return [(torch.zeros_like(result), result) for result in results]


def _weights(sent: torch.Tensor, group: Any) -> list[float]:
    """Gives each rank's weight. Indices and counts must stay valid, so they have none."""
    if not sent.is_floating_point() or sent.element_size() == 1:
        return [1 for _ in range(group.size())]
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
