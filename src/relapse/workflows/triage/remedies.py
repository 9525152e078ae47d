"""Which options of torch.compile matter, and which changes were seen to cure the bug."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from relapse.model.case import LADDER
from relapse.model.settings import Settings
from relapse.workflows.triage.blame import CACHES, Blame
from relapse.workflows.triage.trials import Laboratory, Trial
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
    """A line of Python, or a case's own advice in words."""

    text: str
    is_code: bool = True


def vary_options(lab: Laboratory, blame: Blame) -> dict[str, tuple[Trial, ...]]:
    """Each value of `mode`, `dynamic` and `fullgraph` that the program does not already use."""
    if not lab.compiles:
        return {}

    # A mode configures Inductor, so it cannot matter to a bug that shows without Inductor.
    without_inductor = any(rung.failed for rung in blame.ladder[: len(LADDER) - 1])
    changes = [
        c for c in option_changes(lab.compiles) if not (c.kind == "mode" and without_inductor)
    ]
    return {
        option: tuple(lab.attempt(c.words, c.settings) for c in changes if c.kind == option)
        for option in ("mode", "dynamic", "fullgraph")
    }


def workarounds(
    lab: Laboratory, blame: Blame, options: Mapping[str, tuple[Trial, ...]]
) -> tuple[Workaround, ...]:
    """The narrowest first, down to giving up a layer of the compiler."""
    found = [Workaround(advice, is_code=False) for advice in _declared(lab)]
    found += map(Workaround, _settings(lab, blame))
    cures = [trial for trials in options.values() for trial in trials if trial.cured]
    cures += [rung for rung in blame.ladder if rung.cured][-1:]
    return (*found, *(Workaround(f"torch.compile(..., {cure.change})") for cure in cures))


def _declared(lab: Laboratory) -> Iterator[str]:
    for control in lab.target.on(lab.program.settings.device):
        is_own = control.workaround and control.subject == lab.program.subject
        if is_own and lab.attempt_control(control).cured:
            yield control.workaround


def _settings(lab: Laboratory, blame: Blame) -> Iterator[str]:
    culprit = blame.culprit
    if culprit and culprit.subsystem == "cache":  # turning it off is how it was found
        yield from (f"{key} = False" for key, (_, name) in CACHES.items() if name in culprit.names)
    elif culprit and culprit.pattern:
        yield from _curing(lab, {_INDUCTOR + "pattern_matcher": False})
    elif culprit and culprit.subsystem.endswith("_passes"):
        yield from _curing(lab, {_INDUCTOR + "disabled_passes": ",".join(culprit.names)})
    elif blame.ladder:
        yield from _curing(lab, _SETTINGS.get(blame.layer, {}))


def _curing(lab: Laboratory, settings: Mapping[str, object]) -> Iterator[str]:
    """The settings that cure it alone. One run rules out a whole group that does not help."""
    lines = [f"{name} = {value!r}".replace("'", '"') for name, value in settings.items()]
    if not lines:
        return
    change = ", ".join(name.partition(".config.")[2] for name in settings)
    trial = lab.attempt(change if len(lines) > 1 else lines[0], Settings(config=settings))
    if len(lines) == 1:
        yield from lines if trial.cured else ()
    elif not trial.failed:
        pairs = list(settings.items())
        yield from _curing(lab, dict(pairs[: len(pairs) // 2]))
        yield from _curing(lab, dict(pairs[len(pairs) // 2 :]))
