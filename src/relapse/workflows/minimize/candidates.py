"""This module says which of a script's candidates work in eager, and which still show its bug."""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import replace
from enum import Enum
from pathlib import Path

from relapse.judge.bench import Bench
from relapse.judge.bug import Across, Bug, Effort
from relapse.judge.options import Options
from relapse.model.entries import Script, Surroundings
from relapse.model.errors import OutOfTime, RelapseError
from relapse.model.failure import Failure
from relapse.model.outcome import Answer, Outcome
from relapse.model.program import Program
from relapse.model.settings import Settings
from relapse.model.trace import Trace
from relapse.source.observations import Observations
from relapse.workflows.minimize import slicing
from relapse.workflows.minimize.checks import CANDIDATE, OwnChecks, rejection_in
from relapse.workflows.minimize.surveying import observe


class Way(Enum):
    """Says how a candidate is run. The first is quickest, and the last is most like `python`."""

    SHARING = "a fork that shares compiled kernels"
    FORK = "a fork with empty caches"
    SPAWN = "a new interpreter"


class Candidates:
    """Serves the search as its oracle. It accepts no candidate until it is aimed at a failure.

    `folder` is where the script finds its own imports.
    """

    def __init__(
        self,
        bench: Bench,
        folder: Path,
        surroundings: Surroundings = Surroundings(),  # noqa: B008
        env: Mapping[str, str] | None = None,
    ) -> None:
        self.bench, self.folder, self.surroundings = bench, folder, surroundings
        self.jobs, self.threads = bench.pool.jobs, bench.pool.threads
        script = Script(path=CANDIDATE, folder=str(folder), surroundings=surroundings)
        self._spawned = Program.at(script, CANDIDATE).under(Settings(env=env or {}))
        self._forked = replace(self._spawned, isolation="fork")
        self._bug = Bug(None, Across.REDUCTIONS, attempts=bench.options.attempts)
        self._checks = OwnChecks()
        self._way = Way.SHARING
        self._eager_limit = self._compiled_limit = bench.options.limit or math.inf
        self._needs_a_call = False
        self._eager: dict[str, Trace] = {}
        self._surveys: dict[str, Observations] = {}

    @property
    def bug(self) -> Bug:
        """Returns the bug, whose rate is measured only once it has been seen to miss."""
        return self._bug

    @property
    def way(self) -> Way:
        return self._way

    @property
    def tried(self) -> list[str]:
        """Returns each source that has been run, in order."""
        return list(self._eager)

    def start(self) -> None:
        """Has every worker warm its parent at once, and not each when it is first needed."""
        list(self.threads.map(self._run_eager, ["import torch"] * self.jobs))

    def first_look(self, source: str, say: Callable[[str], None]) -> tuple[Outcome, float]:
        """Settles on the quickest way that shows a bug in `source`.

        It returns the last outcome, and the seconds that one try of that took.
        """
        for way in Way:
            self._way, started = way, time.monotonic()
            attempts = self._bug.tries(Effort.SEARCH) if way is Way.SHARING else None
            outcome = self._judge(source, attempts)
            if outcome.answer is Answer.PRESENT:
                break
            if way is not Way.SPAWN:
                say(f"the bug does not show in {way.value}")
        return outcome, (time.monotonic() - started) / max(outcome.tries, 1)

    def aim_at(self, failure: Failure, checks: OwnChecks, source: str, seconds: float) -> None:
        """Takes `failure`, which `source` showed in so many `seconds`, for the bug.

        A candidate that takes far longer is stuck.
        """
        self._bug, self._checks = replace(self._bug, failure=failure), checks
        eager = self.eager(source)
        self._needs_a_call = bool(eager.calls)
        if failure.kind != "timeout":
            self._compiled_limit = min(self._compiled_limit, 30 + 3 * seconds)
        self._eager_limit = min(self._eager_limit, 5 + 5 * (eager.ended_at - eager.started_at))

    @contextmanager
    def until(self, deadline: float) -> Iterator[None]:
        """Ends its block at the deadline, with any run that is under way."""
        earlier = self.bench.options.ends_at
        self.end_at(deadline)
        try:
            with suppress(OutOfTime):
                yield
        finally:
            self.end_at(earlier)

    def end_at(self, deadline: float) -> None:
        """Moves the deadline, which is on the monotonic clock."""
        self.bench.options = replace(self.bench.options, ends_at=deadline)

    @contextmanager
    def saving_to(self, file: Path) -> Iterator[None]:
        """Has the judgements in its block save a slice of a big graph that goes wrong."""
        earlier = self.bench.options
        self.bench.options = slicing.options_for(earlier, file)
        try:
            yield
        finally:
            self.bench.options = earlier

    def eager(self, source: str) -> Trace:
        if source not in self._eager:
            self._eager[source] = self._run_eager(source)
        return self._eager[source]

    def survey(self, source: str) -> Observations:
        if source not in self._surveys:
            seen = Observations()
            with self._excusing():
                limit = self.bench.options.time_left(_seconds(3 * self._eager_limit))
                seen = observe(self.bench, self._forked, source, limit)
            self._mind_the_time()  # a survey that was cut short must not be remembered
            self._surveys[source] = seen
        return self._surveys[source]

    def works(self, source: str) -> bool:
        """Says whether it runs in eager, which may end in a rejection if the bug is to miss one."""
        self._mind_the_time()
        if not self._checks.are_in(source):
            return False
        trace, failure = self.eager(source), self._bug.failure
        excused = failure and failure.name == "raises" and rejection_in(trace)
        return bool(excused or not trace.failure) and (bool(trace.calls) or not self._needs_a_call)

    def shows(self, source: str) -> bool:
        if not self.works(source):
            return False
        self._mind_the_time()
        return self._is_the_bug(self.outcome(source), source)

    def outcome(self, source: str) -> Outcome:
        return self._judge(source, self._bug.tries(Effort.SEARCH) if self._bug.failure else None)

    def turns_out_flaky(self, source: str, runs: int) -> bool:
        """Reruns a candidate that showed the bug. After a miss, each candidate gets its retries."""
        bug = self._bug
        if bug.rate or not bug.needs_measuring or not bug.failure or bug.failure.kind == "timeout":
            return False
        self._mind_the_time()
        reruns = list(self.threads.map(lambda _: self._judge(source, 1, afresh=True), range(runs)))
        if all(self._is_the_bug(outcome, source) for outcome in reruns):
            return False
        self._mind_the_time()
        self.measure(source, seen_on=2)
        return True

    def measure(self, source: str, seen_on: int) -> None:
        def judge(attempts: int) -> Outcome:
            program, sharing = self._program, self._way is Way.SHARING
            return self.bench.judge(
                program, source, attempts=attempts, sharing=sharing, afresh=True
            )

        self._bug = replace(self._bug, rate=self._bug.measure(judge, seen_on))

    def plainly(self, source: str) -> Failure | None:
        """Returns how it fails under a new `python`, with nothing of Relapse's in the way."""
        options = self.bench.options
        limit = options.time_left(options.limit and 2 * options.limit + 60)
        failure = self.bench.plainly(self._spawned, source, limit=limit)
        if failure and failure.kind == "timeout":
            self._mind_the_time()
        return failure

    def shows_when_spawned(self, source: str) -> bool:
        """Says whether a new interpreter shows the bug, for one that no script can check itself."""
        return self._is_the_bug(self.bench.judge(self._spawned, source), source)

    @property
    def _program(self) -> Program:
        return self._spawned if self._way is Way.SPAWN else self._forked

    def _is_the_bug(self, outcome: Outcome, source: str) -> bool:
        is_present = self._bug.answer(outcome) is Answer.PRESENT
        return is_present and self._checks.account_for(outcome.failure, source)

    def _mind_the_time(self) -> None:
        self.bench.options.time_left(None)

    def _run_eager(self, source: str) -> Trace:
        options = Options(limit=_seconds(self._eager_limit), ends_at=self.bench.options.ends_at)
        bench = self.bench.under(options)
        with self._excusing():
            return bench.eager(self._forked, source, sharing=True)
        return Trace(death=Failure("exit", "unrecorded"))

    def _excusing(self) -> AbstractContextManager[None]:
        """Rules out a candidate that is too strange to record, so that the search goes on."""
        return suppress(RelapseError) if self._bug.failure else nullcontext()

    def _judge(self, source: str, attempts: int | None, *, afresh: bool = False) -> Outcome:
        return self.bench.judge(
            self._program,
            source,
            attempts=attempts,
            limit=_seconds(self._compiled_limit),
            sharing=self._way is Way.SHARING,
            afresh=afresh,
        )


def _seconds(limit: float) -> float | None:
    return limit if math.isfinite(limit) else None
