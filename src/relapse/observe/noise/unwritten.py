"""This module keeps track of the elements that a program leaves unwritten, as `torch.empty` does.

A disturbed run fills such memory with a mark. What it holds in any other run means nothing.
"""

from dataclasses import replace
from pathlib import Path

import torch

from relapse.observe.noise.jitter import UNWRITTEN_INTEGER
from relapse.observe.values import snapshot
from relapse.observe.values.snapshot import Leaf, Snapshot


def note(eager: Snapshot, disturbed: Snapshot, record: Path) -> None:
    """Stores which elements the first disturbed run left unwritten, beside eager's `record`."""
    file, masks = _beside(record), Snapshot()
    if file.exists():
        return
    for item, leaf in disturbed.items():
        if _are_alike(leaf, eager.get(item)):
            ours, theirs = leaf.value.cpu(), eager[item].value
            if not snapshot.have_same_bits(ours, theirs):
                inexact = ours.is_floating_point() or ours.is_complex()
                marked = ours.isnan() if inexact else ours == UNWRITTEN_INTEGER
                masks |= {item: Leaf(leaf.role, marked)} if marked.any() else {}
    if masks:
        snapshot.save(masks, file)


def overlooked(eager: Snapshot, other: Snapshot, record: Path) -> Snapshot:
    """Returns `other` with eager's values in the place of the unwritten ones."""
    file, leaves = _beside(record), dict(other)
    for item, mask in snapshot.load(file).items() if file.exists() else ():
        if _are_alike(eager[item], other.get(item)):
            value = torch.where(mask.value, eager[item].value, other[item].value.cpu())
            leaves[item] = replace(other[item], value=value)
    return leaves


def _beside(record: Path) -> Path:
    return record.with_name(f"{record.name}-unwritten")


def _are_alike(leaf: Leaf, other: Leaf | None) -> bool:
    if not (
        other and isinstance(leaf.value, torch.Tensor) and isinstance(other.value, torch.Tensor)
    ):
        return False
    return (leaf.value.dtype, leaf.value.shape) == (other.value.dtype, other.value.shape)
