"""This module finds out which of a pass's edits can stay, in few compiled runs.

An eager run costs a tenth of a compiled one or less, so edits are sifted by eager runs first, and
those that are left are tried together.
"""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Protocol

from relapse.source.candidate import Candidate, Edit, size_of
from relapse.source.observations import Observations

Group = tuple[int, ...]  # indices into the edits of one sweep
_FEW = 4  # halving a group this small costs more runs than trying its edits one by one


class Oracle(Protocol):
    """Runs candidates for the search.

    Its methods remember their answers, and `jobs` of its `threads` may call them at once.
    """

    jobs: int
    threads: ThreadPoolExecutor

    def survey(self, source: str) -> Observations: ...

    def works(self, source: str) -> bool:
        """Says whether it runs to its end in eager."""

    def shows(self, source: str) -> bool:
        """Says whether it works, and shows the bug when compiled."""


class EditSearch:
    """Tries groups of edits on one program, splitting each group that loses the bug."""

    def __init__(
        self, program: Candidate, edits: Sequence[Edit], oracle: Oracle, *, may_grow: bool
    ) -> None:
        self.refused: list[Edit] = []  # each lost the bug on its own
        self._program, self._edits, self._oracle = program, edits, oracle
        self._may_grow = may_grow
        self._sources: dict[Group, str | None] = {(): program.source}

    def in_eager(self) -> str:
        """Returns the program with every edit that eager allows, whatever becomes of the bug."""
        everything = tuple(range(len(self._edits)))
        return self._source(self._viable((), everything)) or self._program.source

    def run(self, accept: Callable[[str], None]) -> None:
        kept: Group = ()
        queue = deque([tuple(range(len(self._edits)))])
        running: dict[Future[tuple[Group, bool]], Group] = {}  # to what was kept when it began
        while queue or running:
            while queue and len(running) < self._oracle.jobs:
                running[self._oracle.threads.submit(self._try, kept, queue.popleft())] = kept
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                base, (group, shows) = running.pop(future), future.result()
                if shows and base == kept:
                    kept += group
                    accept(self._source(kept) or self._program.source)
                elif shows:  # but not yet together with what another thread has had kept
                    queue.appendleft(group)
                elif len(group) == 1:
                    self.refused.append(self._edits[group[0]])
                else:
                    parts = _halves(group) if len(group) > _FEW else [(i,) for i in group]
                    queue.extendleft(reversed(parts))

    def _try(self, kept: Group, group: Group) -> tuple[Group, bool]:
        viable = self._viable(kept, group)
        source = self._source(kept + viable)
        if source is None or source == self._source(kept):
            return (), False
        return viable, self._oracle.shows(source)

    def _viable(self, kept: Group, group: Group) -> Group:
        """Returns the part of `group` that still works in eager.

        Edits that change nothing stay in it.
        """
        before, after = self._source(kept), self._source(kept + group)
        if before == after:
            return group
        if before and after:
            smaller = self._may_grow or size_of(after) < size_of(before)
            if smaller and self._oracle.works(after):
                return group
        if len(group) == 1:
            return ()
        first, second = _halves(group)
        first = self._viable(kept, first)
        return first + self._viable(kept + first, second)

    def _source(self, group: Group) -> str | None:
        key = tuple(sorted(group))
        if key not in self._sources:
            self._sources[key] = self._program.candidate(self._edits[index] for index in key)
        return self._sources[key]


def _halves(group: Group) -> list[Group]:
    return [group[: len(group) // 2], group[len(group) // 2 :]]


def deepest_cut(
    program: Candidate,
    cuts: Sequence[Iterable[Edit]],
    oracle: Oracle,
    accept: Callable[[str], None],
) -> None:
    """Finds the deepest cut that keeps the bug.

    The cuts go ever deeper, so once one loses the bug the rest would too.

    Each cut is a choice of edits, of which the first that works in eager is taken.
    """

    def attempt(index: int) -> tuple[str | None, bool]:
        sources = (program.candidate([edit]) for edit in cuts[index])
        source = next((s for s in sources if s and s != program.source and oracle.works(s)), None)
        return source, source is not None and oracle.shows(source)

    left = list(range(len(cuts)))
    while left:
        parts = oracle.jobs + 1
        probes = sorted({left[len(left) * part // parts] for part in range(1, parts)})
        for index, (source, shows) in zip(probes, oracle.threads.map(attempt, probes), strict=True):
            if source is None:
                left = [other for other in left if other != index]
            elif shows:
                accept(source)
                left = [other for other in left if other > index]
            else:
                left = [other for other in left if other < index]
