"""Drafts a case from a reduced script, runs it as the suite would, and declares what was seen."""

import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice, product
from pathlib import Path

from relapse.builds.provider import BuildSpec, provide
from relapse.judge.bench import Bench
from relapse.judge.options import Options
from relapse.judge.pool import Pool
from relapse.model.case import LADDER, Case
from relapse.model.entries import Surroundings
from relapse.model.errors import CannotTell
from relapse.model.outcome import Outcome, State
from relapse.model.program import Program
from relapse.model.ranges import windows_from
from relapse.model.retries import Flaky
from relapse.model.versions import Version
from relapse.source import standalone
from relapse.source.candidate import Candidate, Edit
from relapse.source.preparing import backend_of
from relapse.workflows import suite
from relapse.workflows.add import devices, near_misses
from relapse.workflows.add.files import Draft, claim_of, raises_of, signature_of, symptom_of
from relapse.workflows.add.near_misses import Option, Switch
from relapse.workflows.minimize.candidates import Candidates
from relapse.workflows.minimize.checks import OwnChecks
from relapse.workflows.minimize.schedule import Reduction
from relapse.workflows.minimize.session import Minimized

_HARNESSES = 24  # tried in eager
_DRAFTS = 3  # of those, run compiled


@dataclass(frozen=True, kw_only=True)
class Naming:
    """Holds what the user or the report has said about the case. The rest is worked out."""

    issue: int
    link: str = ""
    title: str = ""
    symptom: str | None = None
    area: str | None = None


def draft(
    minimized: Minimized, naming: Naming, candidates: Candidates, say: Callable[[str], None]
) -> Draft:
    if not minimized.finished:
        say("looking for the layer at fault")
        minimized = _on_its_cheapest_backend(minimized, candidates)
    program = Candidate(minimized.core, candidates.survey(minimized.core))
    say("looking for near misses")
    found = near_misses.switches(program, candidates)
    say("running the case as the suite would")
    options = tuple({o.control: o for o in near_misses.options(program)}.values())
    # A parameter is a closure's variable to Dynamo, and that alone can hide a bug.
    choices = [found, *([switch] for switch in found if found[1:]), *([[]] if found else [])]
    placed = devices.wiring(program, _device_of(program))
    placings = [placed, []] if placed else [[]]
    # A control that compiles nothing makes the case `graphless`, so any other is preferred.
    for graphless, switches, placing in product((False, True), choices, placings):
        drafts = _drafts(program, minimized, naming, candidates, switches, placing)
        for tried in islice(drafts, _DRAFTS):
            if shown := _with_its_signature(tried, candidates):
                controlled = replace(shown, controls=(*switches, *options), graphless=graphless)
                good = _passing_controls(controlled, candidates.bench, candidates.surroundings)
                if all(switch in good for switch in switches) and (good or graphless):
                    return replace(controlled, controls=good, graphless=graphless and bool(good))
                break
    raise CannotTell("The reduced script does not show its bug when it is run as a case.")


def _on_its_cheapest_backend(minimized: Minimized, candidates: Candidates) -> Minimized:
    """Takes the step that names the layer, which a reduction cut short may have missed."""
    reduction = Reduction(minimized.core, candidates, OwnChecks(), lambda step, source: None)
    reduction.use_cheapest_backend()
    if reduction.current == minimized.core:
        return minimized
    failure = candidates.outcome(reduction.current).failure or minimized.failure
    return replace(minimized, core=reduction.current, failure=failure)


def _device_of(program: Candidate) -> str:
    return "cuda" if program.uses_gpu else "cpu"


def _drafts(
    program: Candidate,
    minimized: Minimized,
    naming: Naming,
    candidates: Candidates,
    switches: Sequence[Switch],
    placing: Sequence[Edit],
) -> Iterator[Draft]:
    """Yields the drafts whose repro passes its own check without the compiler."""
    failure, machine, rate = minimized.failure, candidates.bench.pool.machine, candidates.bug.rate
    layer = LADDER.get(backend_of(program) or "eager", "inductor")
    device = _device_of(program)
    hardware = machine.gpu.name if device == "cuda" and machine.gpu else f"CPU {machine.cpu}"
    wiring = [*(switch.wiring for switch in switches), *placing]
    harnesses = standalone.harnesses(program, failure, wiring)
    for harness in islice(harnesses, _HARNESSES):
        tried = Draft(
            issue=naming.issue,
            link=naming.link or f"https://github.com/pytorch/pytorch/issues/{naming.issue}",
            title=claim_of(naming.title, failure),
            symptom=naming.symptom or symptom_of(naming.title, failure),
            area=naming.area or layer.replace("decompositions", "inductor"),
            layer=layer,
            device=device,
            takes_device=bool(placing),
            harness=harness,
            signature=signature_of(failure, candidates.bench.options.limit),
            controls=tuple(switches),
            eager_raises=failure.rejection and raises_of(failure.rejection),
            measured_from=str(machine.version),
            flaky=rate and Flaky(hits=rate.hits, tries=rate.tries, on=hardware, fresh=True),
        )
        if not candidates.eager(tried.repro).failure:
            yield tried


def _with_its_signature(tried: Draft, candidates: Candidates) -> Draft | None:
    """Returns the draft with the signature that it shows as a case.

    It returns None unless the case shows the script's bug, and the repro fails on its own too.
    """
    seen, bug = _as_a_case(tried, candidates.bench, candidates.surroundings), candidates.bug
    failure = seen.failure
    if not failure or seen.state not in (State.BUG, State.FAILS):
        return None
    if not bug.is_like_in_a_case(failure):
        return None
    if not (failure.kind == "hang" or bug.rate or candidates.plainly(tried.repro)):
        return None
    return replace(tried, signature=signature_of(failure, candidates.bench.options.limit))


def _as_a_case(
    tried: Draft, bench: Bench, surroundings: Surroundings, control: str = ""
) -> Outcome:
    """Judges a draft, or one of its controls, from the very files that it would become."""
    # A case's hang has its own deadline, for which the limit must leave room.
    attempts, limit = bench.options.attempts, bench.options.limit
    bench = bench.under(Options(attempts=attempts, limit=limit and 2 * limit))
    with tempfile.TemporaryDirectory(prefix="relapse-") as root:
        variants = load(tried.write(Path(root))[1]).variants()
        (variant,) = (v for v in variants if v.role != "eager" and v.control_name == control)
        program = Program.of(variant)  # which is a stranger's code, until it has been read
        entry = replace(program.entry, surroundings=replace(surroundings, input=""))
        return bench.judge(replace(program, entry=entry))


def _passing_controls(
    tried: Draft, bench: Bench, surroundings: Surroundings
) -> tuple[Switch | Option, ...]:
    return tuple(
        control
        for control in tried.controls
        if _as_a_case(tried, bench, surroundings, control.control).state is State.PASSES
    )


def load(module: Path) -> Case:
    (case,) = suite.load_module(module)
    return case


def with_range(
    case: Draft,
    specs: Sequence[BuildSpec],
    env: Mapping[str, str],
    options: Options,
    say: Callable[[str], None],
    surroundings: Surroundings = Surroundings(),  # noqa: B008
) -> tuple[Draft, list[str]]:
    """Returns the case with the range that these builds show, and notes on any that do not fit."""
    measured, notes = {case.measured_from: True}, []
    for spec in specs:
        say(f"running the case on {spec.build}")
        try:
            with provide(spec) as build, Pool(build, env, warm_up=False) as pool:
                bench, version = Bench(pool, options), str(pool.machine.version)
                seen = _as_a_case(case, bench, surroundings)
                if seen.state is State.UNPROVEN:  # its fix may be to leave the function to eager
                    graphless = replace(case, graphless=True)
                    again = _as_a_case(graphless, bench, surroundings)
                    case, seen = (graphless, again) if again.state is State.PASSES else (case, seen)
                controls = _passing_controls(case, bench, surroundings)
        except CannotTell as error:
            notes.append(f"{spec.build} was left out: {error}")
            continue
        if seen.state is State.FAILS:
            notes.append(f"{version} was left out: it fails in another way, {seen.failure}")
        elif seen.state not in (State.PASSES, State.BUG):
            notes.append(f"{version} was left out: {seen.reason}")
        else:
            measured[version] = seen.failure is not None
            failing = [control.control for control in case.controls if control not in controls]
            notes += [f"the control {name} does not pass on {version}" for name in failing]
    oldest = min(measured, key=lambda version: Version.parse(version).order)
    return replace(case, broken=windows_from(measured), measured_from=oldest), notes
