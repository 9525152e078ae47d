"""Run the tests of a verification on one side of the change."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from relapse.execution.canary import Canary
from relapse.execution.runner import Isolation, Runner
from relapse.model.case import Variant
from relapse.model.finding import Answer, Finding
from relapse.model.machine import Build, Machine
from relapse.model.verification import Seen, State
from relapse.workflows.cases import observe
from relapse.workflows.check import check
from relapse.workflows.options import Options
from relapse.workflows.rates import MOST_RUNS, Rate, measure_rate
from relapse.workflows.scripts import Script

Test = Variant | Script


class Side(ExitStack):
    """A build, with the runners that its tests turn out to need."""

    def __init__(
        self, build: Build, env: Mapping[str, str], options: Options, *, warm_up: bool
    ) -> None:
        super().__init__()
        self._start = partial(Runner, build, warm_up=warm_up, env=env)
        self._runners: dict[Isolation, Runner] = {}
        self._options = options

    def machine(self, first: Test) -> Machine:
        """Raises CannotTell if torch does not import."""
        return self._runner(first).machine

    def see(self, test: Test, before: Seen | None = None) -> Seen:
        if isinstance(test, Variant):
            return _see_variant(test, self._runner(test), self._options)
        if before is None:
            return _see_script_first(test, self._runner(test), self._options)
        return _see_script_again(test, self._runner(test), self._options, before)

    def why_compiler_is_off(self, first: Test) -> str:
        runner = self._runner(first)
        with runner.workspace() as space:
            ending = runner.run(Canary(), space / "run")
        return (
            f"a one-line compile ends with {ending.death}" if ending.death else ending.answer or ""
        )

    def _runner(self, test: Test) -> Runner:
        isolation: Isolation = "spawn" if isinstance(test, Script) else "fork"
        if isolation not in self._runners:
            self._runners[isolation] = self.enter_context(self._start(isolation=isolation))
        return self._runners[isolation]


def _see_variant(variant: Variant, runner: Runner, options: Options) -> Seen:
    seen = observe(variant, runner, options)
    failure, declared = seen.failure, variant.case.declared
    if seen.skipped:
        return Seen(State.SKIPPED, seen.skipped)
    if seen.invalid:
        if failure is None:
            state = State.UNPROVEN if seen.tries else State.VOID
        else:
            ours = failure.blames_machine or failure.kind == "timeout"
            state = State.VOID if ours else State.EAGER_FAILS
        return Seen(state, seen.invalid, failure, seen.tries)
    if failure is None:
        return Seen(State.PASSES, tries=seen.tries)

    signatures = declared.signatures if variant.role == "compiled" else ()
    signature = next((s for s in signatures if s.matches(failure)), None)
    flaky = declared.flaky
    return Seen(
        State.BUG if signature else State.FAILS,
        str(failure),
        failure,
        seen.tries,
        identity=signature or failure.identity,
        rate=(flaky.hits, flaky.tries) if flaky and signature else None,
    )


def _see_script_first(script: Script, runner: Runner, options: Options) -> Seen:
    """A script declares no hit rate, so it is measured, unless --attempts says how often to try."""
    finding = check(script, runner, replace(options, attempts=options.attempts or MOST_RUNS))
    seen = _of_script(finding, options)
    if seen.state is not State.BUG:
        return seen
    if options.attempts:
        return replace(seen, rate=(1, finding.tries))
    return replace(seen, rate=measure_rate(script, runner, options, seen.failure, finding.tries))


def _see_script_again(script: Script, runner: Runner, options: Options, before: Seen) -> Seen:
    needed = Rate(*before.rate).attempts if before.rate else 1
    finding = check(script, runner, replace(options, attempts=options.attempts or needed))
    if finding.answer is Answer.ABSENT and options.match:
        # An error that gives way to wrong values matches no pattern, and is no fix.
        unmatched = check(script, runner, replace(options, attempts=1, match=None))
        if unmatched.answer is Answer.PRESENT:
            return Seen(State.FAILS, unmatched.reason, unmatched.failure, unmatched.tries)
    return _of_script(finding, options)


def _of_script(finding: Finding, options: Options) -> Seen:
    failure = finding.failure
    if finding.answer is Answer.ABSENT:
        return Seen(State.PASSES, tries=finding.tries)
    if failure is None:
        return Seen(State.UNPROVEN if finding.tries else State.VOID, finding.reason)
    if finding.answer is Answer.PRESENT:
        state, identity = State.BUG, options.match or failure.identity
    else:
        state, identity = State.VOID if failure.blames_machine else State.FAILS, None
    return Seen(state, finding.reason, failure, finding.tries, identity)
