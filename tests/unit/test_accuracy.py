"""How far from float64 rounding can take a value."""

import pytest
import torch

from relapse.model.settings import Comparison
from relapse.observe.lockstep import accuracy
from relapse.observe.lockstep.replay import Key, Values


@pytest.mark.parametrize(("tips_at", "is_fault"), [(2, False), (20, False), (None, True)])
def test_a_gradient_that_tips_in_only_some_replays_is_no_fault(tips_at, is_fault):
    gradient = torch.linspace(1, 2, 256)
    eager, tipped = (Values({Key("gradient", 0): gradient * by}) for by in (1, 1.01))

    def jittered(seed):
        return tipped if seed == tips_at else eager

    found = accuracy.faults(
        tipped, eager, lambda: eager, jittered, Comparison(), accuracy.MANY_JITTERS
    )
    assert any(fault.proven for fault in found) == is_fault
