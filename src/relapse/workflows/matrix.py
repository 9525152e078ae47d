"""Run many tests on many builds, leaving out those whose stored results still hold."""

import hashlib
import time
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from multiprocessing.pool import ThreadPool
from queue import LifoQueue

from relapse.builds.provider import BuildSpec, provide
from relapse.execution.runner import Runner
from relapse.model.case import Variant
from relapse.model.errors import CannotTell, RelapseError
from relapse.model.finding import Answer
from relapse.model.machine import Build, Machine
from relapse.model.results import SCRIPT_VARIANT, Result, Subject
from relapse.model.verdict import Verdict
from relapse.workflows import store
from relapse.workflows.cases import run_variant
from relapse.workflows.check import Target, check, digest_of
from relapse.workflows.ledger import Ledger
from relapse.workflows.options import Options
from relapse.workflows.scripts import Script

Test = Variant | Script

# A script declares nothing, so neither answer is news.
_SCRIPT_VERDICTS = {
    Answer.ABSENT: Verdict.PASS,
    Answer.PRESENT: Verdict.KNOWN,
    Answer.UNTESTABLE: Verdict.INVALID,
}


@dataclass(frozen=True, kw_only=True)
class Plan:
    tests: Sequence[Test]
    options: Options = Options()
    env: Mapping[str, str] = field(default_factory=dict)
    jobs: int = 1
    rerun: bool = False


def tests_of(targets: Iterable[Target], device: str | None, compiled_only: bool) -> list[Test]:
    tests: list[Test] = []
    for target in targets:
        if isinstance(target, Script):
            tests.append(target)
            continue
        variants = (v for case in target.cases for v in case.variants())
        on_device = (v for v in variants if device in (None, v.device))
        tests += [v for v in on_device if v.role == "compiled" or not compiled_only]
    if not tests:
        raise RelapseError(f"No case runs on {device or 'any device'}. `relapse list` shows them.")
    return list({id_of(test): test for test in tests}.values())


def id_of(test: Test) -> str:
    return f"{test.path}[{SCRIPT_VARIANT}]" if isinstance(test, Script) else test.id


def subject_of(test: Test) -> Subject:
    if isinstance(test, Script):
        return Subject(id=str(test.path), title=str(test.path))
    return Subject.of(test.case)


def measure(
    plan: Plan, specs: Sequence[BuildSpec], ledger: Ledger, say: Callable[[str], None]
) -> list[str]:
    """Bring `ledger` up to date for each build. Returns what is wrong with those it cannot test."""
    troubles = []
    labels: dict[Hashable, str] = {}
    for spec in specs:
        try:
            with provide(spec) as build, ExitStack() as stack:
                benches = [_Bench(build, plan, slot, stack) for slot in range(plan.jobs)]
                machine = benches[0].runner_for(plan.tests[0]).machine
                if labels.setdefault(machine, build.label) != build.label:
                    raise RelapseError(
                        f"{labels[machine]} and {build.label} are both {machine}, so their results "
                        "would mix. Give each a file of its own, and compare with `relapse diff`."
                    )
                _measure_on(machine, plan, benches, ledger, say)
        except CannotTell as error:
            say(str(error))
            troubles.append(str(error))
    return troubles


def _measure_on(
    machine: Machine,
    plan: Plan,
    benches: Sequence["_Bench"],
    ledger: Ledger,
    say: Callable[[str], None],
) -> None:
    with ledger.run_on(machine, plan.env) as stored:
        due = [t for t in plan.tests if plan.rerun or not _holds(stored.get(id_of(t)), t, plan)]
        say(f"{machine}: {len(due)} to run, {len(plan.tests) - len(due)} stored")
        for done, (test, result) in enumerate(_run_all(due, benches), start=1):
            ledger.add(subject_of(test), result)
            if result.verdict is not Verdict.SKIPPED:
                outcome = f"{result.verdict.value:9} {result.id}  {result.reason}"
                say(f"{machine.torch} [{done}/{len(due)}] {outcome}".rstrip())


def _holds(stored: Result | None, test: Test, plan: Plan) -> bool:
    if stored is None or stored.verdict is Verdict.INVALID:
        return False
    if stored.digest != _digest(test, plan.options):
        return False
    if stored.failure and stored.verdict is Verdict.CHANGED:
        # The limit may be higher now, or the signature may match a part that was not stored.
        return stored.failure.kind != "timeout" and not store.is_abridged(stored.failure)
    retried = stored.verdict.passed and stored.role != "eager"
    return not (retried and stored.tries < (_options_for(test, plan.options).attempts or 0))


def _digest(test: Test, options: Options) -> str:
    if isinstance(test, Script):
        return hashlib.sha256(repr((digest_of(test), options.match)).encode()).hexdigest()[:12]
    return test.case.digest


def _options_for(test: Test, options: Options) -> Options:
    steady = isinstance(test, Variant) and not test.case.declared.flaky
    return replace(options, attempts=None) if steady else options


def _run_all(tests: Sequence[Test], benches: Sequence["_Bench"]) -> Iterator[tuple[Test, Result]]:
    idle: LifoQueue[_Bench] = LifoQueue()
    for bench in reversed(benches):  # the first has started its parent already
        idle.put(bench)

    def run(test: Test) -> tuple[Test, Result]:
        bench = idle.get()
        try:
            return test, bench.run(test)
        finally:
            idle.put(bench)

    # Unlike an executor, this pool lets Ctrl-C through without waiting for the tests under way.
    with ThreadPool(len(benches)) as pool:
        yield from pool.imap_unordered(run, tests)


class _Bench:
    """One worker's runners, started when first needed: a warm one, and one for scripts."""

    def __init__(self, build: Build, plan: Plan, slot: int, stack: ExitStack) -> None:
        self._build, self._plan, self._slot, self._stack = build, plan, slot, stack
        self._runners: dict[bool, Runner] = {}

    def runner_for(self, test: Test) -> Runner:
        script = isinstance(test, Script)
        if script not in self._runners:
            runner = Runner(
                self._build,
                isolation="spawn" if script else "fork",
                env=self._plan.env,
                gpu_slot=self._slot,
            )
            self._runners[script] = self._stack.enter_context(runner)
        return self._runners[script]

    def run(self, test: Test) -> Result:
        runner, options = self.runner_for(test), _options_for(test, self._plan.options)
        if options.keep:
            options = replace(options, keep=options.keep / runner.machine.torch)
        if isinstance(test, Variant):
            return run_variant(test, runner, options)[0]
        started, digest = time.monotonic(), _digest(test, options)
        finding = check(test, runner, options)
        return Result(
            subject=str(test.path),
            variant=SCRIPT_VARIANT,
            verdict=_SCRIPT_VERDICTS[finding.answer],
            reason=finding.reason,
            failure=finding.failure,
            tries=finding.tries,
            seconds=round(time.monotonic() - started, 2),
            digest=digest,
        )
