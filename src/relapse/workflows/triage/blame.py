"""The layer at fault, from a ladder of back ends, and the step in it, from PyTorch's bisector."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from relapse.execution.steering import Step
from relapse.execution.steps import Steering
from relapse.execution.tasks import Tuning
from relapse.model import search
from relapse.model.case import Variant
from relapse.model.claims import Returns
from relapse.model.finding import Answer
from relapse.workflows.triage.trials import Laboratory, Trial

# Each back end runs one layer more than the one before it.
LADDER = {
    "eager": "dynamo",
    "aot_eager": "aotautograd",
    "aot_eager_decomp_partition": "decompositions",
    "inductor": "inductor",
}
# In the order in which they act on a graph.
_SUBSYSTEMS = {
    "aot_eager_decomp_partition": ("decomposition",),
    "inductor": (
        "pre_grad_passes",
        "joint_graph_passes",
        "post_grad_passes",
        "cudagraphs",
        "lowerings",
    ),
}
# The outer cache first, since turning the inner one off turns off both.
CACHES = {
    "torch._functorch.config.enable_autograd_cache": ("aotautograd", "AOTAutogradCache"),
    "torch._inductor.config.fx_graph_cache": ("inductor", "FxGraphCache"),
}


@dataclass(frozen=True)
class Culprit:
    subsystem: str
    names: tuple[str, ...]  # several where the runs between them failed in another way
    pattern: str = ""  # the one that the pass applied, where leaving it out is a cure


@dataclass(frozen=True)
class Blame:
    layer: str  # empty if no rung shows the bug
    ladder: tuple[Trial, ...] = ()
    culprit: Culprit | None = None

    @property
    def certain(self) -> bool:
        """False if a lower rung failed in another way, and so could be hiding the bug."""
        return bool(self.layer) and all(t.answer is not Answer.UNTESTABLE for t in self.ladder)


def blame(lab: Laboratory) -> Blame:
    if not lab.compiles:
        lab.notes.append("It does not call torch.compile, so no back end or option was varied.")
        exports = isinstance(lab.program, Variant) or "torch/export/" in lab.failure.traceback
        return Blame("export" if exports else "")
    if _is_about_generated_code(lab):
        lab.notes.append("The claim is about generated code, which only Inductor has.")
        return Blame("inductor")

    own = {options.get("backend", "inductor") for options in lab.compiles}
    ladder = []
    for backend, layer in LADDER.items():
        change = f'backend="{backend}"'
        if own == {backend}:
            ladder.append(Trial(change, Answer.PRESENT, lab.reason))
        else:
            ladder.append(lab.attempt(change, Tuning(compile={"backend": backend})))
        if ladder[-1].failed:
            found = Blame(layer, tuple(ladder))
            return _narrowed(lab, found, backend) if backend in _SUBSYSTEMS else found
    lab.notes.append("It fails only with its own back end, and with none of PyTorch's.")
    return Blame("", tuple(ladder))


def _is_about_generated_code(lab: Laboratory) -> bool:
    claims = lab.program.claims if isinstance(lab.program, Variant) else ()
    return any(c.says == lab.failure.name and not isinstance(c, Returns) for c in claims)


def _narrowed(lab: Laboratory, found: Blame, backend: str) -> Blame:
    def attempt(change: str, subsystem: str = "", steps: int = 0, pattern: str = "") -> Trial:
        steering = Steering(backend, subsystem, steps, pattern)
        return lab.attempt(change, Tuning(compile={"backend": backend}), steering)

    if not attempt("under the bisector").failed:
        return _in_a_cache(lab, found)
    everything, all_tried = lab.trace.steps, True
    for subsystem in _SUBSYSTEMS[backend]:
        steps = [step for step in everything if step.subsystem == subsystem]
        off = attempt(f"without {subsystem}", subsystem) if steps else None
        if off is None or off.failed:
            continue
        if not off.cured:
            lab.notes.append(
                f"Without {subsystem} it fails in another way, so they may be at fault."
            )
            all_tried = False
            continue

        # The answer at n is for the run in which the first n steps are on.
        answers: list[Answer | None] = [Answer.ABSENT, *[None] * (len(steps) - 1), Answer.PRESENT]
        guesses = _guesses(
            steps, died_in_it=bool(lab.failure.wrappers) and everything[-1] is steps[-1]
        )
        while (count := _next(answers, guesses)) is not None:
            change = f"with {count} of {len(steps)} {subsystem}"
            answers[count] = attempt(change, subsystem, count).answer
        edge = search.changes(answers)[0]
        suspects = steps[edge.before : edge.after]
        patterns = dict.fromkeys(name for step in suspects[::-1] for name in step.patterns[::-1])
        cures = (name for name in patterns if attempt(f"without {name}", pattern=name).cured)
        names = tuple(dict.fromkeys(step.name for step in suspects))
        return replace(found, culprit=Culprit(subsystem, names, next(cures, "")))

    if found.layer == "decompositions" and all_tried:
        lab.notes.append("It fails with every decomposition off, which leaves the partitioner.")
        return replace(found, layer="aotautograd")
    return found


def _guesses(steps: Sequence[Step], *, died_in_it: bool) -> list[int]:
    """Two runs can confirm a good guess, where halving takes five or more."""
    if died_in_it:
        return [len(steps) - 1]
    busy = [index for index, step in enumerate(steps) if step.patterns]
    return [busy[-1], busy[-1] + 1] if busy else []


def _next(answers: search.Answers, guesses: Sequence[int]) -> int | None:
    edge = search.changes(answers)[0]
    if answers.count(Answer.UNTESTABLE) >= search.PATIENCE:
        return None
    open_guesses = (g for g in guesses if edge.before < g < edge.after and answers[g] is None)
    return next(open_guesses, None) or search.next_build(answers)


def _in_a_cache(lab: Laboratory, found: Blame) -> Blame:
    """The bisector turns the caches off, so every step that it tried would seem to be a cure."""
    for setting, (layer, name) in CACHES.items():
        if lab.attempt(f"without {name}", Tuning(config={setting: False})).cured:
            return replace(found, layer=layer, culprit=Culprit("cache", (name,)))
    lab.notes.append("The bug does not show under PyTorch's bisector, so no pass is named.")
    return found
