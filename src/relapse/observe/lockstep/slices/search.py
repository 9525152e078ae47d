"""This module searches for a small slice of a faulty graph that still goes wrong.

The wrong values say where to look first. Failing that, a slice grows from the operator that is
blamed, since a fusion needs its neighbours. Then steps are taken out, and the inputs made plain.
"""

import os
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import torch
from torch.fx import GraphModule, Node

from relapse.observe.lockstep import locate
from relapse.observe.lockstep.accuracy import Fault
from relapse.observe.lockstep.locate import Blamed
from relapse.observe.lockstep.modes import is_collective
from relapse.observe.lockstep.sample import Sample
from relapse.observe.lockstep.slices.anatomy import Anatomy, Steps
from relapse.observe.lockstep.slices.drafts import DraftedSlice, Slice, drafted
from relapse.observe.lockstep.slices.flattening import stand_ins
from relapse.observe.lockstep.slices.spelling import Unspellable
from relapse.observe.lockstep.slices.trials import SliceJudge, Verified, is_like
from relapse.source.layout import count_lines

_MOST_TRIALS = 100
_MOST_SECONDS = 120.0  # of the processor, so that a busy machine gives the same slice
_NEAR = 10  # steps around the wrong value, which are tried before any operator is blamed
_AFTERWARDS = (20, 60)
_GROWTH = (4, 10, 24, 60, 150)
_SHORT = 22  # lines; from there on, `minimize` does better
_TRIALS_ONCE_SHORT = 10
_LEAST_SHRUNK = 8  # a smaller size may well be a part of the fault


class _Spent(Exception):
    """This is raised when the search has had its time or its trials."""


@dataclass(frozen=True)
class FailingSlice:
    cut: Slice
    drafted: DraftedSlice
    verified: Verified

    @property
    def wrong(self) -> list[Node]:
        """Returns the node whose value or gradient is wrong, and any that it shares memory with."""
        fault, drafted = self.verified.showing.fault, self.drafted
        keys = filter(None, (fault.key, fault.other))
        return [(drafted.outputs if k.role == "output" else drafted.inputs)[k.index] for k in keys]


class SliceSearch:
    """This searches one call of one graph. `best` has the smallest slice that was seen to fail."""

    def __init__(
        self, graph: GraphModule, backend: Any, sample: Sample, faults: Sequence[Fault]
    ) -> None:
        self.best: FailingSlice | None = None
        self._graph, self._sample, self._fault = graph, sample, faults[0]
        self._alike = [fault for fault in faults if is_like(fault, faults[0])]
        self._judge = SliceJudge(backend, sample, faults[0])
        self._dynamic = any(type(value) is int for value in sample.inputs)
        self._tried: list[Slice] = []
        self._most_trials = _MOST_TRIALS
        self._seconds = 0.0
        self._largest = 1, 0.0  # the steps of the largest trial so far, and the time that it took
        self._given: tuple[Steps, dict[Node, torch.Tensor]] = (), {}

    @staticmethod
    def can_cut(graph: Any, backend: Any, sample: Sample) -> bool:
        """Says whether this process can try slices alone, with no other rank to wait for."""
        if sample.collectives or not (isinstance(graph, GraphModule) and backend):
            return False
        modules = (one for one in graph.modules() if isinstance(one, GraphModule))
        plain = (torch.Tensor, torch.nn.Parameter, int, float, bool, str, type(None))
        return all(type(value) in plain for value in sample.inputs) and not any(
            is_collective(node.target) for module in modules for node in module.graph.nodes
        )

    @property
    def size(self) -> int:
        return len(self._anatomy.steps)

    def guess(self) -> Blamed | None:
        """Tries where the wrong values point. That costs far less than opening the graph up."""
        with self._as_far_as_it_goes():
            anatomy, wrong = self._anatomy, self._wrong
            if self._try_steps(anatomy.around(wrong, anatomy.steps)[:_NEAR]) or self._fault.other:
                return self.blamed(None)
            if self._fault.is_backward:  # it lies soon after the last input with a wrong gradient
                start = self._last_use(wrong)
                any(self._try_steps(anatomy.steps[start : start + size]) for size in _AFTERWARDS)
            else:
                self._halve(anatomy.behind(wrong[0], anatomy.steps))
        return self.blamed(None)

    def run(self, blamed: Blamed | None) -> None:
        with self._as_far_as_it_goes():
            seeds = self._steps_of(blamed)
            if not self.best and (seeds or self._fault.other):
                self._grow(seeds or self._wrong)
            if not self.best:
                self._search_blindly()
            if self.best:
                self._drop_the_unrelated(boldly=True)
                self._halve(() if seeds or self._fault.other else self.best.cut.steps)
                self._thin_out(self.best.cut.steps, seeds)
        self._most_trials = len(self._tried) + 12
        self._seconds = min(self._seconds, 3 / 4 * _MOST_SECONDS)
        with self._as_far_as_it_goes():
            if self.best:
                self._simplify()

    def blamed(self, before: Blamed | None) -> Blamed | None:
        """Returns the operator to name, now that the slice is known."""
        own = self._steps_of(before) if self.best else []
        if not self.best or (len(own) == 1 and own[0] in self.best.cut.steps):
            return before
        steps, fault = self.best.cut.steps, self.best.verified.showing.fault
        found = locate.giver_of(self.best.wrong[0], fault.key.role, steps)
        return found._replace(isolated=len(steps) == 1) if found else before

    def _steps_of(self, blamed: Blamed | None) -> list[Node]:
        found = stand_ins(self._graph, blamed.node) if blamed and blamed.isolated else []
        return [node for node in found if node in self._anatomy.writes]

    def _as_far_as_it_goes(self) -> suppress:
        # A graph may not come apart, as inside a transform, and its fault is still to be reported.
        return suppress(Exception)

    @cached_property
    def _anatomy(self) -> Anatomy:
        return Anatomy(self._graph, self._sample)

    @cached_property
    def _wrong(self) -> list[Node]:
        """Returns the nodes of the wrong value that is likely to lie nearest to the fault."""
        anatomy = self._anatomy

        def distance(nodes: list[Node]) -> int:
            if self._fault.is_backward:  # what goes wrong spoils all that comes before
                return -self._last_use(nodes)
            return len(anatomy.behind(nodes[0], anatomy.steps))

        each = (
            [n for k in (f.key, f.other) if k and (n := locate.node_of(self._graph, k))]
            for f in self._alike
        )
        return min(filter(None, each), key=distance, default=[])

    def _last_use(self, nodes: list[Node]) -> int:
        users = (user for node in nodes for user in node.users if user in self._anatomy.writes)
        return max(map(self._anatomy.steps.index, users), default=0)

    def _grow(self, seeds: list[Node]) -> None:
        order = self._anatomy.around(seeds, self._anatomy.steps)
        for size in (len(seeds), *(size for size in _GROWTH if size > len(seeds))):
            if size > 2 / 3 * len(self._anatomy.steps) > _NEAR or self._try_steps(order[:size]):
                return

    def _search_blindly(self) -> None:
        anatomy = self._anatomy
        is_forward = self._wrong and not self._fault.is_backward
        behind = anatomy.behind(self._wrong[0], anatomy.steps) if is_forward else ()
        for steps in dict.fromkeys(filter(None, (behind, anatomy.steps))):
            self._halve(steps)
            # The graph is known to fail, so it is compiled as a slice only if no half of it does.
            if self.best or self._try_steps(steps):
                return

    def _halve(self, steps: Steps) -> None:
        while len(steps) > _NEAR:
            half, quarter = (len(steps) + 1) // 2, len(steps) // 4
            starts = (0, len(steps) - half, quarter)
            if not any(self._try_steps(steps[start : start + half]) for start in starts):
                return
            assert self.best
            if len(self.best.cut.steps) >= len(steps):
                return
            steps = self.best.cut.steps

    def _thin_out(self, steps: Steps, seeds: Sequence[Node]) -> None:
        """Takes out ever smaller groups of steps, those far from the fault first."""
        assert self.best
        anatomy, group, is_short = self._anatomy, max(len(steps) // 2, 1), False
        while group:
            near = anatomy.around([s for s in seeds if s in steps] or self.best.wrong, steps)
            steps = self.best.cut.steps
            order = [step for step in reversed(dict.fromkeys((*near, *steps))) if step in steps]
            for start in range(0, len(order), group):
                if not is_short and count_lines(self.best.verified.text) <= _SHORT:
                    is_short, self._most_trials = True, len(self._tried) + _TRIALS_ONCE_SHORT
                out = order[start : start + group]
                if self._try_steps(step for step in self.best.cut.steps if step not in out):
                    self._drop_the_unrelated()
            group = min(group // 2, max(len(self.best.cut.steps) // 2, 1))

    def _drop_the_unrelated(self, *, boldly: bool = False) -> None:
        """Keeps what the wrong value comes from, or `boldly` what a wrong gradient does."""
        assert self.best
        anatomy, steps, wrong = self._anatomy, self.best.cut.steps, self.best.wrong
        if self._fault.is_backward:
            related = anatomy.ahead(wrong, steps) if boldly else ()
        else:
            related = tuple(step for node in wrong for step in anatomy.behind(node, steps))
        if not self._try_steps(related):
            self._try_steps(anatomy.around(wrong, steps))

    def _simplify(self) -> None:
        """Makes the changes that the fault survives: all at once if it can, or else one by one."""
        assert self.best
        wrong, inputs = frozenset(self.best.wrong), self.best.drafted.inputs
        learned = wrong if self._fault.is_backward else frozenset()
        changes: list[dict[str, Any]] = [
            {"dense": True, "drawn": frozenset(inputs)},
            {"returned": wrong},
            {"learned": learned},
            {"static": True},
        ]
        together = replace(self.best.cut, **{k: v for change in changes for k, v in change.items()})
        if self._try(self._shrunk(together)):
            return
        if not self._try(together):
            for change in changes:
                self._try(replace(self.best.cut, **change))
            if not self.best.cut.drawn and not self._try(
                replace(self.best.cut, drawn=frozenset(inputs))
            ):
                self._try(replace(self.best.cut, dense=True))
                self._try(self._shrunk(self.best.cut))
                self._draw_each()
            self._try(self._shrunk(self.best.cut))

    def _draw_each(self) -> None:
        assert self.best
        given = self._given_to(self.best.cut.steps)
        for node in sorted(given, key=lambda node: -given[node].numel()):
            self._try(replace(self.best.cut, drawn=self.best.cut.drawn | {node}))

    def _shrunk(self, cut: Slice) -> Slice:
        """Returns the slice with each size made small that eager allows to be."""
        given = self._given_to(cut.steps)
        if self._anatomy.has_integers & {*given, *cut.steps}:
            return cut  # on a GPU, an index that is out of range would end the process
        found = {size for value in given.values() for size in value.shape}
        unused = (size for size in range(4, 99) if size not in found)
        for size in sorted(size for size in found if size >= _LEAST_SHRUNK and not cut.sizes):
            smaller = replace(cut, sizes={**cut.sizes, size: min(next(unused, size), size)})
            draft = self._drafted(smaller)
            cut = smaller if draft and self._judge.works(draft.draft) else cut
        return cut

    def _try_steps(self, steps: Iterable[Node]) -> bool:
        chosen = self._anatomy.whole(list(steps))
        is_smaller = not self.best or len(chosen) < len(self.best.cut.steps)
        return bool(chosen) and is_smaller and self._try(Slice(chosen))

    def _try(self, cut: Slice) -> bool:
        if cut in self._tried or not (slice_ := self._drafted(cut)):
            return False
        if self.best and slice_.draft.is_like(self.best.drafted.draft):
            return False
        # A run that outlasts its time limit is ended, and leaves no script at all.
        steps, seconds = self._largest
        expected = seconds * max(2, len(cut.steps) / steps)
        is_late = time.monotonic() + expected > self._sample.plan.slicing_ends_at
        if is_late or self._seconds > _MOST_SECONDS or len(self._tried) >= self._most_trials:
            raise _Spent
        self._tried.append(cut)
        started, used = time.monotonic(), _processor_seconds()
        verified = self._judge.shown_by(slice_.draft)
        self._seconds += _processor_seconds() - used
        self._largest = max(self._largest, (len(cut.steps), time.monotonic() - started))
        if verified:
            self.best = FailingSlice(cut, slice_, verified)
        return bool(verified)

    def _drafted(self, cut: Slice) -> DraftedSlice | None:
        with suppress(Unspellable):
            return drafted(self._anatomy, cut, self._given_to(cut.steps), self._dynamic)
        return None

    def _given_to(self, steps: Steps) -> dict[Node, torch.Tensor]:
        if self._given[0] != steps:
            self._given = steps, self._anatomy.given_to(steps)
        return self._given[1]


def _processor_seconds() -> float:
    return sum(os.times()[:4])
