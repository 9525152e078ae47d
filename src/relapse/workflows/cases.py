"""Run one variant of a case on a build. The pytest plugin and the commands both come here."""

import pickle
import time
from dataclasses import replace
from pathlib import Path
from weakref import WeakKeyDictionary

from relapse.execution.runner import Runner, disk_errors
from relapse.execution.tasks import Comparison, Ending, ReproAnswer, RunRepro, Tuning
from relapse.model.case import Variant
from relapse.model.errors import RelapseError
from relapse.model.results import Result
from relapse.model.verdict import Observation, judge
from relapse.workflows import gpu
from relapse.workflows.keeping import keep
from relapse.workflows.options import Options

_last_record: WeakKeyDictionary[Runner, tuple[bytes, bytes]] = WeakKeyDictionary()


def run_variant(variant: Variant, runner: Runner, options: Options) -> tuple[Result, Observation]:
    """The verdict, and what it rests on."""
    machine = runner.machine
    started = time.monotonic()
    seen = observe(variant, runner, options)
    verdict, reason = judge(variant, seen, machine)
    result = Result(
        subject=variant.case.id,
        variant=variant.name,
        verdict=verdict,
        reason=reason,
        failure=seen.failure,
        tries=seen.tries,
        seconds=round(time.monotonic() - started, 2),
        digest=variant.case.digest,
    )
    return result, seen


def observe(variant: Variant, runner: Runner, options: Options) -> Observation:
    if reason := variant.why_skipped(runner.machine):
        return Observation(skipped=reason)
    try:
        with gpu.taking_turns(variant, runner), runner.workspace() as space:
            seen = _observe(variant, runner, options, space)
            if options.keep and (seen.failure or seen.invalid):
                keep(options.keep, variant.id, space / "run", seen.failure, seen.output)
    except RelapseError as error:
        headline, _, rest = str(error).partition("\n")
        return Observation(invalid=headline, output=rest)
    if seen.failure and seen.failure.blames_machine:
        return replace(seen, invalid=seen.failure.machine_fault)
    return seen


def _observe(variant: Variant, runner: Runner, options: Options, space: Path) -> Observation:
    declared = variant.case.declared
    deadline = declared.deadline if variant.role == "compiled" else None
    if deadline and options.limit and options.limit <= deadline:
        return Observation(invalid=_too_short(options.limit, deadline))

    task = task_for(variant, options, space / "record")
    eager = _run_eager(variant, task, runner, space / "run", options.limit)
    if variant.role == "eager":
        return eager
    if eager.failure:
        return replace(eager, invalid=f"it fails in eager too: {eager.failure}")

    flaky = declared.flaky
    attempts = options.attempts or (flaky.attempts if flaky else 1)
    # A bug that is not known to be flaky may need a first call or an empty cache.
    processes, tries = (1, attempts) if flaky and not flaky.fresh else (attempts, 1)
    task = replace(task, compiled=True, tries=tries)
    standby = gpu.can_stand_by(variant, runner)
    for earlier in range(processes):
        seen = _seen(
            runner.run(task, space / "run", limit=options.limit, deadline=deadline, standby=standby)
        )
        seen = replace(seen, tries=earlier + seen.tries)
        if seen.failure or seen.invalid or seen.skipped:
            break
    if deadline and options.limit and seen.failure and seen.failure.kind == "timeout":
        return replace(seen, invalid=_too_short(options.limit, deadline))
    return seen


def _run_eager(
    variant: Variant, task: RunRepro, runner: Runner, folder: Path, limit: float | None
) -> Observation:
    """Write the record. The tests that follow an eager test often need the very same one."""
    record = Path(task.record)
    program = pickle.dumps((variant.case.digest, replace(task, record="", tuning=Tuning())))
    recorded, content = _last_record.get(runner, (b"", b""))
    if variant.role != "eager" and recorded == program:
        with disk_errors():
            record.write_bytes(content)
        return Observation(tries=1)
    env, standby = gpu.eager_settings(variant, runner), gpu.can_stand_by(variant, runner)
    seen = _seen(runner.run(task, folder, limit=limit, env=env, standby=standby))
    if not seen.failure:
        _last_record[runner] = program, record.read_bytes()
    return seen


def _too_short(limit: float, deadline: float) -> str:
    return (
        f"the time limit of {limit:g} s leaves no room for this hang's own deadline of "
        f"{deadline:g} s; raise --timeout"
    )


def task_for(variant: Variant, options: Options, record: Path) -> RunRepro:
    declared = variant.case.declared
    return RunRepro(
        path=str(variant.case.repro),
        function=declared.function,
        device=variant.device,
        arguments=variant.arguments,
        record=str(record),
        comparison=Comparison(
            rtol=declared.rtol if options.rtol is None else options.rtol,
            atol=declared.atol if options.atol is None else options.atol,
            strides=options.strides or declared.compares("stride"),
            aliasing=declared.compares("aliasing"),
        ),
        tuning=replace(
            options.tuning, compile={**variant.control.compile, **options.tuning.compile}
        ),
        eager_raises=declared.eager_raises,
        must_raise=declared.eager_raises is not None and variant.role != "control",
        accepts=declared.accepted if variant.role == "compiled" else (),
        claims=variant.claims,
        preconditions=variant.preconditions,
        graphless=declared.graphless,
    )


def _seen(ending: Ending[ReproAnswer]) -> Observation:
    answer = ending.answer
    if answer is None:
        return Observation(failure=ending.death, tries=max(ending.tries, 1), output=ending.output)
    return Observation(
        failure=answer.failure,
        invalid=answer.unproven,
        skipped=answer.unmet and f"it passed, but without its precondition: {answer.unmet}",
        tries=answer.tries,
        output=ending.output,
    )
