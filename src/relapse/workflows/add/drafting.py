"""Draft a case from a reduced script, run it as the suite would, and declare what was seen."""

import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path

from relapse.builds.provider import BuildSpec, provide
from relapse.execution.runner import Runner
from relapse.model.case import LADDER, Case
from relapse.model.errors import CannotTell
from relapse.model.ranges import windows_from
from relapse.model.retries import Flaky
from relapse.model.verdict import Observation
from relapse.model.versions import Version
from relapse.workflows import suite
from relapse.workflows.add import near_misses
from relapse.workflows.add.files import Draft, claim_of, signature_of, symptom_of
from relapse.workflows.add.near_misses import Option, Switch
from relapse.workflows.cases import observe
from relapse.workflows.minimize import standalone
from relapse.workflows.minimize.passes.preparing import backend_of
from relapse.workflows.minimize.program import Program
from relapse.workflows.minimize.session import Outcome
from relapse.workflows.minimize.trials import Trials, Way
from relapse.workflows.options import Options

# What these kinds of a script's failure become in a case, which words them differently.
_AS_A_CASE = {("mismatch", "mismatch"), ("timeout", "hang"), ("exit", "exception")}
_HARNESSES = 24  # tried in eager
_DRAFTS = 3  # of those, run compiled


@dataclass(frozen=True, kw_only=True)
class Wishes:
    """What the user or the report has said about the case. The rest is worked out."""

    issue: int
    link: str = ""
    title: str = ""
    symptom: str | None = None
    area: str | None = None


def draft(outcome: Outcome, wishes: Wishes, trials: Trials, say: Callable[[str], None]) -> Draft:
    program = Program(outcome.core, trials.survey(outcome.core))
    say("looking for near misses")
    found = near_misses.switches(program, trials)
    say("running the case as the suite would")
    options = tuple({o.control: o for o in near_misses.options(program)}.values())
    # A parameter is a closure's variable to Dynamo, and that alone can hide a bug.
    choices = [found, *([switch] for switch in found if found[1:]), *([[]] if found else [])]
    bench = _Bench(partial(trials.runner, Way.FORK), trials.options)
    for switches in choices:
        for tried in islice(_drafts(program, outcome, wishes, trials, switches), _DRAFTS):
            if shown := _with_its_signature(tried, bench, trials):
                controlled = replace(shown, controls=(*switches, *options))
                good = bench.passing_controls(controlled)
                if all(switch in good for switch in switches):
                    return replace(controlled, controls=good)
                break
    raise CannotTell("The reduced script does not show its bug when it is run as a case.")


def _drafts(
    program: Program, outcome: Outcome, wishes: Wishes, trials: Trials, switches: Sequence[Switch]
) -> Iterator[Draft]:
    """Those whose repro passes its own check without the compiler."""
    failure, machine, rate = outcome.failure, trials.machine, trials.rate
    layer = LADDER.get(backend_of(program) or "eager", "inductor")
    device = "cuda" if "cuda" in outcome.core else "cpu"
    hardware = machine.gpu.name if device == "cuda" and machine.gpu else f"CPU {machine.cpu}"
    wiring = [switch.wiring for switch in switches]
    harnesses = standalone.harnesses(program, trials.finding(outcome.core), wiring)
    for harness in islice(harnesses, _HARNESSES):
        tried = Draft(
            issue=wishes.issue,
            link=wishes.link or f"https://github.com/pytorch/pytorch/issues/{wishes.issue}",
            title=claim_of(wishes.title, failure),
            symptom=wishes.symptom or symptom_of(wishes.title, failure),
            area=wishes.area or layer.replace("decompositions", "inductor"),
            layer=layer,
            device=device,
            harness=harness,
            signature=signature_of(failure, trials.options.limit),
            controls=tuple(switches),
            # Such bugs are often mended by falling back to eager, which leaves no graph here.
            graphless=layer == "dynamo" or "forward_ad" in outcome.core,
            measured_from=str(machine.version),
            flaky=rate and Flaky(hits=rate.hits, tries=rate.tries, on=hardware, fresh=True),
        )
        if not trials.eager(tried.repro).failure:
            yield tried


def _with_its_signature(tried: Draft, bench: "_Bench", trials: Trials) -> Draft | None:
    """None unless the case shows the script's bug, and the repro fails on its own too."""
    seen = bench.observe(tried)
    bug, failure = trials.bug, seen.failure
    if not bug or not failure or seen.invalid:
        return None
    same = bug.is_like(failure) or (bug.failure.kind, failure.kind) in _AS_A_CASE
    if not same or not (failure.kind == "hang" or trials.rate or trials.plainly(tried.repro)):
        return None
    return replace(tried, signature=signature_of(failure, trials.options.limit))


class _Bench:
    """Runs a draft from the very files that it would become."""

    def __init__(
        self, runner: Callable[[], AbstractContextManager[Runner]], options: Options
    ) -> None:
        self._runner = runner
        # A case's hang has its own deadline, for which the limit must leave room.
        self._options = Options(
            attempts=options.attempts, limit=options.limit and 2 * options.limit
        )

    def observe(self, tried: Draft, control: str = "") -> Observation:
        with tempfile.TemporaryDirectory(prefix="relapse-") as root, self._runner() as runner:
            case = load(tried.write(Path(root))[1])
            (variant,) = (
                v for v in case.variants() if v.role != "eager" and v.control_name == control
            )
            return observe(variant, runner, self._options)

    def passing_controls(self, tried: Draft) -> tuple[Switch | Option, ...]:
        seen = ((control, self.observe(tried, control.control)) for control in tried.controls)
        return tuple(c for c, run in seen if not (run.failure or run.invalid or run.skipped))


def load(module: Path) -> Case:
    (case,) = suite.load_module(module)
    return case


def with_range(
    case: Draft,
    specs: Sequence[BuildSpec],
    env: Mapping[str, str],
    options: Options,
    say: Callable[[str], None],
) -> tuple[Draft, list[str]]:
    """The case with the range that these builds show, and notes on those that it does not fit."""
    measured, notes = {case.measured_from: True}, []
    for spec in specs:
        say(f"running the case on {spec.build}")
        try:
            with provide(spec) as build, Runner(build, env=env, warm_up=False) as runner:
                bench = _Bench(lambda: nullcontext(runner), options)
                version = str(runner.machine.version)
                seen, controls = bench.observe(case), bench.passing_controls(case)
        except CannotTell as error:
            notes.append(f"{spec.build} was left out: {error}")
            continue
        if seen.invalid or seen.skipped:
            notes.append(f"{version} was left out: {seen.invalid or seen.skipped}")
        elif seen.failure and not case.signature.matches(seen.failure):
            notes.append(f"{version} was left out: it fails in another way, {seen.failure}")
        else:
            measured[version] = seen.failure is not None
            failing = [control.control for control in case.controls if control not in controls]
            notes += [f"the control {name} does not pass on {version}" for name in failing]
    oldest = min(measured, key=lambda version: Version.parse(version).order)
    return replace(case, broken=windows_from(measured), measured_from=oldest), notes
