"""This module takes the changing speed of the machine out of times that are to be compared."""

import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import median, pvariance

from relapse.model.costs.samples import CostSample

Samples = Sequence[Sequence[CostSample]]  # of each build, round by round


def at_one_pace(samples: Samples) -> Samples:
    """Scales each time to what it would have been at the median pace of them all.

    They stay as they are unless that steadies them, since a program that waits for something else
    does not slow down with its core. So do those of a lone build, whose limit is in real seconds.
    """
    every = [sample for own in samples for sample in own]
    if len(samples) < 2 or not all(sample.pace and sample.total > 0 for sample in every):
        return samples
    usual = median(sample.pace for sample in every)
    scaled = [[_scaled(sample, usual / sample.pace) for sample in own] for own in samples]
    return min(samples, scaled, key=_scatter)


def _scaled(sample: CostSample, factor: float) -> CostSample:
    parts = {owner: amount * factor for owner, amount in sample.parts.items()}
    return replace(sample, total=sample.total * factor, parts=parts)


def _scatter(samples: Samples) -> float:
    """Adds up how much each build differs from itself, which says nothing of a change."""
    return sum(pvariance([math.log(sample.total) for sample in own]) for own in samples)
