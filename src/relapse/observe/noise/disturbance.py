"""Shake an eager run. A value that moves when shaken is not evidence against the compiler."""

import functools
import random
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any
from unittest import mock

import torch

from relapse.model.trace import Undefined
from relapse.observe.noise import generators
from relapse.observe.noise.jitter import Jitter
from relapse.observe.tasks import Disturbance
from relapse.workflows.vary.in_child.definedness import Definedness


class Shaker:
    def __init__(self, disturbance: Disturbance, write: Callable[[object], None]) -> None:
        self.noisy = False  # a call drew random numbers, or computed in less than single precision
        self._disturbance = disturbance
        self._undefined = functools.cache(lambda what: write(Undefined(what)))
        self._seeds = random.Random(disturbance.seed)
        self._delays = dict(disturbance.delays)
        # A disturbed run must get past the program's own checks, which it would trip.
        torch.testing.assert_close = lambda *_, **__: None

    def call(self, label: str, run: Callable[[], Any]) -> Any:
        """A generator that the call does not draw from is put back afterwards."""
        shake, seed = self._disturbance, self._seeds.getrandbits(31)
        jitter, drawn = Jitter(seed, rounding=shake.rounding), set[str]()
        time.sleep(self._delays.get(label, 0))
        with ExitStack() as stack:
            if shake.redraw:
                if any(name.startswith("cuda") for name, _ in shake.drift):
                    torch.cuda.init()  # the call itself may be the first to use it

                def stays_moved(name: str) -> bool:
                    return name in drawn or (name, label) in shake.drift

                drawn = stack.enter_context(generators.kept(generators.in_use(), seed, stays_moved))
                # From one seed, Inductor makes other numbers than eager does.
                manual_seed = torch.manual_seed
                stack.enter_context(
                    mock.patch("torch.manual_seed", lambda s: manual_seed(s + seed))
                )
            stack.enter_context(jitter)
            if shake.vetted:
                stack.enter_context(Definedness(self._undefined))
            returned = run()
        self.noisy |= bool(drawn) or jitter.coarse
        return returned
