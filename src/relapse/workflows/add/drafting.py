"""Draft a case from a reduced script, run it as the suite would, and declare what was seen."""

import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice, product
from pathlib import Path

from relapse.builds.provider import BuildSpec, provide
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
from relapse.source.candidate import Candidate
from relapse.source.preparing import backend_of
from relapse.workflows import suite
from relapse.workflows.add import near_misses
from relapse.workflows.add.files import Draft, claim_of, raises_of, signature_of, symptom_of
from relapse.workflows.add.near_misses import Option, Switch
from relapse.workflows.minimize.session import Minimized
from relapse.workflows.minimize.trials import Trials

# What these kinds of a script's failure become in a case, which words them differently.
_AS_A_CASE = {("mismatch", "mismatch"), ("timeout", "hang"), ("exit", "exception")}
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
    minimized: Minimized, naming: Naming, trials: Trials, say: Callable[[str], None]
) -> Draft:
    program = Candidate(minimized.core, trials.survey(minimized.core))
    say("looking for near misses")
    found = near_misses.switches(program, trials)
    say("running the case as the suite would")
    options = tuple({o.control: o for o in near_misses.options(program)}.values())
    # A parameter is a closure's variable to Dynamo, and that alone can hide a bug.
    choices = [found, *([switch] for switch in found if found[1:]), *([[]] if found else [])]
    rehearsal = _Rehearsal(trials.pool, trials.options, trials.surroundings)
    # A control that compiles nothing makes the case `graphless`, so any other is preferred.
    for graphless, switches in product((False, True), choices):
        for tried in islice(_drafts(program, minimized, naming, trials, switches), _DRAFTS):
            if shown := _with_its_signature(tried, rehearsal, trials):
                controlled = replace(shown, controls=(*switches, *options), graphless=graphless)
                good = rehearsal.passing_controls(controlled)
                if all(switch in good for switch in switches) and (good or graphless):
                    return replace(controlled, controls=good, graphless=graphless and bool(good))
                break
    raise CannotTell("The reduced script does not show its bug when it is run as a case.")


def _drafts(
    program: Candidate,
    minimized: Minimized,
    naming: Naming,
    trials: Trials,
    switches: Sequence[Switch],
) -> Iterator[Draft]:
    """Yields the drafts whose repro passes its own check without the compiler."""
    failure, machine, rate = minimized.failure, trials.pool.machine, trials.rate
    layer = LADDER.get(backend_of(program) or "eager", "inductor")
    device = "cuda" if program.uses_gpu else "cpu"
    hardware = machine.gpu.name if device == "cuda" and machine.gpu else f"CPU {machine.cpu}"
    wiring = [switch.wiring for switch in switches]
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
            harness=harness,
            signature=signature_of(failure, trials.options.limit),
            controls=tuple(switches),
            eager_raises=failure.rejection and raises_of(failure.rejection),
            measured_from=str(machine.version),
            flaky=rate and Flaky(hits=rate.hits, tries=rate.tries, on=hardware, fresh=True),
        )
        if not trials.eager(tried.repro).failure:
            yield tried


def _with_its_signature(tried: Draft, rehearsal: "_Rehearsal", trials: Trials) -> Draft | None:
    """Returns the draft with the signature that it shows as a case.

    It returns None unless the case shows the script's bug, and the repro fails on its own too.
    """
    seen = rehearsal.judge(tried)
    bug, failure = trials.bug, seen.failure
    if not bug or not failure or seen.state not in (State.BUG, State.FAILS):
        return None
    same = bug.is_like(failure) or (bug.failure.kind, failure.kind) in _AS_A_CASE
    if not same or not (failure.kind == "hang" or trials.rate or trials.plainly(tried.repro)):
        return None
    return replace(tried, signature=signature_of(failure, trials.options.limit))


class _Rehearsal:
    """Runs a draft from the very files that it would become."""

    def __init__(self, pool: Pool, options: Options, surroundings: Surroundings) -> None:
        self._pool, self._surroundings = pool, replace(surroundings, input="")
        # A case's hang has its own deadline, for which the limit must leave room.
        self._options = Options(
            attempts=options.attempts, limit=options.limit and 2 * options.limit
        )

    def judge(self, tried: Draft, control: str = "") -> Outcome:
        with tempfile.TemporaryDirectory(prefix="relapse-") as root:
            variants = load(tried.write(Path(root))[1]).variants()
            (variant,) = (v for v in variants if v.role != "eager" and v.control_name == control)
            program = Program.of(variant)  # which is a stranger's code, until it has been read
            entry = replace(program.entry, surroundings=self._surroundings)
            return self._pool.judge(replace(program, entry=entry), self._options)

    def passing_controls(self, tried: Draft) -> tuple[Switch | Option, ...]:
        return tuple(
            c for c in tried.controls if self.judge(tried, c.control).state is State.PASSES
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
                rehearsal, version = (
                    _Rehearsal(pool, options, surroundings),
                    str(pool.machine.version),
                )
                seen = rehearsal.judge(case)
                if seen.state is State.UNPROVEN:  # its fix may be to leave the function to eager
                    again = rehearsal.judge(graphless := replace(case, graphless=True))
                    case, seen = (graphless, again) if again.state is State.PASSES else (case, seen)
                controls = rehearsal.passing_controls(case)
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
