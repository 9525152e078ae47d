"""This module takes one program on one build from its first run to its outcome."""

import hashlib
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from relapse.judge import emulated, gpu
from relapse.judge.costs.judging import judge_costs, with_claims
from relapse.judge.decision import decide, no_room_for_deadline
from relapse.judge.keeping import keep
from relapse.judge.options import Options
from relapse.judge.runs import Runs
from relapse.judge.traces import EagerRun, Traces
from relapse.model.errors import NoSuchProgram, RelapseError
from relapse.model.outcome import Outcome, State
from relapse.model.program import Program
from relapse.model.retries import Rate
from relapse.model.trace import Trace
from relapse.process.runner import Runner


def judge(program: Program, runner: Runner, options: Options) -> Outcome:
    """Makes each run that `decide` asks for.

    Raises CannotTell if the build's torch does not import.
    """
    machine = runner.machine
    if reason := program.why_skipped(machine) or emulated.why_left_out(program, machine, options):
        return Outcome(State.SKIPPED, reason)
    if program.deadline and options.limit and options.limit <= program.deadline:
        return no_room_for_deadline(program, options)
    with gpu.taking_turns(program, runner), runner.workspace() as space:
        try:
            if options.costs:
                return judge_costs(program, runner, options)
            runs = Runs(program, runner, options, space)
            outcome = with_claims(_try_until_it_fails(runs), program, runner, options)
        except NoSuchProgram:
            raise
        except RelapseError as error:
            headline, _, rest = str(error).partition("\n")
            return Outcome(State.VOID, headline, trace=Trace(output=rest))
        if options.keep and outcome.state not in (State.PASSES, State.SKIPPED):
            name = program.id if program.variant else Path(program.name).stem
            keep(options.keep, name, runs.compiled_folder, outcome.failure, outcome.trace.output)
    flaky = program.flaky if outcome.state is State.BUG else None
    rate = Rate(flaky.hits, flaky.tries) if flaky else None
    return replace(outcome, rate=rate, sources=digests_of(runs.eager.end.sources))


def digests_of(files: tuple[str, ...]) -> dict[str, str]:
    """Gives the digest of each file that is still there."""
    digests = {}
    for file in files:
        with suppress(OSError):
            digests[file] = hashlib.sha256(Path(file).read_bytes()).hexdigest()[:12]
    return digests


def _try_until_it_fails(runs: Runs) -> Outcome:
    program, options, flaky = runs.program, runs.options, runs.program.flaky
    attempts = options.attempts or (flaky.attempts if flaky else 1)
    traces, done = Traces({EagerRun(): runs.eager}), 0
    while True:
        # A bug that is not known to be flaky may need a first call or an empty cache.
        tries = attempts - done if flaky and not flaky.fresh else 1
        while not isinstance(decided := decide(program, options, traces), Outcome):
            traces = traces.adding(decided, runs.make(decided, tries))
        done += decided.tries
        if decided.state is not State.PASSES or program.role == "eager" or done >= attempts:
            return replace(decided, tries=done)
        traces = traces.for_another_try()
