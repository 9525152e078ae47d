"""Judge a script as it stands: run it eager, run it compiled, and weigh each difference."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from relapse.execution.runner import Runner
from relapse.execution.tasks import Comparison, Difference, Disturbance, RunScript, ScriptAnswer
from relapse.model.failure import Failure
from relapse.model.finding import Answer, Finding
from relapse.workflows.keeping import keep
from relapse.workflows.options import Options

# A difference is dismissed when a disturbance moves the same value by this fraction of it.
_SHARE = {"chance": 1 / 100, "rounding": 1 / 4}
# Discrete values can stand still by luck, so they are shaken more often.
_FEW_SHAKES = {"chance": 1, "rounding": 2}
_MANY_SHAKES = 8


@dataclass(frozen=True)
class Script:
    path: Path
    arguments: tuple[str, ...] = ()
    folder: Path | None = None  # where its own imports are, if not beside it


@dataclass(frozen=True)
class _Run:
    answer: ScriptAnswer
    output: str

    @property
    def failure(self) -> Failure | None:
        return self.answer.failure


def judge_script(script: Script, runner: Runner, options: Options) -> Finding:
    """Up to `options.attempts` compiled runs against one eager run, until one fails."""
    with runner.workspace() as space:
        task = RunScript(
            path=str(script.path.absolute()),
            arguments=script.arguments,
            folder=str(script.folder or script.path.resolve().parent),
            record=str(space / "record"),
            comparison=Comparison(rtol=options.rtol, atol=options.atol, strides=options.strides),
            tuning=options.tuning,
        )

        def run(task: RunScript, folder: str) -> _Run:
            ending = runner.run(task, space / folder, limit=options.limit)
            return _Run(ending.answer or ScriptAnswer(failure=ending.death), ending.output)

        eager = run(task, "eager")
        noise = _Noise(
            lambda shake: run(replace(task, disturbance=shake), "shaken").answer, options
        )
        for tries in range(1, (options.attempts or 1) + 1):
            compiled = run(replace(task, compiled=True), "compiled")
            finding = _weigh(eager, compiled, noise, options.match)
            finding = replace(finding, tries=tries, output=compiled.output)
            if finding.answer is not Answer.ABSENT:
                if options.keep:
                    kept = space / "compiled"
                    keep(options.keep, script.path.stem, kept, finding.failure, compiled.output)
                break
    return finding


def matches(pattern: str, failure: Failure, output: str = "") -> bool:
    """A signal or an exit status says little, so there the end of the output counts too."""
    text = [
        *failure.wrappers,
        f"{failure.name}: {failure.message}",
        str(failure),
        failure.traceback,
    ]
    text += [output[-4000:]] if failure.kind in ("signal", "exit") else []
    return any(re.search(pattern, part) for part in text)


def _weigh(eager: _Run, compiled: _Run, noise: "_Noise", match: str | None) -> Finding:
    answer, own = compiled.answer, compiled.failure

    # A call that raised says more than the script's own failure, which may only follow from it.
    raised = [d for d in answer.differences if d.failure.kind == "exception"]
    failures = [(d.failure, f"{d.event} raises {d.failure}") for d in raised]
    if own:
        failures.append((own, f"the script fails with {own}{_first_difference(answer)}"))
    for failure in (eager.failure, *(failure for failure, _ in failures)):
        if failure and failure.blames_machine:
            return Finding(Answer.UNTESTABLE, failure.machine_fault, failure)

    both_ways = own and eager.failure
    for failure, reason in failures:
        if matches(match, failure, compiled.output) if match else not both_ways:
            return Finding(Answer.PRESENT, reason, failure, notes=answer.notes)
    if own and eager.failure:
        unlike = f" (compiled: {own})" if eager.failure.identity != own.identity else ""
        reason = f"it fails in eager too: {eager.failure}{unlike}"
        return Finding(Answer.UNTESTABLE, reason, eager.failure)

    real, dismissed = noise.sift(answer)
    notes = (*answer.notes, *([_not_compared(dismissed)] if dismissed else []))
    for difference in real:
        if not match or matches(match, difference.failure):
            return Finding(Answer.PRESENT, str(difference.failure), difference.failure, notes=notes)
    if failures:
        failure, reason = failures[0]
        return Finding(Answer.UNTESTABLE, f"another failure is in the way: {reason}", failure)
    if match:
        notes += tuple(f"this does not match, and is not counted: {d.failure}" for d in real[:1])
        return Finding(Answer.ABSENT, "the script finished cleanly", notes=notes)
    return replace(_clean_finish(eager, answer), notes=notes)


def _clean_finish(eager: _Run, compiled: ScriptAnswer) -> Finding:
    compared = set(compiled.events) & set(eager.answer.events)
    if not (compiled.graphs or compiled.fell_back):
        reason = "the script passed, but compiled nothing; --match judges it by its failure alone"
        return Finding(Answer.UNTESTABLE, reason)
    if eager.failure and (not compared or len(compared) < len(compiled.events)):
        reason = f"the eager run ended too early to be compared with: {eager.failure}"
        return Finding(Answer.UNTESTABLE, reason, eager.failure)
    reason = f"compiled agrees with eager; calls and backward passes compared: {len(compared)}"
    if not compiled.graphs:
        reason += "; Dynamo met an exception in tracing, made no graph and fell back to eager"
    return Finding(Answer.ABSENT, reason)


def _first_difference(answer: ScriptAnswer) -> str:
    """Unsifted, and so left out where random numbers could be behind it."""
    found = [d for d in answer.differences if d.distance > 1 and not answer.drift]
    return f"; the first difference is in {found[0].failure.headline}" if found else ""


def _not_compared(dismissed: Sequence[Difference]) -> str:
    others = f" and {len(dismissed) - 1} more" if len(dismissed) > 1 else ""
    return (
        f"values that are random, uninitialised or at the mercy of rounding were not compared: "
        f"{dismissed[0].event}, {dismissed[0].path}{others}"
    )


class _Noise:
    """Learns, no sooner than it must, how far each value moves when the eager run is disturbed."""

    def __init__(self, run: Callable[[Disturbance], ScriptAnswer], options: Options) -> None:
        self._run = run
        self._runs: dict[Disturbance, ScriptAnswer] = {}
        # Whoever gives a tolerance has said how much rounding to allow.
        self._shake_rounding = options.rtol is None and options.atol is None

    def sift(self, compiled: ScriptAnswer) -> tuple[list[Difference], list[Difference]]:
        """The differences that stand, and those that noise explains."""
        found = [d for d in compiled.differences if d.distance > 1 and d.failure.kind == "mismatch"]
        real = found
        for kind in ("chance", "rounding") if self._shake_rounding else ("chance",):
            for seed in range(1, _MANY_SHAKES + 1):
                if not any(map(_could_be_noise, real)):
                    break
                shake = Disturbance(kind=kind, seed=seed, drift=compiled.drift)
                if shake not in self._runs:
                    self._runs[shake] = self._run(shake)
                shaken = self._runs[shake]
                real = _unexplained(real, shaken, kind)
                if seed >= _FEW_SHAKES[kind] and not (shaken.random or shaken.coarse):
                    break
        standing = set(map(id, real))
        return real, [d for d in found if id(d) not in standing]


def _could_be_noise(difference: Difference) -> bool:
    return difference.failure.name in ("value", "shape", "structure")


def _unexplained(found: list[Difference], shaken: ScriptAnswer, kind: str) -> list[Difference]:
    moved = {(d.event, d.path): d for d in shaken.differences}
    reached = set(shaken.events)

    def explained(difference: Difference) -> bool:
        if difference.event not in reached:  # other random numbers took the script another way
            return shaken.random
        noise = moved.get((difference.event, difference.path))
        if noise is None or (difference.failure.name != "value" and noise.failure.name == "value"):
            return False
        # What chance alone carries out of tolerance, such as a timing, has no scale to go by.
        wild = kind == "chance" and noise.distance > 1
        return wild or noise.distance >= _SHARE[kind] * difference.distance

    return [d for d in found if not (_could_be_noise(d) and explained(d))]
