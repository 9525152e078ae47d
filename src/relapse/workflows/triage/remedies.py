"""Finds which options of torch.compile matter, and which changes were seen to cure the bug."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from relapse.model.case import LADDER
from relapse.model.settings import Settings
from relapse.workflows.triage.blame import CACHES, Blame
from relapse.workflows.triage.experiments import Experiment, Inquiry
from relapse.workflows.vary.neighbours import option_changes

_INDUCTOR = "torch._inductor.config."

# Settings that are known to step around bugs, by the layer that reads them.
_SETTINGS: Mapping[str, Mapping[str, object]] = {
    "dynamo": {"torch._dynamo.config.specialize_float": True},
    "aotautograd": {
        "torch._functorch.config.cse": False,
        "torch._functorch.config.view_replay_for_aliased_outputs": False,
    },
    "inductor": {
        _INDUCTOR + "max_fusion_size": 1,
        _INDUCTOR + "cpp.simdlen": 1,
        _INDUCTOR + "inplace_buffers": False,
        _INDUCTOR + "allow_buffer_reuse": False,
        _INDUCTOR + "layout_optimization": False,
        _INDUCTOR + "comprehensive_padding": False,
        _INDUCTOR + "emulate_precision_casts": True,
        _INDUCTOR + "fallback_random": True,
    },
}


@dataclass(frozen=True)
class Workaround:
    """Holds a line of Python, or a case's own advice in words."""

    text: str
    is_code: bool = True


def vary_options(inquiry: Inquiry, blame: Blame) -> dict[str, tuple[Experiment, ...]]:
    """Tries each value of `mode`, `dynamic` and `fullgraph` that the program does not use."""
    if not inquiry.compiles:
        return {}

    # A mode configures Inductor, so it cannot matter to a bug that shows without Inductor.
    without_inductor = any(rung.failed for rung in blame.ladder[: len(LADDER) - 1])
    changes = [
        c for c in option_changes(inquiry.compiles) if not (c.kind == "mode" and without_inductor)
    ]
    varied = {}
    with inquiry.looking_for("the options"):
        for option in ("mode", "dynamic", "fullgraph"):
            own = (change for change in changes if change.kind == option)
            varied[option] = tuple(inquiry.attempt(c.words, c.settings) for c in own)
    return varied


def workarounds(
    inquiry: Inquiry, blame: Blame, options: Mapping[str, tuple[Experiment, ...]]
) -> tuple[Workaround, ...]:
    """Returns the cures, from the narrowest down to giving up a layer of the compiler."""
    found: list[Workaround] = []
    with inquiry.looking_for("workarounds"):
        found += (Workaround(advice, is_code=False) for advice in _declared(inquiry))
        found += map(Workaround, _settings(inquiry, blame))
    cures = [
        experiment
        for experiments in options.values()
        for experiment in experiments
        if experiment.cured
    ]
    cures += [rung for rung in blame.ladder if rung.cured][-1:]
    return (*found, *(Workaround(f"torch.compile(..., {cure.change})") for cure in cures))


def _declared(inquiry: Inquiry) -> Iterator[str]:
    for control in inquiry.target.on(inquiry.program.settings.device):
        is_own = control.workaround and control.subject == inquiry.program.subject
        if is_own and inquiry.attempt_control(control).cured:
            yield control.workaround


def _settings(inquiry: Inquiry, blame: Blame) -> Iterator[str]:
    culprit = blame.culprit
    if culprit and culprit.subsystem == "cache":  # turning it off is how it was found
        yield from (f"{key} = False" for key, (_, name) in CACHES.items() if name in culprit.names)
    elif culprit and culprit.pattern:
        yield from _curing(inquiry, {_INDUCTOR + "pattern_matcher": False})
    elif culprit and culprit.subsystem.endswith("_passes"):
        yield from _curing(inquiry, {_INDUCTOR + "disabled_passes": ",".join(culprit.names)})
    elif blame.ladder:
        yield from _curing(inquiry, _SETTINGS.get(blame.layer, {}))


def _curing(inquiry: Inquiry, settings: Mapping[str, object]) -> Iterator[str]:
    """Yields the settings that cure it alone. One run rules out a group that does not help."""
    lines = [f"{name} = {value!r}".replace("'", '"') for name, value in settings.items()]
    if not lines:
        return
    change = ", ".join(name.partition(".config.")[2] for name in settings)
    experiment = inquiry.attempt(change if len(lines) > 1 else lines[0], Settings(config=settings))
    if len(lines) == 1:
        yield from lines if experiment.cured else ()
    elif not experiment.failed:
        pairs = list(settings.items())
        yield from _curing(inquiry, dict(pairs[: len(pairs) // 2]))
        yield from _curing(inquiry, dict(pairs[len(pairs) // 2 :]))
