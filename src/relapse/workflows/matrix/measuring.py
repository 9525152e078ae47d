"""This module runs many tests on many builds, leaving out those whose stored results still hold."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from relapse.builds.provider import BuildSpec, provide
from relapse.judge.judgement import digests_of
from relapse.judge.options import Options
from relapse.judge.pool import Pool
from relapse.model.case import Case
from relapse.model.errors import CannotTell, RelapseError
from relapse.model.program import Program, Target
from relapse.model.results import JUDGE, Result, Results
from relapse.model.verdict import Verdict
from relapse.storage.abridging import is_abridged
from relapse.storage.ledger import Ledger
from relapse.workflows import suite
from relapse.workflows.run.testing import digest_under, run_test


@dataclass(frozen=True, kw_only=True)
class Plan:
    tests: Sequence[Program]
    options: Options = Options()
    env: Mapping[str, str] = field(default_factory=dict)
    jobs: int = 1
    rerun: bool = False
    judged_before: int | None = None  # only the stored passes of a judge below this one are due

    def options_for(self, test: Program) -> Options:
        """Returns the options for one test.

        --attempts is not for a case that is declared to fail every time.
        """
        steady = test.rate_is_known and not test.flaky
        return replace(self.options, attempts=None) if steady else self.options


def tests_of(targets: Iterable[Target], device: str | None, compiled_only: bool) -> list[Program]:
    programs = (program for target in targets for program in target.on(device))
    tests = {p.id: p for p in programs if p.role == "compiled" or not compiled_only}
    if not tests:
        raise RelapseError(f"No case runs on {device or 'any device'}. `relapse list` shows them.")
    return list(tests.values())


def measure(
    plan: Plan, specs: Sequence[BuildSpec], ledger: Ledger, say: Callable[[str], None]
) -> list[str]:
    """Brings `ledger` up to date for each build.

    Returns what is wrong with those it cannot test.
    """
    troubles = []
    labels: dict[Hashable, str] = {}
    for spec in specs:
        try:
            with (
                provide(spec) as build,
                Pool.fit_for(plan.tests, build, plan.env, plan.jobs) as pool,
            ):
                machine = pool.machine
                if labels.setdefault(machine, build.label) != build.label:
                    raise RelapseError(
                        f"{labels[machine]} and {build.label} are both {machine}, so their results "
                        "would mix. Give each a file of its own, and compare with `relapse diff`."
                    )
                _measure_on(pool, plan, ledger, say)
        except CannotTell as error:
            say(str(error))
            troubles.append(str(error))
    return troubles


def _measure_on(pool: Pool, plan: Plan, ledger: Ledger, say: Callable[[str], None]) -> None:
    machine = pool.machine

    def run(test: Program) -> Result:
        options = plan.options_for(test)
        options = replace(options, keep=options.keep and options.keep / machine.torch)
        return run_test(test, pool, options)[0]

    with ledger.run_on(machine, plan.env) as stored:
        due = [t for t in plan.tests if _is_due(stored.get(t.id), t, plan)]
        held = sum(test.id in stored for test in plan.tests) - sum(t.id in stored for t in due)
        say(f"{machine}: {len(due)} to run, {held} stored")
        for done, (test, result) in enumerate(pool.each(run, due), start=1):
            ledger.add(test.subject, result)
            if result.verdict is not Verdict.SKIPPED:
                outcome = f"{result.verdict.value:9} {result.id}  {result.reason}"
                say(f"{machine.torch} [{done}/{len(due)}] {outcome}".rstrip())


def _is_due(stored: Result | None, test: Program, plan: Plan) -> bool:
    if plan.judged_before:
        return bool(stored and stored.is_old_pass and stored.judge < plan.judged_before)
    return plan.rerun or not _is_still_valid(stored, test, plan)


def _is_still_valid(stored: Result | None, test: Program, plan: Plan) -> bool:
    """Says whether a stored result still answers the test, which then need not run."""
    if stored is None or stored.verdict is Verdict.INVALID:
        return False
    if stored.digest != digest_under(test, plan.options):
        return False
    if stored.sources != digests_of(tuple(stored.sources)):
        return False
    if stored.failure and stored.verdict is Verdict.CHANGED:
        # The limit may be higher now, or the signature may match a part that was not stored.
        return stored.failure.kind != "timeout" and not is_abridged(stored.failure)
    if stored.verdict is Verdict.SKIPPED and stored.tries:  # it ran, and showed no bug
        return stored.judge >= JUDGE
    compared = stored.verdict.passed and stored.role != "eager"
    too_few = stored.tries < (plan.options_for(test).attempts or 0)
    return not (stored.is_old_pass or (compared and too_few))


def cases_in(results: Results, at_hand: Iterable[Case]) -> list[Case]:
    """Returns `at_hand`, and those of the other cases in `results` that still exist."""
    cases = {case.id: case for case in at_hand}
    loaded = {case.module for case in cases.values()}
    stored = [subject for subject in results.subjects.values() if subject.area]
    for root in dict.fromkeys((suite.default_root(), suite.bundled_root())):
        for subject in stored:
            module = root / suite.MODULES / subject.area / f"test_{subject.name}.py"
            if not subject.issue:  # it may have been given its number since
                module = next(module.parent.glob(f"test_{subject.name}_[0-9]*.py"), module)
            if subject.id not in cases and module not in loaded and module.is_file():
                loaded.add(module)
                cases = {case.id: case for case in suite.load_module(module)} | cases
    return list(cases.values())
