"""What the disturbed runs can bring about, between them."""

import torch

from relapse.judge.noise import MANY_RUNS
from relapse.observe.noise.disturbance import Disturber
from relapse.observe.tasks import Disturbance


def test_hardly_any_near_tie_survives_every_disturbed_run(monkeypatch):
    monkeypatch.setattr(torch.testing, "assert_close", torch.testing.assert_close)
    low = torch.full((20_000,), 1.1)
    high, tipped = low.nextafter(low + 1), torch.zeros(len(low), dtype=torch.bool)
    for seed in range(1, MANY_RUNS + 1):
        disturber = Disturber(Disturbance(seed=seed, redraw=False), print)
        tipped |= disturber.call("f", lambda: low * 1 >= high * 1)
    assert (~tipped).sum() <= 2  # eight runs that are drawn apart leave about 100
