"""This module serves --save-repro: it saves a slice of a faulty graph, or else all of it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from torch.fx import GraphModule

from relapse.observe.lockstep import saving
from relapse.observe.lockstep.accuracy import Fault
from relapse.observe.lockstep.locate import Blamed
from relapse.observe.lockstep.sample import Sample
from relapse.observe.lockstep.slices.flattening import flattened
from relapse.observe.lockstep.slices.search import SliceSearch


class SavedRepro(NamedTuple):
    files: tuple[str, ...]  # the script, and any file beside it
    remark: str  # what the script has, or why there is none
    blamed: Blamed | None  # the operator to name, which a slice may know better


class Reproducer:
    """This makes the repro of one call of one graph. `faults` has the gravest first."""

    def __init__(self, graph: Any, backend: Any, sample: Sample, faults: Sequence[Fault]) -> None:
        self._graph, self._backend, self._sample, self._fault = graph, backend, sample, faults[0]
        # The fault may need the checkpoints, so the graph is searched with them too if need be.
        forms = (flattened(graph), graph) if SliceSearch.can_cut(graph, backend, sample) else ()
        self._searches = [SliceSearch(form, backend, sample, faults) for form in forms if form]

    def guess(self) -> Blamed | None:
        """Returns an operator if a slice that the wrong values point to goes wrong by itself."""
        is_worth_it = self._searches and self._fault.proven
        return self._searches[0].guess() if is_worth_it else None

    def save(self, blamed: Blamed | None) -> SavedRepro:
        if not isinstance(self._graph, GraphModule):
            return SavedRepro((), "an exported model cannot be written as a script", blamed)
        try:
            return self._saved(blamed)
        except Exception as error:  # the fault is still to be reported
            said = str(error).strip().partition("\n")[0]
            return SavedRepro((), f"writing it raised {type(error).__name__}: {said}", blamed)

    def _saved(self, blamed: Blamed | None) -> SavedRepro:
        sample, search = self._sample, None
        for search in self._searches:
            search.run(blamed)
            if search.best:
                break
        if search and search.best:
            draft, text = search.best.drafted.draft, search.best.verified.text
            kept, blamed = len(search.best.cut.steps), search.blamed(blamed)
            remark = f"{kept} of the graph's {search.size} operators, which were seen to fail alone"
        else:
            draft = saving.draft_of_whole(self._graph, sample)
            showing = saving.Showing(self._fault, sample.is_random)
            text = saving.script_of(draft, showing, self._backend)
            remark = "the whole graph, since no part of it was seen to fail alone"
        if not saving.has_public_name(self._backend):
            remark += "; it names Inductor, so put your own back end in its place"
        return SavedRepro(saving.write(sample.plan.save_repro, text, draft), remark, blamed)
