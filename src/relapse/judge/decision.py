"""This module decides what a program's runs amount to. It is pure: it makes no run itself."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from relapse.judge import emulated, endings, placing
from relapse.judge.accounting import Bookkeeping, unseen_code
from relapse.judge.endings import CompiledFailure
from relapse.judge.noise import MANY_RUNS, Noise, SortedSuspects, Suspect, suspects_of
from relapse.judge.notes import notes_on
from relapse.judge.options import Options
from relapse.judge.settling import calls_to_replay
from relapse.judge.traces import (
    AnyRun,
    CompiledRun,
    EagerRun,
    LockstepRun,
    NotMadeYet,
    Traces,
)
from relapse.model.account import Account
from relapse.model.failure import Failure
from relapse.model.outcome import Outcome, State
from relapse.model.program import Program
from relapse.model.signatures import Mismatch
from relapse.model.trace import RESULT, BrokenHook, Call, Graph, Replayed, Trace, Trouble

# An error of this share of a tolerance is worth a run in lockstep, since a fault deep inside a
# model may show no more than that.
_CLOSE_CALL = 0.25
# So many calls are recorded of a graph that sampling missed. CUDA graphs replay from the third on.
_FIRST_CALLS = 3


def decide(program: Program, options: Options, traces: Traces) -> Outcome | AnyRun:
    """Returns the outcome of one try, or else the next run that it takes to tell."""
    if spoilt := emulated.spoilt(traces):
        return spoilt
    try:
        outcome = _of_runs(program, options, traces, EagerRun())
        if outcome.state in (State.PASSES, State.UNPROVEN) and (wanted := _missed(outcome.trace)):
            outcome = _of_runs(program, options, traces, EagerRun(wanted))
    except NotMadeYet as missing:
        return missing.run
    return emulated.qualified(outcome, program, traces)


def concluded(account: Account, agreement: str) -> Outcome:
    """Turns an account into an outcome.

    This is the only place where a program is found to agree with eager.
    """
    objection = account.objection
    return Outcome(State.UNPROVEN, objection) if objection else Outcome(State.PASSES, agreement)


def _of_runs(program: Program, options: Options, traces: Traces, against: EagerRun) -> Outcome:
    eager = traces.of(against)
    if outcome := _not_run(eager) or _of_eager(program, eager):
        return outcome
    compiled = traces.of(CompiledRun(against))
    outcome = _not_run(compiled) or _Weighing(program, options, traces, against).outcome()
    return replace(outcome, tries=compiled.tries, trace=compiled)


def _not_run(trace: Trace) -> Outcome | None:
    """Returns the outcome if a broken hook or a missing name kept the program from running."""
    for hook in trace.all(BrokenHook):
        return Outcome(State.VOID, hook.reason, trace=trace)
    return Outcome(State.SKIPPED, trace.end.lack) if trace.end.lack else None


def _of_eager(program: Program, eager: Trace) -> Outcome | None:
    """Returns the outcome if the eager run alone decides it, or else None."""
    failure, allowed = eager.failure, program.eager_raises
    if failure and failure.blames_machine:
        return Outcome(State.VOID, failure.machine_fault, failure, 1, trace=eager)
    for trouble in eager.all(Trouble):
        return Outcome(State.VOID, trouble.reason, trace=eager)
    if allowed and not failure and program.role != "control":
        return Outcome(State.VOID, f"Eager returns, though the case declares {allowed[0]}.")
    stalled = eager.was_cut_short and not eager.calls
    if failure and (stalled or not (allowed is None or any(a.matches(failure) for a in allowed))):
        state = State.VOID if eager.was_cut_short else State.EAGER_FAILS
        return Outcome(state, f"it fails in eager too: {failure}", failure, 1, trace=eager)
    return Outcome(State.PASSES, tries=1, trace=eager) if program.role == "eager" else None


def _missed(compiled: Trace) -> tuple[str, ...]:
    """Lists the labels of the calls that a second pair of runs must record.

    They are the first calls of each graph that sampling missed, and the backward pass after each.
    """
    if RESULT in compiled.calls:  # a repro's result speaks for all of its calls
        return ()
    calls, wanted = compiled.all(Call), dict[str, None]()
    for graph in compiled.all(Graph):
        positions = [at for at, call in enumerate(calls) if graph.id in call.ran][:_FIRST_CALLS]
        own = [[calls[at], *_next_backward(calls, at)] for at in positions]
        if own and not all(call.compared or call.raised for call in own[0]):
            wanted |= {call.label: None for some in own for call in some}
    return tuple(wanted)


def _next_backward(calls: list[Call], at: int) -> list[Call]:
    """Gives the backward pass after a call, unless its function is called again before that."""
    for later in (calls[index] for index in range(at + 1, len(calls))):
        if later.owner == calls[at].owner:
            break
        if later.kind == "backward" and later.place == calls[at].place:
            return [later]
    return []


def no_room_for_deadline(program: Program, options: Options) -> Outcome:
    return Outcome(
        State.VOID,
        f"the time limit of {options.limit:g} s leaves no room for this hang's own deadline of "
        f"{program.deadline:g} s; raise --timeout",
    )


class _Weighing:
    """This weighs one compiled run against the eager one, the cheapest evidence first."""

    def __init__(
        self, program: Program, options: Options, traces: Traces, against: EagerRun
    ) -> None:
        self._program, self._options, self._traces, self._against = (
            program,
            options,
            traces,
            against,
        )
        self._eager, self._compiled = traces.of(against), traces.of(CompiledRun(against))
        self._endings = endings.weigh(program, options, self._eager, self._compiled)
        self._has_tolerance = program.comparison.overruled_by(options.comparison).has_tolerance
        self._noise = Noise(traces, against, rounding=not self._has_tolerance)
        self._suspects = suspects_of(self._eager, self._compiled)
        is_big = (graph.operators >= options.saves_from for graph in self._compiled.all(Graph))
        self._saves = bool(options.save_repro) and (not options.saves_from or any(is_big))
        self._locates = options.locate or self._saves
        # The books are added to as each further run is looked at.
        self._books = Bookkeeping(
            program=program,
            eager=self._eager,
            compiled=self._compiled,
            endings=self._endings,
            sorted=SortedSuspects(tuple(self._suspects)),
        )

    def outcome(self) -> Outcome:
        outcome = self._failed() or self._differed() or self._agreed()
        failure, is_bug = outcome.failure, outcome.state is State.BUG
        wants_place = is_bug and self._locates and self._books.sorted.standing
        if wants_place and failure and failure.kind in ("mismatch", "exception", "exit"):
            self._in_lockstep()
        if failure:
            outcome = self._placed(outcome, failure)
        notes = (*outcome.notes, *(() if is_bug else self._endings.notes), *notes_on(self._books))
        notes = tuple(dict.fromkeys(notes))
        return replace(outcome, notes=notes, compared=self._books.coverage)

    def _placed(self, outcome: Outcome, failure: Failure) -> Outcome:
        """Says where the failure is and, in a suite of tests, which others fail."""
        is_suite = failure.test and outcome.state is State.BUG and self._options.locate
        found = [one.failure for one in self._endings.failures]
        if is_suite and any(suspect.call.place != failure.place for suspect in self._suspects):
            # What one test leaves undone can change the inputs of the next.
            moved = {one.call.place for one in self._suspects if one.difference.is_inherited}
            found += [one for one in self._mismatches() if one.place not in moved]
        faults = _faults(self._books.lockstep or Trace())
        others = placing.of_other_tests(failure, filter(self._counts, found), faults)
        failure = placing.placed(failure, faults, self._compiled.output)
        return replace(outcome, failure=failure, other_tests=others if is_suite else ())

    def _counts(self, failure: Failure) -> bool:
        return self._options.counts(self._program, failure, self._compiled.output)

    def _failed(self) -> Outcome | None:
        """Looks for an exception, a crash or an exit that eager does not have."""
        compiled, failures = self._compiled, list(self._endings.failures)
        for failure in _failures_of(compiled):
            if failure.needs_another_machine and not self._options.match:
                return Outcome(State.SKIPPED, f"torch does not compile it here: {failure}")
            if failure.blames_machine and not (
                failure.out_of_memory and self._alone_lacks_memory()
            ):
                return Outcome(State.VOID, failure.machine_fault, failure)
        if self._program.deadline and compiled.was_cut_short:
            return no_room_for_deadline(self._program, self._options)
        if self._options.match and compiled.failure and not self._endings.ends_as_accepted:
            # It counts even if eager has it too.
            failures.append(
                CompiledFailure(compiled.failure, f"the program fails with {compiled.failure}")
            )
        for failure, reason, _ in failures:
            if self._counts(failure):
                for call, difference, _ in (
                    self._suspects[:1] if failure is compiled.failure else ()
                ):
                    reason += f"; the first difference is in {call.label}, {difference}"
                return Outcome(State.BUG, reason, failure)
        return None

    def _alone_lacks_memory(self) -> bool:
        """Says whether only the compiled run is short of memory.

        Both runs are made a second time, to rule out a passing shortage.
        """

        def is_short(trace: Trace) -> bool:
            return any(failure.out_of_memory for failure in _failures_of(trace))

        again = replace(self._against, again=True)
        if is_short(self._eager) or is_short(self._traces.of(again)):
            return False
        return is_short(self._traces.of(CompiledRun(again)))

    def _differed(self) -> Outcome | None:
        """Looks for a value that differs, and for a failure other than the one asked about."""
        others, signatures = self._endings.failures, self._program.signatures
        # After a crash, the values only follow from it, unless they are what was asked about.
        is_asked = self._options.match or any(isinstance(s, Mismatch) for s in signatures or ())
        for found in self._mismatches() if is_asked or not others else ():
            if self._counts(found):
                return Outcome(State.BUG, str(found), found)
            others = [*others, CompiledFailure(found, str(found))]
        if not others:
            return None
        failure, reason, _ = others[0]
        if signatures is not None:
            return Outcome(State.FAILS, f"it fails with another signature: {failure}", failure)
        if self._endings.failures:
            return Outcome(State.FAILS, f"another failure is in the way: {reason}", failure)
        note = f"this does not match, and is not counted: {failure}"
        return replace(self._agreed(), notes=(note,))

    def _mismatches(self) -> list[Failure]:
        """Lists the differences that are evidence, whether between whole runs or in lockstep."""
        of_result = [found for found in _as_failures(self._suspects) if found.call == RESULT]
        if self._has_pinned_values(of_result):
            return of_result
        # One disturbed run is enough to see that there is noise, and lockstep may then end it all.
        early = self._sort(most_runs=1)
        is_due = early.set_aside or early.unexamined or (early.standing and self._locates)
        found = _faults(self._in_lockstep()) if is_due else []
        if not found and early.set_aside:  # a fault of tracing makes further disturbed runs idle
            found = self._faults_of_tracing()
        if not found and self._is_in_doubt(self._sort()):
            found = _faults(self._in_lockstep()) or self._faults_of_tracing()
        # With noise about, one disturbed run does not say which difference is the fault's.
        standing = _as_failures(self._books.sorted.standing)
        if found and found[0].name == "aliasing":  # which no rounding explains
            found = [failure for failure in standing if failure.name == "aliasing"] or found
        else:
            found = found if found and self._books.sorted.set_aside else standing or found
        # A repro may return a count of wrong values. Any noise moves that, so it is set aside, but
        # once a fault has been found it is what the case's signature names.
        return [*filter(self._counts, of_result), *found] if found else []

    def _has_pinned_values(self, of_result: list[Failure]) -> bool:
        """Says whether a signature spells out these very values, which no noise would hit upon.

        It does if it matches them, and stops matching once they are replaced by arbitrary ones.
        """
        moved = [
            s._replace(difference=replace(s.difference, actual="0.318309", largest=0.271))
            for s in self._suspects
        ]
        return any(
            any(map(signature.matches, of_result))
            and not any(map(signature.matches, _as_failures(moved)))
            for signature in self._program.signatures or ()
        )

    def _sort(self, most_runs: int = MANY_RUNS) -> SortedSuspects:
        found = self._noise.sort(self._compiled, redraw=True, most_runs=most_runs)
        self._books = replace(self._books, sorted=found)
        return found

    def _is_in_doubt(self, found: SortedSuspects) -> bool:
        """Says whether there is something that only lockstep could settle, or show to be a bug."""
        if found.set_aside or found.unexamined:
            return True
        calls = self._compiled.all(Call)
        is_lone = {call.owner for call in calls} - {call.owner for call in self._eager.all(Call)}
        is_unread = any(call.unread for call in calls)
        return not found.standing and bool(self._close_calls or is_lone or is_unread)

    @cached_property
    def _close_calls(self) -> list[Call]:
        """Lists the calls with a value that used up a good part of its tolerance."""
        calls = () if self._has_tolerance else self._compiled.all(Call)
        return [call for call in calls if any(d.distance > _CLOSE_CALL for d in call.differences)]

    def _in_lockstep(self) -> Trace:
        if not self._compiled.graphs:
            return Trace()
        calls = self._compiled.all(Call)
        doubted = (s.call for s in self._suspects if not s.difference.is_inherited)
        sources = calls_to_replay(self._compiled, doubted).values()
        labels = tuple(call.label for some in sources for call in some)
        # The program may run its backward pass inside a compiled call.
        has_gradients = any(d.role == "gradient" for call in calls for d in call.differences)
        backward = has_gradients or any(call.kind == "backward" for call in calls)
        shares = any(suspect.difference.aspect == "aliasing" for suspect in self._suspects)
        lockstep = self._traces.of(
            LockstepRun(labels, backward, self._against, shares, self._saves)
        )
        self._books = replace(self._books, lockstep=lockstep)
        return lockstep

    def _faults_of_tracing(self) -> list[Failure]:
        """Lists the differences that the run in lockstep has too, and noise does not explain.

        That run computes what eager does, so tracing is behind any difference in it.
        """
        keys = {suspect.key for suspect in self._suspects}
        residual = self._noise.sort(self._in_lockstep(), redraw=False, only=keys)
        faults = _as_failures(residual.standing)
        if not faults:  # nothing will look at these again, so noise must explain them well
            residual = self._noise.sort(self._in_lockstep(), redraw=False, only=keys, share=1 / 10)
        self._books = replace(self._books, residual=residual)
        return faults

    def _agreed(self) -> Outcome:
        """Returns the outcome of a run in which nothing was found, which need not be a pass."""
        program, compiled, ends = self._program, self._compiled, self._endings
        for trouble in compiled.all(Trouble):
            return Outcome(State.VOID, trouble.reason)
        if self._options.match and program.signatures is None and not compiled.failure:
            return self._unmatched()
        if ends.doubts and not unseen_code(self._eager, compiled):
            return ends.doubts[0]
        outcome = concluded(self._books.account, _agreement(compiled, ends))
        if outcome.state is State.UNPROVEN:
            if compiled.failure and (failure := self._eager.failure) and not compiled.calls:
                return Outcome(State.EAGER_FAILS, f"it fails in eager too: {failure}", failure)
            return outcome
        return outcome if ends.accepted else self._of_statements() or outcome

    def _unmatched(self) -> Outcome:
        """Returns the outcome of a script in which --match found nothing.

        A clean end is enough, unless a difference that matches is left open.
        """
        found = self._books.sorted
        left_open = _as_failures((*found.set_aside, *found.unexamined))
        if any(map(self._counts, left_open)):
            return concluded(self._books.account, "nothing matches")
        if self._compiled.was_stopped:
            return Outcome(State.PASSES, "nothing matched before the program was stopped")
        return Outcome(State.PASSES, "the script finished cleanly")

    def _of_statements(self) -> Outcome | None:
        """Returns the outcome if one of a case's preconditions or claims does not hold."""
        untrue = self._compiled.end.untrue
        for says in (one.says for one in self._program.preconditions if one.says in untrue):
            return Outcome(State.SKIPPED, f"it passed, but without its precondition: {says}")
        for says in (claim.says for claim in self._program.claims if claim.says in untrue):
            failure = Failure("claim", says)
            if self._counts(failure):
                return Outcome(State.BUG, str(failure), failure)
            return Outcome(State.FAILS, f"it fails with another signature: {failure}", failure)
        return None


def _failures_of(trace: Trace) -> list[Failure]:
    return list(filter(None, (*(call.raised for call in trace.all(Call)), trace.failure)))


def _faults(lockstep: Trace) -> list[Failure]:
    return [one.failure for one in lockstep.all(Replayed) if one.failure]


def _agreement(compiled: Trace, ends: endings.Endings) -> str:
    reason = "compiled agrees with eager"
    for accepted in ends.accepted:
        return f"it gives an accepted diagnostic: {accepted.failure}"
    for call in ends.rejections:
        return f"{reason}: both reject the input of {call.label} ({call.raised})"
    if not compiled.graphs and any(call.rejected_in_tracing for call in compiled.all(Call)):
        return f"{reason}; Dynamo met an exception in tracing, made no graph and fell back to eager"
    return reason


def _as_failures(suspects: Sequence[Suspect]) -> list[Failure]:
    """Makes one for each difference, unless a repro's result differs: that speaks for them all."""
    if returned := [suspect.difference for suspect in suspects if suspect.call.kind == "result"]:
        function = next((s.call.function for s in suspects if s.call.kind == "call"), "")
        # Wrong aliasing often comes with wrong values, and a signature may name either.
        parts = [difference for difference in returned if difference.aspect != "aliasing"], returned
        return [replace(Failure.mismatch(p), call=RESULT, function=function) for p in parts if p]
    return [s.call.blamed_for(Failure.mismatch([s.difference], s.call.label)) for s in suspects]
