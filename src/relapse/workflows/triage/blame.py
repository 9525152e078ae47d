"""Finds the layer at fault, from a ladder of back ends."""

from dataclasses import dataclass, replace

from relapse.model.case import LADDER
from relapse.model.claims import Returns
from relapse.model.outcome import Answer
from relapse.model.settings import Settings
from relapse.model.trace import Compiled
from relapse.workflows.triage.culprit import Culprit, StepSearch
from relapse.workflows.triage.experiments import Experiment, Inquiry

# The outer cache first, since turning the inner one off turns off both.
CACHES = {
    "torch._functorch.config.enable_autograd_cache": ("aotautograd", "AOTAutogradCache"),
    "torch._inductor.config.fx_graph_cache": ("inductor", "FxGraphCache"),
}


@dataclass(frozen=True)
class Blame:
    layer: str  # empty if no rung shows the bug
    ladder: tuple[Experiment, ...] = ()
    culprit: Culprit | None = None

    @property
    def certain(self) -> bool:
        """Says whether no lower rung failed in another way, which could be hiding the bug."""
        return bool(self.layer) and all(t.answer is not Answer.UNTESTABLE for t in self.ladder)


def blame(inquiry: Inquiry) -> Blame:
    if not inquiry.compiles:
        inquiry.notes.append("It does not call torch.compile, so no back end or option was varied.")
        exports = (
            inquiry.outcome.trace.all(Compiled) or "torch/export/" in inquiry.failure.traceback
        )
        return Blame("export" if exports else "")
    if _is_about_generated_code(inquiry):
        inquiry.notes.append("The claim is about generated code, which only Inductor has.")
        return Blame("inductor")

    ladder: list[Experiment] = []
    with inquiry.looking_for("the layer"):
        return _climbing(inquiry, ladder)
    return Blame("", tuple(ladder))


def _climbing(inquiry: Inquiry, ladder: list[Experiment]) -> Blame:
    own = {options.get("backend", "inductor") for options in inquiry.compiles}
    for backend, layer in LADDER.items():
        change = f'backend="{backend}"'
        if own == {backend}:
            ladder.append(Experiment(change, Answer.PRESENT, inquiry.reason))
        else:
            ladder.append(inquiry.attempt(change, Settings(compile={"backend": backend})))
        if ladder[-1].failed:
            found = Blame(layer, tuple(ladder))
            if layer in ("decompositions", "inductor"):
                with inquiry.looking_for("the pass"):
                    return _narrowed(inquiry, found, backend)
            return found
    inquiry.notes.append("It fails only with its own back end, and with none of PyTorch's.")
    return Blame("", tuple(ladder))


def _is_about_generated_code(inquiry: Inquiry) -> bool:
    return any(
        c.says == inquiry.failure.name and not isinstance(c, Returns)
        for c in inquiry.program.claims
    )


def _narrowed(inquiry: Inquiry, found: Blame, backend: str) -> Blame:
    search = StepSearch(inquiry, backend)
    if not search.shows_bug:
        return _in_a_cache(inquiry, found)
    culprit = search.culprit()
    if culprit is None or not culprit.pattern:
        inquiry.notes += (
            f"Without {subsystem} it fails in another way, so the fault may lie there."
            for subsystem in search.unsettled
        )
    if found.layer == "decompositions" and not (culprit or search.unsettled):
        inquiry.notes.append("It fails with every decomposition off, which leaves the partitioner.")
        return replace(found, layer="aotautograd")
    return replace(found, culprit=culprit)


def _in_a_cache(inquiry: Inquiry, found: Blame) -> Blame:
    """Tries each cache. The bisector turns them off, so its every step would seem a cure."""
    for setting, (layer, name) in CACHES.items():
        if inquiry.attempt(f"without {name}", Settings(config={setting: False})).cured:
            return replace(found, layer=layer, culprit=Culprit("cache", (name,)))
    inquiry.notes.append("The bug does not show under PyTorch's bisector, so no pass is named.")
    return found
