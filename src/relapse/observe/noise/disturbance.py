"""This module disturbs an eager run.

A value that moves then is no evidence against the compiler.
"""

import functools
import pkgutil
import random
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any
from unittest import mock

import torch

from relapse.observe.noise import generators
from relapse.observe.noise.jitter import Jitter
from relapse.observe.tasks import Disturbance


class Disturber:
    def __init__(self, disturbance: Disturbance, write: Callable[[object], None]) -> None:
        self.noisy = False  # a call drew random numbers, or computed in less than single precision
        self._disturbance = disturbance
        self._write_once = functools.cache(write)
        self._seeds = random.Random(disturbance.seed)
        # The third and fourth of every four runs mirror the two before them. One of such a pair
        # tips a near tie, where two runs that are drawn apart may both push the safe way.
        self._is_mirror = disturbance.seed % 4 in (3, 0)
        self._jitter_seeds = random.Random(disturbance.seed - 2 * self._is_mirror)
        self._delays = dict(disturbance.delays)
        # A disturbed run must get past the program's own checks, which it would trip.
        torch.testing.assert_close = lambda *_, **__: None

    def call(self, label: str, run: Callable[[], Any]) -> Any:
        """Makes one call, disturbed.

        A generator that it does not draw from is put back afterwards.
        """
        how = self._disturbance
        seed, jitter_seed = (
            2 * seeds.getrandbits(30) + how.seed % 2  # an odd one marks unwritten integers
            for seeds in (self._seeds, self._jitter_seeds)
        )
        jitter = Jitter(jitter_seed, rounding=how.rounding, mirrored=self._is_mirror)
        drawn = set[str]()
        time.sleep(self._delays.get(label, 0))
        with ExitStack() as stack:
            if how.redraw:
                if any(name.startswith("cuda") for name, _ in how.drift):
                    torch.cuda.init()  # the call itself may be the first to use it

                def stays_moved(name: str) -> bool:
                    return name in drawn or (name, label) in how.drift

                drawn = stack.enter_context(generators.kept(generators.in_use(), seed, stays_moved))
                # From one seed, Inductor makes other numbers than eager does.
                manual_seed = torch.manual_seed
                stack.enter_context(
                    mock.patch("torch.manual_seed", lambda s: manual_seed(s + seed))
                )
            stack.enter_context(jitter)
            if how.mode:
                stack.enter_context(pkgutil.resolve_name(how.mode)(self._write_once))
            returned = run()
        self.noisy |= bool(drawn) or jitter.coarse
        return returned
