"""One program on one build, from its first run to its outcome."""

import hashlib
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from relapse.judge import coverage, endings, gpu
from relapse.judge.endings import Found
from relapse.judge.keeping import keep
from relapse.judge.noise import Sieve, Suspect
from relapse.judge.options import Options
from relapse.judge.runs import Runs
from relapse.model.errors import NoSuchProgram, RelapseError
from relapse.model.failure import Failure
from relapse.model.outcome import Outcome, State
from relapse.model.program import Program
from relapse.model.retries import Rate
from relapse.model.signatures import Mismatch
from relapse.model.trace import RESULT, Call, Replayed, Trace, Trouble
from relapse.process.runner import Runner


def judge(program: Program, runner: Runner, options: Options) -> Outcome:
    """Raises CannotTell if the build's torch does not import."""
    if reason := program.why_skipped(runner.machine):
        return Outcome(State.SKIPPED, reason)
    if program.deadline and options.limit and options.limit <= program.deadline:
        return _no_room_for_deadline(program, options)
    with gpu.taking_turns(program, runner), runner.workspace() as space:
        try:
            runs = Runs(program, runner, options, space)
            outcome = _judge_eager(runs) or _try_until_it_fails(runs)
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
    """A file that is gone has none."""
    digests = {}
    for file in files:
        with suppress(OSError):
            digests[file] = hashlib.sha256(Path(file).read_bytes()).hexdigest()[:12]
    return digests


def _judge_eager(runs: Runs) -> Outcome | None:
    """None if there is a compiled run to make."""
    program, eager = runs.program, runs.eager
    failure, allowed = eager.failure, program.eager_raises
    if eager.end.lack:
        return Outcome(State.SKIPPED, eager.end.lack)
    if failure and failure.blames_machine:
        return Outcome(State.VOID, failure.machine_fault, failure, 1, trace=eager)
    if troubles := eager.all(Trouble):
        return Outcome(State.VOID, troubles[0].reason, trace=eager)
    if allowed and not failure and program.role != "control":
        return Outcome(State.VOID, f"Eager returns, though the case declares {allowed[0]}.")
    stalled = eager.was_cut_short and not eager.calls
    if failure and (stalled or not (allowed is None or any(a.matches(failure) for a in allowed))):
        state = State.VOID if eager.was_cut_short else State.EAGER_FAILS
        return Outcome(state, f"it fails in eager too: {failure}", failure, 1, trace=eager)
    return Outcome(State.PASSES, tries=1, trace=eager) if program.role == "eager" else None


def _try_until_it_fails(runs: Runs) -> Outcome:
    flaky, done = runs.program.flaky, 0
    attempts = runs.options.attempts or (flaky.attempts if flaky else 1)
    while True:
        # A bug that is not known to be flaky may need a first call or an empty cache.
        compiled = runs.compiled(attempts - done if flaky and not flaky.fresh else 1)
        if compiled.end.lack:
            return Outcome(State.SKIPPED, compiled.end.lack)
        outcome, done = _Weighing(runs, compiled).outcome(), done + compiled.tries
        if outcome.state is not State.PASSES or done >= attempts:
            return replace(outcome, tries=done, trace=compiled)


def _no_room_for_deadline(program: Program, options: Options) -> Outcome:
    return Outcome(
        State.VOID,
        f"the time limit of {options.limit:g} s leaves no room for this hang's own deadline of "
        f"{program.deadline:g} s; raise --timeout",
    )


class _Weighing:
    """One compiled run against the eager one. The cheapest evidence is looked at first."""

    def __init__(self, runs: Runs, compiled: Trace) -> None:
        self._runs, self._compiled = runs, compiled
        self._program, self._options = runs.program, runs.options
        self._endings = endings.weigh(runs.program, runs.eager, compiled, runs.options.limit)
        self._sieve = Sieve(runs, compiled, redraw=True)
        self._lockstep: Trace | None = None

    def outcome(self) -> Outcome:
        outcome = self._failed() or self._differed() or self._agreed()
        failure, lockstep = outcome.failure, self._lockstep or Trace()
        wanted = self._options.locate and self._sieve.standing and outcome.state is State.BUG
        if failure and wanted and failure.kind in ("mismatch", "exception", "exit"):
            lockstep = self._in_lockstep()
        fault = next((one.failure for one in lockstep.all(Replayed) if one.failure), None)
        seen = self._compiled, self._sieve.set_aside, lockstep
        notes = (
            *outcome.notes,
            *self._endings.notes * (outcome.state is not State.BUG),
            *coverage.notes(self._runs.eager, *seen),
        )
        return replace(
            outcome,
            failure=replace(failure, operator=fault.operator) if failure and fault else failure,
            notes=tuple(dict.fromkeys(notes)),
            compared=coverage.amount(*seen),
        )

    def _counts(self, failure: Failure) -> bool:
        return self._options.counts(self._program, failure, self._compiled.output)

    def _failed(self) -> Outcome | None:
        """By an exception, a crash or an exit that eager does not have."""
        compiled, failures = self._compiled, list(self._endings.failures)
        raised = [call.raised for call in compiled.all(Call)]
        for failure in filter(None, (*raised, compiled.failure)):
            if failure.needs_another_machine and not self._options.match:
                return Outcome(State.SKIPPED, f"torch does not compile it here: {failure}")
            if failure.blames_machine and not (
                failure.out_of_memory and self._is_short_of_memory_alone
            ):
                return Outcome(State.VOID, failure.machine_fault, failure)
        if self._program.deadline and compiled.was_cut_short:
            return _no_room_for_deadline(self._program, self._options)
        if any(fix.matches(found.failure) for found in failures for fix in self._program.accepts):
            # A diagnostic that eager lacks is its own proof.
            return Outcome(State.PASSES, f"it gives an accepted diagnostic: {failures[0].failure}")
        if self._options.match:  # it counts even if eager has it too
            failures += (Found(f, f"the program fails with {f}") for f in [compiled.failure] if f)
        for failure, reason in failures:
            if self._counts(failure):
                first = self._sieve.standing[:1] if failure is compiled.failure else ()
                where = "".join(f"; the first difference is in {c.label}, {d}" for c, d in first)
                return Outcome(State.BUG, reason + where, failure)
        return None

    @cached_property
    def _is_short_of_memory_alone(self) -> bool:
        """Eager fits once more, and compiled once more does not: so it was no passing shortage."""

        def is_short(trace: Trace) -> bool:
            failures = (trace.failure, *(call.raised for call in trace.all(Call)))
            return any(one.out_of_memory for one in failures if one)

        runs = self._runs
        return not (is_short(runs.eager) or is_short(runs.run_eager())) and is_short(
            runs.compiled(1)
        )

    def _differed(self) -> Outcome | None:
        others = self._endings.failures
        # After a crash, the values only follow from it, unless they are what was asked about.
        asked = self._options.match or any(
            isinstance(s, Mismatch) for s in self._program.signatures or ()
        )
        for found in self._mismatches() if asked or not others else ():
            if self._counts(found):
                return Outcome(State.BUG, str(found), found)
            others = [*others, Found(found, str(found))]
        if not others:
            return None
        failure, reason = others[0]
        if self._program.signatures is not None:
            return Outcome(State.FAILS, f"it fails with another signature: {failure}", failure)
        if self._endings.failures:
            return Outcome(State.FAILS, f"another failure is in the way: {reason}", failure)
        note = f"this does not match, and is not counted: {failure}"
        return replace(self._agreed(), notes=(note,))

    def _mismatches(self) -> list[Failure]:
        """Those that are evidence, by either comparison."""
        sieve, signatures = self._sieve, self._program.signatures or ()
        raw = [found for found in _as_failures(sieve.standing) if found.call == RESULT]
        pinned = [s for s in signatures if isinstance(s, Mismatch) and (s.pattern or s.has_fields)]
        if any(signature.matches(found) for found in raw for signature in pinned):
            return raw  # no noise hits upon the very values that a case has written down
        sieve.sift(most=1)
        tolerant = self._runs.comparison.has_tolerance
        in_doubt = coverage.is_in_doubt(self._compiled, sieve.set_aside, tolerant=tolerant)
        if sieve.standing and not (sieve.set_aside or self._options.locate):
            sieve.sift()
            in_doubt = not sieve.standing
        found = self._by_lockstep() if in_doubt or (sieve.standing and self._options.locate) else []
        if not found:
            sieve.sift()
        # With noise about, one disturbed run does not say which difference is the fault's.
        found = found if found and sieve.set_aside else _as_failures(sieve.standing) or found
        # A result that only counts wrong values moves with any noise, and yet is the fault's.
        return [*filter(self._counts, raw), *found] if found else []

    def _in_lockstep(self) -> Trace:
        if self._lockstep is None:
            suspects = (*self._sieve.standing[:1], *self._sieve.set_aside[:1])
            calls = self._compiled.all(Call)
            # It may run its backward pass inside a compiled call.
            gradients = any(d.role == "gradient" for call in calls for d in call.differences)
            backward = gradients or any(call.kind == "backward" for call in calls)
            labels = tuple(suspect.call.label for suspect in suspects)
            self._lockstep = self._runs.in_lockstep(labels, backward=backward)
        return self._lockstep

    def _by_lockstep(self) -> list[Failure]:
        """That run computes what eager does, so a difference in it is the fault of tracing."""
        if not self._compiled.graphs:
            return []
        lockstep = self._in_lockstep()
        if faults := [one.failure for one in lockstep.all(Replayed) if one.failure]:
            return faults
        differed = {(c.label, d.item) for c, d in (*self._sieve.standing, *self._sieve.set_aside)}
        sieve = Sieve(self._runs, lockstep, redraw=False)
        sieve.standing = [
            s for s in sieve.standing if (s.call.label, s.difference.item) in differed
        ]
        sieve.sift()
        return _as_failures(sieve.standing)

    def _agreed(self) -> Outcome:
        program, compiled, ends = self._program, self._compiled, self._endings
        if troubles := compiled.all(Trouble):
            return Outcome(State.VOID, troubles[0].reason)
        if self._options.match and program.signatures is None and not compiled.failure:
            return Outcome(State.PASSES, "the script finished cleanly")
        if ends.doubts:
            return ends.doubts[0]
        lacking = coverage.unproven(program, compiled) or coverage.left_out(
            compiled, self._sieve.set_aside, self._lockstep or Trace()
        )
        if lacking and compiled.failure and self._runs.eager.failure and not compiled.calls:
            failure = self._runs.eager.failure
            return Outcome(State.EAGER_FAILS, f"it fails in eager too: {failure}", failure)
        if lacking:
            return Outcome(State.UNPROVEN, lacking)
        for precondition in program.preconditions:
            if precondition.says in compiled.end.untrue:
                return Outcome(
                    State.SKIPPED, f"it passed, but without its precondition: {precondition.says}"
                )
        for claim in (claim for claim in program.claims if claim.says in compiled.end.untrue):
            failure = Failure("claim", claim.says)
            if self._counts(failure):
                return Outcome(State.BUG, str(failure), failure)
            return Outcome(State.FAILS, f"it fails with another signature: {failure}", failure)
        return Outcome(State.PASSES, _agreement(compiled, ends.rejections))


def _agreement(compiled: Trace, rejections: list[Call]) -> str:
    reason = "compiled agrees with eager"
    if rejections:
        return f"{reason}: both reject the input of {rejections[0].label} ({rejections[0].raised})"
    if not compiled.graphs and any(call.rejected_in_tracing for call in compiled.all(Call)):
        return f"{reason}; Dynamo met an exception in tracing, made no graph and fell back to eager"
    return reason


def _as_failures(suspects: list[Suspect]) -> list[Failure]:
    """One for each difference, unless a repro's result differs: that speaks for them all."""
    if returned := [suspect.difference for suspect in suspects if suspect.call.kind == "result"]:
        function = next((s.call.function for s in suspects if s.call.kind == "call"), "")
        # Wrong aliasing often comes with wrong values, and a signature may name either.
        parts = [difference for difference in returned if difference.aspect != "aliasing"], returned
        return [replace(Failure.mismatch(p), call=RESULT, function=function) for p in parts if p]
    return [call.blamed_for(Failure.mismatch([one], call.label)) for call, one in suspects]
