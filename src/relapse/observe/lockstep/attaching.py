"""This module checks the graphs of the current process, and leaves what it computes as it is."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

import torch
import torch._dynamo

from relapse.model.settings import Comparison
from relapse.model.trace import Call, Replayed
from relapse.observe import whereabouts
from relapse.observe.intercept.compiler import intercept_graphs
from relapse.observe.lockstep.graphs import Checker
from relapse.observe.tasks import Lockstep


@contextmanager
def attached(plan: Lockstep, report: Callable[[Replayed], None]) -> Iterator[Checker]:
    def current() -> Call:
        rank = whereabouts.rank()
        return Call(kind="call", label=f"in {rank}" if rank else "", place=rank)

    checker = Checker(plan, Comparison(), current, report)
    with ExitStack() as stack:
        for kind in (torch._TorchCompileInductorWrapper, torch._TorchCompileWrapper):
            stack.callback(intercept_graphs(kind, checker.beside))
        stack.callback(setattr, checker, "active", False)  # Dynamo keeps the graphs
        torch._dynamo.reset_code_caches()  # or those that it has already would go unseen
        yield checker
